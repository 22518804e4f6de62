"""Two operations on small float32 matrices, which the compiler carries out in the processor's vector registers.

In both, `out` must not overlap another argument.
"""

import numpy as np


def multiply(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """out ← a b. Compiled, it is quickest where the width of b is a multiple of 16."""
    np.matmul(a, b, out)


def transpose(a: np.ndarray, out: np.ndarray) -> None:
    """out ← aᵀ."""
    np.positive(a.T, out)
