"""The fresh runs of chosen settings, and what the figures and tables read from them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from environments.prediction.reconstruction import CONSTANTS, PROBLEMS
from experiments.harness.analysis.statistics import corrected
from experiments.harness.analysis.verdicts import Contrast
from experiments.harness.execution.jobs import run_all
from experiments.harness.result import Result
from experiments.harness.search.screening import RunAll
from experiments.intrinsic.design import FULL, UNIFORM, Condition, Size, rmse_of
from rlglue import RLGlueError

NEGLIGIBLE = 0.02  # a smaller share of uniform behaviour's error is no difference worth the name
LOST = 2  # a run with this many times the error of uniform behaviour has given up on some target
FAMILIES = {
    "drifter_distractor": {"drifter": [1], "both distractors": [0, 3], "constant": [2]},
    "switched": {
        "drifter, then distractor": [1],
        "distractor, then drifter": [0],
        "constant, then drifter": [2],
        "distractor, then constant": [3],
    },
    "jumpy": {
        "jumpy": [5],
        "all three noisy": [0, 1, 2],
        "both constants": [6, 7],
        "fast drifter": [4],
        "slow drifter": [3],
    },
}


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
    """The fresh runs of one condition."""

    condition: Condition
    settings: dict[str, Any]
    switch_step: int
    result: Result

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

    @property
    def families(self) -> dict[str, list[int]]:
        """The actions of each family of targets that figures show as one."""
        return FAMILIES[self.condition.problem]

    def family_shares(self, phase: int = -1) -> np.ndarray:
        """The probability of each family at the end of a phase, shape (runs, families)."""
        return np.transpose([self.ends[:, phase, actions].sum(axis=1) for actions in self.families.values()])


Group = dict[str, Outcome]  # by reward, for one problem and learner, with UNIFORM among them
Groups = dict[tuple[str, str], Group]  # by problem and learner


def run_fresh(condition: Condition, settings: Mapping[str, Any], size: Size = FULL, run: RunAll = run_all) -> Outcome:
    """Run chosen settings on seeds that took no part in the choice."""
    [result] = run([condition.experiment(settings, size)])
    if result.failures:
        raise RLGlueError(f"{condition.key}: {result.failures}, so there is no mean to report.")
    return Outcome(condition, dict(settings), size.switch_step, result)


def excess(group: Group, reward: str) -> Contrast:
    """A reward's RMSE less that of uniform behaviour, paired by seed. The group's intervals hold together at 95%."""
    errors = {"reward": group[reward].errors, UNIFORM: group[UNIFORM].errors}
    return Contrast.between(errors, level=corrected(0.95, len(group) - 1), lower_is_better=True)


def verdict(group: Group, reward: str) -> str:
    """Against uniform behaviour: better, worse, about the same, or unclear."""
    contrast, margin = excess(group, reward), NEGLIGIBLE * group[UNIFORM].errors.mean()
    if -margin < contrast.difference.low and contrast.difference.high < margin:
        return "about the same"
    return contrast.outcome


def ranking(group: Group) -> list[str]:
    """The rewards from the lowest error to the highest, without uniform behaviour."""
    return sorted(group.keys() - {UNIFORM}, key=lambda reward: (group[reward].errors.mean(), reward))


def lost_runs(group: Group, reward: str) -> int:
    return int((group[reward].errors > LOST * group[UNIFORM].errors.mean()).sum())
