"""The puddle world from above. Deeper water is darker."""

from collections.abc import Sequence

import numpy as np

from environments.common.rods import MARK, Scene

_WATER = ("#9fd0f0", "#6cb4e2", "#3893cb", "#0072b2")


def draw(agent: complex, puddles: Sequence[Sequence[float]], radius: float, goal: float) -> np.ndarray:
    """An RGB image. The goal is the corner in which x + y ≥ `goal`."""
    scene = Scene((360, 360), 360, centre=0.5 + 0.5j)
    for ring, colour in enumerate(_WATER):
        for left, bottom, right, top in puddles:
            scene.rod(complex(left, bottom), complex(right, top), 2 * radius * (1 - ring / len(_WATER)), colour)
    scene.pen.polygon([scene.pixel(corner) for corner in (goal - 1 + 1j, 1 + 1j, 1 + (goal - 1) * 1j)], "#009e73")
    scene.disc(agent, 0.02, MARK)
    return scene.rgb()
