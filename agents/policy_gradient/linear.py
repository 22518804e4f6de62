"""Linear functions of the features that learn by gradient ascent, with or without a trace."""

import numpy as np

from agents.features import FeatureVector
from agents.features.vectors import scratch
from agents.linear.traces import Traces
from rlglue import Diverged, Fixed, compiled

TRACE_CUTOFF = 1e-6  # a trace that has decayed below this is dropped


@compiled(checked=False)
class LinearFunction:
    """Several outputs y_k = w_k · x, with a column of `weights` for each."""

    def __init__(self, num_features: int, num_outputs: int) -> None:
        self.num_outputs = Fixed(num_outputs)
        self.weights = np.zeros((num_features, num_outputs))
        self.latest = scratch(num_outputs)

    def outputs(self, x: FeatureVector) -> np.ndarray:
        """y(x). The next call overwrites the array."""
        x.dot_each(self.weights, self.num_outputs, self.latest)
        return self.latest

    def ascend(self, x: FeatureVector, slopes: np.ndarray, step: float, weight: float = 1.0) -> None:
        """w ← w + step · weight · ∇f, for a function f of the outputs whose slopes ∂f/∂y_k are given."""
        for output in range(self.num_outputs):
            x.add_to(self.weights, output, _bounded(step * weight * slopes[output]))

    def clear(self) -> None:
        """Give earlier steps no more credit."""


@compiled(checked=False)
class TracedLinearFunction(LinearFunction):
    """Earlier steps get credit too, which fades by `decay` = γλ on each step."""

    def __init__(self, num_features: int, num_outputs: int, decay: float) -> None:
        super().__init__(num_features, num_outputs)
        self.z, self.decay = Traces(num_features, num_outputs, TRACE_CUTOFF), decay

    def ascend(self, x: FeatureVector, slopes: np.ndarray, step: float, weight: float = 1.0) -> None:
        """z ← γλ z + weight · ∇f;  w ← w + step · z"""
        self.z.decay(self.decay)
        for output in range(self.num_outputs):
            self.z.add(x, output, _bounded(weight * slopes[output]))
        self.z.add_to(self.weights, _bounded(step))

    def clear(self) -> None:
        self.z.clear()


def linear_function(num_features: int, num_outputs: int, decay: float) -> LinearFunction:
    """One that starts at zero, and has a trace if `decay` is above 0."""
    if decay:
        return TracedLinearFunction(num_features, num_outputs, decay)
    return LinearFunction(num_features, num_outputs)


def _bounded(change: float) -> float:
    if not abs(change) < 1e100:  # so that no product or sum of such changes can overflow
        raise Diverged("The update is no longer finite. Try a smaller step size.")
    return change
