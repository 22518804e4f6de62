"""Optimisers. As in the course, `step` *adds*: its direction is δ ∇q, which is minus the gradient of the loss."""

import math

import numpy as np

from agents.network.arrays import aligned_zeros, where
from rlglue import compiled, kernel
from rlglue.marks import each

# The moments of a dead unit decay for ever, and arithmetic on denormal numbers is many times slower.
_TINY = np.float32(1e-30)
_ZERO = np.float32(0)


@compiled(checked=False)
class SGD:
    """w ← w + α g."""

    def __init__(self, step_size: float) -> None:
        self.step_size = float(step_size)

    @kernel(reorder=True)
    def step(self, parameters: np.ndarray, direction: np.ndarray) -> None:
        """Move the flat `parameters` along `direction`."""
        alpha = np.float32(self.step_size)
        for i in each(len(parameters)):
            parameters[i] += alpha * direction[i]


@compiled(checked=False)
class Adam:
    """Kingma and Ba (2015), Algorithm 1, for `size` parameters. Moments below 1e-30 count as 0.

    m ← β_m m + (1 − β_m) g;  v ← β_v v + (1 − β_v) g²;  w ← w + α [m / (1 − β_m^t)] / (√[v / (1 − β_v^t)] + ε)
    """

    def __init__(
        self, size: int, step_size: float = 0.001, beta_m: float = 0.9, beta_v: float = 0.999, epsilon: float = 1e-8
    ) -> None:
        self.step_size, self.epsilon = float(step_size), float(epsilon)
        self.beta_m, self.beta_v = float(beta_m), float(beta_v)
        self.m, self.v = aligned_zeros(size), aligned_zeros(size)
        self.powers = np.ones(2)  # β_m^t and β_v^t

    def step(self, parameters: np.ndarray, direction: np.ndarray) -> None:
        """Move the flat `parameters` along `direction`."""
        powers = self.powers
        powers[0] = powers[0] * self.beta_m if powers[0] > _TINY else 0.0
        powers[1] = powers[1] * self.beta_v if powers[1] > _TINY else 0.0
        root = math.sqrt(1 - powers[1])  # both corrections fold into α and ε
        self.move(parameters, direction, self.m, self.v, self.step_size * root / (1 - powers[0]), self.epsilon * root)

    @kernel(reorder=True)
    def move(self, w: np.ndarray, g: np.ndarray, m: np.ndarray, v: np.ndarray, rate: float, floor: float) -> None:
        keep_m, take_m = np.float32(self.beta_m), np.float32(1 - self.beta_m)
        keep_v, take_v = np.float32(self.beta_v), np.float32(1 - self.beta_v)
        alpha, epsilon = np.float32(rate), np.float32(floor)
        for i in each(len(w)):
            mean = keep_m * m[i] + take_m * g[i]
            square = keep_v * v[i] + take_v * g[i] * g[i]
            m[i] = where(abs(mean) < _TINY, _ZERO, mean)
            v[i] = where(square < _TINY, _ZERO, square)
            w[i] += alpha * mean / (np.sqrt(square) + epsilon)
