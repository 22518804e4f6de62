"""A multilayer perceptron in float32: ReLU hidden layers, a linear output, and backpropagation written out."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from agents.network.arrays import INITIALISERS, aligned_zeros, where
from agents.network.products import product, product_transposed, squared_norm
from rlglue import ContractError, SettingsError, compiled, kernel
from rlglue.marks import each

MAX_NUMBERS = 2**27  # of parameters, and of activations: half a gigabyte each
_ZERO = np.float32(0)


@compiled(checked=False)
class Network:
    """h_0 = x;  h_l = relu(h_{l−1} W_l + b_l);  y = h_{L−1} W_L + b_L, for up to `batch` rows x at once.

    Args:
        sizes: The widths from input to output, such as (8, 256, 4).
        rng: Draws the weights. Biases start at 0.
        batch: The most rows that `forward` takes.
        init: "orthogonal" or "he".

    Attributes:
        parameters: All weights and biases as one flat vector, for an optimiser. Write into it; never rebind it.
        gradient: What `backward` found, laid out as `parameters`.
        weights, biases: For each layer, views of `parameters` with shapes (inputs, outputs) and (outputs,).
        matrices: `weights` as stored. The last is transposed, so that its rows are long even with few outputs.
        size: The number of parameters.
    """

    def __init__(
        self, sizes: Sequence[int], rng: np.random.Generator, batch: int = 1, init: str = "orthogonal"
    ) -> None:
        self.sizes, self.batch = tuple(map(int, sizes)), int(batch)
        if len(self.sizes) < 2 or min(*self.sizes, self.batch) < 1:
            raise SettingsError(f"A network needs two or more widths and a batch, all positive, not {sizes}, {batch}.")
        if init not in INITIALISERS:
            raise SettingsError(f"init={init!r} should be one of {', '.join(INITIALISERS)}.")
        self.size = sum((inputs + 1) * outputs for inputs, outputs in pairwise(self.sizes))
        if max(self.size, self.batch * sum(self.sizes)) > MAX_NUMBERS:
            raise SettingsError(f"A network of widths {self.sizes} with batches of {batch} is too large.")
        self._allocate()
        for weights in self.weights:
            weights[:] = INITIALISERS[init](rng, *weights.shape)

    def _allocate(self) -> None:
        self.parameters, self.gradient = aligned_zeros(self.size), aligned_zeros(self.size)
        self.matrices, self.biases = _layers(self.parameters, self.sizes)
        self.matrix_gradients, self.bias_gradients = _layers(self.gradient, self.sizes)
        self.weights = (*self.matrices[:-1], self.matrices[-1].T)
        self.activations = tuple(aligned_zeros(self.batch, width) for width in self.sizes[1:])
        self.errors = tuple(aligned_zeros(self.batch, width) for width in self.sizes[1:])
        self.row = aligned_zeros(1, self.sizes[0])

    def __getstate__(self) -> dict[str, Any]:
        return {"sizes": self.sizes, "batch": self.batch, "size": self.size, "parameters": self.parameters}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copied view would no longer look into `parameters`, so the views are made anew."""
        vars(self).update(state)
        self._allocate()
        self.parameters[:] = state["parameters"]

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        """The outputs for a C-contiguous float32 matrix with a row for each input. The next call overwrites them."""
        rows, last = len(inputs), len(self.matrices) - 1
        self.check(inputs)
        below = inputs
        for layer in range(last + 1):
            above = self.activations[layer][:rows]
            if layer < last:
                product(below, self.matrices[layer], above)
            else:
                product_transposed(below, self.matrices[layer], above)
            _add_bias(above, self.biases[layer], _ZERO if layer < last else np.float32(-np.inf))
            below = above
        return below

    def backward(self, inputs: np.ndarray, errors: np.ndarray) -> None:
        """gradient ← Σ_{row, j} errors[row, j] ∇ y[row, j], just after `forward(inputs)`. The ReLU's slope at 0 is 0.

        `errors` is float32 and shaped as the outputs. With (target − y) / rows, that is the way down the squared error.
        """
        rows, last = len(inputs), len(self.matrices) - 1
        self.check(inputs)
        if len(errors) != rows or errors.shape[1] != self.sizes[-1]:
            raise ContractError(f"The errors must have the outputs' shape, {rows} by {self.sizes[-1]}.")
        above = errors
        for layer in range(last, -1, -1):
            below = self.activations[layer - 1][:rows] if layer else inputs
            left, right = (below, above) if layer < last else (above, below)
            product(left.T, right, self.matrix_gradients[layer])
            _sum_rows(above, self.bias_gradients[layer])
            if layer:
                passed = self.errors[layer - 1][:rows]
                if layer < last:
                    product_transposed(above, self.matrices[layer], passed)
                else:
                    product(above, self.matrices[layer], passed)
                _gate(passed, below)
                above = passed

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

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        """A new array of outputs for any number of rows, which are float32 and C-contiguous."""
        outputs = np.empty((len(inputs), self.sizes[-1]), np.float32)
        for start in range(0, len(inputs), self.batch):
            block = self.forward(inputs[start : start + self.batch])
            copy_into(outputs[start : start + self.batch].ravel(), block.ravel())
        return outputs

    def gradient_norm(self) -> float:
        """The Euclidean norm of `gradient`."""
        return math.sqrt(squared_norm(self.gradient))

    @kernel()
    def scale_gradient(self, factor: float) -> None:
        """gradient ← factor · gradient."""
        gradient, scale = self.gradient, np.float32(factor)
        for i in each(len(gradient)):
            gradient[i] *= scale

    def copy_from(self, other: "Network") -> None:
        """Take over the parameters of a network of the same widths, as a target network does."""
        if other.sizes != self.sizes:
            raise ContractError("Only a network of the same widths can be copied.")
        copy_into(self.parameters, other.parameters)


def copy_into(target: np.ndarray, source: np.ndarray) -> None:
    """target[:] = source for vectors of one length. Compiled, the loop is several times faster than the slice."""
    for i in each(len(target)):
        target[i] = source[i]


def _layers(flat: np.ndarray, sizes: tuple[int, ...]) -> tuple[tuple[np.ndarray, ...], tuple[np.ndarray, ...]]:
    """Cut a flat vector into each layer's matrix and biases."""
    shapes = list(pairwise(sizes))
    parts = np.split(flat, np.cumsum([count for rows, columns in shapes for count in (rows * columns, columns)])[:-1])
    return tuple(map(np.reshape, parts[::2], [*shapes[:-1], shapes[-1][::-1]])), tuple(parts[1::2])


@kernel()
def _add_bias(sums: np.ndarray, bias: np.ndarray, floor: np.float32) -> None:
    """A floor of 0 makes this a ReLU. NaN passes, so that divergence shows."""
    for row in range(len(sums)):
        for unit in each(len(bias)):
            total = sums[row, unit] + bias[unit]
            sums[row, unit] = where(total < floor, floor, total)


@kernel()
def _sum_rows(errors: np.ndarray, totals: np.ndarray) -> None:
    for unit in each(len(totals)):
        totals[unit] = errors[0, unit]
    for row in range(1, len(errors)):
        for unit in each(len(totals)):
            totals[unit] += errors[row, unit]


@kernel()
def _gate(errors: np.ndarray, activations: np.ndarray) -> None:
    """Multiply by the ReLU's slope."""
    for row in range(len(errors)):
        for unit in each(errors.shape[1]):
            errors[row, unit] = where(activations[row, unit] > _ZERO, errors[row, unit], _ZERO)
