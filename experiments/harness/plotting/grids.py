"""Values and policies on a grid of cells, as the textbook draws its gridworlds.

`grid` is what a gridworld's `grid()` returns. Its cells are numbered row by row from the top left.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, ListedColormap

from experiments.harness.plotting.figures import COLOURS, literal

EXACT = "Computed from the model, so there are no runs and no interval"  # a note for such figures
_SHADES = LinearSegmentedColormap.from_list("values", ["white", "#56B4E9"])
_WALL, _GOAL = "#3c3c42", "#9fdcc8"


def draw_grid(
    axes: Any,
    grid: Any,
    values: Any = None,
    actions: Any = None,
    *,
    digits: int = 1,
    limits: tuple[float, float] | None = None,
    font_size: float = 9,
) -> None:
    """Draw the cells, with a shade and a number for each of `values`, and an arrow for each of `actions`.

    `actions` holds one action for each cell, or a truth value for each cell and action. A value of NaN is left out.
    `limits` are the values of the lightest and the darkest shade.
    """
    shape, walls = grid.walls.shape, grid.walls.ravel()
    is_free = ~walls & ~grid.goals
    row, column = np.indices(shape).reshape(2, -1)
    if values is not None:
        values = np.where(is_free, np.ravel(values), np.nan)
        low, high = limits or (None, None)
        axes.imshow(values.reshape(shape), cmap=_SHADES, vmin=low, vmax=high)
        below = 0 if actions is None else 0.33
        for cell in np.flatnonzero(np.isfinite(values)):
            text = f"{values[cell]:z.{digits}f}".replace("-", "−")
            axes.text(
                column[cell], row[cell] + below, text, ha="center", va="center", fontsize=font_size, in_layout=False
            )
    kinds = np.ma.masked_array(grid.goals * 1.0, is_free).reshape(shape)
    axes.imshow(kinds, cmap=ListedColormap([_WALL, _GOAL]), vmin=0, vmax=1)
    if actions is not None:
        actions = np.asarray(actions)
        chosen = actions[:, None] == np.arange(len(grid.headings)) if actions.ndim == 1 else actions.astype(bool)
        cells, taken = np.nonzero(chosen & is_free[:, None])
        down, right = np.array(grid.headings)[taken].T * (0.42 if values is None else 0.28)
        above = 0 if values is None else 0.12
        style = {"units": "xy", "width": 0.04, "headwidth": 4, "headlength": 4, "headaxislength": 3.6}
        axes.quiver(column[cells], row[cells] - above, right, down, angles="xy", scale_units="xy", scale=1, **style)
    starts = [(grid.starts[0], "S")] if len(grid.starts) == 1 else []
    for cell, label in (*grid.labels, *starts):
        axes.text(
            column[cell] - 0.45, row[cell] - 0.44, literal(label), va="top", fontsize=font_size - 1, weight="bold"
        )
    axes.hlines(np.arange(shape[0] + 1) - 0.5, -0.5, shape[1] - 0.5, color="0.6", linewidth=0.6)
    axes.vlines(np.arange(shape[1] + 1) - 0.5, -0.5, shape[0] - 0.5, color="0.6", linewidth=0.6)
    axes.set(xticks=[], yticks=[], xlim=(-0.5, shape[1] - 0.5), ylim=(shape[0] - 0.5, -0.5))


def draw_path(axes: Any, grid: Any, cells: Sequence[int], label: str, position: int = 0) -> None:
    """Draw a way through the cells over `draw_grid`, in style number `position`."""
    row, column = np.unravel_index(cells, grid.walls.shape)
    axes.plot(column, row, ".-", color=COLOURS[position % len(COLOURS)], linewidth=2, label=literal(label))
