"""What a hidden layer does to its sums. In both, NaN passes, so that divergence shows."""

import numpy as np

from agents.network.arrays import where
from rlglue import compiled, kernel
from rlglue.marks import each, in_python

_ZERO, _ONE = np.float32(0), np.float32(1)
_FLAT = np.float32(7.6)  # beyond this tanh is within 5e-7 of ±1
# Lambert's continued fraction tanh x = x / (1 + x² / (3 + x² / (5 + …))), cut off at 21, is x P(x²) / Q(x²).
_P = tuple(np.float32(term / 13749310575) for term in (1964187225, 64324260, 675675, 2145, 1))
_Q = tuple(np.float32(term / 13749310575) for term in (6547290750, 413513100, 7567560, 45045, 66))


@in_python(np.tanh)
@kernel(reorder=True)
def tanh(x: np.float32) -> np.float32:
    """tanh x to within 1e-6, in plain arithmetic, which unlike a call of the C library works on many x at once."""
    x = _FLAT if x > _FLAT else x  # noqa: FURB136, RUF100
    x = -_FLAT if x < -_FLAT else x  # noqa: FURB136, RUF100
    s = x * x
    above = _ONE + s * (_P[0] + s * (_P[1] + s * (_P[2] + s * (_P[3] + s * _P[4]))))
    below = _ONE + s * (_Q[0] + s * (_Q[1] + s * (_Q[2] + s * (_Q[3] + s * _Q[4]))))
    return x * above / below


@compiled(checked=False)
class ReLU:
    """f(z) = max(z, 0). Its slope is 1 where its output is positive, and otherwise 0."""

    @kernel()
    def apply(self, sums: np.ndarray, bias: np.ndarray) -> None:
        """sums ← f(sums + bias)."""
        for row in range(len(sums)):
            for unit in each(len(bias)):
                total = sums[row, unit] + bias[unit]
                sums[row, unit] = where(total < _ZERO, _ZERO, total)

    @kernel()
    def multiply_by_slope(self, errors: np.ndarray, outputs: np.ndarray) -> None:
        """Both are flat."""
        for i in each(len(errors)):
            errors[i] = where(outputs[i] > _ZERO, errors[i], _ZERO)


@compiled(checked=False)
class Tanh:
    """f(z) = tanh z. Its slope is 1 − f(z)²."""

    @kernel()
    def apply(self, sums: np.ndarray, bias: np.ndarray) -> None:
        """sums ← f(sums + bias)."""
        for row in range(len(sums)):
            for unit in each(len(bias)):
                sums[row, unit] = tanh(sums[row, unit] + bias[unit])

    @kernel()
    def multiply_by_slope(self, errors: np.ndarray, outputs: np.ndarray) -> None:
        """Both are flat."""
        for i in each(len(errors)):
            errors[i] *= _ONE - outputs[i] * outputs[i]


ACTIVATIONS: dict[str, type[ReLU | Tanh]] = {"relu": ReLU, "tanh": Tanh}
