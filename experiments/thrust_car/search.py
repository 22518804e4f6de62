"""The search behind the tuned learner: the cross-entropy method over true online Q(λ), then a step-size schedule."""

from typing import Any, NamedTuple

import numpy as np

from agents import QLearning
from experiments.checking.testbed.learners import TRUE_ONLINE, graded, with_intervals
from experiments.harness.experiment import Experiment
from experiments.harness.search.cross_entropy import cross_entropy
from experiments.harness.search.spaces import LogUniform, Uniform
from experiments.harness.study import Study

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
    """The winner, and each cross-entropy candidate's mean score over `runs`, shape (generations, population)."""

    settings: dict[str, Any]
    scores: np.ndarray
    runs: int

    @property
    def medians(self) -> np.ndarray:
        """Each generation's median score, with a diverged candidate ranked worst."""
        return np.median(np.nan_to_num(self.scores, nan=-np.inf), axis=1)


def settings_of(values: dict[str, float]) -> dict[str, Any]:
    """The settings that the search's values stand for, rounded so that they can be typed."""
    x_width, v_width = float(values["x_width"]), float(values["v_width"])
    # An update removes the share α ‖x‖² of the error, and ‖x‖² ≈ π w₁ w₂ / 2. Searching that share frees α from w.
    alpha = values["step"] / (np.pi * x_width * v_width / 2)
    chosen = {
        "p": round(values["p"]),
        "k": round(values["k"]),
        "width_scale": (round(x_width, 2), round(v_width, 2)),
        "alpha": round(float(alpha), 3),
        "lambda_": round(float(values["lambda_"]), 2),
        "gamma": round(float(1 - values["1 - gamma"]), 4),
        "initial_value": round(float(values["initial_value"]), 2),
    }
    return with_intervals(TRUE_ONLINE | chosen)


def search(study: Study, preset: str) -> Found:
    """Evolve the settings, then take the best of a few starting step sizes and rates of decay."""

    def candidate(values: dict[str, float]) -> Experiment:
        return graded(QLearning, settings_of(values), preset, runs=RUNS)

    evolution = cross_entropy(
        candidate,
        RANGES | {"initial_value": INITIAL_VALUES[preset]},
        generations=study.pick(GENERATIONS[preset], 2),
        population=study.pick(POPULATION, 4),
        elite=study.pick(ELITE, 2),
        seed=FIRST_SEED,
        run=study.results,
    )
    settings = settings_of(evolution.values)
    schedules = {"alpha": [round(share * settings["alpha"], 3) for share in ALPHA_SHARES], "alpha_decay": DECAYS}
    schedule = study.sweep(graded(QLearning, settings, preset, runs=SCHEDULE_RUNS, seed=FIRST_SEED), schedules)
    return Found(settings | schedule.settings, evolution.scores, RUNS)
