"""Storage, elementwise choice and starting values for a network."""

import math
from typing import Any

import numpy as np

from rlglue.marks import in_python


@in_python(np.where)
def where(condition: Any, if_true: Any, if_false: Any) -> Any:
    """A choice inside a loop over `each`."""
    return if_true if condition else if_false


def aligned_zeros(*shape: int) -> np.ndarray:
    """Float32 zeros that start on a cache line, so that no vector load straddles two."""
    count = math.prod(shape)
    room = np.zeros(count + 16, np.float32)
    skip = -room.ctypes.data % 64 // 4
    return room[skip : skip + count].reshape(shape)


def orthogonal(rng: np.random.Generator, rows: int, columns: int) -> np.ndarray:
    """A random matrix with orthonormal columns, or rows if it is wide (Saxe, McClelland and Ganguli, 2014)."""
    draws = rng.normal(0, 1, (rows, columns))
    q, r = np.linalg.qr(draws.T if rows < columns else draws)
    q *= np.sign(np.diag(r))
    return q.T if rows < columns else q
