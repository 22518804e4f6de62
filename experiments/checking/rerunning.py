"""Make stored runs again, and find where numbers differ."""

import math
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from experiments.harness.execution.running import FINISHED, Record
from experiments.harness.execution.workers import make_runs
from experiments.harness.experiment import Experiment
from experiments.harness.result import Result, unstack
from experiments.harness.storage.identity import describe, differences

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


def rerun(experiment: Experiment, result: Result, runs: Sequence[int], workers: int | None) -> list[str]:
    """How each of these runs differs from the stored one."""
    stored = unstack(result.data)
    if all(stored[run].status == FINISHED for run in runs):  # a run that goes on for longer has already differed
        longest = max(int(stored[run].arrays["steps"].sum()) for run in runs)
        experiment = replace(experiment, step_budget=min(experiment.step_budget or longest + 1, longest + 1))
    with closing(make_runs([(experiment, runs)], workers, was_compiled(result), None)) as batches:
        made = sorted((record for batch in batches for _, record in batch), key=lambda record: record.run)
    return [f"run {record.run}: {text}" for record in made if (text := _difference(stored[record.run], record))]


def was_compiled(result: Result) -> bool:
    return any(result.description[side]["compiled"] for side in ("agent", "environment"))


def _difference(stored: Record, made: Record) -> str:
    for name, new in made.arrays.items():
        old = stored.arrays.get(name, np.empty(0))
        count = min(len(old), len(new))
        if count and old.shape[1:] != new.shape[1:]:
            return f"{name} has another shape"
        is_close = np.isclose(old[:count], new[:count], ROUNDING, 1e-12, equal_nan=True) if count else np.ones(0, bool)
        if not is_close.all():
            at = tuple(np.argwhere(~is_close)[0])
            place = f"of episode {at[0] + 1}" if name in ("steps", "returns", "cut_off") else f"at entry {at[0]}"
            return f"{name} {place} is stored as {old[at]}, but came out as {new[at]}"
        is_padding = old.dtype.kind == "f" and np.isnan(old[count:]).all() and name != "returns"
        if len(new) > count or (len(old) > count and not is_padding):
            return f"{name} has {len(old)} stored entries, but came out with {len(new)}"
    return "" if stored.status == made.status else f"it is stored as {stored.status}, but came out as {made.status}"


def changes_since(result: Result, experiment: Experiment) -> dict[str, list[str]]:
    """What is no longer as it was, under "code" and under "versions"."""
    stored, now = result.description, describe(experiment, was_compiled(result))

    def code(description: Mapping[str, Any]) -> dict[str, Any]:
        # A fingerprint is of bytecode, so under another Python it says nothing.
        keys = (
            ("code", "files") if stored.get("versions", {}).get("python") == now["versions"]["python"] else ("files",)
        )
        return {side: {key: description[side].get(key, {}) for key in keys} for side in ("environment", "agent")}

    found = {
        "code": differences(code(stored), code(now)),
        "versions": differences(stored.get("versions", {}), now["versions"], "versions "),
    }
    return {kind: [it.removeprefix("versions ") for it in changes] for kind, changes in found.items() if changes}
