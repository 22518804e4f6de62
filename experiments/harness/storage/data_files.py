"""The files whose contents decide a result: those that settings name, and those that initialisation reads."""

import functools
import hashlib
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from rlglue.fingerprint import is_installed

_OPENED: ContextVar[set[str] | None] = ContextVar("opened", default=None)
_NO_DATA = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/")


def file_hash(path: str | Path) -> str | None:
    """A hash of what a file holds, or None if there is no such file."""
    if len(str(path)) > 250 or not Path(path).is_file():
        return None
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]


def file_hashes(paths: Iterable[str]) -> dict[str, str | None]:
    return {path: file_hash(path) for path in sorted(paths)}


@functools.cache
def _listen() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (opened := _OPENED.get()) is not None and arguments[1] in ("r", "rb", "rt"):
            path = str(arguments[0])
            if not (path.endswith((".py", ".pyc")) or path.startswith(_NO_DATA) or is_installed(path)):
                opened.add(path)

    sys.addaudithook(note)  # it cannot be removed, so it is added once, and only when needed


@contextmanager
def files_read() -> Iterator[set[str]]:
    """Collect the paths of the user's data files that this thread opens for reading meanwhile."""
    _listen()
    opened: set[str] = set()
    token = _OPENED.set(opened)
    try:
        yield opened
    finally:
        _OPENED.reset(token)
