"""The players of the thrust car: settings for Q-learning over the Gaussian grid, and a rule to measure them against."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from environments import ThrustCar
from experiments.harness.experiment import Experiment
from experiments.harness.plan import whole_number
from rlglue import BaseAgent, compiled
from rlglue.settings import AgentSettings

GAMES, MOVES, BATCH = 1000, 100, 200  # the grading command's

# Plain Q-learning. Zero weights are optimistic, since ordinary rewards are negative, and that is all the exploration.
UNTUNED = {
    "features": "rbf",
    "num_centres": (21, 21),
    "alpha": 0.3,
    "epsilon": 0.0,
    "gamma": 0.99,
    "initial_weights": 0.0,
}
AS_PRINTED = {"widths": 1.0}  # the assignment's equation (2)
TRUE_ONLINE = {**UNTUNED, "trace": "true_online", "rbf_threshold": 1e-3}

# What the thrustcar study's search finds. The study repeats it, and reports whether it still agrees.
TUNED: dict[str, dict[str, Any]] = {
    "original": {
        **TRUE_ONLINE,
        "num_centres": (48, 35),
        "width_scale": (1.75, 1.32),
        "alpha": 0.366,
        "alpha_decay": 0.9995,
        "gamma": 0.9974,
        "lambda_": 0.62,
        "initial_value": 0.05,
    },
    "revised": {
        **TRUE_ONLINE,
        "num_centres": (22, 17),
        "width_scale": (1.41, 1.14),
        "alpha": 0.667,
        "alpha_decay": 0.999,
        "gamma": 0.9859,
        "lambda_": 0.47,
        "initial_value": 41.14,
    },
}


def with_intervals(info: Mapping[str, Any]) -> dict[str, Any]:
    """Settings in which the assignment's p and k, the intervals along x and v, have become `num_centres`."""
    info = dict(info)
    if info.keys() & {"p", "k"}:
        given = info.get("num_centres", UNTUNED["num_centres"])
        counts = given if isinstance(given, tuple | list) and len(given) == 2 else (given, given)
        info["num_centres"] = tuple(
            whole_number(key, info.pop(key), 1) + 1 if key in info else count
            for key, count in zip("pk", counts, strict=True)
        )
        info.setdefault("features", "rbf")
    return info


def graded(
    agent: type, info: Mapping[str, Any], preset: str, constants: Mapping[str, Any] | None = None, **changes: Any
) -> Experiment:
    """The experiment of the grading command. Its score is the mean total reward."""
    size: dict[str, Any] = {"runs": BATCH, "episodes": GAMES, "max_steps": MOVES} | changes
    return Experiment(ThrustCar, agent, env_info={"preset": preset, **(constants or {})}, agent_info=info, **size)


@compiled(checked=False)
class BangBang(BaseAgent):
    """Always pushes along the velocity, which adds energy fastest. It knows the physics and learns nothing."""

    Settings = AgentSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        self.Settings.read(self, agent_info)

    def agent_start(self, observation: np.ndarray) -> int:
        return 2 if observation[1] >= 0 else 0

    def agent_step(self, reward: float, observation: np.ndarray) -> int:
        return self.agent_start(observation)
