"""Replace a study's folder with its new files. Nothing else there is touched, and nothing that is the same."""

import shutil
from pathlib import Path
from typing import Any

from experiments.harness.record import CIRCUMSTANCES
from experiments.harness.storage.files import MANIFEST, RUNS, SUMMARY, StoreError, read_json, write_json
from experiments.harness.storage.identity import roles_of, task_of
from experiments.harness.storage.store import read_manifest, read_runs


def own_files(folder: Path, name: str, quick: bool) -> list[str]:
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
        return _numbers_in(new.parent) == _numbers_in(old.parent)
    except StoreError:
        return False


def _numbers_in(folder: Path) -> object:
    manifest, runs = read_manifest(folder), read_runs(folder / RUNS)
    arrays = {name: (array.shape, array.tobytes()) for name, array in runs.items() if name not in CIRCUMSTANCES}
    modules = [manifest[role]["module"] for role in roles_of(manifest)]
    return manifest["format"], manifest["name"], task_of(manifest), modules, arrays


def publish(new: Path, folder: Path, summary: dict[str, Any]) -> None:
    """Move a study's new files into its folder, and delete those that it no longer writes."""
    old, files = own_files(folder, summary["study"], summary["quick"]), summary["files"]
    if foreign := [file for file in files if file not in old and (folder / file).exists()]:
        raise StoreError(f"{folder / foreign[0]} is not this study's, and would be replaced. Move it, and run again.")
    unchanged = {file for file in files if file in old and _is_unchanged(new / file, folder / file)}
    if (
        unchanged == set(old) == set(files)
        and read_json(folder / SUMMARY) | {"versions": summary["versions"]} == summary
    ):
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
