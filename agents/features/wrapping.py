"""Tile coding for angles, whose upper bound meets their lower."""

from typing import Any

import numpy as np

from agents.features.bounds import for_each_dimension
from agents.features.tiles import TileCoder
from agents.features.vectors import scratch
from rlglue import ContractError, compiled


@compiled(checked=False)
class WrappingTileCoder(TileCoder):
    """Tiles as tiles3's `tileswrap` places them: with `wrap`, a tile that leaves at one end enters at the other.

    Along such a dimension, an input beyond the bounds goes round too.
    """

    def __init__(
        self, low: tuple[float, ...], high: tuple[float, ...], wrap: bool | tuple[bool, ...] = True, **tiling: Any
    ) -> None:
        super().__init__(low, high, **tiling)
        self.wraps = for_each_dimension("wrap", wrap, len(low))
        self.spans = tuple(float(top - bottom) for bottom, top in zip(low, high, strict=True))
        self.counts = tuple(int(cells) // self.num_tilings for cells in self.cells)
        self.inside = scratch(len(low))

    def locate(self, observation: np.ndarray, offsets: np.ndarray, rests: np.ndarray, tiles: np.ndarray) -> None:
        if len(observation) != len(self.low):
            raise ContractError(f"The observation has {len(observation)} entries, but the bounds {len(self.low)}.")
        for dimension in range(len(self.low)):
            value, low, span = float(observation[dimension]), self.low[dimension], self.spans[dimension]
            is_outside = not low <= value < low + span
            self.inside[dimension] = low + (value - low) % span if self.wraps[dimension] and is_outside else value
        super().locate(self.inside, offsets, rests, tiles)
        for dimension in range(len(self.low)):
            count, stride = self.counts[dimension], self.strides[dimension]
            cell = (self.inside[dimension] - self.low[dimension]) * self.scale[dimension]
            if self.wraps[dimension] and cell >= (count - 1) * self.num_tilings:
                for tiling in range(self.num_tilings):
                    if int(tiles[tiling]) // stride % (count + 1) == count:  # the tile that sticks out is the first
                        tiles[tiling] -= count * stride
