"""Make stored runs again, and find where numbers differ."""

import math
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from experiments.harness.execution.processor import processor_name
from experiments.harness.execution.replay import no_longer_than
from experiments.harness.execution.runner import Runner
from experiments.harness.execution.workers import make_runs
from experiments.harness.plan import Plan
from experiments.harness.record import first_difference, unstack
from experiments.harness.result import Result
from experiments.harness.storage.data_files import file_hashes
from experiments.harness.storage.identity import SIDES, code_changes, describe, source_changes, version_changes
from experiments.harness.storage.store import DATA_FILES, EARLIER

ROUNDING = 1e-9  # relative; sums may be grouped differently on another processor


def json_differences(stored: Any, computed: Any, path: str = "") -> list[str]:
    """Where stored numbers are not the recomputed ones."""
    if isinstance(stored, list) and isinstance(computed, list) and len(stored) == len(computed):
        stored, computed = dict(enumerate(stored)), dict(enumerate(computed))
    if isinstance(stored, dict) and isinstance(computed, dict):
        keys = {**computed, **stored}
        return [it for key in keys for it in json_differences(stored.get(key), computed.get(key), f"{path}{key} ")]
    is_numeric = isinstance(stored, int | float) and isinstance(computed, float)
    if stored == computed or (is_numeric and math.isclose(stored, computed, rel_tol=ROUNDING, abs_tol=1e-12)):
        return []
    return [f"{path}is stored as {stored!r}, but the runs give {computed!r}"]


def rerun(plan: Plan, result: Result, runs: Sequence[int], workers: int | None) -> dict[int, str]:
    """For each of these runs that differs from the stored one, how it does."""
    stored = unstack(result.data)
    runner = Runner(no_longer_than(plan, [stored[run] for run in runs]), was_compiled(result))
    with closing(make_runs([(runner, runs)], workers)) as batches:
        made = sorted((record for batch in batches for _, record in batch), key=lambda record: record.run)
    return {record.run: text for record in made if (text := first_difference(stored[record.run], record, ROUNDING))}


def was_compiled(result: Result) -> bool:
    return any(result.description[side]["compiled"] for side in SIDES)


def changes_since(result: Result, plan: Plan, runs: Sequence[int]) -> dict[str, list[str]]:
    """What is no longer as it was for these runs, under "code", "versions" and "processor"."""
    stored, now = result.description, describe(plan, was_compiled(result))
    now[DATA_FILES] = file_hashes(stored.get(DATA_FILES, ()))
    if stored["versions"].get("python") != now["versions"]["python"]:  # a fingerprint is of one Python's bytecode
        now |= {side: now[side] | {"code": stored[side]["code"]} for side in SIDES}
    ours = processor_name(any(now[side]["compiled"] for side in SIDES))
    others = sorted(set(result.data["processor"][list(runs)].tolist()) - {ours})
    found = {
        "code": code_changes(stored, now) + source_changes(stored, now),
        "versions": version_changes(stored, now) + [f"after some runs, {change}" for change in stored.get(EARLIER, ())],
        "processor": [f"the processor was {other} and is now {ours}" for other in others],
    }
    return {kind: changes for kind, changes in found.items() if changes}
