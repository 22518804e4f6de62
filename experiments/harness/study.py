"""A study's output folder. Work goes on beside it and resumes there; the old results stay until the new are whole."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from experiments.harness.execution.jobs import run_all
from experiments.harness.plan import Plan
from experiments.harness.record import CIRCUMSTANCES
from experiments.harness.result import Result
from experiments.harness.search import sweeps
from experiments.harness.search.spaces import Space
from experiments.harness.storage.files import (
    FORMAT_VERSION,
    MANIFEST,
    RUNS,
    SUMMARY,
    StoreError,
    locked,
    read_arrays,
    read_json,
    write_arrays,
    write_atomically,
    write_json,
)
from experiments.harness.storage.identity import describe, jsonable, key_of, task_of, versions
from experiments.harness.storage.store import Store, read_manifest, read_runs
from rlglue.fingerprint import digest, reach


@dataclass
class Study:
    """What a study's function is given. Whatever it computes through here survives an interruption.

    Attributes:
        quick: Whether to run at a size that takes seconds and shows nothing.
        command: The command that regenerates the results, for the report.
        summary: The study's own numbers. They go into summary.json.
        options: `workers`, `compiled` and `executor`, as for `Experiment.run`.
    """

    work: Path
    quick: bool
    command: str
    options: dict[str, Any]
    summary: dict[str, Any] = field(default_factory=dict)
    kept: dict[str, Any] = field(default_factory=dict)

    def run(self, name: str, experiment: Plan) -> Result:
        """Run an experiment, and publish its per-run data under data/<name>."""
        return self.run_all({name: experiment})[name]

    def run_all(self, experiments: Mapping[str, Plan], keep: bool = True) -> dict[str, Result]:
        """Run several experiments at once. With `keep`, publish each one's per-run data under data/<name>."""
        keys = {name: self._key(name, experiment) for name, experiment in experiments.items()}
        distinct = {keys[name]: experiment for name, experiment in experiments.items()}
        made = run_all(
            list(distinct.values()), [self.work / key for key in distinct], lock=False, is_scratch=True, **self.options
        )
        by_key = dict(zip(distinct, made, strict=True))
        results = {}
        for name, experiment in experiments.items():
            result = by_key[keys[name]]
            label = experiment.label
            results[name] = replace(result, description={**result.description, "name": label})
            if keep:
                self.keep(name, results[name])
        return results

    def _key(self, name: str, experiment: Plan) -> str:
        """Experiments with the same key are run once."""
        description = describe(experiment, self.options.get("compiled", True))
        return digest(key_of(description), experiment.runs, name if description["undescribed"] else "")

    def results(self, experiments: Sequence[Plan]) -> list[Result]:
        """Run several experiments at once, and publish nothing."""
        return list(self.run_all({str(at): it for at, it in enumerate(experiments)}, keep=False).values())

    def keep(self, name: str, result: Result) -> None:
        """Publish a result's per-run data under data/<name>, and its summary in summary.json."""
        Store(self.work / "new" / "data" / name, result.description).finish(result)
        self.kept[name] = result.summary()

    def sweep(self, experiment: Plan, space: Space, **options: Any) -> sweeps.Sweep:
        """`experiments.sweep`, resumable. Publish its winner with `keep`."""
        folder = self.work / f"sweep-{self._key('', experiment)}"
        return sweeps.sweep(experiment, space, store=folder, is_scratch=True, **options, **self.options)

    def cached(self, function: Callable[..., Mapping[str, Any]], *arguments: Any) -> dict[str, np.ndarray]:
        """Call a function that returns a dict of arrays, unless an interrupted study did so with the same code."""
        return self.cached_map(function, [arguments])[0]

    def cached_map(
        self, function: Callable[..., Mapping[str, Any]], calls: list[tuple[Any, ...]]
    ) -> list[dict[str, Any]]:
        """`cached` for each tuple of arguments, in worker processes if several are missing."""
        from concurrent.futures import as_completed

        from experiments.harness.execution.workers import process_pool

        files = [self.work / f"{digest(reach(function).digest, jsonable(call), versions())}.npz" for call in calls]
        missing = {file: call for file, call in zip(files, calls, strict=True) if not file.exists()}
        if len(missing) < 2 or self.options.get("workers") == 1:
            for file, call in missing.items():
                write_arrays(file, function(*call))
        else:
            with process_pool(self.options.get("workers")) as pool:
                futures = {pool.submit(function, *call): file for file, call in missing.items()}
                for future in as_completed(futures):
                    write_arrays(futures.pop(future), future.result())
        return [read_arrays(file) for file in files]

    def write(self, name: str, content: Any) -> None:
        """Publish a file: text, bytes, a figure, or a dict of arrays as .npz."""
        path = self.work / "new" / name
        if isinstance(content, Mapping):
            write_arrays(path, content)
        elif isinstance(content, str | bytes):
            write_atomically(path, content.encode() if isinstance(content, str) else content)
        else:
            content.save(path)

    def report(self, title: str, *paragraphs: str) -> None:
        """Publish report.md, closed by the command that regenerates it."""
        warning = ["**A quick run: far too small to support any conclusion.**"] * self.quick
        closing = f"Regenerate this folder with `{self.command}`."
        self.write("report.md", "\n\n".join([f"# {title}", *warning, *filter(None, paragraphs), closing]) + "\n")


