"""A multilayer perceptron in float32: ReLU or tanh hidden layers, a linear output, and backpropagation written out."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from agents.network.activations import ACTIVATIONS
from agents.network.arrays import aligned_zeros, orthogonal
from agents.network.layers import HiddenLayer, OutputLayer
from agents.network.products import RowProducts, TiledProducts, squared_norm
from rlglue import ContractError, SettingsError, compiled, kernel
from rlglue.marks import each
from rlglue.pairing import callable_side

MAX_NUMBERS = 2**27  # of parameters, and of activations: half a gigabyte each
_MANY_ROWS = 2000  # enough to repay a call into machine code


@compiled(checked=False)
class Network:
    """h_0 = x;  h_l = f(h_{l−1} W_l + b_l);  y = h_{L−1} W_L + b_L, for up to `batch` rows x at once.

    Args:
        sizes: The widths from input to output, such as (8, 256, 4).
        rng: Draws orthogonal weights. Biases start at 0.
        batch: The most rows that `forward` takes.
        activation: f, which is "relu" or "tanh".
        tiled: Use `TiledProducts`, the quicker choice for batches of a few dozen rows.
        spare: The number of further parameters that no layer uses, such as a policy's standard deviations.

    Attributes:
        parameters: All weights and biases as one flat vector, for an optimiser. Write into it; never rebind it.
        gradient: What `backward` found, laid out as `parameters`.
        weights, biases: For each layer, views of `parameters` with shapes (inputs, outputs) and (outputs,).
        spare_parameters, spare_gradient: Views of the ends of the two. `backward` leaves them alone.
        size: The number of parameters.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        rng: np.random.Generator,
        batch: int = 1,
        *,
        activation: str = "relu",
        tiled: bool = False,
        spare: int = 0,
    ) -> None:
        self.activation, self.tiled = activation, tiled
        self.sizes, self.batch = tuple(map(int, sizes)), int(batch)
        if len(self.sizes) < 2 or min(*self.sizes, self.batch) < 1:
            raise SettingsError(f"A network needs two or more widths and a batch, all positive, not {sizes}, {batch}.")
        self.size = spare + sum((inputs + 1) * outputs for inputs, outputs in pairwise(self.sizes))
        if max(self.size, self.batch * sum(self.sizes)) > MAX_NUMBERS:
            raise SettingsError(f"A network of widths {self.sizes} with batches of {batch} is too large.")
        self._allocate()
        for weights in self.weights:
            weights[:] = orthogonal(rng, *weights.shape)

    def _allocate(self) -> None:
        self.parameters, self.gradient = aligned_zeros(self.size), aligned_zeros(self.size)
        layers, start = [], 0
        for inputs, width in pairwise(self.sizes):
            share = slice(start, start + (inputs + 1) * width)
            products = TiledProducts(inputs, width) if self.tiled else RowProducts()
            layers.append((self.parameters[share], self.gradient[share], width, self.batch, products))
            start = share.stop
        self.spare_parameters, self.spare_gradient = self.parameters[start:], self.gradient[start:]
        self.hidden = tuple(HiddenLayer(*layer, ACTIVATIONS[self.activation]()) for layer in layers[:-1])
        self.output = OutputLayer(*layers[-1])
        self.weights = (*(layer.weights for layer in self.hidden), self.output.transposed.T)
        self.biases = (*(layer.bias for layer in self.hidden), self.output.bias)
        self.row = aligned_zeros(1, self.sizes[0])

    def __getstate__(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in ("sizes", "batch", "activation", "tiled", "size", "parameters")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copied view would no longer look into `parameters`, so the views are made anew."""
        vars(self).update({"activation": "relu", "tiled": False} | state)
        self._allocate()
        self.parameters[:] = state["parameters"]

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        """The outputs for a C-contiguous float32 matrix with a row for each input. The next call overwrites them."""
        self.check(inputs)
        for layer in self.hidden:
            inputs = layer.forward(inputs)
        return self.output.forward(inputs)

    def backward(self, inputs: np.ndarray, errors: np.ndarray) -> None:
        """gradient ← Σ_{row, j} errors[row, j] ∇ y[row, j], just after `forward(inputs)`. The ReLU's slope at 0 is 0.

        `errors` is float32 and shaped as the outputs. With (target − y) / rows, that is the way down the squared error.
        """
        rows, hidden = len(inputs), self.hidden
        self.check(inputs)
        if len(errors) != rows or errors.shape[1] != self.sizes[-1]:
            raise ContractError(f"The errors must have the outputs' shape, {rows} by {self.sizes[-1]}.")
        if not hidden:
            self.output.backward(inputs, errors)
            return
        self.output.backward(hidden[-1].outputs[:rows], errors)
        self.output.pass_down(errors, hidden[-1].errors[:rows])
        for i in range(len(hidden) - 1, 0, -1):
            hidden[i].backward(hidden[i - 1].outputs[:rows])
            hidden[i].pass_down(hidden[i - 1].errors[:rows])
        hidden[0].backward(inputs)

    def check(self, inputs: np.ndarray) -> None:
        rows, width = inputs.shape
        if not 0 < rows <= self.batch or width != self.sizes[0]:
            raise ContractError(f"The network takes 1 to {self.batch} rows of {self.sizes[0]}, not {rows} of {width}.")

    def evaluate(self, vector: np.ndarray) -> np.ndarray:
        """The outputs for one input of any numeric type, which stays in `row` for `backward(row, errors)`."""
        if len(vector) != self.sizes[0]:
            raise ContractError(f"The network takes {self.sizes[0]} inputs, not {len(vector)}.")
        for i in range(len(vector)):
            self.row[0, i] = vector[i]
        return self.forward(self.row)[0]

    def evaluate_one_hot(self, index: int) -> np.ndarray:
        """`evaluate` for an input that is 1 at `index` and 0 elsewhere. The network needs a hidden layer."""
        for i in each(self.sizes[0]):
            self.row[0, i] = 0
        self.row[0, index] = 1
        outputs = self.hidden[0].forward_one_hot(index)
        for i in range(1, len(self.hidden)):
            outputs = self.hidden[i].forward(outputs)
        return self.output.forward(outputs)[0]

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        """A new array of outputs for any number of rows, which are float32 and C-contiguous."""
        outputs = np.empty((len(inputs), self.sizes[-1]), np.float32)
        for start in range(0, len(inputs), self.batch):
            block = self.forward(inputs[start : start + self.batch])
            copy_into(outputs[start : start + self.batch].ravel(), block.ravel())
        return outputs

    def predict_from_python(self, inputs: np.ndarray) -> np.ndarray:
        """`predict` for rows of any numeric type. Thousands of them go through machine code."""
        network = callable_side(self, ("predict",), compiled=len(inputs) > _MANY_ROWS)
        return network.predict(np.ascontiguousarray(inputs, np.float32))

    def gradient_norm(self) -> float:
        """The Euclidean norm of `gradient`."""
        return math.sqrt(squared_norm(self.gradient))

    @kernel()
    def scale_gradient(self, factor: float) -> None:
        """gradient ← factor · gradient."""
        gradient, scale = self.gradient, np.float32(factor)
        for i in each(len(gradient)):
            gradient[i] *= scale

    def copy_from(self, other: Network) -> None:
        """Take over the parameters of a network of the same widths, as a target network does."""
        if other.sizes != self.sizes:
            raise ContractError("Only a network of the same widths can be copied.")
        copy_into(self.parameters, other.parameters)


def copy_into(target: np.ndarray, source: np.ndarray) -> None:
    """target[:] = source for vectors of one length. Compiled, the loop is several times faster than the slice."""
    for i in each(len(target)):
        target[i] = source[i]
