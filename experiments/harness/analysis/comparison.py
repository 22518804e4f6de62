"""Is one result better than another?"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from experiments.harness.analysis.statistics import Estimate, corrected, difference, number
from experiments.harness.analysis.tables import Table, settings_text
from experiments.harness.result import Result, Score
from experiments.harness.storage.identity import differences
from rlglue import SettingsError

RULE = 2.5  # the Mountain Car assignment's: a gap above this many of the larger standard error


@dataclass(frozen=True)
class Contrast:
    """One result less another.

    Attributes:
        difference: Its interval is corrected for the other contrasts of the comparison.
        paired: Whether the two shared their seeds, run for run.
        standard_errors: The gap in units of the larger of the two standard errors.
    """

    first: str
    second: str
    difference: Estimate
    paired: bool
    standard_errors: float

    @property
    def winner(self) -> str | None:
        """The better one, if the interval excludes zero."""
        return self.first if self.difference.low > 0 else self.second if self.difference.high < 0 else None

    @property
    def passes_rule(self) -> bool:
        """Whether the gap is significant by the assignment's rule."""
        return bool(self.standard_errors > RULE)

    @property
    def verdict(self) -> str:
        if np.isnan(self.difference.low):
            return "no verdict"
        return f"{self.winner} is better" if self.winner else "no clear difference"


@dataclass(frozen=True, repr=False)
class Comparison:
    """Each result's mean score, and the contrasts between them, whose intervals hold together at `level`."""

    results: dict[str, Result]
    estimates: dict[str, Estimate]
    contrasts: list[Contrast]
    level: float
    score_name: str
    notices: list[str]

    @property
    def winner(self) -> str | None:
        """The result that is clearly better than every other, if there is one."""
        wins = [contrast.winner for contrast in self.contrasts]
        return next((name for name in self.results if wins.count(name) == len(self.results) - 1), None)

    def tables(self) -> tuple[Table, Table]:
        """The means, and the contrasts."""
        interval = f"{100 * self.level:g}% interval"
        means = [[name, self.results[name].runs, it, it.interval] for name, it in self.estimates.items()]
        contrasts = [
            [
                f"{it.first} − {it.second}",
                number(it.difference.mean, it.difference.standard_error),
                it.difference.interval,
                "paired" if it.paired else "independent",
                it.verdict,
                "undefined"
                if np.isnan(it.standard_errors)
                else f"{'met' if it.passes_rule else 'not met'} ({it.standard_errors:.1f} s.e.)",
            ]
            for it in self.contrasts
        ]
        notes = [f"The {len(contrasts)} intervals of differences hold together (Bonferroni)."] * (len(contrasts) > 1)
        return (
            Table(["", "runs", f"{self.score_name} ± s.e.", interval], means),
            Table(
                ["", "difference", interval, "seeds", "verdict", f"{RULE} s.e. rule"], contrasts, notes + self.notices
            ),
        )

    def summary(self) -> list[dict[str, Any]]:
        """The contrasts, as JSON."""
        return [
            {
                **{key: getattr(it, key) for key in ("first", "second", "paired", "winner", "passes_rule")},
                **{key: float(end) if np.isfinite(end) else None for key, end in it.difference._asdict().items()},
            }
            for it in self.contrasts
        ]

    def plot(self, path: Any = None, **options: Any) -> Any:
        """The learning curves together."""
        from experiments.harness.plotting.plots import plot

        return plot(self.results, path=path, **options)

    def markdown(self) -> str:
        return "\n\n".join(table.markdown() for table in self.tables())

    def __repr__(self) -> str:
        return "\n\n".join(map(str, self.tables()))

    def _repr_html_(self) -> str:
        return "".join(table._repr_html_() for table in self.tables()) + self.plot().as_html()


