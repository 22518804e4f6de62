"""The capstone's experiment and its scores, which all the lander studies share."""

from typing import Any

import numpy as np

from agents.neural_expected_sarsa import NeuralExpectedSarsa
from environments.lunar_lander import LunarLander
from experiments import Experiment, Measure, Result

LAST = 50  # episodes that make the final score
SOLVED = 200  # Gymnasium's mark


def landed(agent: Any, environment: LunarLander) -> bool:
    return environment.landed


def capstone(quick: bool, step_size: float = 0.001, n_step: int = 1) -> Experiment:
    """The course's agent for 300 episodes, in 30 runs."""
    return Experiment(
        LunarLander,
        NeuralExpectedSarsa,
        env_info={"time_limit": 40} if quick else {},
        agent_info={"optimizer_config": {"step_size": step_size}, "tau": 0.001, "n_step": n_step},
        runs=2 if quick else 30,
        episodes=3 if quick else 300,
        measures={"landed": Measure(landed)},
    )


def overall(result: Result) -> np.ndarray:
    """Each run's mean return over all its episodes: the course's measure in its parameter study."""
    return result.returns.mean(axis=1)


def final(result: Result) -> np.ndarray:
    """Each run's mean return over its last 50 episodes."""
    return result.returns[:, -LAST:].mean(axis=1)


def final_episodes(experiment: Experiment) -> str:
    """Such as "episodes 251 to 300"."""
    last = experiment.episodes or 0
    return f"episodes {max(last - LAST, 0) + 1} to {last}"
