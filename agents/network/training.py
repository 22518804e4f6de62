"""What lies between an agent's errors and its optimiser: the direction, its guards, and a target network."""

import math

import numpy as np

from agents.network.optimizers import SGD, Adam
from agents.network.perceptron import Network
from rlglue import Diverged, compiled


def require_bounded(values: np.ndarray, what: str) -> None:
    """Raise `Diverged` at NaN, or at a number whose square Adam could not hold in float32."""
    for value in values:
        if not abs(value) < 1e19:
            raise Diverged(f"The {what} are no longer finite. Try a smaller step size.")


def decayed(alpha: float, halved_at: float, steps: int) -> float:
    """α / (1 + (steps / halved_at)²): level at first, and never 0."""
    return alpha / (1 + (steps / halved_at) ** 2)


def clip_gradient(network: Network, limit: float) -> None:
    """Shorten the network's gradient to this Euclidean norm, if it is longer."""
    norm = network.gradient_norm()
    if not math.isfinite(norm):
        raise Diverged("The gradient is no longer finite. Try a smaller step size.")
    if norm > limit:
        network.scale_gradient(limit / norm)


@compiled(checked=False)
class SemiGradient:
    """Moves a network along a minibatch's mean of δ ∇q(S, A).

    Args:
        clip: Each δ is first clipped to ± this, which is Huber's loss.
        normalise: Divide the direction by its own norm ("update"), or for a single row by that of ∇q ("gradient").
    """

    def __init__(
        self, network: Network, optimizer: SGD | Adam, *, clip: float = math.inf, normalise: str = "none"
    ) -> None:
        self.network, self.optimizer, self.clip = network, optimizer, clip
        self.unit_update, self.unit_gradient = normalise == "update", normalise == "gradient"
        self.errors = np.zeros((network.batch, network.sizes[-1]), np.float32)

    def step(self, states: np.ndarray, actions: np.ndarray, deltas: np.ndarray) -> None:
        """Make one update from a full batch, just after `network.forward(states)`."""
        network, errors = self.network, self.errors
        for row in range(len(errors)):
            for action in range(errors.shape[1]):
                errors[row, action] = 0.0
            errors[row, actions[row]] = self.clipped(deltas[row]) / len(errors)
        network.backward(states, errors)
        if self.unit_update:
            self.rescale(1.0)  # δ ∇q / ‖δ ∇q‖
        elif self.unit_gradient:
            self.rescale(abs(self.clipped(deltas[0])))  # δ ∇q / ‖∇q‖
        self.optimizer.step(network.parameters, network.gradient)

    def clipped(self, delta: float) -> float:
        return min(max(delta, -self.clip), self.clip)

    def rescale(self, length: float) -> None:
        """Give the direction this Euclidean norm, unless it is zero."""
        norm = self.network.gradient_norm()
        if norm > 1e-30:
            self.network.scale_gradient(length / norm)


@compiled(checked=False)
class TargetNetwork:
    """A copy of a network that lags behind it, so that targets do not move with every update."""

    def __init__(self, network: Network, copy: Network, period: int) -> None:
        self.network, self.copy, self.period = network, copy, period
        self.uses = 0

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        """The copy's outputs. It catches up with the network at the first use, and then after every `period`."""
        if self.uses % self.period == 0:
            self.copy.copy_from(self.network)
        self.uses += 1
        return self.copy.forward(inputs)
