"""The thrust car on its hill, with a flame for the force."""

import numpy as np

from environments.common.road import Road
from environments.thrust_car.ground import Ground

WIDTH, HEIGHT = 640, 260
LEFT, RIGHT = -1.65, 0.25  # in units of d


def draw(ground: Ground, position: float, force: float) -> np.ndarray:
    """An RGB image of the car. Heights are stretched to fill the picture."""
    d = ground.distance
    top = max(ground.hill(LEFT * d), 1.4 * ground.height)

    def pixel(x: float) -> complex:
        return complex((x / d - LEFT) / (RIGHT - LEFT) * WIDTH, HEIGHT * (0.88 - 0.85 * ground.hill(x) / top))

    road = Road(WIDTH, HEIGHT, [pixel(x) for x in np.linspace(LEFT * d, RIGHT * d, 160)], pixel(0))
    flame = [-np.sign(force) * x - y * 1j for x, y in ((17, 5), (38, 10), (17, 14))] if force else []
    return road.with_car(pixel(position), pixel(position + 1e-4 * d), flame)
