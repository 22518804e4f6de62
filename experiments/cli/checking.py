"""`rlglue check` and `rlglue verify`."""

import glob
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from experiments.cli.options import Compile, refuse_both
lazy from experiments import checking
lazy from experiments.checking.assignments import find_assignment
lazy from experiments.checking.identification.names import read_expected
lazy from experiments.checking.isolation import check_all, csv_of
lazy from experiments.checking.suite import refuse_unknown_probes
lazy from experiments.cli.values import read_settings
lazy from experiments.harness.execution.processor import core_count
lazy from experiments.harness.plan import whole_number
lazy from experiments.harness.storage.files import write_atomically
lazy from rlglue import SettingsError


def check(
    *targets: str,
    assignment: str | None = None,
    set: list[str] | None = None,
    env: str | None = None,
    env_set: list[str] | None = None,
    expect: list[str] | None = None,
    csv: Path | None = None,
    time_limit: float = 120.0,
    workers: int | None = None,
    skip: list[str] | None = None,
    seed: int = 0,
    compile: Compile = False,
    no_compile: bool = False,
) -> int:
    """Look for faults in agents and environments. It runs the files, and is no security sandbox.

    Exits with 0 when there is no finding, and with 1 on a finding or a file that could not be checked.

    Args:
        targets: file.py or notebook.ipynb for all its classes, file.py:Class, or a built-in name.
        assignment: One of the course's, such as q-learning. It supplies the settings, environment and algorithm.
        set: An agent's setting as key=value. Repeat it for more.
        env: Show agents this environment's kind of observations: a built-in, or file.py:Class.
        env_set: An environment's setting as key=value.
        expect: What the classes should be, such as q-learning or CliffWalking. Any departure is then a finding.
        csv: Write a row for each target to this file.
        time_limit: Seconds for each target.
        workers: Targets at a time; by default one for each core.
        skip: A probe to leave out. Repeat it for more.
        seed: The seed of the probes.
        compile: Check your own classes as if they had @compiled.
        no_compile: Run @compiled classes as plain Python only.
    """
    if not targets:
        raise SettingsError("Name what to check, as in: rlglue check my_agent.py")
    if not time_limit > 0:
        raise SettingsError(f"--time-limit must be more than 0 seconds, not {time_limit:g}.")
    if csv is not None and (csv.suffix.lower() != ".csv" or csv.is_dir()):  # `--csv *.py` would replace a file
        raise SettingsError(f"--csv must name a .csv file, not {csv}.")
    refuse_both(compile, no_compile)
    refuse_unknown_probes(skip or ())
    if assignment is not None:
        find_assignment(assignment)
    read_expected(expect or ())
    names = [name for target in targets for name in _expanded(target)]
    job = {
        "agent_info": read_settings(set or (), "--set"),
        "env_info": read_settings(env_set or (), "--env-set"),
        "env": env,
        "assignment": assignment,
        "alone": len(names) == 1,
        "seed": whole_number("--seed", seed, 0),
        "compiled": not no_compile,
        "marks": compile,
        "skip": skip or (),
        "expect": expect or (),
    }
    workers = core_count() if workers is None else whole_number("--workers", workers, 1)
    done = []
    with closing(check_all(names, job, time_limit, min(workers, 4 * core_count()))) as outcomes:
        for checked in outcomes:
            if checked.is_usage and len(names) == 1:
                raise SettingsError(checked.problem)
            print(checked.text(brief=len(names) > 1), flush=True)
            done.append(checked)
    counts = Counter(checked.status for checked in done)
    if len(names) > 1:
        unexamined = f"{counts['unexamined']} unexamined, " if counts["unexamined"] else ""
        tally = f"{counts['ok']} ok, {unexamined}{counts['findings']} with findings, {counts['error']} in error"
        print(f"{len(done)} checked: {tally}.")
    if csv is not None:
        write_atomically(csv, csv_of(done))
        print(f"Wrote {csv}")
    return int(counts["ok"] + counts["unexamined"] < len(done))


def _expanded(target: str) -> list[str]:
    """The files of a pattern that the shell left alone, as Windows does, and as any does with *.py:Class."""
    pattern, mark, name = target.rpartition(".ipynb" if ".ipynb" in target else ".py")
    if "*" not in pattern:
        return [target]
    return [file + name for file in sorted(glob.glob(pattern + mark, recursive=True))] or [target]  # noqa: PTH207


def verify(
    folder: Path,
    /,
    *files: str,
    every: Annotated[bool, Parameter(name="--all")] = False,
    sample: int = 3,
    seed: int | None = None,
    workers: int | None = None,
) -> int:
    """Recompute a folder's summaries from its per-run data, and make a sample of its runs again.

    Exits with 0 if all match, 1 on a mismatch, and 3 if changed code, changed libraries or missing code leave it open.

    Args:
        folder: A result, a sweep, a study, or a folder of those.
        files: The files or notebooks that define any classes and measures that are not built in. No other is imported.
        every: Make every run again.
        sample: How many runs of each result to make again.
        seed: Fixes the sample, which is otherwise new each time.
        workers: Runs at a time; by default one for each core.
    """
    found = checking.verify(folder, *files, sample=None if every else sample, seed=seed, workers=workers)
    print(found)
    return {"match": 0, "mismatch": 1}.get(found.status, 3)
