"""Is one result better than another?"""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from experiments.harness.analysis.labels import labelled, listed
from experiments.harness.analysis.scores import (
    MEAN_RETURN,
    REWARD_RATE,
    TOTAL_REWARD,
    Score,
    ScoreLike,
    chosen_score,
    default_score,
    remembered_score,
    why_chosen,
)
from experiments.harness.analysis.statistics import Estimate, corrected, estimate, number
from experiments.harness.analysis.tables import Table
from experiments.harness.analysis.verdicts import RULE, Contrast
from experiments.harness.result import Result
from experiments.harness.storage.identity import differences, jsonable
from rlglue import SettingsError
lazy from experiments.harness.plotting.plots import plot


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

    def contrast(self, first: str, second: str) -> Contrast:
        """One of the contrasts, with `first` first."""
        found = next(contrast for contrast in self.contrasts if {contrast.first, contrast.second} == {first, second})
        return found if found.first == first else found.reversed()

    def tables(self) -> tuple[Table, Table]:
        """The means, and the contrasts."""
        interval = f"{100 * self.level:g}% interval"
        means = [[name, self.results[name].runs, mean, mean.interval] for name, mean in self.estimates.items()]
        contrasts = [
            [
                f"{contrast.first} − {contrast.second}",
                number(contrast.difference.mean, contrast.difference.standard_error),
                contrast.difference.interval,
                "paired" if contrast.paired else "independent",
                contrast.verdict,
                "undefined"
                if np.isnan(contrast.standard_errors)
                else f"{'met' if contrast.passes_rule else 'not met'} ({contrast.standard_errors:.1f} s.e.)",
            ]
            for contrast in self.contrasts
        ]
        notes = [
            f"With failed runs ranked worst, a run of {contrast.first} beats one of {contrast.second} "
            f"{contrast.ranks.superiority:.0%} of the time."
            for contrast in self.contrasts
            if contrast.ranks
        ]
        if len(contrasts) > 1:
            notes.insert(0, f"The {len(contrasts)} intervals of differences hold together (Bonferroni).")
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
                **{key: getattr(contrast, key) for key in ("first", "second", "paired", "winner", "passes_rule")},
                **{key: float(end) if np.isfinite(end) else None for key, end in contrast.difference._asdict().items()},
            }
            for contrast in self.contrasts
        ]

    def plot(self, path: Any = None, **options: Any) -> Any:
        """The learning curves together."""
        return plot(self.results, path=path, **options)

    def markdown(self) -> str:
        return "\n\n".join(table.markdown() for table in self.tables())

    def __repr__(self) -> str:
        return "\n\n".join(map(str, self.tables()))

    def _repr_html_(self) -> str:
        html = "".join(table._repr_html_() for table in self.tables())
        with suppress(SettingsError):  # they have no curves in common, as trials do not
            html += self.plot().as_html()
        return html


def compare(
    *entries: Any,
    score: ScoreLike = None,
    score_name: str | None = None,
    baseline: str | None = None,
    level: float = 0.95,
) -> Comparison:
    """Compare results or sweeps, given one by one or as a dict with their labels.

    Args:
        score: A name, or a function from a result to one number for each run. The default is the score that the
            sweeps were tuned on, else the results' own, else the total reward, or where that is fixed one that differs.
        baseline: Contrast each with this label only. Otherwise every pair is contrasted, and intervals are wider.
    """
    results, given = labelled(entries), listed(entries)
    if len(results) < 2:
        raise SettingsError("A comparison needs at least two results.")
    if baseline is not None and baseline not in results:
        raise SettingsError(f"The baseline {baseline!r} is none of: {', '.join(map(str, results))}.")
    if score is None:
        chosen, notices = _shared_score(given, list(results.values()))
    else:
        chosen, notices = chosen_score(score, results.values()), []
    scores = {
        label: entry.fresh.scores
        if score is None and chosen.name is None and hasattr(entry, "fresh")
        else result.scores(chosen)
        for (label, result), entry in zip(results.items(), given, strict=True)
    }
    if baseline is None:
        groups = _by_condition(list(results), given)
        pairs = [pair for group in groups for pair in itertools.combinations(group, 2)]
    else:
        groups, pairs = [list(results)], [(label, baseline) for label in results if label != baseline]
    contrasts = []
    for first, second in pairs:
        paired = results[first].description["seed"] == results[second].description["seed"]
        both = {first: scores[first], second: scores[second]}
        contrasts.append(
            Contrast.between(
                both, paired=paired, level=corrected(level, len(pairs)), lower_is_better=chosen.lower_is_better
            )
        )
    notices += [notice for label, result in results.items() for notice in result.notices(scores[label], chosen.sign)]
    is_asked_for = score is not None or any(result.remembered for result in results.values())
    is_total, entry_of = not is_asked_for or chosen.name == TOTAL_REWARD.name, dict(zip(results, given, strict=True))
    for group in groups:
        found = _unfairness({label: results[label] for label in group}, [entry_of[label] for label in group], is_total)
        notices += [notice for notice in found if notice not in notices]
    estimates = {label: estimate(values, level) for label, values in scores.items()}
    return Comparison(results, estimates, contrasts, level, score_name or chosen.heading, notices)


