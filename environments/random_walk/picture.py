"""A random walk as a row of states between two ends, with an agent's values as a line above it."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT, MARGIN, ROW = 640, 200, 60, 165  # pixels
MOST_CIRCLES = 40
_WALKER, _VALUES, _END, _INK = "#d55e00", "#0072b2", "#3c3c42", "#1a1a1a"


def draw(states: int, walker: int, rewards: tuple[float, float], values: Sequence[float]) -> np.ndarray:
    """An RGB image. Each end shows its reward. `values` has one for each state, or none."""
    image = Image.new("RGB", (WIDTH, HEIGHT), "white")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(14)
    places = MARGIN + (np.arange(states) + 0.5) * (WIDTH - 2 * MARGIN) / states
    pen.line([(MARGIN / 2, ROW), (WIDTH - MARGIN / 2, ROW)], _INK, 2)
    for middle, reward in zip((MARGIN / 2, WIDTH - MARGIN / 2), rewards, strict=True):
        pen.rectangle([middle - 20, ROW - 16, middle + 20, ROW + 16], _END)
        pen.text((middle, ROW), f"{reward:g}", "white", font, "mm")
    for place in places if states <= MOST_CIRCLES else ():
        pen.circle((place, ROW), 5, "white", _INK)
    pen.circle((places[walker], ROW), 9, _WALKER)
    if len(values):
        low, high = min(*rewards, *values), max(*rewards, *values)
        heights = np.interp(values, (low, high), (ROW - 35, 15))
        pen.line(list(zip(places, heights, strict=True)), _VALUES, 2)
        for value, height in ((low, ROW - 35), (high, 15)):
            pen.text((MARGIN - 8, height), f"{value:.3g}", _VALUES, font, "rm")
    return np.asarray(image)
