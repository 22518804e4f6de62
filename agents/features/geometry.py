"""Where the tiles lie: the geometry of Sutton's tiles3 (Sutton and Barto, 2nd edition, section 9.5.4).

Each unit of an input is cut into n = num_tilings cells. A tile is n cells wide, and tiling t is displaced by
t, 3t, 5t, ... cells along the successive dimensions.
"""

from typing import Any


def displacement(tiling: Any, dimension: Any) -> Any:
    """How many cells a tiling is displaced along a dimension."""
    return tiling * (2 * dimension + 1)


def coordinate(cell: Any, displaced_by: Any, num_tilings: int) -> Any:
    """The tile that covers a cell, along one dimension."""
    return (cell + displaced_by) // num_tilings
