"""The search behind the tuned learner: the cross-entropy method over true online Q(λ), then a step-size schedule."""

from typing import Any, NamedTuple

import numpy as np

from agents import QLearning
from experiments.harness.search.spaces import LogUniform, Uniform
from experiments.harness.seeding import sampling_generator
from experiments.harness.study import Study
from experiments.thrust_car.learners import GAMES, TRUE_ONLINE, graded, with_intervals

RANGES = {
    "p": LogUniform(8, 80),
    "k": LogUniform(6, 60),
    "x_width": LogUniform(0.6, 3),
    "v_width": LogUniform(0.6, 2),
    "step": LogUniform(0.3, 2),
    "lambda_": Uniform(0, 0.9),
    "1 - gamma": LogUniform(0.0005, 0.05),
}
INITIAL_VALUES = {"original": Uniform(-3, 3), "revised": Uniform(10, 55)}
GENERATIONS = {"original": 16, "revised": 8}
POPULATION, ELITE, RUNS = 36, 8, 2
ALPHA_SHARES, DECAYS, SCHEDULE_RUNS = (1, 1.25), (1.0, 0.9995, 0.999, 0.998, 0.996), 16
FIRST_SEED = 2000  # generation g plays on seed FIRST_SEED + g, and the graded runs on seed 0


class Found(NamedTuple):
    """The winner, and each cross-entropy candidate's mean score, shape (generations, population)."""

    settings: dict[str, Any]
    scores: np.ndarray


def settings_at(point: np.ndarray, preset: str) -> dict[str, Any]:
    """The settings at a point of the unit cube, rounded so that they can be typed."""
    ranges = (*RANGES.values(), INITIAL_VALUES[preset])
    p, k, x_width, v_width, step, lambda_, impatience, initial_value = (
        it.at(at) for it, at in zip(ranges, point, strict=True)
    )
    # An update removes the share α ‖x‖² of the error, and ‖x‖² ≈ π w₁ w₂ / 2. Searching that share frees α from w.
    alpha = step / (np.pi * x_width * v_width / 2)
    chosen = {
        "p": round(p),
        "k": round(k),
        "width_scale": (round(float(x_width), 2), round(float(v_width), 2)),
        "alpha": round(float(alpha), 3),
        "lambda_": round(float(lambda_), 2),
        "gamma": round(float(1 - impatience), 4),
        "initial_value": round(float(initial_value), 2),
    }
    return with_intervals(TRUE_ONLINE | chosen)


def search(study: Study, preset: str) -> Found:
    """Sample settings from a Gaussian, move it toward the best few, and repeat on new seeds."""
    generations, population, elite, games = (
        (2, 4, 2, 10) if study.quick else (GENERATIONS[preset], POPULATION, ELITE, GAMES)
    )
    rng, dimensions = sampling_generator(FIRST_SEED), len(RANGES) + 1
    centre, covariance = np.full(dimensions, 0.5), 0.2**2 * np.eye(dimensions)
    scores = np.empty((generations, population))
    for generation in range(generations):
        points = rng.multivariate_normal(centre, covariance, population, method="cholesky").clip(0, 1)
        size: dict[str, Any] = {"runs": RUNS, "episodes": games, "seed": FIRST_SEED + generation}
        trials = [graded(QLearning, settings_at(point, preset), preset, **size) for point in points]
        scores[generation] = [result.scores().mean() for result in study.results(trials)]
        best = points[np.argsort(-scores[generation], kind="stable")[:elite]]  # NaN, for divergence, sorts last
        # Spread about the old centre, so that the distribution stretches along the way that it is moving.
        covariance = (covariance + (best - centre).T @ (best - centre) / elite) / 2
        centre = best.mean(axis=0)
    return Found(with_schedule(study, preset, settings_at(centre, preset), games), scores)


def with_schedule(study: Study, preset: str, settings: dict[str, Any], games: int) -> dict[str, Any]:
    """The settings with the best of a few starting step sizes and rates of decay."""
    schedules = {"alpha": [round(share * settings["alpha"], 3) for share in ALPHA_SHARES], "alpha_decay": DECAYS}
    size: dict[str, Any] = {"runs": 2 if study.quick else SCHEDULE_RUNS, "episodes": games, "seed": FIRST_SEED}
    return settings | study.sweep(graded(QLearning, settings, preset, **size), schedules).settings
