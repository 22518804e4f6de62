"""Gaussian radial basis functions on a grid: Sutton and Barto, 2nd edition, section 9.5.5."""

import math

import numpy as np

from agents.features.bounds import check_bounds, for_each_dimension
from agents.features.vectors import RealVector
from rlglue import ContractError, SettingsError, compiled, kernel

MAX_CENTRES = 2**26
_FAR = 1e6  # in spacings; an input further out counts as this far, so that its square stays finite


@compiled(checked=False)
class GaussianGrid:
    """x_i(s) = Π_d exp(−((s_d − c_id) / w_d)²), for centres c_i spaced evenly from `low` to `high` inclusive.

    A width w is √2 standard deviations. Centres are numbered in row-major order. The product is separable, so only
    the nearby centres of each axis cost an exponential. Beyond the bounds the Gaussians simply continue.

    Args:
        num_centres: For each dimension, or one number for all.
        widths: In the observation's units. By default `width_scale` times the spacing of the centres.
        threshold: Smaller features are left out. With `normalise` it is a share of the largest, so one always stays.
        normalise: Scale the features that stay to sum to 1.

    Attributes:
        size: The number of features.
        widths: The width in use along each dimension.
    """

    def __init__(
        self,
        low: tuple[float, ...],
        high: tuple[float, ...],
        num_centres: int | tuple[int, ...] = 9,
        widths: float | tuple[float, ...] | None = None,
        width_scale: float | tuple[float, ...] = 1.0,
        threshold: float = 1e-4,
        normalise: bool = False,
    ) -> None:
        self.counts = tuple(map(int, for_each_dimension("num_centres", num_centres, len(low))))
        self.size = math.prod(self.counts)
        if min(self.counts) < 2 or self.size > MAX_CENTRES:
            raise SettingsError(f"num_centres={num_centres} needs at least 2 a dimension, and {MAX_CENTRES:,} at most.")
        check_bounds(low, high)
        self.low = tuple(map(float, low))
        self.spacings = tuple(float(b - a) / (n - 1) for a, b, n in zip(low, high, self.counts, strict=True))
        if widths is None:
            widths = tuple(np.multiply(for_each_dimension("width_scale", width_scale, len(low)), self.spacings))
        self.widths = tuple(map(float, for_each_dimension("widths", widths, len(low))))
        relative = [width / spacing for width, spacing in zip(self.widths, self.spacings, strict=True)]
        if not all(1e-9 <= width <= 1e9 for width in relative):
            raise SettingsError(f"widths={self.widths} are out of all proportion to the spacings {self.spacings}.")
        self.threshold, self.normalise = float(threshold), normalise

        # From here on, distances are in spacings.
        self.sharpness = tuple(width**-2 for width in relative)
        depth = math.sqrt(-math.log(threshold)) if threshold else math.inf
        # How many centres on each side of the nearest can pass the threshold, even as a share of the nearest.
        self.reach = tuple(
            int(min(0.5 + math.hypot(0.5, depth * width), n)) for width, n in zip(relative, self.counts, strict=True)
        )
        windows = [min(2 * reach + 1, n) for reach, n in zip(self.reach, self.counts, strict=True)]
        self.capacity = math.prod(windows)
        self.factors = np.zeros(max(windows))
        self.partial = RealVector(self.capacity // windows[-1])

        self.step_divisor = self.total = 1.0
        if not normalise:  # the sum at a centre in the middle of the grid
            for width, n in zip(relative, self.counts, strict=True):
                self.total *= float(np.exp(-(((np.arange(n) - n // 2) / width) ** 2)).sum())

    def new_vector(self) -> RealVector:
        return RealVector(self.capacity)

    def encode(self, observation: np.ndarray, x: RealVector) -> None:
        """Write the features that pass the threshold into `x`, in order of index."""
        if len(observation) != len(self.low):
            raise ContractError(f"The observation has {len(observation)} entries, but the bounds {len(self.low)}.")
        partial = self.partial
        x.count, x.indices[0], x.values[0] = 1, 0, 1.0
        for dimension in range(len(self.low)):
            for entry in range(x.count):
                partial.indices[entry], partial.values[entry] = x.indices[entry], x.values[entry]
            first, window = self.along(dimension, float(observation[dimension]))
            x.count = _outer(
                partial.indices[: x.count],
                partial.values,
                self.factors[:window],
                first,
                self.counts[dimension],
                self.threshold,
                x.indices,
                x.values,
            )
        if self.normalise:
            total = 0.0
            for entry in range(x.count):
                total += x.values[entry]
            for entry in range(x.count):
                x.values[entry] /= total

    def along(self, dimension: int, value: float) -> tuple[int, int]:
        """Put one axis's nearby Gaussians in `factors`. Returns the first one's number, and how many there are."""
        if math.isnan(value):
            raise ContractError(f"Entry {dimension} of the observation is NaN.")
        last, reach = self.counts[dimension] - 1, self.reach[dimension]
        place = min(max((value - self.low[dimension]) / self.spacings[dimension], -_FAR), last + _FAR)
        nearest = min(max(int(place + 0.5), 0), last)
        # Normalising cancels any common factor, so make the largest 1: narrow Gaussians cannot then all underflow.
        least = (place - nearest) * (place - nearest) if self.normalise else 0.0
        first = max(nearest - reach, 0)
        window = min(nearest + reach, last) + 1 - first
        for i in range(window):
            distance = place - (first + i)
            self.factors[i] = math.exp((least - distance * distance) * self.sharpness[dimension])
        return first, window


@kernel()
def _outer(
    indices: np.ndarray,
    values: np.ndarray,
    factors: np.ndarray,
    first: int,
    stride: int,
    threshold: float,
    new_indices: np.ndarray,
    new_values: np.ndarray,
) -> int:
    """Multiply in one more axis, and count what stays. No factor exceeds 1, so what is dropped could not return."""
    kept = 0
    for entry in range(len(indices)):
        start, value = int(indices[entry]) * stride + first, values[entry]
        for i in range(len(factors)):
            product = value * factors[i]
            new_indices[kept], new_values[kept] = start + i, product
            kept += int(product >= threshold)  # no branch here: the processor would often guess it wrongly
    return kept
