"""The files that keep unfinished runs."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from experiments.harness.record import Record, stack, unstack
from experiments.harness.storage.files import (
    MANIFEST,
    PARTIAL,
    StoreError,
    read_arrays,
    write_arrays,
    write_atomically,
    write_json,
)


@dataclass(frozen=True)
class CheckpointFiles:
    """A checkpoint for each run under way, or a note of why it has none. Workers write them.

    Attributes:
        manifest: What claims the folder, if no finished run has done so yet.
        landmark: A folder that exists. A worker that cannot see it has another file system, and saves nothing.
    """

    folder: Path
    manifest: dict[str, Any]
    landmark: Path

    def _file(self, run: int, suffix: str = "checkpoint") -> Path:
        return self.folder / PARTIAL / f"{run}.{suffix}"

    def _claim(self) -> bool:
        if self.landmark.is_dir() and not (self.folder / MANIFEST).exists():
            write_json(self.folder / MANIFEST, self.manifest)
        return self.landmark.is_dir()

    def write(self, record: Record, state: Any, memory: bytes) -> None:
        if self._claim():
            parts = {"state": json.dumps(state).encode(), "memory": memory}
            arrays = {name: np.frombuffer(part, np.uint8) for name, part in parts.items()}
            write_arrays(self._file(record.run), stack([record]) | arrays)
            self._file(record.run, "unsaved").unlink(missing_ok=True)

    def note_unsaved(self, run: int, reason: str) -> None:
        if not self._file(run, "unsaved").exists() and self._claim():
            write_atomically(self._file(run, "unsaved"), reason.encode())

    def read(self, run: int) -> tuple[Record, Any, bytes] | None:
        """A run's record so far, its state and the bytes of its arrays. A damaged checkpoint is as good as none."""
        if not self._file(run).exists():
            return None
        try:
            arrays = read_arrays(self._file(run))
            state, memory = json.loads(arrays.pop("state").tobytes()), arrays.pop("memory").tobytes()
            return unstack(arrays)[0], state, memory
        except StoreError, KeyError, ValueError:
            return None

    def remove(self, run: int) -> None:
        for suffix in ("checkpoint", "unsaved"):
            self._file(run, suffix).unlink(missing_ok=True)

    def saved_runs(self) -> list[int]:
        return sorted(int(file.stem) for file in (self.folder / PARTIAL).glob("[0-9]*.checkpoint"))

    def unsaved_runs(self) -> dict[int, str]:
        """The runs whose state could not be saved, each with the reason."""
        return {int(file.stem): file.read_text("utf-8") for file in (self.folder / PARTIAL).glob("[0-9]*.unsaved")}
