"""Experiment 1 beside its published results: how each reward starts, and what each calibration does."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from environments.prediction.reconstruction import PROBLEMS
from experiments.harness.plan import Measure
from experiments.harness.result import Result
from experiments.harness.search.screening import RunAll, narrow
from experiments.intrinsic.design import Condition, Size, probabilities
from experiments.intrinsic.outcomes import Outcome

PROBLEM = "drifter_distractor"
KINDS = ("drifter", "distractor", "constant")
# Final probability of the drifter, each distractor and the constant, read to about ±0.02 from Figure 1 of the
# authors' short paper, "Investigating Curiosity for Multi-Prediction Learning".
PUBLISHED = {
    ("weight_change", "fixed"): (0.10, 0.43, 0.04),
    ("weight_change", "autostep"): (0.98, 0.01, 0.00),
    ("bayesian_surprise", "fixed"): (0.18, 0.39, 0.02),
    ("bayesian_surprise", "autostep"): (0.96, 0.02, 0.00),
    ("variance_of_prediction", "fixed"): (1.00, 0.00, 0.00),
    ("variance_of_prediction", "autostep"): (0.95, 0.02, 0.02),
    ("error_derivative", "fixed"): (0.30, 0.34, 0.01),
    ("error_derivative", "autostep"): (0.05, 0.46, 0.04),
    ("unexpected_demon_error", "fixed"): (0.35, 0.32, 0.00),
    ("unexpected_demon_error", "autostep"): (0.22, 0.39, 0.00),
}
TOLERANCE = 0.05  # a row agrees if all three of its probabilities are this near
FIRST_STEPS, SHUT_OUT = 200, 0.01


def by_kind(chances: np.ndarray) -> np.ndarray:
    """From the runs' probabilities of each action, the mean for the drifter, each distractor and the constant."""
    targets = np.array(PROBLEMS[PROBLEM].phases[0])
    return np.array([chances[:, targets == kind].mean() for kind in KINDS])


def miss(condition: Condition, chances: np.ndarray) -> float:
    """The largest of the three gaps to the published row."""
    return float(np.abs(by_kind(chances) - PUBLISHED[condition.reward, condition.learner]).max())


def agrees(outcome: Outcome) -> bool:
    return miss(outcome.condition, outcome.ends[:, -1]) <= TOLERANCE


def fit(condition: Condition, size: Size, run: RunAll) -> dict[str, Any]:
    """The settings that end nearest to the published row on the selection seeds, whatever their error."""
    measures = {"probabilities": Measure(probabilities, "run")}

    def nearness(result: Result) -> np.ndarray:
        return np.full(result.runs, -miss(condition, result.measures["probabilities"]))

    effort = size.effort._replace(samples=2 * size.effort.samples, passes=2 * size.effort.passes)
    return narrow(
        lambda settings: replace(condition.experiment(settings, size), measures=measures),
        condition.space(),
        effort,
        nearness,
        run,
    ).settings


class Start(NamedTuple):
    """A reward's first steps: its largest size in any run, and the runs that by then have shut some action out."""

    largest: float
    locked: int


def start_of(condition: Condition, size: Size, run: RunAll) -> Start:
    """With the default settings of bandit, learner and reward."""
    measures = {"probabilities": Measure(probabilities, "run")}
    [result] = run([replace(condition.experiment({}, size), total_steps=FIRST_STEPS, measures=measures)])
    rewards = np.diff(result.cumulative_reward, prepend=0)
    return Start(float(np.abs(rewards).max()), int((result.measures["probabilities"].min(axis=1) < SHUT_OUT).sum()))
