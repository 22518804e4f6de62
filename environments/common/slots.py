"""A picture of things that are counted, such as cars or coins, as rows of coloured slots."""

import math
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

WIDTH, MARGIN, CAPTION, LARGEST_SLOT = 480, 16, 30, 40  # pixels
COLOURS = np.array([(225, 225, 228), (0, 114, 178), (230, 159, 0), (0, 158, 115)], np.uint8)


def draw_slots(groups: dict[str, Any]) -> np.ndarray:
    """An RGB image of each group under its caption. A group has a colour for each slot: 0 for empty, or 1 to 3."""
    pictures = []
    for caption, slots in groups.items():
        columns = min(max(10, 10 * round(math.sqrt(2 * len(slots)) / 10)), WIDTH - 2 * MARGIN)
        size, rows = min((WIDTH - 2 * MARGIN) // columns, LARGEST_SLOT), math.ceil(len(slots) / columns)
        cells = np.full((rows * columns, size, size, 3), 255, np.uint8)
        side = size - math.ceil((size - 2) / 10)  # all but the smallest have a gap between them
        cells[: len(slots), :side, :side] = COLOURS[np.asarray(slots, int), None, None]
        block = cells.reshape(rows, columns, size, size, 3).swapaxes(1, 2).reshape(rows * size, columns * size, 3)
        picture = Image.new("RGB", (WIDTH, CAPTION + rows * size + MARGIN), "white")
        picture.paste(Image.fromarray(block), (MARGIN, CAPTION))
        ImageDraw.Draw(picture).text((MARGIN, CAPTION / 2), caption, "#1a1a1a", ImageFont.load_default(16), "lm")
        pictures.append(np.asarray(picture))
    return np.concatenate(pictures)
