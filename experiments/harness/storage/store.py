"""One experiment's folder. docs/formats.md describes the format."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from experiments.harness.analysis.remembered import Remembered
from experiments.harness.record import RUN_COLUMNS, Record, stack, unstack
from experiments.harness.result import Result
from experiments.harness.seeding import seeds_of
from experiments.harness.storage.checkpoint_files import CheckpointFiles
from experiments.harness.storage.data_files import file_hashes
from experiments.harness.storage.files import (
    BENCHMARK,
    FORMAT_VERSION,
    MANIFEST,
    PARTIAL,
    RUNS,
    SUMMARY,
    SWEEP,
    StoreError,
    Unfinished,
    read_arrays,
    read_json,
    write_arrays,
    write_json,
)
from experiments.harness.storage.format_1 import UNKNOWN_PROCESSOR, upgraded, with_old_defaults
from experiments.harness.storage.identity import LENGTHS, differences, roles_of, task_of

DATA_FILES, EARLIER = "data_files", "earlier"
SCORE = "score.json"  # apart from the manifest, since the same runs can be given another score
_SEEDS = ("agent_seed", "environment_seed")


def read_manifest(folder: Path) -> dict[str, Any]:
    manifest = read_json(folder / MANIFEST, "format", "name", *LENGTHS, "seed", "measures", "versions")
    if missing := [role for role in roles_of(manifest) if role not in manifest]:
        raise StoreError(f"{folder / MANIFEST} is damaged or not ours: it lacks {', '.join(missing)}.")
    return upgraded(manifest)


def refusal(folder: Path, causes: Iterable[str]) -> StoreError:
    return StoreError(
        f"{folder} holds runs of another experiment: {'; '.join(causes)}. "
        "They are untouched. Choose another folder, or delete this one."
    )


def refuse_other_task(folder: Path, stored: dict[str, Any], wanted: dict[str, Any]) -> None:
    """Raise if the folder's runs have other classes, settings, lengths or seeds."""
    changes = differences(task_of(stored), task_of(wanted))
    if changes and not (
        stored.get("format") == 1 and task_of(with_old_defaults(stored)) == task_of(with_old_defaults(wanted))
    ):
        raise refusal(folder, (f"{place} was {old} and is now {new}" for place, old, new in changes))


def refuse_occupied(folder: Path, *names: str) -> None:
    """Raise if a folder that is new to us has one of these files."""
    for name in names:
        if (folder / name).exists():
            raise StoreError(f"{folder} already holds a {name} of another kind of result. Choose another folder.")


