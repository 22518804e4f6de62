"""The searches behind the tuned learners: the cross-entropy method for true online Q(λ), and a grid for the planner."""

from typing import Any, NamedTuple

import numpy as np

from agents import QLearning
from agents.fitted_r_max import FittedRMax
from experiments.checking.testbed.learners import AS_PRINTED, TRUE_ONLINE, graded, with_intervals
from experiments.harness.experiment import Experiment
from experiments.harness.search.cross_entropy import cross_entropy
from experiments.harness.search.spaces import LogUniform, Uniform
from experiments.harness.search.sweeps import Sweep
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

# With the widths as printed, only a fine grid lets the Gaussians overlap. Its many weights are slow to shed optimism.
PRINTED_RANGES = {
    "p": LogUniform(20, 300),
    "k": LogUniform(10, 80),
    "step": LogUniform(0.3, 2),
    "lambda_": Uniform(0, 0.98),
    "1 - gamma": LogUniform(0.0005, 0.05),
    "initial_value": Uniform(-6, 1),
}
PRINTED_GENERATIONS, PRINTED_POPULATION, PRINTED_ELITE = 6, 16, 4

PLANNER_SPACES = {
    "original": {"unknown_value": [-2.0, 0.0, 1.0], "radius": [0.1, 0.2]},
    "revised": {"unknown_value": [46.0, 48.0, 50.0], "radius": [0.1, 0.2]},
}
PLANNER_SELECTION_RUNS = 4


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
    widths = {"width_scale": (round(x_width, 2), round(v_width, 2))}
    return _settings(values, widths, squared_norm=np.pi * x_width * v_width / 2)  # with the widths in spacings


def printed_settings_of(values: dict[str, float]) -> dict[str, Any]:
    """The same for widths of 1. Along an axis where the Gaussians do not overlap, the largest alone counts."""
    widths_in_spacings = np.array([values["p"] / 150, values["k"] / 40])
    return _settings(values, AS_PRINTED, squared_norm=np.maximum(np.sqrt(np.pi / 2) * widths_in_spacings, 1).prod())


def _settings(values: dict[str, float], widths: dict[str, Any], squared_norm: float) -> dict[str, Any]:
    """An update removes the share α ‖x‖² of the error. Searching that share, `step`, frees α from the features."""
    chosen = {
        "p": round(values["p"]),
        "k": round(values["k"]),
        **widths,
        "alpha": round(float(values["step"] / squared_norm), 3),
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


def search_as_printed(study: Study) -> Found:
    """On the original preset, evolve all but the widths, which stay those of equation (2)."""

    def candidate(values: dict[str, float]) -> Experiment:
        return graded(QLearning, printed_settings_of(values), "original", runs=RUNS)

    evolution = cross_entropy(
        candidate,
        PRINTED_RANGES,
        generations=study.pick(PRINTED_GENERATIONS, 1),
        population=study.pick(PRINTED_POPULATION, 2),
        elite=study.pick(PRINTED_ELITE, 2),
        seed=FIRST_SEED,
        run=study.results,
    )
    return Found(printed_settings_of(evolution.values), evolution.scores, RUNS)


def search_planner(study: Study, preset: str, runs: int) -> Sweep:
    """Choose how the planner explores, and then make `runs` graded runs."""
    planner = graded(FittedRMax, study.pick({}, {"num_nodes": 11}), preset, runs=runs)
    return study.sweep(planner, PLANNER_SPACES[preset], selection_runs=PLANNER_SELECTION_RUNS, score="total_reward")