def _by_condition(labels: list[str], entries: Sequence[Any]) -> list[list[str]]:
    """Several agents are contrasted under each condition. One agent's conditions are contrasted with one another."""
    groups: dict[str, list[str]] = {}
    for label, entry in zip(labels, entries, strict=True):
        groups.setdefault(repr(sorted(jsonable(getattr(entry, "condition", {})).items())), []).append(label)
    return list(groups.values()) if all(len(group) > 1 for group in groups.values()) else [labels]


def _shared_score(entries: Sequence[Any], results: Sequence[Result]) -> tuple[Score, list[str]]:
    """The score that all the sweeps were tuned on, or else the default, with any notice that it needs."""
    sweeps = [entry for entry in entries if hasattr(entry, "fresh")]
    if any(result.remembered for result in results):
        judged = [result for entry, result in zip(entries, results, strict=True) if not _is_tuned_otherwise(entry)]
        own = remembered_score(judged)
        if own and len(judged) == len(results):
            return own, []
        if own and any(sweep.score != own for sweep in sweeps):
            raise _different_scores([own, *(sweep.score for sweep in sweeps)])
        results = [result.scored_by(None) for result in results]
    tuned_on = {sweep.score for sweep in sweeps}
    default = default_score(results)
    if not sweeps or (len(tuned_on) > 1 and tuned_on <= {TOTAL_REWARD, REWARD_RATE, MEAN_RETURN}):
        return default, why_chosen(default)  # each sweep may have chosen its default from its own runs
    score = next((sweep.score for sweep in sweeps if sweep.score.function), sweeps[0].score)
    if len(tuned_on) > 1 or (score.function and not all(_was_tuned_on(sweep, score) for sweep in sweeps)):
        raise _different_scores([sweep.score for sweep in sweeps])
    return score, why_chosen(default) if score == default else []


def _is_tuned_otherwise(entry: Any) -> bool:
    """Whether it is a sweep that ranked its settings by another score than its experiment's."""
    return hasattr(entry, "fresh") and not (entry.result.remembered and _was_tuned_on(entry, entry.result.score))


def _was_tuned_on(sweep: Any, score: Score) -> bool:
    return np.allclose(sweep.result.scores(score), sweep.fresh.scores, 1e-9, 0, equal_nan=True)


def _different_scores(scores: Sequence[Score]) -> SettingsError:
    labels = ", ".join(score.heading for score in scores)
    return SettingsError(f"They were tuned on different scores ({labels}). Say which to use, as score= or --score.")


def _unfairness(results: dict[str, Result], entries: Sequence[Any], refuses_other_lengths: bool) -> list[str]:
    """What makes the comparison less than fair."""
    notices = []
    tasks = [
        {
            **{key: result.description[key] for key in ("episodes", "total_steps", "max_steps")},
            "environment": {
                key: result.description.get("environment", {}).get(key) for key in ("class", "settings", "files")
            },
        }
        for result in results.values()
    ]
    names = list(results)
    for name, task in zip(names, tasks, strict=True):
        if changes := "; ".join(f"{place} {one} against {other}" for place, one, other in differences(tasks[0], task)):
            if refuses_other_lengths and any(task[key] != tasks[0][key] for key in ("episodes", "total_steps")):
                raise SettingsError(f"The total rewards of {names[0]} and {name} are not comparable: {changes}.")
            notices.append(f"{names[0]} and {name} faced different tasks: {changes}.")
    tried = [len(getattr(entry, "rows", ())) or 1 for entry in entries]
    if len(set(tried)) > 1:
        counts = ", ".join(f"{count} for {name}" for name, count in zip(names, tried, strict=True))
        notices.append(f"The tuning was unequal. Settings tried: {counts}.")
    if any(result.runs < 10 for result in results.values()):
        notices.append("With fewer than 10 runs an interval is rough, and one run gives none.")
    return notices
