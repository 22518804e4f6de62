"""The folders of sweeps and benchmarks. docs/formats.md describes the format."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np

from experiments.harness.analysis.scores import Score, score_of
from experiments.harness.search.screening import Row
from experiments.harness.search.sweep_results import Sweep
from experiments.harness.storage.files import (
    BENCHMARK,
    FORMAT_VERSION,
    MANIFEST,
    SWEEP,
    StoreError,
    Unfinished,
    read_json,
    write_json,
)
from experiments.harness.storage.identity import jsonable, task_key
from experiments.harness.storage.store import load_result, read_manifest, refuse_occupied, refuse_other_task
from rlglue.fingerprint import digest

STAGES = ("settings", "fresh")
LONGEST_NAME = 60


@dataclass
class SweepFolder:
    """The folder of one agent's sweep on one task. Each setting has a folder inside it, so a grid may grow."""

    path: Path
    description: dict[str, Any]
    names: dict[str, list[str]] = field(default_factory=dict)

    def claim(self) -> None:
        _claim(self.path, SWEEP, self.description)

    def places(self, stage: str, descriptions: Sequence[dict[str, Any]]) -> list[Path]:
        """A folder for each experiment: the one that holds its task already, or a new one. Twins get one each."""
        if not descriptions:
            return []
        existing: dict[str, list[str]] = defaultdict(list)
        for file in sorted(self.path.glob(f"{stage}/*/{MANIFEST}")):
            existing[task_key(read_manifest(file.parent))].append(file.parent.name)
        taken, names = {name for found in existing.values() for name in found}, []
        for key in map(task_key, descriptions):
            unused = (name for name in chain([key], (f"{key}-{number}" for number in count(2))) if name not in taken)
            names.append(existing[key].pop(0) if existing[key] else next(unused))
            taken.add(names[-1])
        self.names[stage] = [f"{stage}/{name}" for name in names]
        return [self.path / name for name in self.names[stage]]

    def finish(self, found: Sweep, is_translated: bool) -> None:
        stored = {
            "format": FORMAT_VERSION,
            "experiment": self.description,
            "is_translated": is_translated,
            "score": found.score.name,
            "score_name": found.score.label,
            "rows": list(map(_stored, found.rows, self.names.get("settings", ()))),
            "fresh": found.fresh and _stored(found.fresh, *self.names["fresh"]),
        }
        extras = {"condition": jsonable(found.condition), "tuned": found.tuned}
        extras |= {"lower_is_better": found.score.lower_is_better, "score_code": found.score.code}
        write_json(self.path / SWEEP, stored | {key: value for key, value in extras.items() if value})


@dataclass(frozen=True)
class Index:
    """The file that lists the sweeps of a benchmark, or of each condition. It is complete only when they all are.

    Attributes:
        experiment: The description of what all the sweeps vary, if they share that.
    """

    file: str
    content: dict[str, Any]
    experiment: dict[str, Any] | None = None

    def claim(self, folder: Path) -> None:
        _claim(folder, self.file, self.experiment)

    def finish(self, folder: Path) -> None:
        write_json(folder / self.file, _heading(self.experiment) | jsonable(self.content))


def _heading(experiment: dict[str, Any] | None) -> dict[str, Any]:
    return {"format": FORMAT_VERSION} | ({"experiment": experiment} if experiment else {})


def _claim(folder: Path, file: str, experiment: dict[str, Any] | None) -> None:
    """Make sure that the folder is this job's. One in which nothing has run yet is anybody's."""
    refuse_occupied(folder, *{MANIFEST, SWEEP, BENCHMARK} - {file})
    stored = read_json(folder / file, *_heading(experiment)) if (folder / file).exists() else None
    has_runs = any(any(folder.glob("*/" * depth + stage)) for depth in range(3) for stage in STAGES)
    if not (stored and has_runs):
        write_json(folder / file, _heading(experiment))
    elif experiment:
        refuse_other_task(folder, {**stored["experiment"], "format": stored["format"]}, experiment)


def folder_names(labels: Iterable[str]) -> list[str]:
    """A folder's name for each label: the label itself if every system allows it, and else as much as is allowed."""
    labels = list(labels)
    spellings = Counter(label.casefold() for label in labels)
    names = []
    for label in labels:
        name = re.sub(r"[^\w=,.()+ -]|^[. -]|[. ]$", "_", label[:LONGEST_NAME])
        is_reserved = re.fullmatch(r"(con|prn|aux|nul|com\d|lpt\d|settings|fresh)(\..*)?|.*\.json|", name.lower())
        is_own = name == label and spellings[label.casefold()] == 1 and not is_reserved
        names.append(name if is_own else f"{digest(label)[:6]}-{name}")
    return names


def inside(folder: Path, name: str) -> Path:
    """The folder or file that a stored file names, which must lie within its own folder."""
    if folder.resolve() not in (folder / name).resolve().parents:
        raise StoreError(f"{folder} refers to {name}, which lies outside it")
    return folder / name


def _stored(row: Row, folder: str) -> dict[str, Any]:
    scores = [score if np.isfinite(score) else None for score in row.scores.tolist()]
    return {"settings": jsonable(row.settings), "folder": folder, "scores": scores}


def stored_score(stored: Mapping[str, Any]) -> Score:
    """The score of a stored sweep. Format 1 kept only its label."""
    name = stored.get("score", "total_reward" if stored["score_name"] == "total reward" else None)
    score = score_of(name, stored["score_name"]) if name else Score(None, stored["score_name"], None)
    return replace(
        score, lower_is_better=stored.get("lower_is_better", False), code=stored.get("score_code", score.code)
    )


def read_finished(file: Path, *either: str) -> dict[str, Any]:
    """A sweep's or a benchmark's file, which has one of these keys once its job has finished."""
    stored = read_json(file, "format")
    if not stored.keys() & either:
        raise Unfinished(
            f"The {file.stem} in {file.parent} has not finished. Run the same command again to complete it."
        )
    return stored


def read_sweep(folder: Path) -> Sweep:
    stored = read_finished(folder / SWEEP, "rows")
    score = stored_score(stored)

    def row(entry: dict[str, Any]) -> Row:
        scores, result = np.array(entry["scores"], float), load_result(inside(folder, entry["folder"]))
        return Row(entry["settings"], scores, score, result.first(len(scores)))

    rows, fresh = list(map(row, stored["rows"])), stored["fresh"] and row(stored["fresh"])
    return Sweep(rows, fresh, stored.get("condition", {}), stored.get("tuned"))
