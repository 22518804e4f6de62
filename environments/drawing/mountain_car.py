"""The Mountain Car in its valley, whose height is sin 3x."""

import numpy as np
from PIL import Image, ImageDraw

from environments.mountain_car import GOAL, LEFT

WIDTH, HEIGHT = 480, 300
_SCALE = WIDTH / (GOAL - LEFT + 0.2)
_RELIEF = 0.38  # the height is drawn at this fraction


def _ground(position: float) -> complex:
    """The pixel of the track at a position, as x + iy."""
    return complex((position - LEFT + 0.1) * _SCALE, 0.58 * HEIGHT - _RELIEF * _SCALE * np.sin(3 * position))


def draw(position: float) -> np.ndarray:
    """An RGB image of the car at a position."""
    image = Image.new("RGB", (WIDTH, HEIGHT), "#e8f2fa")
    pen = ImageDraw.Draw(image)

    def polygon(points: list[complex], colour: str) -> None:
        pen.polygon([(point.real, point.imag) for point in points], fill=colour)

    track = [_ground(x) for x in np.linspace(LEFT - 0.1, GOAL + 0.1, 120)]
    polygon([*track, complex(WIDTH, HEIGHT), complex(0, HEIGHT)], "#8fb573")
    polygon([_ground(GOAL) + corner for corner in (-1, 1, 1 - 26j, 20 - 33j, 1 - 40j, -1 - 40j)], "#d55e00")
    here, ahead = _ground(position), _ground(position + 1e-3) - _ground(position)
    heading = ahead / abs(ahead)
    body = (-18 - 4j, 18 - 4j, 18 - 12j, 9 - 13j, 5 - 20j, -11 - 20j, -18 - 12j)
    polygon([here + heading * corner for corner in body], "#0072b2")
    for axle in (here + heading * (-10 - 4j), here + heading * (10 - 4j)):
        pen.circle((axle.real, axle.imag), 4.5, fill="#222222")
    return np.asarray(image)
