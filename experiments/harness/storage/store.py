"""One experiment's folder. docs/results.md describes the format."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from experiments.harness.execution.running import Record
from experiments.harness.result import Result, stack, unstack
from experiments.harness.seeding import seeds_of
from experiments.harness.storage.data_files import file_hashes
from experiments.harness.storage.files import (
    FORMAT_VERSION,
    StoreError,
    read_arrays,
    read_json,
    write_arrays,
    write_json,
)
from experiments.harness.storage.identity import differences

MANIFEST, RUNS, SUMMARY, PARTIAL, SWEEP = "experiment.json", "runs.npz", "summary.json", "runs.partial", "sweep.json"
DATA_FILES = "data_files"
_SEEDS = ("agent_seed", "environment_seed")
_KEYS = (
    "format",
    "name",
    "environment",
    "agent",
    "episodes",
    "total_steps",
    "max_steps",
    "step_budget",
    "seed",
    "measures",
)


def refuse_mixing(folder: Path, stored: dict[str, Any], wanted: dict[str, Any]) -> None:
    """Raise if the folder's runs are not those of the wanted experiment."""
    if changes := differences(stored, wanted):
        raise StoreError(
            f"{folder} holds runs of another experiment: {'; '.join(changes)}. "
            "They are untouched. Choose another folder, or delete this one."
        )


def refuse_occupied(folder: Path, *names: str) -> None:
    """Raise if a folder that is new to us has one of these files."""
    for name in names:
        if (folder / name).exists():
            raise StoreError(f"{folder} already holds a {name} of another kind of result. Choose another folder.")


class Store:
    """The folder of an experiment under way. The caller holds its lock.

    Attributes:
        records: The finished runs by number, whether stored earlier or since.
    """

    def __init__(self, folder: Path, description: dict[str, Any]) -> None:
        self.folder, self.description = folder, {"format": FORMAT_VERSION, **description}
        self.is_claimed = (folder / MANIFEST).exists()
        self.records: dict[int, Record] = {}
        self.complete = 0
        if not self.is_claimed:
            refuse_occupied(folder, RUNS, SUMMARY, PARTIAL, SWEEP)
            return
        stored = read_json(folder / MANIFEST, *_KEYS)
        self.note_data_files(stored.get(DATA_FILES, ()))
        refuse_mixing(folder, stored, self.description)
        if (folder / RUNS).exists():
            self.records = {record.run: record for record in unstack(_read_runs(folder / RUNS))}
            self.complete = len(self.records)
        for file in sorted((folder / PARTIAL).glob("*.npz")):
            self.records.update({record.run: record for record in unstack(_read_runs(file))})

    def note_data_files(self, paths: Iterable[str]) -> None:
        """Make what these files hold now part of the experiment."""
        if paths:
            self.description[DATA_FILES] = file_hashes(paths)

    def _claim(self) -> None:
        """Write the manifest with the first finished run, so that an agent that crashes at once blocks no folder."""
        if not self.is_claimed:
            write_json(self.folder / MANIFEST, {key: it for key, it in self.description.items() if key != "runs"})
            self.is_claimed = True

    def add(self, records: Sequence[Record]) -> None:
        """Keep some finished runs of a job that goes on."""
        self._claim()
        write_arrays(self.folder / PARTIAL / f"{records[0].run}.npz", stack(records))

    def finish(self, result: Result) -> None:
        """Make these the folder's runs, unless it has more already."""
        self._claim()
        if result.runs > self.complete:
            seeds = np.array([seeds_of(self.description["seed"], run)[:2] for run in range(result.runs)])
            write_arrays(self.folder / RUNS, {**result.data, **dict(zip(_SEEDS, seeds.T, strict=True))})
        if result.runs >= self.complete:
            write_json(self.folder / SUMMARY, result.summary())
        if max(self.records, default=0) < max(result.runs, self.complete):
            shutil.rmtree(self.folder / PARTIAL, ignore_errors=True)


def _read_runs(file: Path) -> dict[str, np.ndarray]:
    data = {name: array for name, array in read_arrays(file).items() if name not in _SEEDS}
    if missing := {"run", "status", "seconds", "episodes", "steps", "returns", "cut_off"} - data.keys():
        raise StoreError(f"{file} is damaged or not ours: it lacks {', '.join(sorted(missing))}.")
    return data


def sweeps_in(folder: Path) -> list[Path]:
    """The sweeps of several agents that share a folder, unless it holds a result of its own."""
    has_own = (folder / MANIFEST).is_file() or (folder / SWEEP).is_file()
    return [] if has_own else sorted(file.parent for file in folder.glob(f"*/{SWEEP}"))


def load_result(folder: Path) -> Result:
    """The result in an experiment's folder."""
    if not (folder / MANIFEST).is_file():
        inner = sweeps_in(folder) or sorted(file.parent for file in folder.glob(f"*/*/{MANIFEST}"))
        hint = f" These do: {', '.join(map(str, inner[:5]))}." if inner else ""
        raise StoreError(f"{folder} holds no stored result: it has no {MANIFEST} or {SWEEP}.{hint}")
    description = read_json(folder / MANIFEST, *_KEYS)
    if not (folder / RUNS).exists():
        # The runs that finish first are the short ones, so a part is no fair sample.
        raise StoreError(f"The job in {folder} has not finished. Run the same command again to complete it.")
    data = _read_runs(folder / RUNS)
    description = {key: it for key, it in description.items() if key not in ("format", DATA_FILES)}
    return Result({**description, "runs": len(data["run"])}, data)
