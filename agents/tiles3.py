"""The interface of Sutton's tiles3, for course code. The agents use the faster `agents.features.TileCoder`.

Tiles are one unit wide, so scale the inputs first. The number of tilings is best a power of two, and at least four
times the number of floats.

Departures from tiles3: a full table gives a Python warning in place of a printed line, and a NumPy integer serves as a
size where tiles3 would return None.
"""

import math
import warnings
from collections.abc import Hashable, Sequence
from typing import Any

from agents.features.geometry import coordinate, displacement

basehash = hash


class IHT:
    """An index hash table: it gives out 0, 1, 2, ... on first visit, and once full lets new tiles collide."""

    def __init__(self, sizeval: int) -> None:
        self.size = sizeval
        self.overfullCount = 0
        self.dictionary: dict[Hashable, int] = {}

    def __str__(self) -> str:
        return f"IHT with {self.count()} of {self.size} indices in use and {self.overfullCount} collisions"

    def count(self) -> int:
        return len(self.dictionary)

    def fullp(self) -> bool:
        return self.count() >= self.size

    def getindex(self, obj: Hashable, readonly: bool = False) -> int | None:
        """The index of a tile. With `readonly`, an unknown tile gives None."""
        index = self.dictionary.get(obj)
        if index is not None or readonly:
            return index
        if not self.fullp():
            return self.dictionary.setdefault(obj, self.count())
        if not self.overfullCount:
            warnings.warn(f"The IHT of size {self.size} is full, so tiles now share weights.", stacklevel=2)
        self.overfullCount += 1
        return basehash(obj) % self.size


def hashcoords(coordinates: list[int], m: IHT | int | None, readonly: bool = False) -> Any:
    """A tile's index in an IHT, its hash modulo a size, or with None its coordinates."""
    if isinstance(m, IHT):
        return m.getindex(tuple(coordinates), readonly)
    return coordinates if m is None else basehash(tuple(coordinates)) % int(m)


def tiles(
    ihtORsize: IHT | int | None,
    numtilings: int,
    floats: Sequence[float],
    ints: Sequence[int] = (),
    readonly: bool = False,
) -> list[Any]:
    """One tile from each tiling."""
    cells = list(enumerate(math.floor(value * numtilings) for value in floats))
    found = []
    for tiling in range(numtilings):
        place = [coordinate(cell, displacement(tiling, dimension), numtilings) for dimension, cell in cells]
        found.append(hashcoords([tiling, *place, *ints], ihtORsize, readonly))
    return found


def tileswrap(
    ihtORsize: IHT | int | None,
    numtilings: int,
    floats: Sequence[float],
    wrapwidths: Sequence[int | None],
    ints: Sequence[int] = (),
    readonly: bool = False,
) -> list[Any]:
    """As `tiles`, with each float wrapping around from its width to 0, unless that is 0, False, None or missing."""
    if len(wrapwidths) > len(floats):
        raise ValueError(f"{len(wrapwidths)} wrap widths were given for {len(floats)} floats.")
    cells = list(enumerate(math.floor(value * numtilings) for value in floats))
    found = []
    for tiling in range(numtilings):
        place = [coordinate(cell, displacement(tiling, at) % numtilings, numtilings) for at, cell in cells]
        for dimension, width in enumerate(wrapwidths):
            if width:
                place[dimension] %= width
        found.append(hashcoords([tiling, *place, *ints], ihtORsize, readonly))
    return found