@contextmanager
def open_study(name: str, folder: Path, quick: bool, command: str, **options: Any) -> Iterator[Study]:
    """Give a study its working folder, and publish what it wrote if it ends well."""
    folder = folder.expanduser().resolve()
    work = folder.with_name(f".{folder.name}.partial")
    _own_files(folder, name, quick)
    with locked(work):
        shutil.rmtree(work / "new", ignore_errors=True)
        study = Study(work, quick, command, options)
        yield study
        files = sorted(
            file.relative_to(work / "new").as_posix() for file in (work / "new").rglob("*") if file.is_file()
        )
        summary = {"format": FORMAT_VERSION, "study": name, "quick": quick, "command": command, "versions": versions()}
        _publish(work / "new", folder, {**summary, "results": study.kept, **jsonable(study.summary), "files": files})
        for item in work.iterdir():
            if item.name != ".lock":
                shutil.rmtree(item) if item.is_dir() else item.unlink()
    shutil.rmtree(work, ignore_errors=True)


def _own_files(folder: Path, name: str, quick: bool) -> list[str]:
    """The files that an earlier run of this study left in the folder. Nothing else there is ever replaced."""
    if folder.is_file():
        raise StoreError(f"{folder} is a file, not a folder for results.")
    if not (folder / SUMMARY).exists():
        return []
    earlier = read_json(folder / SUMMARY)
    if not isinstance(earlier, dict) or earlier.get("study") != name:
        raise StoreError(f"{folder} holds other results than those of the study {name}. Choose another folder.")
    if quick and not earlier.get("quick"):
        raise StoreError(f"{folder} holds the full study, which a quick run never replaces. Choose another folder.")
    return [file for file in earlier.get("files", []) if (folder / file).resolve().is_relative_to(folder)]


def _is_unchanged(new: Path, old: Path) -> bool:
    """Whether a file can stay. A result's three files do if only its timings and the machine's details are new."""
    if not old.is_file():
        return False
    if new.name not in (MANIFEST, RUNS) or not (new.parent / MANIFEST).exists():
        return new.read_bytes() == old.read_bytes()
    try:
        manifests = [read_manifest(file.parent) for file in (new, old)]
        runs = [read_runs(file.parent / RUNS) for file in (new, old)]
    except StoreError:
        return False
    first, second = (
        (
            manifest["format"],
            manifest["name"],
            task_of(manifest),
            [measure["code"] for measure in manifest["measures"].values()],
            {name: (array.shape, array.tobytes()) for name, array in arrays.items() if name not in CIRCUMSTANCES},
        )
        for manifest, arrays in zip(manifests, runs, strict=True)
    )
    return first == second


def _publish(new: Path, folder: Path, summary: dict[str, Any]) -> None:
    old, files = _own_files(folder, summary["study"], summary["quick"]), summary["files"]
    if foreign := [file for file in files if file not in old and (folder / file).exists()]:
        raise StoreError(f"{folder / foreign[0]} is not this study's, and would be replaced. Move it, and run again.")
    unchanged = {file for file in files if file in old and _is_unchanged(new / file, folder / file)}
    if unchanged == set(old) == set(files) and read_json(folder / SUMMARY) | {"format": 0, "versions": 0} == summary | {
        "format": 0,
        "versions": 0,
    }:
        return
    # Claim the new files first, so that an interrupted move can be completed by the next run.
    claim = {key: summary[key] for key in ("format", "study", "quick")}
    write_json(folder / SUMMARY, {**claim, "files": sorted({*old, *files})})
    for file in sorted(set(files) - unchanged):
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(new / file, folder / file)
    for stale in (folder / file for file in set(old) - set(files)):
        stale.unlink(missing_ok=True)
        if stale.parent.is_dir() and not any(stale.parent.iterdir()):
            stale.parent.rmdir()
    write_json(folder / SUMMARY, summary)
