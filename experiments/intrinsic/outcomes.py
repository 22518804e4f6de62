"""The fresh runs of chosen settings, reduced to what the figures and tables need."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from environments.prediction.reconstruction import CONSTANTS, PROBLEMS
from experiments.harness.analysis.statistics import Estimate, corrected, difference, estimate
from experiments.harness.analysis.tables import Table
from experiments.harness.execution.jobs import run_all
from experiments.harness.result import Result
from experiments.harness.search.screening import RunAll
from experiments.intrinsic.design import FULL, LEARNER_PARAMETER, UNIFORM, Condition, Size, rmse_of
from rlglue import RLGlueError

LOST = 2  # a run with this many times the error of uniform behaviour has given up on some target


@dataclass(frozen=True)
class Outcome:
    """The runs of one condition.

    Attributes:
        steps: When the curves were noted, shape (points,).
        errors: The RMSE of each whole run, shape (runs,).
        matched_errors: Those of uniform behaviour on the same seeds, with the very same settings of the learner.
        error_curves: The RMSE over the steps since the previous point, shape (runs, points).
        probabilities: Of each action, shape (runs, points, actions).
    """

    condition: Condition
    settings: dict[str, Any]
    switch_step: int
    steps: np.ndarray
    errors: np.ndarray
    matched_errors: np.ndarray
    error_curves: np.ndarray
    probabilities: np.ndarray

    @property
    def phases(self) -> tuple[tuple[str, ...], ...]:
        """The kind of each target, in each phase that the runs reached."""
        return PROBLEMS[self.condition.problem].phases[: 1 + (self.steps[-1] > self.switch_step)]

    def at_end(self, phase: int = -1) -> np.ndarray:
        """The probabilities at the end of a phase, shape (runs, actions)."""
        is_last = phase in (-1, len(self.phases) - 1)
        return self.probabilities[:, -1 if is_last else np.searchsorted(self.steps, self.switch_step, "right") - 1]

    def shares(self, *kinds: str, phase: int = -1) -> np.ndarray:
        """The mean probability of each target of these kinds at the end of a phase."""
        return self.at_end(phase)[:, np.isin(self.phases[phase], kinds)].mean(axis=0, dtype=float)


Group = dict[str, Outcome]  # by reward, for one problem and learner, with UNIFORM among them
Groups = dict[tuple[str, str], Group]  # by problem and learner
Probes = dict[str, list[Outcome]]  # series of outcomes along one parameter, by name


def run_group(
    problem: str, learner: str, chosen: Mapping[str, Mapping[str, Any]], size: Size = FULL, run: RunAll = run_all
) -> Group:
    """Run each reward with its chosen settings, and uniform behaviour with each setting of the learner among them."""
    name, uniform = LEARNER_PARAMETER[learner], Condition(problem, learner, UNIFORM)
    values = sorted({settings[name] for settings in chosen.values()})
    baselines = dict(zip(values, run([uniform.experiment({name: it}, size) for it in values]), strict=True))
    group = {}
    for reward, settings in chosen.items():
        condition, baseline = Condition(problem, learner, reward), baselines[settings[name]]
        [result] = [baseline] if reward == UNIFORM else run([condition.experiment(settings, size)])
        if result.failures:
            raise RLGlueError(f"{condition.key}: {result.failures}, so there is no mean to report.")
        steps, curves = _error_curves(result)
        chances = result.measures["probabilities"].astype(np.float32)
        errors = rmse_of(result), rmse_of(baseline)
        group[reward] = Outcome(condition, dict(settings), size.switch_step, steps, *errors, curves, chances)
    return group


def _error_curves(result: Result) -> tuple[np.ndarray, np.ndarray]:
    """From the RMSE since the start, that of each stretch between two points."""
    so_far, every = result.measures["rmse so far"], result.description["measures"]["rmse so far"]["every"]
    steps, power = every * np.arange(1, so_far.shape[1] + 1), 1 if CONSTANTS["root_each_step"].value else 2
    return steps, np.maximum(np.diff(so_far**power * steps, prepend=0) / every, 0) ** (1 / power)


def excess(group: Group, reward: str, matched: bool = False) -> Estimate:
    """A reward's RMSE less that of uniform behaviour, paired by seed. The group's intervals hold together at 95%."""
    baseline = group[reward].matched_errors if matched else group[UNIFORM].errors
    return difference(group[reward].errors, baseline, paired=True, level=corrected(0.95, len(group) - 1))


def verdict(gap: Estimate) -> str:
    return "better" if gap.high < 0 else "worse" if gap.low > 0 else "no clear difference"


def ranking(group: Group) -> list[str]:
    """The rewards from the lowest error to the highest, without uniform behaviour."""
    return sorted(group.keys() - {UNIFORM}, key=lambda reward: (group[reward].errors.mean(), reward))


def error_table(group: Group) -> Table:
    """Each reward's error against that of uniform behaviour, and where its attention ends up."""
    rows = []
    for reward in (UNIFORM, *ranking(group)):
        outcome = group[reward]
        gap, matched = excess(group, reward), excess(group, reward, matched=True)
        contrasts = [""] * 3 if reward == UNIFORM else [gap.interval, verdict(gap), verdict(matched)]
        ends = [" ".join(f"{it:.2f}" for it in outcome.at_end(at).mean(axis=0)) for at in range(len(outcome.phases))]
        lost = (outcome.errors > LOST * group[UNIFORM].errors.mean()).sum()
        rows.append([outcome.condition.title, estimate(outcome.errors), *contrasts, lost, *ends])
    header = [
        "",
        "RMSE ± s.e.",
        "less tuned uniform",
        "verdict",
        "against matched uniform",
        f"runs over {LOST}× uniform",
    ]
    return Table([*header, *["π at the switch", "π at the end"][-len(group[UNIFORM].phases) :]], rows)
