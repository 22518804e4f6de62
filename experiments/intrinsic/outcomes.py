"""The fresh runs of chosen settings, and what the figures and tables read from them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from environments.prediction.reconstruction import CONSTANTS, PROBLEMS
from experiments.harness.analysis.statistics import corrected, estimate
from experiments.harness.analysis.tables import Table
from experiments.harness.analysis.verdicts import Contrast
from experiments.harness.execution.jobs import run_all
from experiments.harness.result import Result
from experiments.harness.search.screening import RunAll
from experiments.intrinsic.design import FULL, LEARNER_PARAMETER, UNIFORM, Condition, Size, rmse_of
from rlglue import RLGlueError

LOST = 2  # a run with this many times the error of uniform behaviour has given up on some target


def _steps(result: Result) -> np.ndarray:
    every = result.description["measures"]["probabilities"]["every"]
    return every * np.arange(1, result.measures["probabilities"].shape[1] + 1)


def _last_points(result: Result) -> list[int]:
    """The last point of the curves in each phase that the runs reached."""
    settings, steps = result.description["environment"]["settings"], _steps(result)
    if len(PROBLEMS[settings["problem"]].phases) == 1 or steps[-1] <= settings["switch_step"]:
        return [-1]
    return [int(np.searchsorted(steps, settings["switch_step"], "right")) - 1, -1]


def phase_ends(result: Result) -> np.ndarray:
    """`Outcome.ends` in half precision, which is all that the study keeps of the probabilities."""
    return result.measures["probabilities"][:, _last_points(result)].astype(np.float16)


@dataclass(frozen=True)
class Outcome:
    """The runs of one condition.

    Attributes:
        matched: The runs of uniform behaviour on the same seeds, with the very same settings of the learner.
    """

    condition: Condition
    settings: dict[str, Any]
    switch_step: int
    result: Result
    matched: Result

    @property
    def steps(self) -> np.ndarray:
        """When the curves were noted, shape (points,)."""
        return _steps(self.result)

    @property
    def errors(self) -> np.ndarray:
        """The RMSE of each whole run, shape (runs,)."""
        return rmse_of(self.result)

    @property
    def error_curves(self) -> np.ndarray:
        """The RMSE over the steps since the previous point, shape (runs, points)."""
        power = 1 if CONSTANTS["root_each_step"].value else 2
        sums = self.result.measures["rmse so far"] ** power * self.steps
        return np.maximum(np.diff(sums, prepend=0) / self.steps[0], 0) ** (1 / power)

    @property
    def probabilities(self) -> np.ndarray:
        """Of each action, shape (runs, points, actions)."""
        return self.result.measures["probabilities"]

    @property
    def ends(self) -> np.ndarray:
        """The probabilities at the end of each phase, shape (runs, phases, actions)."""
        return self.probabilities[:, _last_points(self.result)]

    @property
    def phases(self) -> tuple[tuple[str, ...], ...]:
        """The kind of each target, in each phase that the runs reached."""
        return PROBLEMS[self.condition.problem].phases[: len(_last_points(self.result))]

    def shares(self, *kinds: str, phase: int = -1) -> np.ndarray:
        """The mean probability of each target of these kinds at the end of a phase."""
        return self.ends[:, phase, np.isin(self.phases[phase], kinds)].mean(axis=0)

    def against(self, uniform: Result, level: float = 0.95) -> Contrast:
        """This RMSE less that of uniform behaviour, paired by seed."""
        errors = {self.condition.key: self.errors, UNIFORM: rmse_of(uniform)}
        return Contrast.between(errors, level=level, lower_is_better=True)


Group = dict[str, Outcome]  # by reward, for one problem and learner, with UNIFORM among them
Groups = dict[tuple[str, str], Group]  # by problem and learner


def run_group(
    problem: str, learner: str, chosen: Mapping[str, Mapping[str, Any]], size: Size = FULL, run: RunAll = run_all
) -> Group:
    """Run each reward with its chosen settings, and uniform behaviour with each setting of the learner among them."""
    name, uniform = LEARNER_PARAMETER[learner], Condition(problem, learner, UNIFORM)
    values = sorted({settings[name] for settings in chosen.values()})
    baselines = dict(zip(values, run([uniform.experiment({name: value}, size) for value in values]), strict=True))
    group = {}
    for reward, settings in chosen.items():
        condition, baseline = Condition(problem, learner, reward), baselines[settings[name]]
        [result] = [baseline] if reward == UNIFORM else run([condition.experiment(settings, size)])
        if result.failures:
            raise RLGlueError(f"{condition.key}: {result.failures}, so there is no mean to report.")
        group[reward] = Outcome(condition, dict(settings), size.switch_step, result, baseline)
    return group


def excess(group: Group, reward: str, *, matched: bool = False) -> Contrast:
    """A reward against tuned or matched uniform behaviour. The group's intervals hold together at 95%."""
    uniform = group[reward].matched if matched else group[UNIFORM].result
    return group[reward].against(uniform, corrected(0.95, len(group) - 1))


def verdict(contrast: Contrast) -> str:
    """Its outcome, as the tables word it."""
    return contrast.outcome if contrast.winner else contrast.verdict


def ranking(group: Group) -> list[str]:
    """The rewards from the lowest error to the highest, without uniform behaviour."""
    return sorted(group.keys() - {UNIFORM}, key=lambda reward: (group[reward].errors.mean(), reward))


def error_table(group: Group) -> Table:
    """Each reward's error against that of uniform behaviour, and where its attention ends up."""
    rows = []
    for reward in (UNIFORM, *ranking(group)):
        outcome = group[reward]
        tuned, matched = excess(group, reward), excess(group, reward, matched=True)
        contrasts = [""] * 3 if reward == UNIFORM else [tuned.difference.interval, verdict(tuned), verdict(matched)]
        ends = [" ".join(f"{share:.2f}" for share in shares) for shares in outcome.ends.mean(axis=0)]
        lost = (outcome.errors > LOST * group[UNIFORM].errors.mean()).sum()
        rows.append([outcome.condition.title, estimate(outcome.errors), *contrasts, lost, *ends])
    contrasts = ["less tuned uniform", "verdict", "against matched uniform"]
    ends = ["π at the switch", "π at the end"][-len(group[UNIFORM].phases) :]
    return Table(["", "RMSE ± s.e.", *contrasts, f"runs over {LOST}× uniform", *ends], rows)