def labelled(entries: Sequence[Any]) -> dict[str, Result]:
    """Results under distinct labels, from results, sweeps (their winners' fresh runs) or one dict of them."""
    if len(entries) == 1 and isinstance(entries[0], Mapping):
        return dict(zip(entries[0], map(_result_of, entries[0].values()), strict=True))
    results = list(map(_result_of, entries))
    labels = []
    for result in results:
        settings = result.description["agent"]["settings"]
        namesakes = [other.description["agent"]["settings"] for other in results if other.name == result.name]
        own = {key: value for key, value in settings.items() if any(it.get(key) != value for it in namesakes)}
        labels.append(f"{result.name} ({settings_text(own)})" if own else result.name)
    return {
        label if labels.count(label) == 1 else f"{label} #{position}": result
        for position, (label, result) in enumerate(zip(labels, results, strict=True), 1)
    }


def _result_of(entry: Any) -> Result:
    if not isinstance(result := getattr(entry, "result", entry), Result):
        raise SettingsError(f"Expected a result or a sweep, not {type(entry).__name__}. Call .run() or load() first.")
    return result


def compare(
    *entries: Any, score: Score = None, score_name: str | None = None, baseline: str | None = None, level: float = 0.95
) -> Comparison:
    """Compare results or sweeps, given one by one or as a dict with their labels.

    Args:
        score: A function from a result to one number for each run, higher being better. The default is total reward.
        baseline: Contrast each with this label only. Otherwise every pair is contrasted, and intervals are wider.
    """
    results = labelled(entries)
    if len(results) < 2:
        raise SettingsError("A comparison needs at least two results.")
    if baseline is not None and baseline not in results:
        raise SettingsError(f"The baseline {baseline!r} is none of: {', '.join(results)}.")
    pairs = (
        [(name, baseline) for name in results if name != baseline] if baseline else itertools.combinations(results, 2)
    )
    pairs = list(pairs)
    estimates = {name: result.estimate(score, level) for name, result in results.items()}
    contrasts = []
    for first, second in pairs:
        paired = results[first].description["seed"] == results[second].description["seed"]
        gap = difference(
            results[first].scores(score), results[second].scores(score), paired, corrected(level, len(pairs))
        )
        larger = np.maximum(estimates[first].standard_error, estimates[second].standard_error)
        contrasts.append(Contrast(first, second, gap, paired, abs(gap.mean) / larger if larger > 0 else np.nan))
    notices = _notices(results, list(entries[0].values()) if isinstance(entries[0], Mapping) else entries, score)
    return Comparison(
        results, estimates, contrasts, level, score_name or ("score" if score else "total reward"), notices
    )


def _notices(results: dict[str, Result], entries: Sequence[Any], score: Score) -> list[str]:
    """What makes the comparison less than fair. Totals over different tasks are refused outright."""
    notices = [notice for result in results.values() for notice in result.notices()]
    tasks = [
        {
            **{key: result.description[key] for key in ("episodes", "total_steps", "max_steps")},
            "environment": {key: result.description["environment"][key] for key in ("class", "settings", "files")},
        }
        for result in results.values()
    ]
    names = list(results)
    for name, task in zip(names, tasks, strict=True):
        if changes := "; ".join(differences(tasks[0], task)).replace(" and is now ", " against ").replace(" was ", " "):
            if score is None and any(task[key] != tasks[0][key] for key in ("episodes", "total_steps")):
                raise SettingsError(f"The total rewards of {names[0]} and {name} are not comparable: {changes}.")
            notices.append(f"{names[0]} and {name} faced different tasks: {changes}.")
    tried = [len(getattr(entry, "rows", [None])) for entry in entries]
    if len(set(tried)) > 1:
        counts = ", ".join(f"{count} for {name}" for name, count in zip(names, tried, strict=True))
        notices.append(f"The tuning was unequal. Settings tried: {counts}.")
    if any(result.runs < 10 for result in results.values()):
        notices.append("With fewer than 10 runs an interval is rough, and one run gives none.")
    return notices
