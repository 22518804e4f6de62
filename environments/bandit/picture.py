"""A bandit's arms side by side, each a bar that reaches one standard deviation from its mean."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT, MARGIN = 480, 300, 30
MOST_NUMBERED = 20
_ARM, _BEST, _PULLED, _INK = "#56b4e9", "#009e73", "#d55e00", "#1a1a1a"


def draw(means: np.ndarray, noise: float, pulled: int | None) -> np.ndarray:
    """An RGB image. The best arm is green, the grey line is a reward of 0, and a dot marks the arm last pulled."""
    image = Image.new("RGB", (WIDTH, HEIGHT), "white")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(13)
    best, slot = means.max(), (WIDTH - 2 * MARGIN) / len(means)
    low, high = min(means.min() - noise, -1), max(best + noise, 1)

    def height(reward: float) -> float:
        return HEIGHT - MARGIN - (reward - low) / (high - low) * (HEIGHT - 2 * MARGIN)

    pen.line([(MARGIN, height(0)), (WIDTH - MARGIN, height(0))], "#9a9a9a")
    pen.text((MARGIN - 6, height(0)), "0", _INK, font, "rm")
    for arm, mean in enumerate(means):
        left, middle, right = (MARGIN + (arm + share) * slot for share in (0.2, 0.5, 0.8))
        pen.rectangle([left, height(mean + noise), right, height(mean - noise)], _BEST if mean == best else _ARM)
        pen.line([(left, height(mean)), (right, height(mean))], _INK, 2)
        if len(means) <= MOST_NUMBERED:
            pen.text((middle, HEIGHT - MARGIN / 2), str(arm), _INK, font, "mm")
        if arm == pulled:
            pen.circle((middle, MARGIN / 2), 7, _PULLED)
    return np.asarray(image)
