"""Scaling an observation to the unit box."""

import math

import numpy as np

from agents.features.bounds import check_bounds
from rlglue import ContractError, compiled


@compiled(checked=False)
class Box:
    """The range of each entry of an observation. An input beyond the bounds counts as on them."""

    def __init__(self, low: tuple[float, ...], high: tuple[float, ...]) -> None:
        check_bounds(low, high)
        self.low = tuple(map(float, low))
        self.spans = tuple(float(top - bottom) for bottom, top in zip(low, high, strict=True))

    def share(self, observation: np.ndarray, dimension: int) -> float:
        """Where one entry lies, from 0 at its lower bound to 1 at its upper."""
        if len(observation) != len(self.low):
            raise ContractError(f"The observation has {len(observation)} entries, but the bounds {len(self.low)}.")
        share = (float(observation[dimension]) - self.low[dimension]) / self.spans[dimension]
        if math.isnan(share):
            raise ContractError(f"Entry {dimension} of the observation is NaN.")
        return min(max(share, 0.0), 1.0)
