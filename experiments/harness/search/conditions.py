"""What a sweep found under each of several conditions."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from experiments.harness.analysis.frames import Part
from experiments.harness.analysis.scores import Score
from experiments.harness.analysis.tables import Table, value_text
from experiments.harness.plan import without_prefix
from experiments.harness.result import Result
from experiments.harness.search.sweep_results import Sweep, Tidy, condition_text, grouped, winner_cells, winner_header
from experiments.harness.storage.identity import jsonable
from rlglue import SettingsError
lazy from experiments.harness.plotting.condition_plots import plot_conditions


class Conditions(Tidy, Mapping[str, Sweep]):
    """A `Sweep` for each combination of the environment's settings, under labels such as "noise=0.1".

    A condition is part of the problem, so none wins: each has a winner of its own. `compare` and `plot` take the whole.
    """

    def __init__(self, sweeps: Sequence[Sweep]) -> None:
        self.by_condition = {condition_text(found.condition): found for found in sweeps}

    def __getitem__(self, label: str) -> Sweep:
        return self.by_condition[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self.by_condition)

    def __len__(self) -> int:
        return len(self.by_condition)

    def at(self, **condition: Any) -> Sweep:
        """The sweep under one condition, as in `at(noise=0.1)`."""
        for found in self.values():
            if jsonable(without_prefix(found.condition)) == jsonable(without_prefix(condition)):
                return found
        raise SettingsError(f"There is no condition {condition_text(condition)}. There are: {'; '.join(self)}.")

    @property
    def first(self) -> Sweep:
        return next(iter(self.values()))

    @property
    def name(self) -> str:
        return self.first.name

    @property
    def score(self) -> Score:
        return self.first.score

    @property
    def settings(self) -> dict[str, dict[str, Any]]:
        """Each condition's winning settings."""
        return {label: found.settings for label, found in self.items()}

    @property
    def result(self) -> Result:
        raise SettingsError("Each condition has a winner of its own. Use .results, or .at(key=value).result.")

    @property
    def results(self) -> dict[str, Result]:
        """Each condition's winner on fresh seeds."""
        return {label: found.result for label, found in self.items()}

    def table(self) -> Table:
        """A line for each condition, with its winner and that winner's score on fresh seeds."""
        keys = list(dict.fromkeys(key for found in self.values() for key in found.condition))
        lines = [
            [*(value_text(found.condition.get(key, "")) for key in keys), *winner_cells(found)]
            for found in self.values()
        ]
        sizes = " or ".join(map(str, sorted({len(found.rows) for found in self.values()})))
        effort = f"Under each, {sizes} settings had {self.first.first.result.runs} runs on the selection seeds. "
        notes = [
            f"{self.name} under {len(self)} conditions. {effort if sizes != '0' else ''}Scores are on fresh seeds."
        ]
        notes += dict.fromkeys(note for found in self.values() if found.fresh for note in found.why_this_score)
        notes += grouped(
            {label: [note for note in found.notices() if note not in notes] for label, found in self.items()}
        )
        return Table([*keys, *winner_header(self.score)], lines, notes)

    def plot(self, path: str | Path | None = None, title: str | None = None) -> Any:
        """The winners' scores against the conditions, and a sensitivity curve for each condition and setting."""
        return plot_conditions(self.by_condition, path, title)

    def parts(self) -> list[Part]:
        return [part for found in self.values() for part in found.parts()]

    def __repr__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_() + self.plot().as_html()
