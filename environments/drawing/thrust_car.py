"""The thrust car on its hill, with a flame for the force."""

from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw

if TYPE_CHECKING:
    from environments.thrust_car import ThrustCar

WIDTH, HEIGHT = 640, 260
LEFT, RIGHT = -1.65, 0.25  # in units of d


def draw(car: "ThrustCar") -> np.ndarray:
    """An RGB image of the car. Heights are stretched to fill the picture."""
    image = Image.new("RGB", (WIDTH, HEIGHT), "#e8f2fa")
    pen = ImageDraw.Draw(image)
    d = car.distance
    top = max(car.hill(LEFT * d), 1.4 * car.height)

    def ground(x: float) -> complex:
        return complex((x / d - LEFT) / (RIGHT - LEFT) * WIDTH, HEIGHT * (0.88 - 0.85 * car.hill(x) / top))

    def polygon(points: list[complex], colour: str) -> None:
        pen.polygon([(point.real, point.imag) for point in points], fill=colour)

    polygon([*map(ground, np.linspace(LEFT * d, RIGHT * d, 160)), complex(WIDTH, HEIGHT), HEIGHT * 1j], "#8fb573")
    polygon([ground(0) + corner for corner in (-1, 1, 1 - 26j, 20 - 33j, 1 - 40j, -1 - 40j)], "#d55e00")
    here = ground(car.position)
    ahead = ground(car.position + 1e-4 * d) - here
    heading = ahead / abs(ahead)
    if car.force:
        behind = -np.sign(car.force)
        polygon([here + heading * (behind * x - y * 1j) for x, y in ((17, 5), (38, 10), (17, 14))], "#e69f00")
    body = (-18 - 4j, 18 - 4j, 18 - 13j, 10 - 14j, 6 - 21j, -6 - 21j, -10 - 14j, -18 - 13j)
    polygon([here + heading * corner for corner in body], "#0072b2")
    for axle in (here + heading * (-10 - 4j), here + heading * (10 - 4j)):
        pen.circle((axle.real, axle.imag), 4.5, fill="#222222")
    return np.asarray(image)
