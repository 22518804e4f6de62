"""State aggregation: Sutton and Barto, 2nd edition, section 9.3."""

import math

import numpy as np

from agents.features.bounds import for_each_dimension
from agents.features.box import Box
from agents.features.vectors import BinaryVector
from rlglue import compiled


@compiled(checked=False)
class Aggregation:
    """x_i(s) = 1 if s is in group i. The groups are the equal cells of a grid, numbered in row-major order."""

    def __init__(self, low: tuple[float, ...], high: tuple[float, ...], num_groups: int | tuple[int, ...] = 10) -> None:
        self.box = Box(low, high)
        self.counts = for_each_dimension("num_groups", num_groups, len(low))
        self.size = math.prod(self.counts)
        self.step_divisor = self.total = 1.0

    def new_vector(self) -> BinaryVector:
        return BinaryVector(1)

    def encode(self, observation: np.ndarray, x: BinaryVector) -> None:
        group = 0
        for dimension in range(len(self.counts)):
            count = self.counts[dimension]
            group = group * count + min(int(self.box.share(observation, dimension) * count), count - 1)
        x.indices[0] = group
