"""Bring observations and rewards to the size that suits a network."""

import math
from collections.abc import Sequence

import numpy as np

from rlglue import ContractError, compiled


@compiled(checked=False)
class Scaling:
    """Maps each entry of an observation from its bounds to [−1, 1].

    An entry stays as it is if a bound is infinite, or if both lie within ± `beyond`.
    """

    def __init__(self, low: Sequence[float], high: Sequence[float], beyond: float = 0.0) -> None:
        self.centre, self.radius = np.zeros(len(low)), np.ones(len(low))
        for i, (bottom, top) in enumerate(zip(low, high, strict=True)):
            if beyond < max(abs(bottom), abs(top)) < math.inf:
                self.centre[i], self.radius[i] = (top + bottom) / 2, (top - bottom) / 2

    def apply(self, observation: np.ndarray, scaled: np.ndarray) -> None:
        """Write the scaled observation into `scaled`."""
        require_length(observation, len(self.centre))
        for i in range(len(self.centre)):
            scaled[i] = (observation[i] - self.centre[i]) / self.radius[i]

    def of(self, observations: np.ndarray) -> np.ndarray:
        """A scaled copy of a matrix with an observation in each row."""
        return (observations - self.centre) / self.radius

    def observe(self, observation: np.ndarray) -> None:
        """The bounds are fixed, so this only checks the observation."""
        require_length(observation, len(self.centre))
        require_finite(observation)


@compiled(checked=False)
class Standardising:
    """Maps each entry of an observation to its distance from the mean of those observed, in standard deviations.

    The running mean and variance are Welford's (1962). The result is clipped to ± 10. An entry that has never varied
    gives 0: dividing by its deviation would blow up the mere rounding of a stored observation to float32.
    """

    def __init__(self, width: int) -> None:
        self.count, self.mean, self.variance = 0, np.zeros(width), np.zeros(width)
        self.factor = np.ones(width)  # 1 / the standard deviation

    def observe(self, observation: np.ndarray) -> None:
        """Take the observation into the mean and the variance."""
        require_length(observation, len(self.mean))
        require_finite(observation)
        self.count += 1
        for i in range(len(self.mean)):
            surprise = observation[i] - self.mean[i]
            self.mean[i] += surprise / self.count
            self.variance[i] += (surprise * (observation[i] - self.mean[i]) - self.variance[i]) / self.count
            self.factor[i] = 1 / math.sqrt(self.variance[i] + 1e-16) if self.variance[i] > 0 else 0.0

    def apply(self, observation: np.ndarray, scaled: np.ndarray) -> None:
        """Write the standardised observation into `scaled`."""
        require_length(observation, len(self.mean))
        for i in range(len(self.mean)):
            scaled[i] = min(max((observation[i] - self.mean[i]) * self.factor[i], -10.0), 10.0)


@compiled(checked=False)
class RewardScale:
    """The root mean square of the discounted sums of the rewards so far. In this unit, values are of the order of 1."""

    def __init__(self, gamma: float) -> None:
        self.gamma, self.count = gamma, 0
        self.recent = self.mean_square = 0.0

    def observe(self, reward: float) -> float:
        """Take in the next reward of the episode, and return the unit."""
        self.count += 1
        self.recent = self.gamma * self.recent + float(reward)
        self.mean_square += (self.recent * self.recent - self.mean_square) / self.count
        return math.sqrt(self.mean_square) if self.mean_square > 0 else 1.0

    def start_episode(self) -> None:
        self.recent = 0.0


def require_length(observation: np.ndarray, length: int) -> None:
    if len(observation) != length:
        raise ContractError(f"The observation must have {length} entries, not {len(observation)}.")


def require_finite(observation: np.ndarray) -> None:
    for i in range(len(observation)):
        if not math.isfinite(observation[i]):
            raise ContractError(f"Entry {i} of the observation is not finite.")
