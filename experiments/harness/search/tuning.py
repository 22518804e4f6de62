"""What sweeps and benchmarks share: try settings on the selection seeds, then run the winners on fresh ones.

All the experiments of a stage go to the workers together, however many conditions, environments and agents there are.
"""

import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from experiments.harness.analysis.scores import TOTAL_REWARD, Score, default_score
from experiments.harness.execution.isolation import untrained
from experiments.harness.execution.jobs import run_all
from experiments.harness.execution.preflight import UnusedSettingWarning, check_memory, runner_for, unused_settings
from experiments.harness.plan import AnyPlan, Plan, whole_number, without_prefix
from experiments.harness.result import Result
from experiments.harness.search.screening import Row, all_tie, for_selection
from experiments.harness.search.sweep_files import Index, SweepFolder
from experiments.harness.search.sweep_results import Sweep, Tuned
from experiments.harness.seeding import global_generators_restored
from experiments.harness.storage.files import locked
from experiments.harness.storage.identity import describe
from rlglue import SettingsError

BUDGET_PER_EPISODE, LEAST_BUDGET = 10_000, 1_000_000
Translate = Callable[[Mapping[str, Any]], Mapping[str, Any]]


@dataclass(frozen=True)
class Contest:
    """One agent on one task, and the settings to choose among. With none, it runs as it is.

    Attributes:
        folder: Where it is kept, inside the store.
        condition, tuned: As its `Sweep` will have them.
    """

    plan: AnyPlan
    settings: Sequence[dict[str, Any]]
    folder: str = ""
    condition: dict[str, Any] = field(default_factory=dict)
    translate: Translate | None = None
    tuned: Tuned | None = None

    @cached_property
    def base(self) -> AnyPlan:
        """The experiment under its condition, with a budget of steps if nothing else bounds a run."""
        plan = self.plan.varied(self.condition)
        if isinstance(plan, Plan) and plan.episodes and not (plan.max_steps or plan.step_budget):
            return replace(plan, step_budget=max(BUDGET_PER_EPISODE * plan.episodes, LEAST_BUDGET))
        return plan

    def build(self, setting: Mapping[str, Any]) -> AnyPlan:
        return self.base.varied(self.translate(setting) if self.translate and self.settings else setting)


def tune(
    contests: Sequence[Contest],
    *,
    scoring: Callable[[list[list[Result]]], list[Score]],
    choosing: Callable[[list[list[Row]]], list[int | None]],
    selection_runs: int | None,
    store: str | Path | None,
    index: Index | None,
    options: Mapping[str, Any],
) -> list[Sweep]:
    """Hold the contests.

    Args:
        scoring: From each contest's results to its score.
        choosing: From each contest's rows to the position of its winner, if it has one.
        index: What lists the contests in the store. A lone contest needs none, and has the whole folder.
        options: As for `Experiment.run`.
    """
    runs = contests[0].plan.runs if selection_runs is None else whole_number("selection_runs", selection_runs, 1)
    _check(contests, runs)
    root = None if store is None else Path(store).expanduser()
    compiled = options.get("compiled", True)
    folders = [SweepFolder(root / one.folder, describe(one.base, compiled)) for one in contests] if root else []

    def run(stages: list[str], plans: list[list[AnyPlan]]) -> list[list[Result]]:
        paths = [
            path
            for folder, stage, own in zip(folders, stages, plans, strict=False)
            for path in folder.places(stage, [describe(plan, compiled) for plan in own])
        ]
        results = iter(run_all([plan for own in plans for plan in own], paths, lock=False, **options))
        return [list(islice(results, len(own))) for own in plans]

    with locked(root) if root else nullcontext(), warnings.catch_warnings():
        warnings.simplefilter("ignore", UnusedSettingWarning)
        if root and index:
            index.claim(root)
        for folder in folders:
            folder.claim()
        # A contest with nothing to choose makes its fresh runs at once. They may be all there is to settle the score.
        plans = [[for_selection(one.build(tried), runs) for tried in one.settings] or [one.base] for one in contests]
        first = run(["settings" if one.settings else "fresh" for one in contests], plans)
        scores = scoring(first)
        rows = [
            [_row(setting, result, score) for setting, result in zip(one.settings, results, strict=False)]
            for one, results, score in zip(contests, first, scores, strict=True)
        ]
        winners = [None if at is None else own[at].settings for own, at in zip(rows, choosing(rows), strict=True)]
        plans = [[] if best is None else [one.build(best)] for one, best in zip(contests, winners, strict=True)]
        second = run(["fresh"] * len(contests), plans)
        fresh = [late if own else early for own, early, late in zip(rows, first, second, strict=True)]
        sweeps = [
            Sweep(own, _row(best or {}, results[0], score) if results else None, one.condition, one.tuned)
            for one, own, best, results, score in zip(contests, rows, winners, fresh, scores, strict=True)
        ]
        for found in sweeps:
            _refuse_fixed_score(found)
        for folder, found, one in zip(folders, sweeps, contests, strict=False):
            folder.finish(found, is_translated=one.translate is not None)
        if root and index:
            index.finish(root)
    return sweeps


def _row(setting: dict[str, Any], result: Result, score: Score) -> Row:
    return Row(setting, result.scores(score), score, result)


def _refuse_fixed_score(found: Sweep) -> None:
    if all_tie(found.rows) and found.score.name == TOTAL_REWARD.name:
        better = default_score(row.result.scored_by(None) for row in found.rows)
        if better.name != TOTAL_REWARD.name:
            raise SettingsError(f"The task fixes the total reward, so it can rank nothing. Use score={better.name!r}.")


def _check(contests: Sequence[Contest], runs: int) -> None:
    """Refuse, before any run, what would not fit in memory, and settings that a class never reads."""
    selection = [replace(one.plan, runs=runs * len(one.settings)) for one in contests if one.settings]
    check_memory(selection + [one.plan for one in contests])
    for contest in contests:
        try:
            _refuse_unread_keys(contest)
        except Exception as error:
            if contest.folder:
                error.add_note(f"This is in {contest.folder}.")
            raise


def _refuse_unread_keys(contest: Contest) -> None:
    setting = contest.settings[0] if contest.settings else {}
    if not isinstance(plan := contest.build(setting), Plan):
        return
    varied = {name.partition(".")[0] for name in (*setting, *without_prefix(contest.condition))}
    with global_generators_restored(), untrained(plan.agent):
        for key, message in unused_settings(runner_for(plan, compiled=False)):
            if key in varied:
                raise SettingsError(message)
            warnings.warn(message, UnusedSettingWarning, stacklevel=5)


def refuse_unequal(budgets: Mapping[str, tuple[int, int]]) -> None:
    """Raise unless all agents have the same number of settings, and of runs for each."""
    if len(set(budgets.values())) > 1:
        listed = "; ".join(f"{name}: {size} settings × {runs} runs" for name, (size, runs) in budgets.items())
        raise SettingsError(f"The tuning budgets differ ({listed}). Give the same number of samples and runs to all.")
