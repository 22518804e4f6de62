"""Calls that ordinary code makes and Numba lacks. Importing this module supplies them."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload


@overload(float, strict=False)
def _float_of_bool(x: Any) -> Any:
    """`float(terminal)` is a common way to write a reward."""
    return (lambda x: 1.0 if x else 0.0) if isinstance(x, types.Boolean) else None


@overload(np.clip, strict=False)
def _clip_of_number(a: Any, a_min: Any, a_max: Any) -> Any:
    if all(isinstance(it, types.Number) for it in (a, a_min, a_max)):
        return lambda a, a_min, a_max: np.minimum(np.maximum(a, a_min), a_max)
    return None
