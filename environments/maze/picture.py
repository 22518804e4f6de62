"""A grid from above, with an agent's values as shades and its greedy actions as arrows."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

LONGEST_SIDE, LARGEST_CELL = 1200, 60  # pixels
SMALLEST_MARKED, SMALLEST_NUMBERED = 8, 40  # cell sizes below which arrows, and numbers, are left out
_LOW, _HIGH, _WALL, _GOAL = np.array([(255, 255, 255), (86, 170, 233), (60, 60, 66), (0, 158, 115)])
_AGENT, _INK = "#d55e00", "#1a1a1a"


def draw(
    walls: np.ndarray,
    labels: tuple[tuple[int, str], ...],
    goals: np.ndarray,
    agent: int,
    q: np.ndarray | None,
    headings: tuple[tuple[int, int], ...],
) -> np.ndarray:
    """An RGB image. `goals` has a truth value, and `q` a row of action values, for each cell.

    The shade is max_a q(s, a), from white at 0 to blue at 1, on a wider scale if the values need one.
    A cell whose actions all tie has no arrow.
    """
    rows, columns = walls.shape
    size = int(np.clip(LONGEST_SIDE // max(rows, columns), 1, LARGEST_CELL))
    free = ~walls.ravel() & ~goals
    values = np.zeros(walls.size) if q is None else q.max(axis=1)
    low, high = values[free].min(initial=0), values[free].max(initial=1)
    colours = _LOW + np.outer((values - low) / (high - low), _HIGH - _LOW)
    colours[walls.ravel()], colours[goals] = _WALL, _GOAL
    image = Image.fromarray(colours.astype(np.uint8).reshape(rows, columns, 3).repeat(size, 0).repeat(size, 1))
    pen = ImageDraw.Draw(image)

    def at(cell: int, offset: complex = 0) -> tuple[float, float]:
        """The pixel at an offset from a cell's centre, given in cells as right + i down."""
        return (cell % columns + 0.5 + offset.real) * size, (cell // columns + 0.5 + offset.imag) * size

    pen.circle(at(agent), max(0.27 * size, 1), fill=_AGENT)
    if size < SMALLEST_MARKED:
        return np.asarray(image)
    large, small = ImageFont.load_default(0.5 * size), ImageFont.load_default(0.22 * size)
    for cell in range(walls.size):
        pen.rectangle([at(cell, -0.5 - 0.5j), at(cell, 0.5 + 0.5j)], outline="#9a9a9a")
        if goals[cell]:
            pen.text(at(cell), "G", "white", large, "mm")
        elif q is not None and free[cell]:
            best = np.flatnonzero(q[cell] == values[cell])
            for action in best if len(best) < len(headings) else ():
                heading = np.sign(complex(*reversed(headings[action])))  # of length 1, or 0 for staying
                tail, neck = (-0.2, 0.06) if len(best) == 1 else (0, 0.14)  # tied arrows start from the centre
                pen.line([at(cell, tail * heading), at(cell, neck * heading)], _INK, max(1, size // 25))
                pen.polygon([at(cell, heading * (neck + tip)) for tip in (0.17, 0.09j, -0.09j)], _INK)
            if size >= SMALLEST_NUMBERED:
                pen.text(at(cell, 0.45 + 0.45j), f"{values[cell]:.2f}", _INK, small, "rs")
    for cell, label in labels:
        pen.text(at(cell, -0.44 - 0.43j), label, _INK, ImageFont.load_default(0.32 * size), "lt")
    return np.asarray(image)
