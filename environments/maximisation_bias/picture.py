"""The two states between the two ends, as in the inset of the book's Figure 6.5."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT, RADIUS = 480, 160, 24
LEFT_END, B, A, RIGHT_END = 45, 195, 315, 435  # across the picture
MOST_ARCS = 10
_AGENT, _END, _INK = "#d55e00", "#bbbbbb", "#1a1a1a"


def draw(*, is_in_a: bool, has_ended: bool, num_gambles: int) -> np.ndarray:
    """An RGB image in which the agent's place is coloured."""
    image = Image.new("RGB", (WIDTH, HEIGHT), "white")
    pen, y = ImageDraw.Draw(image), HEIGHT // 2
    large, small = ImageFont.load_default(22), ImageFont.load_default(13)
    along = np.linspace(0, 1, 30)
    for bow in 10 * (np.arange(min(num_gambles, MOST_ARCS)) - (min(num_gambles, MOST_ARCS) - 1) / 2):
        pen.line([(LEFT_END + (B - LEFT_END) * share, y + bow * np.sin(np.pi * share)) for share in along], _INK)
    pen.line([(B, y), (RIGHT_END, y)], _INK)
    pen.text(((A + B) / 2, y - 12), "left", _INK, small, "mm")
    pen.text(((A + RIGHT_END) / 2, y - 12), "right", _INK, small, "mm")
    here = (RIGHT_END if is_in_a else LEFT_END) if has_ended else (A if is_in_a else B)
    for x in (LEFT_END, RIGHT_END):
        pen.rectangle([x - RADIUS, y - RADIUS, x + RADIUS, y + RADIUS], _AGENT if x == here else _END, _INK)
    for x, name in ((A, "A"), (B, "B")):
        pen.circle((x, y), RADIUS, _AGENT if x == here else "white", _INK)
        pen.text((x, y), name, _INK, large, "mm")
    return np.asarray(image)
