"""Where the stored account of a sweep or a benchmark does not follow from its runs."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from experiments.checking.verification.rerunning import json_differences
from experiments.harness.plan import merged, without_prefix
from experiments.harness.result import Result
from experiments.harness.search.benchmarks import winners
from experiments.harness.search.screening import Candidate, best_across, best_of
from experiments.harness.search.sweep_files import stored_score
from experiments.harness.seeding import selection_seed
from experiments.harness.storage.files import BENCHMARK, SWEEP
from experiments.harness.storage.identity import differences, fingerprints_only, jsonable, roles_of, task_of

Stored = Mapping[str, Any]


def _candidates(stored: Stored) -> list[Candidate]:
    score = stored_score(stored)
    return [Candidate(row["settings"], np.array(row["scores"], float), score) for row in stored["rows"]]


def _is_winner(stored: Stored, best: int | None) -> bool:
    """Whether the fresh runs are of that row, or with no rows of the experiment as it is."""
    wanted = {} if not stored["rows"] else None if best is None else stored["rows"][best]["settings"]
    return (stored["fresh"] and stored["fresh"]["settings"]) == wanted


def winner_edits(stored: Stored) -> tuple[int | None, list[str]]:
    """The row that should have won, and a line if it did not. One chosen once for all is its benchmark's to judge."""
    candidates = _candidates(stored)
    if candidates and stored.get("tuned") == "once":
        best: int | None = next((at for at in range(len(candidates)) if _is_winner(stored, at)), 0)
    else:
        best = best_across([candidates]) if candidates and stored.get("tuned") else best_of(candidates)
    return best, [] if _is_winner(stored, best) else [f"{SWEEP}: the winner is not the setting with the best scores"]


def row_edits(row: Stored, result: Result, stored: Stored) -> list[str]:
    """Where a sweep's row is not what its folder holds."""
    label, base, score = f"{SWEEP}: {row['folder']} ", stored["experiment"], stored_score(stored)
    is_fresh, role = row is stored["fresh"], roles_of(base)[-1]
    claimed = {key: value for key, value in task_of(base).items() if key not in (role, "keep_agents")}
    claimed |= {"seed": base["seed"] if is_fresh else selection_seed(base["seed"]), "class": base[role]["class"]}
    if not stored.get("is_translated"):
        claimed["settings"] = jsonable(merged(base[role]["settings"], row["settings"]))
    held = {**task_of(result.description), "settings": result.settings, "class": result.description[role]["class"]}
    edits = json_differences(fingerprints_only(claimed), fingerprints_only({key: held[key] for key in claimed}), label)
    if is_fresh and len(row["scores"]) != base["runs"]:
        edits.append(f"{label}has {len(row['scores'])} scores for {base['runs']} runs")
    if score.function or score.code:
        scores = result.first(len(row["scores"])).scores(score)
        edits += json_differences(
            row["scores"], [None if np.isnan(value) else value for value in scores.tolist()], f"{label}score "
        )
    return edits


def condition_edits(stored: Stored, sweeps: Mapping[str, Stored]) -> list[str]:
    """Where a condition's sweep is not of the common experiment under that condition."""
    edits, base = [], stored["experiment"]
    role = roles_of(base)[0]
    for name, sweep in sweeps.items():
        condition = sweep.get("condition", {})
        settings = merged(base[role]["settings"], without_prefix(condition) if role == "environment" else condition)
        claimed = base | {role: base[role] | {"settings": settings}}
        claimed["step_budget"] = base["step_budget"] or sweep["experiment"]["step_budget"]  # a sweep may set its own
        edits += json_differences(task_of(claimed), task_of(sweep["experiment"]), f"{SWEEP}: {name} ")
    return edits


def benchmark_edits(stored: Stored, sweeps: Mapping[str, Stored]) -> list[str]:
    """Where agents were not treated alike, or a winner is not the one that the selection runs give."""
    edits, layout = [], stored["environments"]
    agents = list(next(iter(layout.values())))
    for environment, names in layout.items():
        if list(names) != agents:
            return [f"{BENCHMARK}: {environment} has other agents than the first environment"]
        for agent, name in names.items():
            owners = sweeps[name]["experiment"]["name"], sweeps[name].get("tuned")
            if owners != (agent, stored["tune"]):
                edits.append(f"{BENCHMARK}: {name} is not the sweep of {agent}, tuned {stored['tune']}")
            changes = differences(_terms(sweeps[names[agents[0]]]), _terms(sweeps[name]))
            edits += [f"{BENCHMARK}: on {environment}, {agent} had another {place}" for place, *_ in changes]
    if edits:
        return edits
    cells = [name for names in layout.values() for name in names.values()]
    rows = [_candidates(sweeps[name]) for name in cells]
    if len({(len(own), len(row.scores)) for own in rows if len(own) > 1 for row in own}) > 1:
        return [f"{BENCHMARK}: the tuning budgets differ"]
    for name, best in zip(cells, winners(rows, len(agents), stored["tune"]), strict=True):
        if not _is_winner(sweeps[name], best):
            edits.append(f"{BENCHMARK}: the winner in {name} is not the setting with the best scores")
    return edits


def _terms(sweep: Stored) -> dict[str, Any]:
    """What all agents share on one environment."""
    task = {key: value for key, value in task_of(sweep["experiment"]).items() if key != "agent"}
    return task | {"number of runs": sweep["experiment"]["runs"], "score": stored_score(sweep)}
