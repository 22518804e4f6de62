"""The customer at the head of the queue, beside the servers."""

import math

import numpy as np
from PIL import Image, ImageDraw, ImageFont

CELL, ROW, QUEUE_WIDTH, CAPTION = 36, 10, 100, 40  # ROW servers to a row; the others are pixels
_CUSTOMER, _BUSY, _INK = "#e69f00", "#0072b2", "#1a1a1a"


def draw(num_servers: int, free: int, payment: float) -> np.ndarray:
    """An RGB image. Busy servers are filled, and the customer shows what they would pay."""
    rows = math.ceil(num_servers / ROW)
    image = Image.new("RGB", (QUEUE_WIDTH + ROW * CELL + 20, rows * CELL + 2 * CAPTION), "white")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(15)
    customer = (QUEUE_WIDTH / 2, CAPTION + CELL / 2)
    pen.circle(customer, 0.6 * CELL, _CUSTOMER)
    pen.text(customer, f"{payment:.3g}", _INK, font, "mm")
    pen.text((QUEUE_WIDTH / 2, CAPTION / 2), "customer", _INK, font, "mm")
    pen.text((QUEUE_WIDTH, CAPTION / 2), f"{free} of {num_servers} servers free", _INK, font, "lm")
    for server in range(num_servers):
        x, y = QUEUE_WIDTH + server % ROW * CELL, CAPTION + server // ROW * CELL
        pen.rectangle([x, y + 3, x + CELL - 6, y + CELL - 3], _BUSY if server < num_servers - free else "white", _INK)
    return np.asarray(image)
