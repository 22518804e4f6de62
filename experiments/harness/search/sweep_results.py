"""What a sweep found on one task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from experiments.harness.analysis.frames import Grain, Part, to_frame, write_csv
from experiments.harness.analysis.scores import Score, default_score, why_chosen
from experiments.harness.analysis.tables import Table, is_object, object_text, settings_text
from experiments.harness.plan import without_prefix
from experiments.harness.result import Result
from experiments.harness.search.screening import Row, all_tie, doubts, no_winner, ranked, rows_table
from experiments.harness.storage.identity import jsonable
from rlglue import RLGlueError
lazy from experiments.harness.plotting.sweep_plots import plot_sweep

Tuned = Literal["each", "once"]


class Tidy:
    """Tidy tables of all the runs in `parts()`. The column `stage` tells "selection" from "fresh"."""

    def parts(self) -> list[Part]:
        raise NotImplementedError

    def to_frame(self, per: Grain = "run") -> Any:
        """A pandas DataFrame with a row for each "run", "episode" or "measurement". Report only the fresh ones."""
        return to_frame(self.parts(), per)

    def to_csv(self, path: str | Path, per: Grain = "run") -> None:
        """Write `to_frame(per)` as CSV, with no need of pandas."""
        write_csv(self.parts(), path, per)


@dataclass(frozen=True, repr=False)
class Sweep(Tidy):
    """Every setting tried, and the winner's runs on fresh seeds.

    Attributes:
        rows: In the order tried. The best row's own score is too good, having been chosen for it: report `result`.
            There are none if the agent had no settings to choose among.
        fresh: The winner's row on fresh seeds, or None if no setting can win.
        condition: The environment's settings, such as {"env.noise": 0.1}, if it is one of `Conditions`.
        tuned: In a benchmark, whether the winner was chosen for "each" environment or "once" for all.
    """

    rows: list[Row]
    fresh: Row | None
    condition: dict[str, Any] = field(default_factory=dict)
    tuned: Tuned | None = None

    @property
    def first(self) -> Row:
        """A row to stand for all, where they are alike."""
        return self.rows[0] if self.rows else self.winner

    @property
    def name(self) -> str:
        return self.first.result.name

    @property
    def score(self) -> Score:
        """What the settings were ranked by."""
        return self.first.score

    @property
    def score_name(self) -> str:
        return self.score.label

    @property
    def winner(self) -> Row:
        """`fresh`, or an error that says why there is none."""
        if self.fresh is None:
            raise RLGlueError(f"The sweep has no winner{self.where}: {no_winner(self.rows)}.")
        return self.fresh

    @property
    def where(self) -> str:
        return f" at {condition_text(self.condition)}" if self.condition else ""

    @property
    def settings(self) -> dict[str, Any]:
        """The winning values of the settings that were varied."""
        return self.winner.settings

    @property
    def result(self) -> Result:
        """The winner's runs on fresh seeds."""
        return self.winner.result

    @cached_property
    def why_this_score(self) -> list[str]:
        """A sentence, if the score is a default other than the total reward."""
        results = [row.result for row in self.rows or [self.winner]]
        reason = why_chosen(self.score, results)
        return reason if reason and self.score == default_score(results) else []

    def doubts(self) -> list[str]:
        """What a reader must know about the choice."""
        if self.fresh is None:
            return [f"There is no winner: {no_winner(self.rows)}."]
        if not self.rows:
            return []
        chosen = next(filter(self._has_won, self.rows), self.ranked()[0])
        if chosen.failures:
            return [f"On the selection seeds {chosen.failures}. No other setting failed less often."]
        return doubts(self.rows, chosen)

    def notices(self) -> list[str]:
        if self.fresh is None:
            return self.doubts()
        return self.why_this_score + self.doubts() + self.result.notices(self.fresh.scores, self.score.sign)

    def ranked(self) -> list[Row]:
        """The rows from best to worst, with the failed ones last."""
        return ranked(self.rows)

    def table(self, most: int | None = None) -> Table:
        """The settings from best to worst, or only the `most` best."""
        first = self.first.result
        if not self.rows:
            note = f"{first.name}{self.where} had no settings to choose among. {first.runs} runs."
            return rows_table([self.winner], self.score.heading, [note, *self.notices()])
        budget = first.description["step_budget"]
        notes = [
            f"{len(self.rows)} settings of {first.name}{self.where}, {first.runs} runs each on the selection seeds"
            + (f", at most {budget:,} steps a run." if budget else ".")
        ]
        if self.fresh:
            found = self.fresh.estimate
            outcome = "All runs tie, so nothing was chosen. The first" if all_tie(self.rows) else "Winner"
            notes.append(
                f"{'Winner over all environments' if self.tuned == 'once' else outcome}: "
                f"{settings_text(self.settings)}. On {self.result.runs} fresh seeds: {found} "
                f"(95% interval {found.interval})."
            )
        return rows_table(self.ranked()[:most], self.score.heading, notes + self.notices())

    def plot(self, path: str | Path | None = None, **options: Any) -> Any:
        """A sensitivity curve for each setting, and a heat map of two. See `sweep_plots.plot_sweep`."""
        return plot_sweep(self.rows, path, **options) if self.rows else self.result.plot(path, **options)

    def parts(self, **labels: Any) -> list[Part]:
        parts = []
        for row in [*self.rows, self.fresh] if self.fresh else self.rows:
            role = {"stage": "fresh" if row is self.fresh else "selection", "winner": self._has_won(row)}
            parts.append(Part(row.result, labels | role | _unseen(row), row.score, row.scores))
        return parts

    def _has_won(self, row: Row) -> bool:
        return self.fresh is not None and jsonable(row.settings) == jsonable(self.fresh.settings)

    def __repr__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_() + self.plot().as_html()


def _unseen(row: Row) -> dict[str, Any]:
    """The keys of a space that `translate` turned into other settings."""
    own = row.result.settings
    return {f"tried.{key}": jsonable(value) for key, value in row.settings.items() if key.split(".")[0] not in own}


def condition_text(condition: Mapping[str, Any]) -> str:
    """Such as "noise=0.1". It is the same before and after storing."""
    plain = jsonable(without_prefix(condition))
    return settings_text({key: object_text(value) if is_object(value) else value for key, value in plain.items()})


def winner_header(score: Score) -> list[str]:
    return ["settings", "runs", f"{score.heading} ± s.e.", "95% interval"]


def winner_cells(found: Sweep) -> list[Any]:
    if (fresh := found.fresh) is None:
        return ["no winner", 0, "undefined", "undefined"]
    return [settings_text(fresh.settings), fresh.result.runs, fresh.failures or fresh.estimate, fresh.estimate.interval]


def grouped(notices: Mapping[str, Sequence[str]]) -> list[str]:
    """Each notice once, after the labels that it holds for."""
    labels: dict[str, list[str]] = {}
    for label, own in notices.items():
        for notice in own:
            labels.setdefault(notice, []).append(label)
    return [
        f"{'For all' if len(owners) == len(notices) > 1 else '; '.join(owners)}: {notice}"
        for notice, owners in labels.items()
    ]
