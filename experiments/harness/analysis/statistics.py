"""Intervals over runs. The run is the unit: episodes within a run are not independent.

A t interval covers too rarely when scores are skewed, as they are when one run in twenty fails. So each end is the
farther of Student's and of Hall's skew-corrected one (P. Hall, 1992, "On the removal of skewness by
transformation", J. R. Statist. Soc. B 54). With few runs, a chance skew would throw Hall's end many standard errors
out, so it stops at one and a half times Student's.
"""

import math
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.special import stdtrit

from rlglue import SettingsError

MOST_STRETCH = 1.5
TINY, HUGE = 1e-7, 1e12  # beyond these, numbers print in scientific notation


class Estimate(NamedTuple):
    """A mean with its standard error and confidence interval. Each is an array when the mean is a curve.

    Attributes:
        mean, standard_error: Over the runs.
        low, high: The ends of the interval.
    """

    mean: Any
    standard_error: Any
    low: Any
    high: Any

    def __str__(self) -> str:
        if np.isnan(self.standard_error):
            return "undefined" if np.isnan(self.mean) else number(self.mean)
        return f"{number(self.mean, self.standard_error)} ± {number(self.standard_error, self.standard_error)}"

    @property
    def interval(self) -> str:
        """The interval as text."""
        ends = (number(end, self.standard_error) for end in (self.low, self.high))
        return "undefined" if np.isnan(self.low) else " to ".join(ends)


def number(value: float, error: float = 0.0) -> str:
    """A number with as many decimals as two digits of its error need."""
    if not np.isfinite(value):
        return "undefined"
    size = max(abs(value), error if error > 0 else 0)
    if size >= HUGE or 0 < size < TINY:
        digits = (
            int(np.clip(np.floor(np.log10(size)) - np.floor(np.log10(error)) + 1, 1, 6)) if 0 < error < np.inf else 4
        )
        return f"{value:.{digits}e}"
    if not error > 0:
        return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.5g}"
    return f"{value:,.{int(np.clip(1 - np.floor(np.log10(error)), 0, 12))}f}"


def estimate(scores: Any, level: float = 0.95, *, to_print: bool = False) -> Estimate:
    """The mean over runs, which lie along the first axis. One NaN makes it NaN: no run is ever dropped.

    Args:
        to_print: Ten digits of the interval will do. That spares SciPy, whose import outlasts a small job.
    """
    scores = np.asarray(scores, float)
    return _interval(scores.mean(axis=0), _shares(scores), len(scores) - 1, level, to_print)


def difference(first: Any, second: Any, paired: bool, level: float = 0.95) -> Estimate:
    """The first mean less the second.

    With `paired`, run i of both had the same seeds, and any further runs of the longer stand alone. Otherwise the
    runs are independent, and the degrees of freedom are Welch's.
    """
    first, second = np.asarray(first, float), np.asarray(second, float)
    ours, theirs = _shares(first), -_shares(second)
    freedom: Any = min(len(first), len(second)) - 1
    if paired:
        shorter, shares = sorted((ours, theirs), key=len)
        shares[: len(shorter)] += shorter
    else:
        shares = np.concatenate([ours, theirs])
        variances = np.array([((part / _unit(shares)) ** 2).sum() for part in (ours, theirs)])
        if variances.sum() > 0:
            freedom = variances.sum() ** 2 / (variances**2 / [len(first) - 1, len(second) - 1]).sum()
    return _interval(first.mean(axis=0) - second.mean(axis=0), shares, freedom, level)


def spread(scores: Any, share: float = 0.9) -> tuple[Any, Any]:
    """The band that holds the middle `share` of single runs. Unlike an interval, it does not shrink with more runs."""
    low, high = np.quantile(np.asarray(scores, float), [(1 - share) / 2, (1 + share) / 2], axis=0)
    return low, high


def corrected(level: float, comparisons: int) -> float:
    """The level for each of several intervals at which all hold together at `level` (Bonferroni)."""
    return 1 - (1 - _checked(level)) / comparisons


def _checked(level: float) -> float:
    if not 0 < level < 1:
        raise SettingsError(f"The confidence level must lie between 0 and 1, such as 0.95, not {level}.")
    return level


def _shares(scores: np.ndarray) -> np.ndarray:
    """Each run's share in the error of the mean. Their squares sum to the squared standard error."""
    runs = len(scores)
    shifted = scores - scores[0]  # so that identical runs give exactly zero
    return (shifted - shifted.mean(axis=0)) / (np.sqrt(runs * (runs - 1)) if runs > 1 else np.nan)


def _unit(shares: np.ndarray) -> Any:
    """A power of two near the largest share. Dividing by it is exact, and keeps cubes of huge scores finite."""
    return np.ldexp(0.5, np.frexp(np.abs(shares).max(axis=0))[1])


def _t_by_series(freedom: int, level: float) -> float:
    """The t for which P(|T| < t) = level, by bisection on θ = arctan(t / √freedom).

    The probability is a finite series in cos²θ, for whole degrees of freedom.
    """
    numerators = np.arange(1 + freedom % 2, freedom - 1, 2)
    low, high = 0.0, math.pi / 2
    for _ in range(60):
        angle = (low + high) / 2
        series = math.sin(angle) * (1 + np.cumprod(numerators / (numerators + 1) * math.cos(angle) ** 2).sum())
        within = (angle + (freedom > 1) * math.cos(angle) * series) * 2 / math.pi if freedom % 2 else series
        low, high = (angle, high) if within < level else (low, angle)
    return math.sqrt(freedom) * math.tan(high) if freedom > 0 else math.nan


def _interval(mean: Any, shares: np.ndarray, freedom: Any, level: float, to_print: bool = False) -> Estimate:
    unit = _unit(shares)
    shares = shares / unit
    squares = shares * shares
    error = np.sqrt(squares.sum(axis=0))
    t = _t_by_series(freedom, _checked(level)) if to_print else stdtrit(freedom, (1 + _checked(level)) / 2)
    with np.errstate(invalid="ignore", divide="ignore"):
        skew = np.nan_to_num((squares * shares).sum(axis=0) / error**3)

    def hall(z: float) -> Any:
        """Solve T + skew T²/3 + skew² T³/27 + skew/6 = z for T, in a form that holds at zero skew."""
        root = np.cbrt(1 + skew * (z - skew / 6))
        return 3 * (z - skew / 6) / (root * root + root + 1)

    below, above = (np.clip(reach, t, MOST_STRETCH * t) for reach in (hall(t), -hall(-t)))
    error = error * unit
    return Estimate(mean, error, mean - error * below, mean + error * above)
