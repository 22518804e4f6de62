"""What the pictures of the two valleys share. A pixel is the complex number x + iy, so that a product turns it."""

from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image, ImageDraw

_BODY = (-18 - 4j, 18 - 4j, 18 - 13j, 10 - 14j, 6 - 21j, -6 - 21j, -10 - 14j, -18 - 13j)


class Road:
    """A track under the sky, with a flag at the goal."""

    def __init__(self, width: int, height: int, track: Sequence[complex], goal: complex) -> None:
        self.image = Image.new("RGB", (width, height), "#e8f2fa")
        self.pen = ImageDraw.Draw(self.image)
        self.polygon([*track, complex(width, height), complex(0, height)], "#8fb573")
        self.polygon([goal + corner for corner in (-1, 1, 1 - 26j, 20 - 33j, 1 - 40j, -1 - 40j)], "#d55e00")

    def polygon(self, points: Iterable[complex], colour: str) -> None:
        self.pen.polygon([(point.real, point.imag) for point in points], fill=colour)

    def with_car(self, here: complex, ahead: complex, flame: Sequence[complex] = ()) -> np.ndarray:
        """The RGB image with a car at `here` that faces `ahead`. A flame is outlined as if on level ground."""
        heading = (ahead - here) / abs(ahead - here)
        for outline, colour in ((flame, "#e69f00"), (_BODY, "#0072b2")):
            if outline:
                self.polygon([here + heading * corner for corner in outline], colour)
        for axle in (here + heading * (-10 - 4j), here + heading * (10 - 4j)):
            self.pen.circle((axle.real, axle.imag), 4.5, fill="#222222")
        return np.asarray(self.image)
