"""The guard on an update, which stops a run as soon as its learning diverges."""

import math

from rlglue import Diverged


def finite(change: float) -> float:
    """The number itself, unless learning has diverged."""
    if not math.isfinite(change):
        raise Diverged("The update is no longer finite. Try a smaller step size.")
    return float(change)
