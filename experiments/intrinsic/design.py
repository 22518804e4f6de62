"""What is run: a problem, a learner and a reward, at some size and with some settings."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from agents.gradient_bandit import GradientBandit
from agents.random_agent import RandomAgent
from environments.prediction.reconstruction import CONSTANTS, DRIFTER_VARIANCE, GENTLE_START, PROBLEMS, RANGES
from environments.prediction.rewards import REWARDS
from environments.prediction_targets import PredictionTargets
from experiments.harness.execution.jobs import run_all
from experiments.harness.experiment import Experiment
from experiments.harness.plan import Measure
from experiments.harness.result import Result
from experiments.harness.search.screening import Effort, RunAll, Search, narrow

UNIFORM = "uniform"  # in place of a reward: the behaviour that ignores it
LEARNERS = {"fixed": "a fixed step size", "autostep": "Autostep"}
LEARNER_PARAMETER = {"fixed": "step_size", "autostep": "meta_step_size"}
BANDIT_PARAMETERS = ("alpha", "baseline_rate")
# Unbiased averages would give these a huge start: one divides by a first variance of 0, one squares the first error.
GENTLER_FROM_ZERO = ("bayesian_surprise", "variance_of_error")


class Reading(NamedTuple):
    """One way to fill in what is not known of the paper: settings of the environment, and the bandit's step sizes."""

    title: str
    env_info: dict[str, Any]
    alphas: list[float]


_WIDE = [2.0**power for power in range(-14, -1)]
READINGS = {  # each of the first three adds to the one before; the study uses the last
    "guessed": Reading("first guesses", {"deviation_offset": 1e-6}, _WIDE),
    "gentle": Reading("+ gentle start", GENTLE_START, _WIDE),
    "heeded": Reading("+ bandit step from 2⁻⁸", GENTLE_START, RANGES["alpha"]),
    "slow": Reading("+ drift 0.01", GENTLE_START | {"drifter_variance": 0.01}, RANGES["alpha"]),
    "calibrated": Reading(
        f"+ drift {DRIFTER_VARIANCE}", GENTLE_START | {"drifter_variance": DRIFTER_VARIANCE}, RANGES["alpha"]
    ),
}


class Size(NamedTuple):
    """How much is run. The defaults are the study's.

    Attributes:
        runs: Fresh runs of each winner.
        effort: That of `search`.
        points: Points on a curve.
        shortening: The length of a run and the time of the switch are divided by this.
    """

    runs: int = CONSTANTS["runs"].value
    effort: Effort = Effort(samples=18, passes=1, screening_runs=2, finalists=4, final_runs=12)
    points: int = 50
    shortening: int = 1

    def steps(self, problem: str) -> int:
        return PROBLEMS[problem].steps // self.shortening

    @property
    def switch_step(self) -> int:
        return CONSTANTS["switch_step"].value // self.shortening


FULL = Size()
QUICK = Size(
    runs=3, effort=Effort(samples=3, passes=0, screening_runs=1, finalists=2, final_runs=2), points=10, shortening=100
)


def rmse(agent: GradientBandit | RandomAgent, environment: PredictionTargets) -> float:
    return environment.rmse()


def probabilities(agent: GradientBandit | RandomAgent, environment: PredictionTargets) -> np.ndarray:
    if isinstance(agent, RandomAgent):
        return np.full(agent.num_actions, 1 / agent.num_actions)
    return agent.probabilities


class Condition(NamedTuple):
    """Keys of `PROBLEMS`, `LEARNERS`, `REWARDS` and `READINGS`. The reward may also be `UNIFORM`."""

    problem: str
    learner: str
    reward: str
    reading: str = "calibrated"

    @property
    def title(self) -> str:
        return "Uniform behaviour" if self.reward == UNIFORM else REWARDS[self.reward].title

    @property
    def key(self) -> str:
        return f"{self.problem}.{self.learner}.{self.reward}"

    def space(self) -> dict[str, list[Any]]:
        """The settings that matter here, each with the values to try."""
        behaviour = () if self.reward == UNIFORM else (*BANDIT_PARAMETERS, *REWARDS[self.reward].parameters)
        ranges = RANGES | {"alpha": READINGS[self.reading].alphas}
        return {name: ranges[name] for name in (LEARNER_PARAMETER[self.learner], *behaviour)}

    def experiment(self, settings: Mapping[str, Any], size: Size = FULL) -> Experiment:
        """The experiment with these settings of bandit, learner and reward. It records thinned curves."""
        env_info = {"problem": self.problem, "learner": self.learner, "switch_step": size.switch_step}
        env_info |= READINGS[self.reading].env_info
        if self.reward in GENTLER_FROM_ZERO:
            env_info["unbiased_averages"] = False
        env_info |= {name: value for name, value in settings.items() if name not in BANDIT_PARAMETERS}
        agent_info = {name: value for name, value in settings.items() if name in BANDIT_PARAMETERS}
        if self.reward != UNIFORM:
            env_info["reward"] = self.reward
            agent_info["unbiased_baseline"] = CONSTANTS["unbiased_baseline"].value
        steps = size.steps(self.problem)
        every = max(1, steps // size.points)
        return Experiment(
            PredictionTargets,
            RandomAgent if self.reward == UNIFORM else GradientBandit,
            env_info=env_info,
            agent_info=agent_info,
            runs=size.runs,
            total_steps=steps,
            measures={
                "rmse": Measure(rmse, "run"),
                "rmse so far": Measure(rmse, every),
                "probabilities": Measure(probabilities, every),
            },
            name=self.title,
        )


def rmse_of(result: Result) -> np.ndarray:
    """Each run's error over its whole length, or NaN if it diverged."""
    return result.scores("final:rmse")


def search(condition: Condition, size: Size = FULL, run: RunAll = run_all, **held: Any) -> Search:
    """Find the settings of lowest error; the score is −RMSE. A parameter given by keyword is held at that value."""

    def build(settings: dict[str, Any]) -> Experiment:
        return replace(condition.experiment(settings, size), measures={"rmse": Measure(rmse, "run")})

    grid = condition.space() | {name: [value] for name, value in held.items()}
    return narrow(build, grid, size.effort, lambda result: -result.measures["rmse"], run)
