"""The cross-entropy method, for more real-valued settings than a grid can cover."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from experiments.harness.analysis.scores import ScoreLike, chosen_score
from experiments.harness.execution.jobs import run_all
from experiments.harness.plan import AnyPlan
from experiments.harness.search.screening import RunAll
from experiments.harness.search.spaces import Uniform
from experiments.harness.seeding import sampling_generator

FIRST_SPREAD = 0.2  # of each range


class Evolution(NamedTuple):
    """The values at the last centre, and each candidate's mean score, shape (generations, population)."""

    values: dict[str, float]
    scores: np.ndarray


def cross_entropy(
    build: Callable[[dict[str, float]], AnyPlan],
    ranges: Mapping[str, Uniform],
    *,
    generations: int,
    population: int,
    elite: int,
    seed: int,
    score: ScoreLike = None,
    run: RunAll = run_all,
) -> Evolution:
    """Sample values from a Gaussian, move it toward the `elite` best, and repeat.

    Generation g plays on the seed `seed` + g, so report the winner on none of those.
    """

    def values_at(point: np.ndarray) -> dict[str, float]:
        return {name: span.at(fraction) for (name, span), fraction in zip(ranges.items(), point, strict=True)}

    rng = sampling_generator(seed)
    centre, covariance = np.full(len(ranges), 0.5), FIRST_SPREAD**2 * np.eye(len(ranges))
    scores = np.empty((generations, population))
    for generation in range(generations):
        points = rng.multivariate_normal(centre, covariance, population, method="cholesky").clip(0, 1)
        results = run([replace(build(values_at(point)), seed=seed + generation) for point in points])
        score = chosen_score(score, results)
        scores[generation] = [result.scores(score).mean() for result in results]
        best = points[np.argsort(-score.sign * scores[generation], kind="stable")[:elite]]  # a failure sorts last
        # Spread about the old centre, so that the distribution stretches along the way that it is moving.
        covariance = (covariance + (best - centre).T @ (best - centre) / elite) / 2
        centre = best.mean(axis=0)
    return Evolution(values_at(centre), scores)
