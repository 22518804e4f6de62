"""The sweep of one condition, on seeds that the reported runs never use.

The harness's `sweep` varies the agent alone, and most of these settings are the environment's. The whole grid, with
up to 15,600 settings a condition, is also out of reach, so this one narrows down in stages.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from experiments.harness.jobs import run_all
from experiments.harness.seeding import selection_seed
from experiments.harness.spaces import settings_in
from experiments.harness.statistics import estimate
from experiments.harness.tables import Table, value_text
from experiments.intrinsic.design import FULL, Condition, Runner, Size, rmse_of
from rlglue import RLGlueError


class Trial(NamedTuple):
    """One setting, and the RMSE of each of its runs."""

    settings: dict[str, Any]
    errors: np.ndarray


class Search(NamedTuple):
    """Every setting screened, and the finalists on more runs. Each list has the lowest error first."""

    screened: list[Trial]
    finalists: list[Trial]

    @property
    def settings(self) -> dict[str, Any]:
        """The winner."""
        return self.finalists[0].settings

    def table(self) -> Table:
        rows = [[*map(value_text, it.settings.values()), estimate(it.errors)] for it in self.finalists]
        runs = len(self.finalists[0].errors)
        note = f"The best {len(rows)} of {len(self.screened)} settings, {runs} runs each on the selection seeds."
        return Table([*self.settings, "RMSE ± s.e."], rows, [note])


def _ranked(trials: Iterable[Trial]) -> list[Trial]:
    return sorted(trials, key=lambda trial: np.nan_to_num(trial.errors.mean(), nan=np.inf))


def search(condition: Condition, size: Size = FULL, run: Runner = run_all, **held: Any) -> Search:
    """Screen random settings; try every value of one parameter at a time around the best; rerun the best few.

    A setting with a run that diverges cannot win. A parameter given by keyword is held at that value.
    """

    def trials(settings: list[dict[str, Any]], runs: int) -> list[Trial]:
        experiments = [
            replace(it, runs=runs, seed=selection_seed(it.seed), measures={"rmse": it.measures["rmse"]})
            for it in (condition.experiment(setting, size) for setting in settings)
        ]
        return list(map(Trial, settings, map(rmse_of, run(experiments))))

    space = condition.space() | {name: [value] for name, value in held.items()}
    screened = _ranked(trials(settings_in(space, size.samples, seed=0), size.screening_runs))
    for name in list(space) * size.passes:
        tried = [trial.settings for trial in screened]
        untried = [it for value in space[name] if (it := tried[0] | {name: value}) not in tried]
        screened = _ranked(screened + trials(untried, size.screening_runs))
    finalists = _ranked(trials([trial.settings for trial in screened[: size.finalists]], size.final_runs))
    if np.isnan(finalists[0].errors).any():
        raise RLGlueError(f"The sweep of {condition.key} has no winner: with each of its best settings a run diverged.")
    return Search(screened, finalists)
