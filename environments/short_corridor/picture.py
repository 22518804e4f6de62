"""The corridor's cells in a row, as in the inset of the book's Example 13.1."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

CELL, MARGIN = 100, 20
_AGENT, _GOAL, _INK = "#d55e00", "#bbbbbb", "#1a1a1a"


def draw(cell: int, switched: int, goal: int) -> np.ndarray:
    """An RGB image with the agent in `cell`."""
    image = Image.new("RGB", ((goal + 1) * CELL + 2 * MARGIN, CELL + 2 * MARGIN), "white")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(15)
    for place in range(goal + 1):
        left = MARGIN + place * CELL
        pen.rectangle([left, MARGIN, left + CELL, MARGIN + CELL], _GOAL if place == goal else "white", _INK, 2)
        name = {0: "start", switched: "switched", goal: "goal"}.get(place, "")
        pen.text((left + CELL / 2, MARGIN + 16), name, _INK, font, "mm")
    pen.circle((MARGIN + (cell + 0.5) * CELL, MARGIN + 0.6 * CELL), 20, _AGENT)
    return np.asarray(image)
