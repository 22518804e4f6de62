"""The hill, and the limits within which the car must stay."""

import math

EDGE, MAX_SPEED = 1.0, 3.0


def hill(p: float) -> float:
    """The height of the ground."""
    return p * p + p if p < 0 else p / math.sqrt(1 + 5 * p * p)
