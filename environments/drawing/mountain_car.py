"""The Mountain Car in its valley, whose height is sin 3x."""

import numpy as np

from environments.drawing.road import Road
from environments.mountain_car import GOAL, LEFT

WIDTH, HEIGHT = 480, 300
_SCALE = WIDTH / (GOAL - LEFT + 0.2)
_RELIEF = 0.38  # the height is drawn at this fraction


def _ground(position: float) -> complex:
    """The pixel of the track at a position, as x + iy."""
    return complex((position - LEFT + 0.1) * _SCALE, 0.58 * HEIGHT - _RELIEF * _SCALE * np.sin(3 * position))


def draw(position: float) -> np.ndarray:
    """An RGB image of the car at a position."""
    road = Road(WIDTH, HEIGHT, [_ground(x) for x in np.linspace(LEFT - 0.1, GOAL + 0.1, 120)], _ground(GOAL))
    return road.with_car(_ground(position), _ground(position + 1e-3))
