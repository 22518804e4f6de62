"""Regression with the multilayer perceptron."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from agents.network import Adam, Network
from agents.policies import uniform_index
from rlglue import Diverged, compiled
from rlglue.loop import in_stretches
from rlglue.pairing import callable_side

_BLOCK = 256  # rows predicted at once


class NetworkRegressor:
    """A ReLU network trained by Adam on minibatches drawn with replacement.

    Each fit continues from the weights of the one before, and its step size falls linearly from `alpha` to 0, so
    that it ends without the noise of the last minibatches. Inputs are standardised as in the first fit.
    `error_clip` turns the squared loss into Huber's, under which a jump in the targets no longer outweighs the rest.
    """

    def __init__(
        self,
        hidden_units: Sequence[int],
        rng: np.random.Generator,
        alpha: float = 0.003,
        batch_size: int = 32,
        updates: int = 1500,
        error_clip: float | None = None,
        compiled: bool = True,
    ) -> None:
        self.hidden_units, self.rng, self.alpha = hidden_units, rng, float(alpha)
        self.batch_size, self.updates, self.compiled = batch_size, updates, compiled
        self.error_clip = float(error_clip or np.inf)

    def fit(self, inputs: np.ndarray, targets: np.ndarray) -> None:
        if not hasattr(self, "network"):
            spread = inputs.std(axis=0)
            self.centre, self.scale = inputs.mean(axis=0), np.where(spread > 1e-12, spread, 1.0)
            sizes = (inputs.shape[1], *self.hidden_units, 1)
            self.network = Network(sizes, self.rng, max(_BLOCK, self.batch_size), tiled=True)
            self.network.weights[-1][:] = 0  # start from y = 0: a max over actions would feed on random values
            self.trainer = _Trainer(self.network, self.rng, self.alpha, self.batch_size, self.updates, self.error_clip)
        examples = np.column_stack([self._scaled(inputs), targets]).astype(np.float32, order="C")
        trainer = callable_side(self.trainer, ("train",), compiled=self.compiled)
        self.trainer.done = 0
        in_stretches(lambda count: trainer.train(examples, count))
        if not np.isfinite(self.network.parameters).all():
            raise Diverged("The network's weights are no longer finite. Try a smaller step size.")

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        return self._predictor.predict(self._scaled(inputs))[:, 0].astype(float)

    @cached_property
    def _predictor(self) -> Any:
        return callable_side(self.network, ("predict",), compiled=self.compiled)

    def __getstate__(self) -> dict[str, Any]:
        """A copy must not call the machine code that points at this network."""
        return {name: value for name, value in vars(self).items() if name != "_predictor"}

    def _scaled(self, inputs: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray((inputs - self.centre) / self.scale, np.float32)


@compiled(checked=False)
class _Trainer:
    def __init__(
        self, network: Network, rng: np.random.Generator, alpha: float, batch_size: int, updates: int, clip: float
    ) -> None:
        self.network, self.rng, self.optimizer = network, rng, Adam(network.size, alpha)
        self.alpha, self.updates, self.clip, self.done = alpha, updates, clip, 0
        self.inputs = np.zeros((batch_size, network.sizes[0]), np.float32)
        self.errors = np.zeros((batch_size, 1), np.float32)

    def train(self, examples: np.ndarray, count: int) -> bool:
        """Make up to `count` more updates on rows of (input, target). True once the fit has had all its own."""
        network, inputs, errors = self.network, self.inputs, self.errors
        size, width = inputs.shape
        for _ in range(min(count, self.updates - self.done)):
            for slot in range(size):
                row = uniform_index(self.rng, len(examples))
                for i in range(width):
                    inputs[slot, i] = examples[row, i]
                errors[slot, 0] = examples[row, width]
            outputs = network.forward(inputs)
            for slot in range(size):
                errors[slot, 0] = min(max(errors[slot, 0] - outputs[slot, 0], -self.clip), self.clip) / size
            network.backward(inputs, errors)
            self.optimizer.step_size = self.alpha * (1 - self.done / self.updates)
            self.optimizer.step(network.parameters, network.gradient)
            self.done += 1
        return self.done == self.updates
