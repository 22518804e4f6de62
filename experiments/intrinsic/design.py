"""What is run: a problem, a learner and a reward, at some size and with some settings."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from agents.gradient_bandit import GradientBandit
from agents.random_agent import RandomAgent
from environments.prediction.reconstruction import CONSTANTS, PROBLEMS, RANGES
from environments.prediction.rewards import REWARDS
from environments.prediction_targets import PredictionTargets
from experiments.harness.execution.jobs import run_all
from experiments.harness.experiment import Experiment
from experiments.harness.plan import Measure
from experiments.harness.result import Result
from experiments.harness.search.screening import Effort, RunAll, Search, narrow

UNIFORM = "uniform"  # in place of a reward: the behaviour that ignores it
LEARNERS = {"fixed": "fixed step size", "autostep": "Autostep"}
LEARNER_PARAMETER = {"fixed": "step_size", "autostep": "meta_step_size"}
BANDIT_PARAMETERS = ("alpha", "baseline_rate")


class Size(NamedTuple):
    """How much is run. The defaults are the study's.

    Attributes:
        runs: Fresh runs of each winner.
        effort: That of `search`.
        points: Points on a curve.
        shortening: The length of a run and the time of the switch are divided by this.
    """

    runs: int = CONSTANTS["runs"].value
    effort: Effort = Effort(samples=60, passes=2, screening_runs=4, finalists=8, final_runs=30)
    points: int = 100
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
    """Keys of `PROBLEMS`, `LEARNERS` and `REWARDS`. The reward may also be `UNIFORM`."""

    problem: str
    learner: str
    reward: str

    @property
    def title(self) -> str:
        return "Uniform behaviour" if self.reward == UNIFORM else REWARDS[self.reward].title

    @property
    def key(self) -> str:
        return ".".join(self)

    def space(self) -> dict[str, list[Any]]:
        """The settings that matter here, each with the values to try."""
        behaviour = () if self.reward == UNIFORM else (*BANDIT_PARAMETERS, *REWARDS[self.reward].parameters)
        return {name: RANGES[name] for name in (LEARNER_PARAMETER[self.learner], *behaviour)}

    def experiment(self, settings: Mapping[str, Any], size: Size = FULL) -> Experiment:
        """The experiment with these settings of bandit, learner and reward. It records thinned curves."""
        env_info = {"problem": self.problem, "learner": self.learner, "switch_step": size.switch_step}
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
