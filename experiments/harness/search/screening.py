"""Rank settings on the selection seeds, which no reported run uses."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.stats import rankdata

from experiments.harness.analysis.scores import Score, ScoreLike, chosen_score
from experiments.harness.analysis.statistics import Estimate, estimate
from experiments.harness.analysis.tables import Table, value_text
from experiments.harness.execution.jobs import run_all
from experiments.harness.plan import AnyPlan, Plan
from experiments.harness.result import Result
from experiments.harness.search.spaces import are_numbers, settings_in
from experiments.harness.seeding import selection_seed
from rlglue import RLGlueError, SettingsError

Build = Callable[[dict[str, Any]], AnyPlan]  # from a setting, which may be the agent's, the environment's or both
RunAll = Callable[[Sequence[Any]], Sequence[Result]]


@dataclass(frozen=True, eq=False)
class Candidate:
    """One setting with the score of each run, which is NaN for a run that did not finish."""

    settings: dict[str, Any]
    scores: np.ndarray
    score: Score

    @property
    def estimate(self) -> Estimate:
        return estimate(self.scores)

    @property
    def merit(self) -> float:
        """What settings are ranked by: the mean score, or less than any if a run failed."""
        return -np.inf if np.isnan(mean := self.scores.mean()) else self.score.sign * mean


@dataclass(frozen=True, eq=False)
class Row(Candidate):
    """A candidate with all that its runs produced."""

    result: Result

    @property
    def failures(self) -> str:
        return self.result.failures_among(self.scores)


def ranked[AnyCandidate: Candidate](candidates: Iterable[AnyCandidate]) -> list[AnyCandidate]:
    """From best to worst, with the failed ones last. Of equals, the first stays first."""
    return sorted(candidates, key=lambda candidate: -candidate.merit)


def best_of(candidates: Sequence[Candidate]) -> int | None:
    """The position of a sweep's winner, if it has one."""
    return None if no_winner(candidates) else candidates.index(ranked(candidates)[0])


def best_across(tasks: Sequence[Sequence[Candidate]]) -> int:
    """The position of the one setting to use on all these tasks, each of which tried the same settings.

    It is the best of those with the fewest failed runs. On one task that is by the mean score of the other runs. The
    scores of several tasks have no common scale, so it is by the mean rank of its runs among all runs on their task.
    """
    merits = np.array([[candidate.score.sign * candidate.scores for candidate in task] for task in tasks])
    failed = np.isnan(merits)
    if len(tasks) > 1:
        merits = rankdata(np.where(failed, -np.inf, merits).reshape(len(tasks), -1), axis=1).reshape(merits.shape)
    return int(np.lexsort([-np.nansum(merits, axis=(0, 2)), failed.sum(axis=(0, 2))])[0])


def doubts(candidates: Sequence[Candidate], best: Candidate | None = None) -> list[str]:
    """A notice for each setting that did not decide the best candidate, or whose best value is at an edge."""
    best, notices = best or ranked(candidates)[0], []
    twins = [candidate.settings for candidate in candidates if np.array_equal(candidate.scores, best.scores)]
    for key, value in best.settings.items():
        tried = [candidate.settings[key] for candidate in candidates if key in candidate.settings]
        if others := {value_text(twin.get(key, value)) for twin in twins} - {value_text(value)}:
            notices.append(f"The best {key}, {value_text(value)}, scored exactly as {min(others)} did in every run.")
        elif are_numbers(tried) and min(tried) < max(tried) and (value == max(tried) or value == min(tried) != 0):
            end = "lowest" if value == min(tried) else "highest"
            notices.append(f"The best {key}, {value:g}, is at the edge: the {end} tried. A better one may lie beyond.")
    return notices


def no_winner(candidates: Sequence[Candidate]) -> str:
    """Why none of them can win, or nothing."""
    if all(candidate.merit == -np.inf for candidate in candidates):
        return "in every setting some run diverged, exhausted the budget or had no finite score"
    return ""


def all_tie(candidates: Sequence[Candidate]) -> bool:
    """Whether every run of every setting has the very same score."""
    return len(candidates) > 1 and np.ptp([candidate.scores for candidate in candidates]) == 0


def rows_table(rows: Sequence[Row], score_name: str, notes: Sequence[str]) -> Table:
    """A line for each row, with its settings and its mean score or why it has none."""
    keys = list({key: None for row in rows for key in row.settings})
    lines = [[*(value_text(row.settings.get(key, "")) for key in keys), row.failures or row.estimate] for row in rows]
    return Table([*keys, f"{score_name} ± s.e."], lines, notes)


def for_selection(plan: AnyPlan, runs: int) -> AnyPlan:
    """The experiment on the selection seeds that go with its own seed."""
    if isinstance(plan, Plan):
        if plan.start_from and plan.start_from.seed is not None:
            raise SettingsError(
                "The same kept agents would both choose the settings and report on them. Start every run from one "
                "agent, as in start_from=load_agent(result, run=0)."
            )
        plan = replace(plan, keep_agents=False)
    return replace(plan, runs=runs, seed=selection_seed(plan.seed))


def screen(
    build: Build, settings: Sequence[dict[str, Any]], runs: int, score: ScoreLike = None, run: RunAll = run_all
) -> list[Row]:
    """Make `runs` runs of each setting's experiment, on the selection seeds that go with its own seed."""
    results = run([for_selection(plan, runs) for plan in map(build, settings)])
    chosen = chosen_score(score, results)
    return [
        Row(setting, result.scores(chosen), chosen, result) for setting, result in zip(settings, results, strict=True)
    ]


class Effort(NamedTuple):
    """The size of each stage of `narrow`."""

    samples: int
    passes: int
    screening_runs: int
    finalists: int
    final_runs: int


class Search(NamedTuple):
    """Every setting screened, and the finalists on more runs. Each list has the best first."""

    screened: list[Candidate]
    finalists: list[Row]

    @property
    def settings(self) -> dict[str, Any]:
        """The winner."""
        return self.finalists[0].settings

    def table(self, score_name: str = "score") -> Table:
        count, runs = len(self.finalists), len(self.finalists[0].scores)
        note = f"The best {count} of {len(self.screened)} settings, {runs} runs each on the selection seeds."
        return rows_table(self.finalists, score_name, [note])


def _without_runs(row: Row) -> Candidate:
    return Candidate(row.settings, row.scores, row.score)


def narrow(
    build: Build, grid: Mapping[str, Sequence[Any]], effort: Effort, score: ScoreLike = None, run: RunAll = run_all
) -> Search:
    """Search a grid too large to sweep: random settings, then one key at a time around the best, then the best few."""

    first_rows = screen(build, settings_in(grid, effort.samples, seed=0), effort.screening_runs, score, run)
    score, screened = first_rows[0].score, ranked(map(_without_runs, first_rows))
    del first_rows  # their runs may be large
    for key in list(grid) * effort.passes:
        tried = [candidate.settings for candidate in screened]
        neighbours = [setting for value in grid[key] if (setting := tried[0] | {key: value}) not in tried]
        screened = ranked(
            [*screened, *map(_without_runs, screen(build, neighbours, effort.screening_runs, score, run))]
        )
    leaders = [candidate.settings for candidate in screened[: effort.finalists]]
    finalists = ranked(screen(build, leaders, effort.final_runs, score, run))
    if np.isnan(finalists[0].scores).any():
        raise RLGlueError("The search has no winner: in each of its best settings some run failed.")
    return Search(screened, finalists)
