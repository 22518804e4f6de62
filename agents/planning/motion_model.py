"""A least-squares model of how each action moves a point of the unit box."""

import numpy as np

from agents.features.rbf import GaussianGrid
from rlglue import Fixed, compiled


@compiled(checked=False)
class MotionModel:
    """S′ ≈ S + W_aᵀ x(S), where x is a grid of wide Gaussians.

    After each transition, W_a minimises the squared error over all of that action's transitions, plus `ridge` ‖W_a‖².
    This is recursive least squares, as in LSTD: Sutton and Barto, 2nd edition, equation 9.22.
    """

    def __init__(self, dimensions: int, num_actions: int, num_centres: int, width_scale: float, ridge: float) -> None:
        box = (0.0,) * dimensions, (1.0,) * dimensions
        self.features = GaussianGrid(*box, num_centres, width_scale=width_scale, threshold=0.0)  # none is left out
        self.dimensions, self.size = Fixed(dimensions), self.features.size
        self.weights = np.zeros((num_actions, self.size, dimensions))
        self.inverses = np.tile(np.eye(self.size) / ridge, (num_actions, 1, 1))  # P_a = (ridge I + Σ x xᵀ)⁻¹
        self.x, self.gain = self.features.new_vector(), np.zeros(self.size)
        self.prediction = np.zeros(dimensions)

    def predict(self, point: np.ndarray, action: int) -> np.ndarray:
        """S′. The next call overwrites the array."""
        self.features.encode(point, self.x)
        self.x.dot_each(self.weights[action], self.dimensions, self.prediction)
        self.prediction += point
        return self.prediction

    def learn(self, point: np.ndarray, action: int, next_point: np.ndarray) -> None:
        """With g = P x and d = 1 + x · g:  W ← W + g (S′ − prediction)ᵀ / d  and  P ← P − g gᵀ / d"""
        error = next_point - self.predict(point, action)
        weights, inverse, gain = self.weights[action], self.inverses[action], self.gain
        self.x.dot_each(inverse, self.size, gain)
        divisor = 1 + self.x.dot_vector(gain)
        for i in range(self.size):
            step = gain[i] / divisor
            for axis in range(self.dimensions):
                weights[i, axis] += step * error[axis]
            for j in range(self.size):
                inverse[i, j] -= step * gain[j]
