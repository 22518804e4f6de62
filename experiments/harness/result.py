"""The per-run data of an experiment, and its summary."""

import csv
import io
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from experiments.harness.analysis.frames import Grain, Part, to_frame, write_csv
from experiments.harness.analysis.ranks import Quartiles, quartiles
from experiments.harness.analysis.remembered import Remembered
from experiments.harness.analysis.scores import (
    TOTAL_REWARD,
    TRIALS_SCORE,
    Score,
    ScoreLike,
    chosen_score,
    default_score,
    score_of,
    why_chosen,
)
from experiments.harness.analysis.statistics import Estimate, estimate, number, spread
from experiments.harness.analysis.tables import Table
from experiments.harness.plan import LONGEST_EPISODE
from experiments.harness.record import (
    DIVERGED,
    EPISODE_COLUMNS,
    EXHAUSTED,
    FINISHED,
    KEPT_AGENT,
    KEPT_SIZE,
    RUN_COLUMNS,
    curve_steps,
    unstack,
)
from experiments.harness.storage.files import write_atomically
from rlglue import SettingsError
lazy from experiments.harness.plotting.plots import plot


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """What the runs of one experiment or trial produced.

    An episode that a run did not reach is NaN. A run that diverged or ran out of budget has no score, and then
    neither has the mean: such a run is never dropped and never averaged in. `quartiles` ranks it worst.

    Attributes:
        description: The classes, settings, seed and versions, as stored.
        data: The arrays, as stored.
        remembered: The score that the experiment was given, with each run's value, or None.
    """

    description: dict[str, Any]
    data: dict[str, np.ndarray]
    remembered: Remembered | None = None

    @property
    def name(self) -> str:
        """Its label in tables and plots."""
        return self.description["name"]

    @property
    def settings(self) -> dict[str, Any]:
        """The agent's, or the trial's."""
        return self.description["agent" if self.has_episodes else "function"]["settings"]

    @property
    def has_episodes(self) -> bool:
        """Whether it comes from an experiment, and not from a trial."""
        return "agent" in self.description

    def column(self, name: str) -> np.ndarray:
        """An array as stored, or an error that says why it is not."""
        if name not in self.data:
            reason = "it was thinned" if "thinned" in self.description else "it has episodes, and not total_steps"
            raise SettingsError(f"{self.name} has no {name}: {reason if self.has_episodes else 'it is a trial'}.")
        return self.data[name]

    def total(self, name: str) -> np.ndarray:
        """Each run's sum of its episodes' steps, returns or cut_off. A thinned result has these too."""
        return self.data[f"total.{name}"] if f"total.{name}" in self.data else np.nansum(self.column(name), axis=1)

    @property
    def environment_name(self) -> str:
        """Its class's name, or for one of Gymnasium's the id."""
        if not self.has_episodes:
            return "its trial"
        environment = self.description["environment"]
        if environment["class"] == "GymnasiumEnvironment":
            return str(environment["settings"].get("id", "CartPole-v1")).rpartition(":")[2]
        return environment["class"]

    @property
    def runs(self) -> int:
        """How many runs it has."""
        return len(self.data["run"])

    @cached_property
    def returns(self) -> np.ndarray:
        """The undiscounted return of each episode, shape (runs, episodes)."""
        return self._widened(self.column("returns"), np.nan)

    @cached_property
    def steps(self) -> np.ndarray:
        """The transitions in each episode, shape (runs, episodes). They are integers unless some are NaN."""
        steps = self._widened(self.column("steps"), 0)
        return steps if steps.all() else np.where(steps > 0, steps, np.nan)

    @property
    def cut_off(self) -> np.ndarray:
        """Whether each episode was cut off, shape (runs, episodes). The end of `total_steps` cuts the last one off."""
        return self._widened(self.column("cut_off"), False)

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
        return self.column("cumulative_reward")

    @property
    def curve_steps(self) -> np.ndarray:
        """With `total_steps`: the steps at which `cumulative_reward` was recorded."""
        return curve_steps(self.description["total_steps"])

    @cached_property
    def measures(self) -> dict[str, np.ndarray]:
        """Each measure, shape (runs, times taken, ...), or (runs, ...) for one taken at the end of the run."""
        measures = {}
        for key, values in self.data.items():
            kind, _, name = key.partition(".")
            if kind == "measure" and self.description["measures"][name]["every"] == "run":
                measures[name] = values[:, 0] if values.shape[1] else np.full(self.runs, np.nan)
            elif kind in ("measure", "array"):
                measures[name] = values
        return measures

    @property
    def initial(self) -> dict[str, np.ndarray]:
        """The value before any learning, shape (runs, ...), of each measure that has `from_start`."""
        return {key.partition(".")[2]: values for key, values in self.data.items() if key.startswith("initial.")}

    def first(self, runs: int) -> Result:
        """The result of the same experiment with fewer runs."""
        data = {name: array[:runs] for name, array in self.data.items()}
        return Result({**self.description, "runs": runs}, data, self.remembered and self.remembered.first(runs))

    def scored_by(self, score: ScoreLike) -> Result:
        """The same runs, as if the experiment had been given this score."""
        if score is None:
            return replace(self, remembered=None) if self.remembered else self
        return replace(self, remembered=Remembered.of(self, score))

    @property
    def score(self) -> Score:
        """What `scores`, `estimate` and `quartiles` use: the experiment's score, or else the total reward."""
        if self.remembered:
            return self.remembered.score
        return TOTAL_REWARD if self.has_episodes else score_of(TRIALS_SCORE)

    def _widened(self, array: np.ndarray, filler: Any) -> np.ndarray:
        missing = (self.description["episodes"] or 0) - array.shape[1]
        return np.pad(array, [(0, 0), (0, missing)], constant_values=filler) if missing > 0 else array

    def scores(self, score: ScoreLike = None) -> np.ndarray:
        """Each run's score, by default `self.score`. It is NaN if the run failed or it is not finite."""
        finished = self.data["status"] == FINISHED
        chosen = self.score if score is None else score_of(score)
        if self.remembered and (chosen.name, chosen.code) == (self.score.name, self.score.code):
            return self.remembered.values.copy()
        if not finished.any():
            return np.full(self.runs, np.nan)
        if chosen.function is None:
            raise SettingsError(f"The function behind the score {chosen.label!r} is not stored. Pass it as score=.")
        values = np.asarray(chosen.function(self), float)
        if values.shape != (self.runs,):
            raise SettingsError(f"A score must give one number for each run, not an array of shape {values.shape}.")
        return np.where(finished & np.isfinite(values), values, np.nan)

    def estimate(self, score: ScoreLike = None, level: float = 0.95) -> Estimate:
        """The mean score over runs, with its standard error and confidence interval."""
        return estimate(self.scores(score), level)

    def quartiles(self, score: ScoreLike = None) -> Quartiles:
        """The median score and its quartiles, with failed runs ranked worst. Unlike the mean, they outlast a few."""
        return quartiles(self.scores(score), (self.score if score is None else chosen_score(score, [self])).sign)

    @property
    def is_identical(self) -> bool:
        """Whether there are several runs, and all came out the same."""
        names = self.data.keys() - {*RUN_COLUMNS, KEPT_AGENT, KEPT_SIZE}  # a kept agent holds its run's seeds
        rows = ((self.data[name][0], row) for name in names for row in self.data[name][1:])
        return self.runs > 1 and not self.failures and all(first.tobytes() == row.tobytes() for first, row in rows)

    @property
    def failures(self) -> str:
        """Such as "2 of 50 runs diverged", or nothing."""
        return self.failures_among(np.zeros(self.runs))

    def failures_among(self, scores: np.ndarray) -> str:
        """`failures`, and the finished runs that have no score among these."""
        budget = self.description["step_budget"]
        spent = f"{budget:,} steps" if budget else f"{LONGEST_EPISODE:,} steps in one episode"
        counts = {
            "diverged": self.diverged.sum(),
            f"exhausted the budget of {spent}": self.exhausted.sum(),
            "had no finite score": np.isnan(scores[self.data["status"] == FINISHED]).sum(),
        }
        return " and ".join(f"{count} of {self.runs} runs {what}" for what, count in counts.items() if count)

    def notices(self, scores: np.ndarray | None = None, sign: int = 1) -> list[str]:
        """What a reader must know before trusting the mean of these scores, by default its own."""
        if scores is None:
            scores = self.scores() if self.has_episodes or self.remembered else np.zeros(self.runs)
            sign = self.score.sign
        notices = []
        if failures := self.failures_among(scores):
            ranked = (
                ""
                if np.isnan(scores).all() or not (self.has_episodes or scores.any())
                else f" With those ranked worst: {quartiles(scores, sign)}."
            )
            notices.append(f"{self.name}: {failures}, so there is no mean.{ranked}")
        if self.is_identical:
            advice = 'If anything is random, seed it from info["seed"], not from a constant.'
            notices.append(
                f"{self.name}: all {self.runs} runs are identical, so the standard error of zero says nothing. "
                + ("Every episode was cut off." if np.all(self.data.get("cut_off", False)) else advice)
            )
        return notices

    def summary(self) -> dict[str, Any]:
        """The headline numbers, as JSON. Undefined ones are None."""
        failures = {"runs_diverged": int(self.diverged.sum()), "runs_exhausted": int(self.exhausted.sum())}
        own = (
            {"score": {"name": self.score.name or self.score.label} | _finite(self.estimate()._asdict())}
            if self.remembered
            else {}
        )
        means = {name: _finite(mean._asdict()) for name, mean in self._single_numbers().items()}
        if not self.has_episodes:
            return {"runs": self.runs, **own, "means": means, **failures}
        total = self.estimate(TOTAL_REWARD)
        numbers = {
            **total._asdict(),
            **dict(zip(("runs_5%", "runs_95%"), spread(self.scores(TOTAL_REWARD)), strict=True)),
        }
        return {
            "runs": self.runs,
            **own,
            "total_reward": _finite(numbers),
            "steps": int(self.total("steps").sum()),
            "episodes_cut_off": int(self.total("cut_off").sum()),
            **failures,
        } | ({"means": means} if means else {})

    def _single_numbers(self) -> dict[str, Estimate]:
        """The mean of each of a trial's or a thinned result's own arrays that has one number a run."""
        names = [name for name, values in self.measures.items() if f"array.{name}" in self.data and values.ndim == 1]
        return {name: self.estimate(f"final:{name}") for name in names}

    def table(self) -> Table:
        """What `print` shows: the mean score, its interval, the spread of the runs, and any notices."""
        if not self.has_episodes:
            means = ({self.score.heading: self.estimate()} if self.remembered else {}) | self._single_numbers()
            rows = [[name, self.runs, mean, mean.interval] for name, mean in means.items()]
            return Table([self.name, "runs", "mean ± s.e.", "95% interval of the mean"], rows, self.notices())
        score = default_score([self])
        scores = self.scores(score)
        mean = estimate(scores, to_print=True)
        band = " to ".join(number(end, mean.standard_error) for end in spread(scores))
        header = ["", "runs", f"{score.heading} ± s.e.", "95% interval of the mean", "middle 90% of runs", "cut-offs"]
        row = [self.name, self.runs, mean, mean.interval, "undefined" if np.isnan(mean.mean) else band]
        notes = why_chosen(score, [self])
        if score != TOTAL_REWARD and not self.failures:
            notes.append(f"Total reward: {estimate(self.scores(TOTAL_REWARD), to_print=True)}.")
        notes += self.notices(scores, score.sign)
        return Table(header, [[*row, int(self.total("cut_off").sum())]], notes)

    def plot(self, path: str | Path | None = None, **options: Any) -> Any:
        """The learning curve as a matplotlib figure, saved if `path` is given. The options are `experiments.plot`'s."""
        return plot(self, path=path, **options)

    def parts(self) -> list[Part]:
        """What a tidy table of it is made from."""
        return [Part(self)]

    @property
    def has_every_episode(self) -> bool:
        """Whether it is neither a trial's result nor thinned of any episode's steps, return or cut-off."""
        return all(name in self.data for name in EPISODE_COLUMNS)

    def to_frame(self, per: Grain | None = None) -> Any:
        """A tidy pandas DataFrame with settings, seeds, status and measures.

        Args:
            per: A row for each "run", "episode" or "measurement". By default "episode", if those are kept.
        """
        return to_frame(self.parts(), per or ("episode" if self.has_every_episode else "run"))

    def to_csv(self, path: str | Path, per: Grain | None = None) -> None:
        """Write `to_frame(per)` as CSV, with no need of pandas.

        Without `per`, episodes have only these columns: run, episode (from 1), steps, return, cut_off, run_status.
        """
        if per or not self.has_every_episode:
            return write_csv(self.parts(), path, per or "run")
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(["run", "episode", "steps", "return", "cut_off", "run_status"])
        for record in unstack(self.data):
            columns = (record.arrays[name].tolist() for name in EPISODE_COLUMNS)
            rows = [(episode, *row) for episode, row in enumerate(zip(*columns, strict=True), 1)] or [("",) * 4]
            writer.writerows((record.run, *row, record.status) for row in rows)
        write_atomically(Path(path), text.getvalue().encode())

    def __repr__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        has_curve = self.has_episodes and "thinned" not in self.description
        return self.table()._repr_html_() + (self.plot().as_html() if has_curve else "")


def _finite(numbers: dict[str, float]) -> dict[str, float | None]:
    return {key: float(value) if np.isfinite(value) else None for key, value in numbers.items()}
