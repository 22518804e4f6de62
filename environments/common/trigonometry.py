"""The sine and cosine as polynomials, whose error is at most about two units in the last place.

Machine code takes them in line, whereas a call of the C library first has to put every register away. Plain Python
does the same arithmetic, and so gets the same bits. The method is that of Cody and Waite (1980).
"""

import math

# π/2 is the sum of these. The first two have 33 bits, so their products with a number of quarter turns are exact.
_HIGH, _MIDDLE, _LOW = 1.5707963267341256, 6.077100506303966e-11, 2.0222662487959506e-21
_LIMIT = 1e6  # beyond this those products would round
_ROUNDER = 1.5 * 2**52  # floats of this size have no fraction


def sin(angle: float) -> float:
    """As `math.sin`."""
    return _turned_sine(angle, 0) if 0 < abs(angle) < _LIMIT else math.sin(angle)


def cos(angle: float) -> float:
    """As `math.cos`."""
    return _turned_sine(angle, 1) if abs(angle) < _LIMIT else math.cos(angle)


def _turned_sine(angle: float, turns: int) -> float:
    """sin(angle + turns · π/2). The polynomials interpolate at Chebyshev's nodes, for |x| ≤ π/4."""
    quarters = angle * 0.6366197723675814 + _ROUNDER - _ROUNDER  # the whole number nearest to angle / (π/2)
    x = angle - quarters * _HIGH - quarters * _MIDDLE - quarters * _LOW
    x2 = x * x
    x4 = x2 * x2
    turns += int(quarters)
    if turns & 1:
        tail = 2.480158729876456e-05 - 2.7557317271145144e-07 * x2
        tail += x4 * (2.087614614655861e-09 - 1.1382623647474604e-11 * x2)
        value = 1.0 - (0.5 * x2 - x4 * (0.041666666666666664 - 0.0013888888888887398 * x2 + x4 * tail))
    else:
        tail = -0.00019841269836756774 + 2.7557316101617874e-06 * x2
        tail += x4 * (-2.505113165023518e-08 + 1.5918115263265974e-10 * x2)
        value = x + x * x2 * (-0.16666666666666666 + 0.008333333333330948 * x2 + x4 * tail)
    return -value if turns & 2 else value
