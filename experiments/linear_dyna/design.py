"""The experiments of the linear Dyna study."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

from agents import ExpectedSarsa, LinearDyna, QLearning, Sarsa
from environments import MountainCar
from experiments import Experiment, Measure

BASE = {"epsilon": 0.1, "gamma": 0.99, "features": "rbf"}
MODEL_START = {"beta": 0.1, "initial_reward": 0.0}  # F = 0.1 I and b = 0
PLANNING_STEPS = [10, 50, 100]
EPISODES, MAX_STEPS = 50, 1000
LAST = 10  # episodes that show the final level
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


def backups(agent: LinearDyna, environment: MountainCar) -> int:
    return agent.backups


CAR = Experiment(MountainCar, Sarsa, runs=30, episodes=EPISODES, max_steps=MAX_STEPS)
DEFAULT_DYNA = replace(CAR, agent=LinearDyna, agent_info=MODEL_START, measures={"backups": Measure(backups, "run")})


def contenders(features: FeatureSet) -> dict[str, tuple[Experiment, dict[str, Any]]]:
    """Each method's experiment, and its grid of nine settings."""
    dyna = DEFAULT_DYNA.varied(BASE | features.info)
    sarsa = CAR.varied(BASE | features.info | {"initial_weights": 0.0})
    alphas = {"alpha": features.alphas}
    return {
        DYNA: (dyna, {"alpha": features.dyna_alphas, "planning_steps": PLANNING_STEPS}),
        NO_PLANNING: (dyna.varied({"planning_steps": 0}), alphas),
        OWN_STEP: (dyna.varied({"planning_steps": 10}), features.own_steps),
        "Sarsa": (sarsa, alphas),
        "Expected Sarsa": (replace(sarsa, agent=ExpectedSarsa), alphas),
        "Q-learning": (replace(sarsa, agent=QLearning), alphas),
        "True online Sarsa(0.9)": (sarsa.varied({"lambda_": 0.9, "trace": "true_online"}), alphas),
    }


STRESSES = {  # their divergences are counted
    "defaults": replace(DEFAULT_DYNA, episodes=300),
    "defaults on tiles": replace(DEFAULT_DYNA, runs=10, episodes=30).varied({"features": "tiles"}),
    "conditioned, α = 0.3": DEFAULT_DYNA.varied(BASE | CONDITIONED.info | {"alpha": 0.3}),
    "conditioned, α = 1": DEFAULT_DYNA.varied(BASE | CONDITIONED.info | {"alpha": 1.0}),
    "stand-in, α = 0.1": DEFAULT_DYNA.varied(BASE | STAND_IN.info | {"alpha": 0.1}),
}
