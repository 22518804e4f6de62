"""What the pictures of poles and pendulums share. A point is the complex number x + iy in metres, with y upward."""

import numpy as np
from PIL import Image, ImageDraw

ROD, BODY, MARK, INK = "#0072b2", "#3c3c42", "#d55e00", "#1a1a1a"


class Scene:
    """A picture of `size` pixels with `scale` pixels to the metre, whose middle shows the point `centre`."""

    def __init__(self, size: tuple[int, int], scale: float, centre: complex = 0) -> None:
        self.image = Image.new("RGB", size, "#e8f2fa")
        self.pen = ImageDraw.Draw(self.image)
        self.scale, self.centre = scale, centre

    def pixel(self, point: complex) -> tuple[float, float]:
        offset = (point - self.centre) * self.scale
        return self.image.width / 2 + offset.real, self.image.height / 2 - offset.imag

    def disc(self, centre: complex, radius: float, colour: str) -> None:
        self.pen.circle(self.pixel(centre), radius * self.scale, fill=colour)

    def line(self, start: complex, end: complex, width: float, colour: str) -> None:
        self.pen.line([self.pixel(start), self.pixel(end)], colour, max(1, round(width * self.scale)))

    def rod(self, start: complex, end: complex, width: float, colour: str = ROD) -> None:
        """A line with round ends."""
        self.line(start, end, width, colour)
        for point in (start, end):
            self.disc(point, width / 2, colour)

    def link(self, hinge: complex, end: complex, width: float) -> None:
        """A rod that turns on a pin."""
        self.rod(hinge, end, width)
        self.disc(hinge, width / 3, INK)

    def rgb(self) -> np.ndarray:
        return np.asarray(self.image)
