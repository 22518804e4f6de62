"""The experiments of the linear Dyna study."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

from agents import ExpectedSarsa, LinearDyna, QLearning, Sarsa
from environments import MountainCar
from experiments import Experiment, Measure

BASE = {"epsilon": 0.1, "gamma": 0.99}
MODEL_START = {"beta": 0.1, "initial_reward": 0.0}  # F = 0.1 I and b = 0
ASSIGNED_P, FEWER_P = [10, 50, 100], [0, 1]
ASSIGNED_ALPHA = 0.001  # an assumption, as STAND_IN is
EPISODES, MAX_STEPS, SELECTION_RUNS = 50, 1000, 10
LAST = 10  # episodes that show the final level
DYNA, NO_PLANNING = "Linear Dyna", "No planning (p = 0)"


class FeatureSet(NamedTuple):
    """Features, and the settings to try on them.

    Attributes:
        alphas: The step sizes of a method that does not plan.
        dyna_alphas, planning_steps: Some of those step sizes, and the values of p to cross them with.
    """

    key: str
    label: str
    info: dict[str, Any]
    alphas: list[float]
    dyna_alphas: list[float]
    planning_steps: list[int]


# An assumption: the earlier homework, whose settings the assignment refers to, could not be found.
STAND_IN = FeatureSet(
    "wide",
    "Wide Gaussians",
    {"features": "rbf", "num_centres": (4, 8), "widths": (0.2 * math.sqrt(2), 0.02 * math.sqrt(2)), "normalise": False},
    [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5],
    [0.001, 0.002, 0.005, 0.01, 0.02],
    [1, 3, 10],
)
NARROW = FeatureSet(
    "narrow",
    "Narrow Gaussians",
    {"features": "rbf", "num_centres": (8, 8), "width_scale": math.sqrt(0.5), "normalise": True},
    [0.03, 0.1, 0.3, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0],
    [0.03, 0.1, 0.3, 0.5, 1.0],
    [1, 3, 10],
)
TILES = FeatureSet(
    "tiles",
    "Tiles",
    {"features": "tiles", "num_tilings": 10},
    [0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0, 1.3, 1.6],
    [0.03, 0.1, 0.3],
    [1, 3],  # a tile has over a hundred predecessors, so each planning step is dear
)
FEATURE_SETS = (STAND_IN, NARROW, TILES)


def backups(agent: LinearDyna, environment: MountainCar) -> int:
    return agent.backups


CAR = Experiment(MountainCar, Sarsa, agent_info=BASE, runs=20, episodes=EPISODES, max_steps=MAX_STEPS, score="steps")
DEFAULT_DYNA = replace(CAR, agent=LinearDyna, measures={"backups": Measure(backups, "run")}).varied(MODEL_START)


def contenders(features: FeatureSet) -> dict[str, tuple[Experiment, dict[str, Any]]]:
    """Each method's experiment, and its grid of settings."""
    dyna = DEFAULT_DYNA.varied(features.info)
    sarsa = CAR.varied(features.info | {"initial_weights": 0.0})
    alphas = {"alpha": features.alphas}
    return {
        DYNA: (dyna, {"alpha": features.dyna_alphas, "planning_steps": features.planning_steps}),
        NO_PLANNING: (dyna.varied({"planning_steps": 0}), alphas),
        "Sarsa": (sarsa, alphas),
        "Expected Sarsa": (replace(sarsa, agent=ExpectedSarsa), alphas),
        "Q-learning": (replace(sarsa, agent=QLearning), alphas),
        "True online Sarsa(0.9)": (sarsa.varied({"lambda_": 0.9, "trace": "true_online"}), alphas),
    }
