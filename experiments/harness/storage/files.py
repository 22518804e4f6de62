"""Files that are either whole or absent, and folders that one command uses at a time."""

import io
import itertools
import json
import os
import sys
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
lazy from filelock import FileLock, Timeout

from rlglue import RLGlueError

FORMAT_VERSION = 2
MANIFEST, RUNS, SUMMARY, PARTIAL, SWEEP = "experiment.json", "runs.npz", "summary.json", "runs.partial", "sweep.json"
BENCHMARK = "benchmark.json"


class StoreError(RLGlueError):
    """A folder of results cannot be read, written or added to."""


class Unfinished(StoreError):
    """The job that a folder belongs to was interrupted."""


def unused_name(path: Path) -> Path:
    """The path, or if that file exists the first free one of name-2, name-3, ..."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(candidate for candidate in itertools.chain([path], numbered) if not os.path.lexists(candidate))


def write_atomically(path: Path, content: bytes) -> None:
    """After a crash or a full disk, `path` holds either its old content or the new."""
    path = path.expanduser()
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        if draft.is_file():
            draft.unlink()
        raise StoreError(f"Cannot write {path}: {error.strerror}. What was stored before is intact.") from None


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_atomically(path, (json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n").encode())


def read_json(path: Path, *required: str) -> dict[str, Any]:
    """One of our JSON files, which must have the `required` keys and no newer format."""
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise StoreError(f"Cannot read {path}: {error}") from None
    if isinstance(content, dict) and content.get("format", 1) not in range(1, FORMAT_VERSION + 1):
        raise StoreError(
            f"{path} has format {content['format']}, and this rlglue-lab reads up to {FORMAT_VERSION}. Upgrade it."
        )
    if missing := [key for key in required if not isinstance(content, dict) or key not in content]:
        raise StoreError(f"{path} is damaged or not ours: it lacks {', '.join(missing)}.")
    return content


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    write_atomically(path, arrays_as_bytes(arrays))


def arrays_as_bytes(arrays: Mapping[str, Any]) -> bytes:
    """An .npz file. `np.savez_compressed` has no quick compression level, and its default would slow a sweep."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in arrays.items():
            member = io.BytesIO()
            np.save(member, array, allow_pickle=False)
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), member.getvalue(), zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with np.load(path, allow_pickle=False) as archive:
            return dict(archive)
    except OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error:
        raise StoreError(f"{path} is missing or damaged. Move it away, and its runs will be made again.") from None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Create a folder and hold it. A second command waits its turn; a killed one lets go by itself."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            print(f"Waiting for another command that is using {folder}.", file=sys.stderr)
            lock.acquire()
    except OSError as error:
        raise StoreError(f"Cannot use {folder} as a folder for results: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()
