"""Make stored runs again, and find where numbers differ."""

import math
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from experiments.checking.verification.scoring import score_differences
from experiments.harness.analysis.scores import Score
from experiments.harness.execution.preflight import runner_for
from experiments.harness.execution.processor import processor_name
from experiments.harness.execution.replay import no_longer_than
from experiments.harness.execution.workers import make_runs
from experiments.harness.plan import AnyPlan
from experiments.harness.record import first_difference, stack, unstack
from experiments.harness.result import Result
from experiments.harness.storage.data_files import file_hashes
from experiments.harness.storage.identity import (
    code_changes,
    describe,
    is_compiled_in,
    roles_of,
    source_changes,
    version_changes,
)
from experiments.harness.storage.store import DATA_FILES, EARLIER
from experiments.harness.storage.thinning import Derivations, thinned

ROUNDING = 1e-9  # relative; sums may be grouped differently on another processor


def json_differences(stored: Any, computed: Any, path: str = "") -> list[str]:
    """Where stored numbers are not the recomputed ones."""
    if isinstance(stored, list) and isinstance(computed, list) and len(stored) == len(computed):
        stored, computed = dict(enumerate(stored)), dict(enumerate(computed))
    if isinstance(stored, dict) and isinstance(computed, dict):
        keys = {**computed, **stored}
        return [edit for key in keys for edit in json_differences(stored.get(key), computed.get(key), f"{path}{key} ")]
    is_numeric = isinstance(stored, int | float) and isinstance(computed, float)
    if stored == computed or (is_numeric and math.isclose(stored, computed, rel_tol=ROUNDING, abs_tol=1e-12)):
        return []
    return [f"{path}is stored as {stored!r}, but the runs give {computed!r}"]


def rerun(
    plan: AnyPlan,
    result: Result,
    derived: Derivations,
    runs: Sequence[int],
    workers: int | None,
    score: Score | None = None,
) -> dict[int, str]:
    """For each of these runs that differs from the stored one, how it does."""
    stored = unstack(result.data)
    runner = runner_for(no_longer_than(plan, [stored[run] for run in runs]), is_compiled_in(result.description))
    with closing(make_runs([(runner, runs)], workers)) as batches:
        made = sorted((record for batch in batches for _, record in batch), key=lambda record: record.run)
    wrong_scores = {}
    if thinning := result.description.get("thinned"):
        whole = Result(describe(plan, runner.compiled) | {"runs": len(made)}, stack(made))
        at_hand = [
            name for name in thinning["arrays"] if name in plan.measures or name not in result.description["measures"]
        ]
        if score and whole.measures.keys() >= result.description["measures"].keys():
            wrong_scores = score_differences(result, whole, score, [record.run for record in made])
        made = unstack(thinned(whole, at_hand, derived).data)
    return wrong_scores | {
        record.run: text for record in made if (text := first_difference(stored[record.run], record, ROUNDING))
    }


def changes_since(result: Result, plan: AnyPlan, runs: Sequence[int]) -> dict[str, list[str]]:
    """What is no longer as it was for these runs, under "code", "versions" and "processor"."""
    stored, now = result.description, describe(plan, is_compiled_in(result.description))
    now[DATA_FILES] = file_hashes(stored.get(DATA_FILES, ()))
    if stored["versions"].get("python") != now["versions"]["python"]:  # a fingerprint is of one Python's bytecode
        now |= {side: now[side] | {"code": stored[side]["code"]} for side in roles_of(now)}
    ours = processor_name(is_compiled_in(now))
    others = sorted(set(result.data["processor"][list(runs)].tolist()) - {ours})
    found = {
        "code": code_changes(stored, now) + source_changes(stored, now),
        "versions": version_changes(stored, now) + [f"after some runs, {change}" for change in stored.get(EARLIER, ())],
        "processor": [f"the processor was {other} and is now {ours}" for other in others],
    }
    return {kind: changes for kind, changes in found.items() if changes}
