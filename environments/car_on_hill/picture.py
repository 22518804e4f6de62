"""The car on the hill, laid out as in the course's picture: hill, two pines, the car and a speed gauge."""

import functools
import math

import numpy as np
from PIL import Image, ImageDraw

from environments.car_on_hill.ground import EDGE, MAX_SPEED, hill

SIZE = 400
SKY, GROUND, PINE, BODY = (64, 163, 191), (64, 191, 114), (0, 99, 56), (255, 176, 33)
# The right half of a pine, from its top down, as (distance from the axis, distance below the top).
_PINE = ((0, 0), (7, 5), (4, 6), (11, 11), (7, 12), (16, 18), (9, 19), (22, 26), (12, 27), (22, 35), (2, 31), (5, 42))


def _pixel(position: float) -> tuple[int, int]:
    """Where the ground is at a position. Position and height both span [−1, 1]."""
    return round(SIZE / 2 * (1 + position)), SIZE - round(SIZE / 2 * (1 + hill(position)))


@functools.cache
def _landscape() -> Image.Image:
    outline = np.array([_pixel(2 * x / SIZE - 1)[1] for x in range(SIZE)])
    side = np.sign(np.arange(SIZE)[:, None] - outline)  # −1 above the outline, 0 on it, 1 below
    image = Image.fromarray(np.array([(0, 0, 0), GROUND, SKY], np.uint8)[side])
    for x, y in map(_pixel, (-0.5, 0.5)):
        edge = [*_PINE, *((-dx, dy) for dx, dy in reversed(_PINE))]
        ImageDraw.Draw(image).polygon([(x + dx, y - 42 + dy) for dx, dy in edge], fill=PINE)
    return image


@functools.cache
def _car() -> Image.Image:
    image = Image.new("RGBA", (48, 14))
    pen = ImageDraw.Draw(image)
    pen.polygon([(1, 3), (16, 0), (26, 0), (35, 4), (44, 5), (47, 8), (46, 11), (1, 11)], fill=BODY)
    pen.polygon([(13, 4), (17, 1), (26, 1), (33, 4)], fill=(154, 110, 30))
    pen.rectangle((1, 4, 2, 5), fill=(220, 30, 30))
    for left in (5, 34):
        pen.ellipse((left, 6, left + 7, 13), fill=(150, 150, 150), outline=(25, 25, 25), width=2)
    return image


def draw(position: float, speed: float) -> np.ndarray:
    """An RGB image of a state. A terminal one shows the car at the edge, or the gauge at its limit."""
    image = _landscape().copy()
    position = min(max(position, -EDGE), EDGE)
    tilt = math.atan((hill(position + 0.005) - hill(position)) / 0.005)
    car = _car().rotate(math.degrees(tilt), Image.Resampling.BICUBIC, expand=True)
    x, y = _pixel(position)
    image.paste(car, (x - car.width // 2, y - 7 - car.height // 2), car)

    pen = ImageDraw.Draw(image)
    pen.rectangle((335, 330, 364, 332), fill="black")
    share = min(abs(speed) / MAX_SPEED, 1.0)
    if height := int(50 * share):
        top = 330 - height if speed > 0 else 333
        pen.rectangle((335, top, 364, top + height - 1), fill=(round(255 * share), round(255 * (1 - share)), 0))
    return np.asarray(image)