class Store:
    """The folder of an experiment under way. The caller holds its lock.

    Attributes:
        manifest: How the runs would be made now.
        stored: How those in the folder were made, or None for a new folder.
        records: The finished runs by number, whether stored earlier or since.
    """

    def __init__(self, folder: Path, description: dict[str, Any], data_files: Iterable[str] = ()) -> None:
        self.folder = folder
        self.manifest = {"format": FORMAT_VERSION} | {key: value for key, value in description.items() if key != "runs"}
        self.stored = read_manifest(folder) if (folder / MANIFEST).exists() else None
        if paths := {*data_files, *(self.stored or {}).get(DATA_FILES, ())}:
            self.manifest[DATA_FILES] = file_hashes(paths)
        self.records: dict[int, Record] = {}
        self.complete = 0
        landmark = next(path for path in (folder, *folder.parents) if path.is_dir())
        self.checkpoints = CheckpointFiles(folder.absolute(), self.manifest, landmark.absolute())
        if self.stored is None:
            refuse_occupied(folder, RUNS, SUMMARY, SCORE, PARTIAL, SWEEP, BENCHMARK)
            return
        refuse_other_task(folder, self.stored, description)
        if (folder / RUNS).exists():
            self.records = {record.run: record for record in unstack(read_runs(folder / RUNS))}
            self.complete = len(self.records)
        for file in sorted((folder / PARTIAL).glob("*.npz")):
            self.records.update({record.run: record for record in unstack(read_runs(file))})

    def accept(self, unconfirmed: Sequence[str]) -> None:
        """Let the stored runs count as this experiment's, and note the changes after which not all were replayed."""
        if unconfirmed and self.stored:
            self.manifest[EARLIER] = list(dict.fromkeys([*self.stored.get(EARLIER, ()), *unconfirmed]))
        write_json(self.folder / MANIFEST, self.manifest)

    def _claim(self) -> None:
        """Write the manifest with the first finished run, so that an agent that crashes at once blocks no folder."""
        if not (self.folder / MANIFEST).exists():
            write_json(self.folder / MANIFEST, self.manifest)

    def _relabel(self) -> None:
        """The same runs may have been given another name, and the agents that they started from may have moved."""
        labels = {key: self.manifest[key] for key in ("name", "start_source") if self.manifest.get(key)}
        if self.stored and self.stored | labels != self.stored:
            write_json(self.folder / MANIFEST, read_json(self.folder / MANIFEST) | labels)

    def add(self, records: Sequence[Record]) -> None:
        """Keep some finished runs of a job that goes on."""
        self._claim()
        write_arrays(self.folder / PARTIAL / f"{records[0].run}.npz", stack(records))
        for run in {*self.checkpoints.saved_runs(), *self.checkpoints.unsaved_runs()} & self.records.keys():
            self.checkpoints.remove(run)

    def finish(self, result: Result) -> None:
        """Make these the folder's runs, unless it has more already."""
        self._claim()
        self._relabel()
        if result.runs >= self.complete and result.remembered:
            write_json(self.folder / SCORE, result.remembered.as_json())
        elif result.runs >= self.complete:
            (self.folder / SCORE).unlink(missing_ok=True)
        if result.runs > self.complete:
            seeds = np.array([seeds_of(self.manifest["seed"], run)[:2] for run in range(result.runs)])
            write_arrays(self.folder / RUNS, {**result.data, **dict(zip(_SEEDS, seeds.T, strict=True))})
        if result.runs >= self.complete:
            write_json(self.folder / SUMMARY, result.summary())
        if max([*self.records, *self.checkpoints.saved_runs()], default=0) < max(result.runs, self.complete):
            shutil.rmtree(self.folder / PARTIAL, ignore_errors=True)

    def clear(self) -> None:
        """Delete all that is stored, so that the folder is as new."""
        shutil.rmtree(self.folder / PARTIAL, ignore_errors=True)
        for name in (RUNS, SUMMARY, SCORE, MANIFEST):
            (self.folder / name).unlink(missing_ok=True)
        self.records.clear()
        self.stored, self.complete = None, 0


def read_runs(file: Path) -> dict[str, np.ndarray]:
    data = {name: array for name, array in read_arrays(file).items() if name not in _SEEDS}
    if missing := set(RUN_COLUMNS) - {"processor"} - data.keys():
        raise StoreError(f"{file} is damaged or not ours: it lacks {', '.join(sorted(missing))}.")
    data.setdefault("processor", np.full(len(data["run"]), UNKNOWN_PROCESSOR))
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
    description = read_manifest(folder)
    if not (folder / RUNS).exists():
        # The runs that finish first are the short ones, so a part is no fair sample.
        raise Unfinished(f"The job in {folder} has not finished. Run the same command again to complete it.")
    data = read_runs(folder / RUNS)
    return Result({**description, "runs": len(data["run"])}, data, _read_score(folder / SCORE, len(data["run"])))


def _read_score(file: Path, runs: int) -> Remembered | None:
    """It is written before the runs, so after a crash it may hold more values than there are runs."""
    if not file.exists():
        return None
    stored = read_json(file, "name", "label", "lower_is_better", "code", "values")
    try:
        remembered = Remembered.from_json(stored).first(runs)
    except (TypeError, ValueError, IndexError) as error:
        raise StoreError(f"{file} is damaged or not ours: {error}") from None
    if remembered.values.shape != (runs,):
        raise StoreError(f"{file} is damaged or not ours: it lacks a score for each of the {runs} runs.")
    return remembered


def load_winner(folder: Path) -> Result:
    """The result in an experiment's folder, or a sweep's winner on fresh seeds."""
    sweep = read_json(folder / SWEEP) if (folder / SWEEP).is_file() else None
    if (folder / BENCHMARK).is_file() or (sweep and "conditions" in sweep):
        example = min((file.parent for file in folder.rglob(SWEEP) if file.parent != folder), default=None)
        raise StoreError(
            f"{folder} holds several sweeps. Name one of them" + (f", such as {example}." if example else ".")
        )
    if sweep and not sweep.get("fresh"):
        raise StoreError(f"The sweep in {folder} has {'no winner' if 'rows' in sweep else 'not finished'}.")
    return load_result(folder / sweep["fresh"]["folder"] if sweep else folder)
