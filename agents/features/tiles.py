"""Tile coding over a box, in any number of dimensions."""

import functools
import math

import numpy as np

from agents.features.bounds import check_bounds, for_each_dimension
from agents.features.geometry import coordinate, displacement
from agents.features.tile_table import TileTable
from agents.features.vectors import BinaryVector, scratch
from rlglue import ContractError, SettingsError, compiled, kernel

MAX_GRID = 2**62
_SHORT = 2**13  # entries
_SHIFT = 41  # exact, and within 64 bits, for up to 2**10 tilings of 2**20 tiles a dimension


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
        tiles = for_each_dimension("num_tiles", num_tiles, len(low))
        check_bounds(low, high)
        self.low = tuple(map(float, low))
        spans = tuple(float(top - bottom) for bottom, top in zip(low, high, strict=True))
        grid = num_tilings * math.prod(count + 1 for count in tiles)
        if grid > MAX_GRID:
            raise SettingsError(f"{num_tilings} tilings of {tiles} tiles make more than 2**62 tiles. Use fewer.")
        self.num_tilings = num_tilings
        self.step_divisor = self.total = float(num_tilings)
        self.cells = tuple(float(num_tilings * count) for count in tiles)
        # A hair too large, so that an input exactly on a border, such as a velocity of 0, is not rounded below it.
        self.scale = tuple(cells / span * (1 + 2**-50) for cells, span in zip(self.cells, spans, strict=True))
        # The offsets repeat with every tile. But where all cells' offsets fit a short list, it saves a division.
        all_cells = num_tilings * max(tiles) + 1
        is_short = len(tiles) * all_cells * num_tilings <= _SHORT
        listed = all_cells if is_short else num_tilings
        self.strides, self.offsets, self.narrow_offsets = _layout(num_tilings, tiles, listed)
        self.reciprocal = 0 if is_short else 2**_SHIFT // num_tilings + 1
        self.rests = scratch(len(tiles), np.uint32)
        self.direct = grid <= iht_size
        self.size = min(grid, iht_size)
        self.table = TileTable(0 if self.direct else iht_size, grid, hashing)
        self.tiles = scratch(num_tilings, np.int64)
        self.latest = self.new_vector()

    def new_vector(self) -> BinaryVector:
        return BinaryVector(self.num_tilings)

    def encode(self, observation: np.ndarray, x: BinaryVector) -> None:
        """Write the active tiles into `x`."""
        if self.direct:
            self.locate(observation, self.narrow_offsets, self.rests, x.indices)
        else:
            self.locate(observation, self.offsets, self.rests, self.tiles)
            for tiling in range(self.num_tilings):
                x.indices[tiling] = self.table.index_of(self.tiles[tiling])

    def active_tiles(self, observation: np.ndarray) -> np.ndarray:
        """A new array with the index of one tile for each tiling. It is plainer than `encode`, and slower."""
        self.encode(observation, self.latest)
        return self.latest.indices.copy()

    @kernel(inline=False)  # or the caller would pick the tiles out of vector registers, which is slower than loading
    def locate(self, observation: np.ndarray, offsets: np.ndarray, rests: np.ndarray, tiles: np.ndarray) -> None:
        """Write each active tile's place in the grid into `tiles`."""
        if len(observation) != len(self.low):
            raise ContractError(f"The observation has {len(observation)} entries, but the bounds {len(self.low)}.")
        corner = 0
        for dimension in range(len(self.low)):
            scaled = (float(observation[dimension]) - self.low[dimension]) * self.scale[dimension]
            if not 0 <= scaled <= self.cells[dimension]:
                if math.isnan(scaled):
                    raise ContractError(f"Entry {dimension} of the observation is NaN.")
                scaled = 0.0 if scaled < 0 else self.cells[dimension]
            cell = int(scaled)
            if self.reciprocal:
                whole = cell * self.reciprocal >> _SHIFT  # cell // num_tilings, without the wait for a division
                cell -= whole * self.num_tilings
                corner += whole * self.strides[dimension]
            rests[dimension] = cell
        for tiling in range(self.num_tilings):
            tile = corner
            for dimension in range(len(self.low)):
                tile += offsets[dimension, rests[dimension], tiling]
            tiles[tiling] = tile


@functools.lru_cache(8)
def _layout(num_tilings: int, tiles: tuple[int, ...], cells: int) -> tuple[tuple[int, ...], np.ndarray, np.ndarray]:
    """The grid's strides, and what each of the first cells adds to each tiling's index, in 64 and 32 bits."""
    strides = tuple(math.prod(count + 1 for count in tiles[dimension + 1 :]) for dimension in range(len(tiles)))
    dimension, rest, tiling = np.ogrid[: len(tiles), :cells, :num_tilings]
    # Displacing by a whole tile only renames the tiles, so the remainder gives the same partition.
    carry = coordinate(rest, displacement(tiling, dimension) % num_tilings, num_tilings)
    offsets = carry * np.array(strides)[dimension]
    offsets[0] += np.arange(num_tilings) * strides[0] * (tiles[0] + 1)
    return strides, offsets, offsets.astype(np.uint32)
