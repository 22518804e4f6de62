"""The settings of the linear Dyna study."""

import math
from typing import Any, NamedTuple

from agents import ExpectedSarsa, LinearDyna, QLearning, Sarsa
from experiments.harness.result import Result
from experiments.harness.search.sweeps import Sweep

BASE = {"epsilon": 0.1, "gamma": 0.99, "features": "rbf"}
MODEL_START = {"beta": 0.1, "initial_reward": 0.0}  # F = 0.1 I and b = 0
PLANNING_STEPS = [10, 50, 100]
EPISODES, MAX_STEPS = 50, 1000
DYNA, OWN_STEP, NO_PLANNING = "Linear Dyna", "Own planning α (p = 10)", "No planning (p = 0)"


class FeatureSet(NamedTuple):
    """Features, the untuned step size that goes with them, and the step sizes to tune over.

    Attributes:
        alphas: Nine, for a method with nothing else to tune.
        dyna_alphas: Three, to cross with the three values of p.
        own_steps: Three step sizes for real experience and three for planning.
    """

    key: str
    label: str
    info: dict[str, Any]
    alpha: float
    alphas: list[float]
    dyna_alphas: list[float]
    own_steps: dict[str, list[float]]


# An assumption: the earlier homework, whose settings the assignment refers to, could not be found.
STAND_IN = FeatureSet(
    "stand-in",
    "Stand-in features (4 × 8, wide)",
    {"num_centres": (4, 8), "widths": (0.2 * math.sqrt(2), 0.02 * math.sqrt(2)), "normalise": False},
    0.001,
    [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5],
    [0.001, 0.003, 0.01],
    {"alpha": [0.01, 0.03, 0.1], "planning_alpha": [0.00001, 0.0001, 0.001]},
)
CONDITIONED = FeatureSet(
    "conditioned",
    "Well-conditioned features (8 × 8, normalised)",
    {"num_centres": (8, 8), "width_scale": math.sqrt(0.5), "normalise": True},
    0.1,
    [0.05, 0.1, 0.3, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0],
    [0.03, 0.1, 0.3],
    {"alpha": [0.1, 0.3, 1.0], "planning_alpha": [0.0001, 0.001, 0.01]},
)


def contenders(features: FeatureSet) -> dict[str, tuple[type, dict[str, Any], dict[str, Any]]]:
    """Each method's class, fixed settings, and grid of nine settings."""
    alphas, from_zero = {"alpha": features.alphas}, {"initial_weights": 0.0}
    return {
        DYNA: (LinearDyna, {}, {"alpha": features.dyna_alphas, "planning_steps": PLANNING_STEPS}),
        NO_PLANNING: (LinearDyna, {"planning_steps": 0}, alphas),
        OWN_STEP: (LinearDyna, {"planning_steps": 10}, features.own_steps),
        "Sarsa": (Sarsa, from_zero, alphas),
        "Expected Sarsa": (ExpectedSarsa, from_zero, alphas),
        "Q-learning": (QLearning, from_zero, alphas),
        "True online Sarsa(0.9)": (Sarsa, {**from_zero, "lambda_": 0.9, "trace": "true_online"}, alphas),
    }


# Settings whose divergences are counted, with the runs and episodes of each.
STRESSES: dict[str, tuple[dict[str, Any], int, int]] = {
    "defaults": ({}, 30, 300),
    "defaults on tiles": ({"features": "tiles"}, 10, 30),
    "conditioned, α = 0.3": ({**BASE, **CONDITIONED.info, "alpha": 0.3}, 30, EPISODES),
    "conditioned, α = 1": ({**BASE, **CONDITIONED.info, "alpha": 1.0}, 30, EPISODES),
    "stand-in, α = 0.1": ({**BASE, **STAND_IN.info, "alpha": 0.1}, 30, EPISODES),
}


class Findings(NamedTuple):
    """What was measured on one set of features.

    Attributes:
        planning, unplanned: At the untuned step size, the sweep over p and the result of p = 0.
        tuned: Each contender's sweep.
    """

    features: FeatureSet
    planning: Sweep
    unplanned: Result
    tuned: dict[str, Sweep]

    @property
    def untuned(self) -> dict[str, Result]:
        """The best p and p = 0, on fresh seeds."""
        return {f"{DYNA}, best p": self.planning.result, NO_PLANNING: self.unplanned}

    @property
    def winners(self) -> dict[str, Result]:
        """Each contender's best setting on fresh seeds. One whose every setting diverged is missing."""
        return {name: found.result for name, found in self.tuned.items() if found.fresh}
