"""How often a benchmark's 95% intervals hold the truth: `python -m benchmarks coverage`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from experiments.harness.analysis import aggregates
from experiments.harness.analysis.tables import Table

Draw = Callable[[np.random.Generator, int], np.ndarray]
THRESHOLD, LEAD, POPULATION = 0.5, 0.1, 200_000
INTERVALS = ("IQM, plain percentiles", "IQM, given bounds", "IQM, default bounds", "Profile", "Improvement")


def _normal(means: list[float], deviation: float) -> Draw:
    return lambda rng, runs: rng.normal(means, deviation, (runs, len(means)))


# Each gives normalised scores of the shape (runs, environments).
CASES: dict[str, Draw] = {
    "normal, 3 far apart": _normal([0.1, 0.5, 0.9], 0.08),
    "skewed, 3": lambda rng, runs: 1 - rng.lognormal([-2, -1.5, -1], 0.8, (runs, 3)),
    "a fifth fail, 3": lambda rng, runs: _normal([0.5, 0.7, 0.8], 0.1)(rng, runs) * (rng.random((runs, 3)) > 0.2),
    "solved or not, 3": lambda rng, runs: _normal([0.1] * 3, 0.05)(rng, runs) + 0.8 * (rng.random((runs, 3)) < 0.6),
    "normal, 1": _normal([0.5], 0.15),
    "normal, 6": _normal([0.2, 0.3, 0.4, 0.6, 0.7, 0.8], 0.15),
}


def coverage(draw: Draw, runs: int, repeats: int) -> np.ndarray:
    """For each of `INTERVALS`, the share that hold."""
    rng = np.random.default_rng(runs)
    many, rivals = draw(rng, POPULATION), draw(rng, POPULATION) - LEAD
    iqm, share, chance = stats.trim_mean(many, 0.25, axis=None), (many > THRESHOLD).mean(), (many > rivals).mean()
    held = []
    for _ in range(repeats):
        scores, rival = draw(rng, runs), draw(rng, runs) - LEAD
        intervals: list[Any] = [
            (iqm, _plain_percentiles(scores, rng)),
            (iqm, aggregates.interquartile_mean(scores)[2:]),
            _on_the_runs_own_scale(scores, rival, many[: POPULATION // 20]),
            (share, np.ravel(aggregates.performance_profile(scores, THRESHOLD)[2:])),
            (chance, aggregates.probability_of_improvement(scores, rival)[2:]),
        ]
        held.append([low <= truth <= high for truth, (low, high) in intervals])
    return np.mean(held, axis=0)


def _on_the_runs_own_scale(scores: np.ndarray, rival: np.ndarray, many: np.ndarray) -> tuple[float, Any]:
    """The true IQM and its interval, where 0 and 1 are the worst and best runs of the two agents."""
    lowest, span = np.min([scores, rival], axis=(0, 1)), np.ptp([scores, rival], axis=(0, 1))
    found = aggregates.interquartile_mean((scores - lowest) / span)
    return stats.trim_mean((many - lowest) / span, 0.25, axis=None), found[2:]


def _plain_percentiles(scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    draws = rng.integers(len(scores), size=(aggregates.RESAMPLES, *scores.shape))
    resamples = np.sort(scores[draws, np.arange(scores.shape[1])].reshape(len(draws), -1))
    cut = scores.size // 4
    return np.quantile(resamples[:, cut : scores.size - cut].mean(axis=1), [0.025, 0.975])


def page(repeats: int = 500) -> str:
    header = ["Scores, environments", "Runs", *INTERVALS]
    rows = [
        [name, runs, *(f"{share:.1%}" for share in coverage(draw, runs, repeats))]
        for name, draw in CASES.items()
        for runs in (3, 5, 10, 30)
    ]
    return Table(header, rows, [f"{repeats:,} simulated benchmarks a row."]).markdown()
