"""Settings that note which of their keys a class reads."""

from collections.abc import Iterator, Mapping
from typing import Any


class Watched(dict[str, Any]):
    """Notes in `read` each key that is looked up. Several dicts may share one set."""

    def __init__(self, info: Mapping[str, Any], read: set[str] | None = None) -> None:
        super().__init__(info)
        self.read = set() if read is None else read

    def __getitem__(self, key: str) -> Any:
        self.read.add(key)
        return super().__getitem__(key)

    def get(self, key: str, default: Any = None) -> Any:
        self.read.add(key)
        return super().get(key, default)


class WatchedInBulk(Watched):
    """Also counts every key as read when the dict is copied or looped over, since any of them may then be used."""

    was_read_whole = False

    def __iter__(self) -> Iterator[str]:
        self._read_all()
        return super().__iter__()

    def items(self) -> Any:
        self._read_all()
        return super().items()

    def _read_all(self) -> None:
        self.read.update(self.keys())
        self.was_read_whole = True
