"""Observations as a network's inputs."""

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
        if len(observation) != len(self.centre):
            raise ContractError(f"The observation must have {len(self.centre)} entries, not {len(observation)}.")
        for i in range(len(self.centre)):
            scaled[i] = (observation[i] - self.centre[i]) / self.radius[i]

    def of(self, observations: np.ndarray) -> np.ndarray:
        """A scaled copy of a matrix with an observation in each row."""
        return (observations - self.centre) / self.radius
