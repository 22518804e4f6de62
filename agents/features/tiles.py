"""Tile coding over a box, in any number of dimensions."""

import functools
import math

import numpy as np

from agents.features.geometry import coordinate, displacement
from agents.features.tile_table import TileTable
from agents.features.vectors import BinaryVector
from rlglue import ContractError, SettingsError, compiled, kernel

MAX_GRID = 2**62


@compiled(checked=False)
class TileCoder:
    """One active tile in each tiling, placed as tiles3 places them for inputs scaled to [0, num_tiles].

    Displacement makes a tiling num_tiles + 1 tiles wide. When all tiles fit in `iht_size`, a tile's index is its
    place in the grid. Otherwise tiles get indices on first visit. An input beyond the bounds counts as on them.

    Attributes:
        size: The number of features.
    """

    def __init__(
        self,
        low: tuple[float, ...],
        high: tuple[float, ...],
        num_tilings: int = 8,
        num_tiles: int | tuple[int, ...] = 8,
        iht_size: int = 4096,
        hashing: bool = False,
    ) -> None:
        tiles = tuple(num_tiles) if isinstance(num_tiles, tuple | list) else (num_tiles,) * len(low)
        if len(tiles) != len(low):
            raise SettingsError(f"num_tiles={num_tiles} needs one entry for each of the {len(low)} dimensions.")
        self.low = tuple(map(float, low))
        self.span = tuple(float(top - bottom) for bottom, top in zip(low, high, strict=True))
        if not all(0 < span < math.inf for span in self.span):
            raise SettingsError(f"Tile coding needs finite bounds, not {low} to {high}. Set `low` and `high`.")
        grid = num_tilings * math.prod(count + 1 for count in tiles)
        if grid > MAX_GRID:
            raise SettingsError(f"{num_tilings} tilings of {tiles} tiles make more than 2**62 tiles. Use fewer.")
        self.num_tilings = num_tilings
        self.step_divisor = self.total = float(num_tilings)
        self.cells = tuple(float(num_tilings * count) for count in tiles)
        self.strides, self.first, self.carry = _layout(num_tilings, tiles)
        self.direct = grid <= iht_size
        self.size = min(grid, iht_size)
        self.table = TileTable(0 if self.direct else iht_size, grid, hashing)
        self.tiles = np.zeros(num_tilings, np.int64)

    def new_vector(self) -> BinaryVector:
        return BinaryVector(self.num_tilings)

    def encode(self, observation: np.ndarray, x: BinaryVector) -> None:
        """Write the active tiles into `x`."""
        if self.direct:
            self.locate(observation, x.indices)
        else:
            self.locate(observation, self.tiles)
            for tiling in range(self.num_tilings):
                x.indices[tiling] = self.table.index_of(self.tiles[tiling])

    @kernel()
    def locate(self, observation: np.ndarray, tiles: np.ndarray) -> None:
        """Write each active tile's place in the grid into `tiles`."""
        if len(observation) != len(self.low):
            raise ContractError(f"The observation has {len(observation)} entries, but the bounds {len(self.low)}.")
        for dimension in range(len(self.low)):
            fraction = (float(observation[dimension]) - self.low[dimension]) / self.span[dimension]
            if not 0 <= fraction <= 1:
                if math.isnan(fraction):
                    raise ContractError(f"Entry {dimension} of the observation is NaN.")
                fraction = 0.0 if fraction < 0 else 1.0
            whole, rest = divmod(np.uint32(fraction * self.cells[dimension]), np.uint32(self.num_tilings))
            start = int(whole) * self.strides[dimension]
            for tiling in range(self.num_tilings):
                before = tiles[tiling] if dimension else self.first[tiling]
                tiles[tiling] = before + start + self.carry[dimension, rest, tiling]


@functools.lru_cache(8)
def _layout(num_tilings: int, tiles: tuple[int, ...]) -> tuple[tuple[int, ...], np.ndarray, np.ndarray]:
    """The grid's strides, each tiling's first index, and what a cell's place within its tile adds to the index."""
    strides = tuple(math.prod(count + 1 for count in tiles[dimension + 1 :]) for dimension in range(len(tiles)))
    dimension, rest, tiling = np.ogrid[: len(tiles), :num_tilings, :num_tilings]
    # Displacing by a whole tile only renames the tiles, so the remainder gives the same partition.
    carry = coordinate(rest, displacement(tiling, dimension) % num_tilings, num_tilings) * np.array(strides)[dimension]
    return strides, np.arange(num_tilings) * strides[0] * (tiles[0] + 1), carry
