"""The six upper states of Baird's counterexample, each joined to the lower one."""

import numpy as np
from PIL import ImageFont

from environments.common.rods import INK, MARK, Scene

_PLACES = (*(complex(x - 2.5, 1) for x in range(6)), -1j)


def draw(state: int) -> np.ndarray:
    """An RGB image with the present state filled in."""
    scene = Scene((450, 220), 70)
    for place in _PLACES[:-1]:
        scene.line(place, _PLACES[-1], 0.02, INK)
    for number, place in enumerate(_PLACES):
        scene.disc(place, 0.36, INK)
        scene.disc(place, 0.33, MARK if number == state else "white")
        scene.pen.text(scene.pixel(place), str(number), INK, ImageFont.load_default(22), "mm")
    return scene.rgb()
