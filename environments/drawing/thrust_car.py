"""The thrust car on its hill, with a flame for the force."""

from typing import TYPE_CHECKING

import numpy as np

from environments.drawing.road import Road

if TYPE_CHECKING:
    from environments.thrust_car import ThrustCar

WIDTH, HEIGHT = 640, 260
LEFT, RIGHT = -1.65, 0.25  # in units of d


def draw(car: "ThrustCar") -> np.ndarray:
    """An RGB image of the car. Heights are stretched to fill the picture."""
    d = car.distance
    top = max(car.hill(LEFT * d), 1.4 * car.height)

    def ground(x: float) -> complex:
        return complex((x / d - LEFT) / (RIGHT - LEFT) * WIDTH, HEIGHT * (0.88 - 0.85 * car.hill(x) / top))

    road = Road(WIDTH, HEIGHT, [ground(x) for x in np.linspace(LEFT * d, RIGHT * d, 160)], ground(0))
    flame = [-np.sign(car.force) * x - y * 1j for x, y in ((17, 5), (38, 10), (17, 14))] if car.force else []
    return road.with_car(ground(car.position), ground(car.position + 1e-4 * d), flame)
