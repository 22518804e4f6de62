"""The Mountain Car in its valley, whose height is sin 3x."""

import numpy as np

from environments.common.road import Road

WIDTH, HEIGHT = 480, 300
_RELIEF = 0.38  # the height is drawn at this fraction


def draw(position: float, left: float, goal: float) -> np.ndarray:
    """An RGB image of the car at a position, on the track from `left` to `goal`."""
    scale = WIDTH / (goal - left + 0.2)

    def pixel(x: float) -> complex:
        return complex((x - left + 0.1) * scale, 0.58 * HEIGHT - _RELIEF * scale * np.sin(3 * x))

    road = Road(WIDTH, HEIGHT, [pixel(x) for x in np.linspace(left - 0.1, goal + 0.1, 120)], pixel(goal))
    return road.with_car(pixel(position), pixel(position + 1e-3))
