"""Products of small float32 matrices. At these sizes BLAS spends longer packing them than these loops take in all."""

import numpy as np

from agents.network.arrays import aligned_zeros
from rlglue import compiled, kernel, matrices
from rlglue.marks import in_python

_ZERO = np.float32(0)


@compiled(checked=False)
class RowProducts:
    """A layer's products, row by row. It suits batches of a few rows."""

    def multiply(self, a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
        product(a, b, out)

    def multiply_transposed(self, a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
        product_transposed(a, b, out)


@compiled(checked=False)
class TiledProducts:
    """A layer's products, in tiles that stay in registers. On larger batches it is twice as fast, and rounds otherwise.

    It has room for the transpose of weights with this shape.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        self.transposed = aligned_zeros(outputs, inputs)

    def multiply(self, a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
        matrices.multiply(a, b, out)

    def multiply_transposed(self, a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
        matrices.transpose(b, self.transposed)
        matrices.multiply(a, self.transposed, out)


Products = RowProducts | TiledProducts


@in_python(np.matmul)
@kernel(reorder=True)
def product(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """out ← a b, as sums of the rows of b. It is quick when those are long."""
    rows, depth = a.shape
    width = b.shape[1]
    for i in range(rows):
        for j in range(width):
            out[i, j] = _ZERO
    for block in range(depth // 4):  # four terms for each store
        k = 4 * block
        b0, b1, b2, b3 = b[k], b[k + 1], b[k + 2], b[k + 3]
        for i in range(rows):
            a0, a1, a2, a3 = a[i, k], a[i, k + 1], a[i, k + 2], a[i, k + 3]
            for j in range(width):
                out[i, j] += a0 * b0[j] + a1 * b1[j] + a2 * b2[j] + a3 * b3[j]
    for k in range(depth - depth % 4, depth):
        b0 = b[k]
        for i in range(rows):
            a0 = a[i, k]
            for j in range(width):
                out[i, j] += a0 * b0[j]


@in_python(lambda a, b, out: np.matmul(a, b.T, out))
@kernel(reorder=True)
def product_transposed(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """out ← a bᵀ, as dot products of rows. It is quick when those are long."""
    rows, depth = a.shape
    width = len(b)
    for block in range(width // 4):  # four sums for each load of a
        j = 4 * block
        b0, b1, b2, b3 = b[j], b[j + 1], b[j + 2], b[j + 3]
        for i in range(rows):
            s0 = s1 = s2 = s3 = _ZERO
            for k in range(depth):
                s0 += a[i, k] * b0[k]
                s1 += a[i, k] * b1[k]
                s2 += a[i, k] * b2[k]
                s3 += a[i, k] * b3[k]
            out[i, j], out[i, j + 1], out[i, j + 2], out[i, j + 3] = s0, s1, s2, s3
    for j in range(width - width % 4, width):
        b0 = b[j]
        for i in range(rows):
            s0 = _ZERO
            for k in range(depth):
                s0 += a[i, k] * b0[k]
            out[i, j] = s0


@in_python(lambda vector: np.square(vector, dtype=float).sum())
@kernel(reorder=True)
def squared_norm(vector: np.ndarray) -> float:
    """vector · vector, in float64."""
    total = 0.0
    for i in range(len(vector)):
        total += np.float64(vector[i]) * np.float64(vector[i])
    return total
