"""Statistics over several environments, after Agarwal et al. (2021), "Deep reinforcement learning at the edge of the
statistical precipice". Scores have the shape (runs, environments), more is better, and a failed run is NaN.

The intervals come from a stratified bootstrap, which draws each environment's runs again with replacement. Its plain
percentiles cover too rarely with few runs. It takes the variance of n runs to be (n − 1)/n of what it is, and ignores
that the variance is itself a guess. So each end moves out by √(n/(n − 1)) t/z, the ratio of Student's interval to the
bootstrap's for a mean. `python -m benchmarks coverage` simulates the outcome.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
lazy from scipy.special import ndtri, stdtrit

from experiments.harness.analysis.statistics import Estimate, corrected

RESAMPLES = 2000
MOST_AT_ONCE = 1_000_000  # runs in a batch of resamples, which bounds the memory
Bounds = tuple[float, float]
# From how often each run was drawn, shape (resamples, runs, environments), to the value in each resample.
Statistic = Callable[[np.ndarray], np.ndarray]


def observed_bounds(scores: Any) -> Bounds:
    """The lowest and the highest score among the runs that have one."""
    finite = np.asarray(scores, float)[np.isfinite(scores)]
    return (float(finite.min()), float(finite.max())) if finite.size else (np.nan, np.nan)


def normalise(scores: np.ndarray, bounds: Bounds, lower_is_better: bool = False) -> np.ndarray:
    """Scores on a scale from 0 at the worse bound to 1 at the better. Where the bounds are equal, all are 0.5."""
    worst, best = sorted(bounds, reverse=lower_is_better)
    return (scores - worst) / (best - worst) if best != worst else np.where(np.isnan(scores), np.nan, 0.5)


def with_failures_last(scores: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Each agent's normalised scores, in which a failed run has 0, or the lowest score of all if that is lower."""
    floor = min(np.nanmin(values, initial=0.0) for values in scores.values())
    return {name: np.where(np.isnan(values), floor, values) for name, values in scores.items()}


def interquartile_mean(scores: np.ndarray, level: float = 0.95) -> Estimate:
    """The mean of the middle half of all runs, none of which may be NaN. A quarter of them is rounded down."""
    order, cut = np.argsort(scores, axis=None), scores.size // 4
    ordered = scores.ravel()[order]

    def statistic(counts: np.ndarray) -> np.ndarray:
        drawn_so_far = counts.reshape(len(counts), -1)[:, order].cumsum(axis=1)
        kept = np.diff(drawn_so_far.clip(cut, scores.size - cut), axis=1, prepend=cut)
        return ordered[cut] + kept @ (ordered - ordered[cut]) / (scores.size - 2 * cut)  # exact if all are equal

    return _bootstrap(statistic, scores.clip(ordered[cut], ordered[-1 - cut]), level)


def performance_profile(scores: np.ndarray, thresholds: Any, level: float = 0.95) -> Estimate:
    """The share of all runs that score above each threshold. A failed run is above none."""
    above = (scores[..., None] > np.atleast_1d(thresholds)).astype(float)

    def statistic(counts: np.ndarray) -> np.ndarray:
        return counts.reshape(len(counts), -1) @ above.reshape(scores.size, -1) / scores.size

    return _as_share(_bootstrap(statistic, above, level), scores.size, level)


def probability_of_improvement(first: np.ndarray, second: np.ndarray, level: float = 0.95) -> Estimate:
    """How often a run of the first beats one of the second on the same environment. A tie counts half.

    Run i of both had the same seeds, so the two are drawn together.
    """
    ours, theirs = (np.where(np.isnan(scores), -np.inf, scores) for scores in (first, second))
    wins, losses = _wins(ours, theirs), _wins(theirs, ours)
    once = np.ones((1, *ours.shape))
    found = _bootstrap(lambda counts: (counts * wins(counts)).mean(axis=(1, 2)), (wins(once) - losses(once))[0], level)
    return _as_share(found, ours.size, level)


def _wins(ours: np.ndarray, theirs: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """From the counts of a resample to the share of their runs that each of ours beats."""
    order, columns = np.argsort(theirs, axis=0), np.arange(ours.shape[1])
    below, not_above = (
        np.column_stack([np.searchsorted(theirs[order[:, at], at], ours[:, at], side) for at in columns])
        for side in ("left", "right")
    )

    def wins(counts: np.ndarray) -> np.ndarray:
        drawn_so_far = np.pad(counts[:, order, columns].cumsum(axis=1), [(0, 0), (1, 0), (0, 0)])
        return (drawn_so_far[:, below, columns] + drawn_so_far[:, not_above, columns]) / (2 * len(ours))

    return wins


def resampled(statistic: Statistic, runs: int, environments: int) -> np.ndarray:
    """The statistic in each resample. The draws are always the same, so a table is too."""
    rng, batch = np.random.default_rng(0), max(1, MOST_AT_ONCE // (runs * environments))
    values = []
    for start in range(0, RESAMPLES, batch):
        size = min(batch, RESAMPLES - start)
        draws = rng.integers(runs, size=(size, runs, environments))
        places = (np.arange(size)[:, None, None] * runs + draws) * environments + np.arange(environments)
        values.append(statistic(np.bincount(places.ravel(), minlength=draws.size).reshape(draws.shape)))
    return np.concatenate(values)


def _bootstrap(statistic: Statistic, influence: np.ndarray, level: float) -> Estimate:
    """`influence` is how far each run moves the statistic. It tells how many environments the variance rests on."""
    runs, environments = influence.shape[:2]
    value, tail = statistic(np.ones((1, runs, environments), int))[0], (1 + corrected(level, 1)) / 2
    if runs < 2:
        return Estimate(value, *[value * np.nan] * 3)
    values, unbiased = resampled(statistic, runs, environments), np.sqrt(runs / (runs - 1))
    variances = influence.var(axis=0)
    with np.errstate(invalid="ignore"):  # Welch and Satterthwaite's degrees of freedom
        freedom = (runs - 1) * np.fmax(variances.sum(axis=0) ** 2 / (variances**2).sum(axis=0), 1)
    # Any level is scaled from the 95% percentiles, since too few resamples lie further out.
    reach = np.abs(np.quantile(values, [0.025, 0.975], axis=0) - value) / ndtri(0.975)
    error = values.std(axis=0)
    below, above = np.maximum(reach, error) * unbiased * stdtrit(freedom, tail)
    return Estimate(value, error * unbiased, value - below, value + above)


def _as_share(found: Estimate, runs: int, level: float) -> Estimate:
    """An interval within 0 to 1 that allows for what these runs may never have shown, which no resample can."""
    unseen = 1 - (1 - level) ** (1 / runs)
    low, high = np.minimum(found.low, found.mean - unseen), np.maximum(found.high, found.mean + unseen)
    return found._replace(low=np.clip(low, 0, 1), high=np.clip(high, 0, 1))
