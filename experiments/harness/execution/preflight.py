"""Checks before the first run, so that a typo or an impossible job costs no time."""

import itertools
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from experiments.harness.execution.experiment_runner import ExperimentRunner, initialise
from experiments.harness.execution.processor import memory_size
from experiments.harness.execution.runner import Runner
from experiments.harness.execution.trial_runner import TrialRunner
from experiments.harness.execution.watched import WatchedInBulk
from experiments.harness.plan import AnyPlan, Plan
from experiments.harness.record import CURVE_POINTS, Record
from experiments.harness.seeding import global_generators_restored, seeds_of
from rlglue import SettingsError
from rlglue.errors import suggestion
from rlglue.fingerprint import Reach, reach

BYTES_PER_EPISODE = 64  # 17 stored, and the copies that collecting and statistics make
BYTES_PER_RUN = 1500


class UnusedSettingWarning(SettingsError, UserWarning):
    """A class without a settings model was given a key that it never reads."""


def runner_for(plan: AnyPlan, compiled: bool) -> Runner:
    return ExperimentRunner(plan, compiled) if isinstance(plan, Plan) else TrialRunner(plan, compiled)


def unused_settings(runner: Runner) -> list[tuple[str, str]]:
    """Initialise both sides once, which validates their settings. Return each unread key with a message."""
    if not isinstance(runner, ExperimentRunner):
        return []
    watched: list[WatchedInBulk] = []

    def watch(info: dict[str, Any]) -> WatchedInBulk:
        watched.append(WatchedInBulk(info))
        return watched[-1]

    plan = runner.plan
    number = 0
    if plan.start_from:
        number = next(run for run in itertools.count() if not plan.start_from.has_diverged(run))
        if not plan.start_from.has_diverged(plan.runs - 1):
            plan.start_from.file_of(plan.runs - 1)
    seeds = seeds_of(plan.seed, number)
    with runner.alone(seeds):
        environment, agent = runner.attempt(number, seeds, lambda: initialise(plan, seeds, watch, number))
        environment.env_cleanup()
    plan.require_an_end(environment)

    def changes_nothing(position: int, field: str, key: str) -> bool:
        """Whether that side comes out the same without the setting."""
        rest: Any = {field: {name: value for name, value in getattr(plan, field).items() if name != key}}
        states = []
        for twin in (plan, replace(plan, **rest)):
            with runner.alone(seeds):
                try:
                    pair = initialise(twin, seeds, dict, number)
                except Exception:  # it needs the setting
                    return False
                states.append(Reach(pair[position], with_streams=True).digest)
                pair[0].env_cleanup()
        return states[0] == states[1]

    unused = []
    for position, (side, field) in enumerate(((environment, "env_info"), (agent, "agent_info"))):
        info, seen = getattr(plan, field), watched[position]
        read, was_read_whole = set(seen.read), seen.was_read_whole  # before a `Reach` goes through it
        never_reads = f"{type(side).__name__} never reads the setting"
        for key in info.keys() - read - {"seed"}:
            if not _may_read_later(side, seen, key):
                unused.append((key, f"{never_reads} {key!r}.{suggestion(key, read)}"))
        if was_read_whole and not hasattr(side, "Settings"):  # it may have picked out the keys that it knows
            code = reach(type(side))
            for key in info.keys() - code.strings - {"seed"}:
                hint = suggestion(key, code.strings - info.keys())
                if hint and key not in Reach(side).strings and changes_nothing(position, field, key):
                    unused.append((key, f"{never_reads} {key!r}.{hint}"))
    return sorted(unused)


def _may_read_later(side: Any, info: dict[str, Any], key: str) -> bool:
    """A variable of the key's name, as in `self.gamma = 0.9`, counts only if the dict was kept."""
    code = reach(type(side))
    return key in code.texts or (key in code.strings and id(info) in Reach(side).held)


def without_foreign_settings[SomeExperiment: Plan](plan: SomeExperiment) -> tuple[SomeExperiment, list[str]]:
    """The experiment less the settings that its agent lacks, as after a swap of agents, and their names."""
    model = getattr(plan.agent, "Settings", None)
    if hasattr(model, "unknown"):
        lacking = model.unknown(plan.agent, plan.agent_info)  # type: ignore[union-attr]
    else:
        with global_generators_restored():
            lacking = [
                key for key, _ in unused_settings(ExperimentRunner(plan, compiled=False)) if key in plan.agent_info
            ]
    kept = {key: value for key, value in plan.agent_info.items() if key not in lacking}
    return replace(plan, agent_info=kept), lacking


def check_settings(runner: Runner) -> None:
    """Raise for invalid settings, and warn of unused ones: the course's own dicts hold some."""
    if isinstance(runner, TrialRunner):
        runner.arguments()
    for _, message in unused_settings(runner):
        warnings.warn(message, UnusedSettingWarning, stacklevel=4)


def check_memory(plans: Sequence[AnyPlan], times: int = 1) -> None:
    """Refuse a job whose results could not be held."""
    _require_memory(times * sum(plan.runs * (BYTES_PER_RUN + BYTES_PER_EPISODE * _entries(plan)) for plan in plans))


def _require_memory(needed: int) -> None:
    if needed > (memory := memory_size()):
        raise SettingsError(
            f"The results would need about {needed / 1e9:,.1f} GB, and this machine allows {memory / 1e9:,.1f} GB. "
            "Ask for fewer runs, episodes or settings."
        )


def check_room_for(plan: AnyPlan, record: Record) -> None:
    """Refuse a job once a run shows that its measures or its agents are too large to hold for all runs."""
    _require_memory(2 * plan.runs * sum(array.nbytes for array in record.arrays.values()))


def _entries(plan: AnyPlan) -> int:
    if plan.total_steps is None:
        return (plan.episodes or 0) * (1 + len(plan.measures))
    periods = [measure.every for measure in plan.measures.values() if isinstance(measure.every, int)]
    counts = [plan.total_steps // period for period in (*periods, plan.max_steps) if period]
    return sum(counts) + min(plan.total_steps, CURVE_POINTS)
