"""The per-run data of an experiment, and its summary."""

import csv
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from experiments.harness.analysis.statistics import Estimate, estimate, number, spread
from experiments.harness.analysis.tables import Table
from experiments.harness.execution.recorder import curve_steps
from experiments.harness.execution.running import DIVERGED, EXHAUSTED, FINISHED, Record
from rlglue import SettingsError

Score = Callable[["Result"], Any] | None  # one number for each run, higher being better; None is the total reward


def stack(records: Sequence[Record]) -> dict[str, np.ndarray]:
    """Records as arrays with a row for each run. Short rows are padded with NaN, 0 or False."""
    data = {
        "run": np.array([record.run for record in records]),
        "status": np.array([record.status for record in records]),
        "seconds": np.array([record.seconds for record in records]),
        "episodes": np.array([len(record.arrays["steps"]) for record in records]),
    }
    for name in records[0].arrays:
        rows = [record.arrays[name] for record in records]
        longest = max(rows, key=len)
        data[name] = np.full((len(rows), *longest.shape), np.nan if longest.dtype.kind == "f" else 0, longest.dtype)
        for padded, row in zip(data[name], rows, strict=True):
            if len(row):
                padded[: len(row)] = row
    return data


def unstack(data: dict[str, np.ndarray]) -> list[Record]:
    """The inverse of `stack`."""
    names = [name for name in data if name not in ("run", "status", "seconds", "episodes")]
    records = []
    for row, (run, episodes) in enumerate(zip(data["run"].tolist(), data["episodes"], strict=True)):
        arrays = {
            name: data[name][row, : episodes if name in ("steps", "returns", "cut_off") else None] for name in names
        }
        records.append(Record(run, str(data["status"][row]), float(data["seconds"][row]), arrays))
    return records


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """What the runs of one experiment produced.

    An episode that a run did not reach is NaN. A run that diverged or ran out of budget has no score, and then
    neither has the mean: such a run is never dropped and never averaged in.

    Attributes:
        description: The classes, settings, seed and versions, as stored.
        data: The arrays, as stored.
    """

    description: dict[str, Any]
    data: dict[str, np.ndarray]

    @property
    def name(self) -> str:
        return self.description["name"]

    @property
    def runs(self) -> int:
        return len(self.data["run"])

    @cached_property
    def returns(self) -> np.ndarray:
        """The undiscounted return of each episode, shape (runs, episodes)."""
        return self._widened(self.data["returns"], np.nan)

    @cached_property
    def steps(self) -> np.ndarray:
        """The transitions in each episode, shape (runs, episodes). They are integers unless some are NaN."""
        steps = self._widened(self.data["steps"], 0)
        return steps if steps.all() else np.where(steps > 0, steps, np.nan)

    @property
    def cut_off(self) -> np.ndarray:
        """Whether each episode was cut off, shape (runs, episodes). The end of `total_steps` cuts the last one off."""
        return self._widened(self.data["cut_off"], False)

    @property
    def diverged(self) -> np.ndarray:
        """Whether each run was ended by a non-finite update, shape (runs,)."""
        return self.data["status"] == DIVERGED

    @property
    def exhausted(self) -> np.ndarray:
        """Whether each run was given up at the step budget, shape (runs,)."""
        return self.data["status"] == EXHAUSTED

    @property
    def seconds(self) -> np.ndarray:
        """The processor time of each run, shape (runs,). The first includes any compilation."""
        return self.data["seconds"]

    @property
    def cumulative_reward(self) -> np.ndarray:
        """With `total_steps`: the reward so far at each of `curve_steps`, shape (runs, at most 1,000)."""
        return self.data["cumulative_reward"]

    @property
    def curve_steps(self) -> np.ndarray:
        return curve_steps(self.description["total_steps"])

    @cached_property
    def measures(self) -> dict[str, np.ndarray]:
        """Each measure, shape (runs, times taken, ...), or (runs, ...) for one taken at the end of the run."""
        measures = {}
        for name, measure in self.description["measures"].items():
            values = self.data[f"measure.{name}"]
            if measure["every"] == "run":
                values = values[:, 0] if values.shape[1] else np.full(self.runs, np.nan)
            measures[name] = values
        return measures

    def first(self, runs: int) -> "Result":
        """The result of the same experiment with fewer runs."""
        return Result({**self.description, "runs": runs}, {name: array[:runs] for name, array in self.data.items()})

    def _widened(self, array: np.ndarray, filler: Any) -> np.ndarray:
        missing = (self.description["episodes"] or 0) - array.shape[1]
        return np.pad(array, [(0, 0), (0, missing)], constant_values=filler) if missing > 0 else array

    def scores(self, score: Score = None) -> np.ndarray:
        """Each run's score, by default the sum of all its rewards. It is NaN for a run that did not finish."""
        finished = self.data["status"] == FINISHED
        if not finished.any():
            return np.full(self.runs, np.nan)
        values = np.nansum(self.data["returns"], axis=1) if score is None else np.asarray(score(self), float)
        if values.shape != (self.runs,):
            raise SettingsError(f"A score must give one number for each run, not an array of shape {values.shape}.")
        return np.where(finished, values, np.nan)

    def estimate(self, score: Score = None, level: float = 0.95) -> Estimate:
        """The mean score over runs, with its standard error and confidence interval."""
        return estimate(self.scores(score), level)

    @property
    def is_identical(self) -> bool:
        """Whether there are several runs, and all came out the same."""
        names = self.data.keys() - {"run", "status", "seconds"}
        rows = ((self.data[name][0], row) for name in names for row in self.data[name][1:])
        return self.runs > 1 and not self.failures and all(first.tobytes() == row.tobytes() for first, row in rows)

    @property
    def failures(self) -> str:
        """Such as "2 of 50 runs diverged", or nothing."""
        budget = f"exhausted the budget of {self.description['step_budget'] or 0:,} steps"
        counts = ((self.diverged.sum(), "diverged"), (self.exhausted.sum(), budget))
        return " and ".join(f"{count} of {self.runs} runs {what}" for count, what in counts if count)

    def notices(self) -> list[str]:
        """What a reader must know before trusting the mean."""
        notices = [f"{self.name}: {self.failures}, so there is no mean."] if self.failures else []
        if self.is_identical:
            advice = 'If anything is random, seed it from info["seed"], not from a constant.'
            notices.append(
                f"{self.name}: all {self.runs} runs are identical, so the standard error of zero says nothing. "
                + ("Every episode was cut off." if self.data["cut_off"].all() else advice)
            )
        return notices

    def summary(self) -> dict[str, Any]:
        """The headline numbers, as JSON. Undefined ones are None."""
        total = self.estimate()
        numbers = {**total._asdict(), **dict(zip(("runs_5%", "runs_95%"), spread(self.scores()), strict=True))}
        return {
            "runs": self.runs,
            "total_reward": {key: float(it) if np.isfinite(it) else None for key, it in numbers.items()},
            "steps": int(self.data["steps"].sum()),
            "episodes_cut_off": int(self.data["cut_off"].sum()),
            "runs_diverged": int(self.diverged.sum()),
            "runs_exhausted": int(self.exhausted.sum()),
        }

    def table(self) -> Table:
        total = self.estimate()
        band = " to ".join(number(end, total.standard_error) for end in spread(self.scores()))
        header = ["", "runs", "total reward ± s.e.", "95% interval of the mean", "middle 90% of runs", "cut-offs"]
        row = [self.name, self.runs, total, total.interval, band if not self.failures else "undefined"]
        return Table(header, [[*row, int(self.data["cut_off"].sum())]], self.notices())

    def plot(self, path: str | Path | None = None, **options: Any) -> Any:
        """The learning curve as a matplotlib figure, saved if `path` is given. The options are `experiments.plot`'s."""
        from experiments.harness.plotting.plots import plot

        return plot(self, path=path, **options)

    def to_csv(self, path: str | Path) -> None:
        """Write a row for each episode: run, episode (from 1), steps, return, cut_off, run_status."""
        from experiments.harness.storage.files import write_atomically

        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(["run", "episode", "steps", "return", "cut_off", "run_status"])
        for record in unstack(self.data):
            columns = (record.arrays[name].tolist() for name in ("steps", "returns", "cut_off"))
            rows = [(episode, *row) for episode, row in enumerate(zip(*columns, strict=True), 1)] or [("",) * 4]
            writer.writerows((record.run, *row, record.status) for row in rows)
        write_atomically(Path(path), text.getvalue().encode())

    def __repr__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_() + self.plot().as_html()
