"""A blackjack table: the dealer's two cards, one of them hidden, and the player's sum."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont


def draw(dealer: int, total: int, remark: str) -> np.ndarray:
    """An RGB image."""
    image = Image.new("RGB", (320, 260), "#0b6b4b")
    pen, large, small = ImageDraw.Draw(image), ImageFont.load_default(44), ImageFont.load_default(18)
    pen.text((160, 20), "Dealer", "white", small, "mm")
    pen.rounded_rectangle((85, 40, 155, 135), 8, "white")
    pen.rounded_rectangle((165, 40, 235, 135), 8, "#d55e00", "white", 4)
    pen.text((120, 88), "A" if dealer == 1 else str(dealer), "#1a1a1a", large, "mm")
    pen.text((160, 188), f"Player: {total}", "white", large, "mm")
    pen.text((160, 232), remark, "white", small, "mm")
    return np.asarray(image)
