"""The data that an object can reach: read out, compared, and put back into the very same objects."""

import collections
import enum
import operator
from collections.abc import Callable, Iterable, Iterator
from types import FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from rlglue.fingerprint import attributes_of, is_library
from rlglue.generators import GENERATORS, generator_state, is_global_generator, rewind

_ATOMS = {int, float, bool, str, type(None), np.float64, np.int64, np.bool_}
_COMPARED = (np.ndarray, np.generic, int, float, str, range, type, enum.Enum, sentinel)


class Window:
    """An object that shows a few entries of something larger, such as a module's globals, as its attributes."""

    __slots__ = ()

    def attributes_in_use(self) -> dict[str, Any]:
        raise NotImplementedError

    def guards(self) -> list[Callable[[], Any]]:
        """Quick calls that each return the very same object for as long as nothing here has changed."""
        return [object]  # a new one each time: by default there is no quick way to tell


class Attributes(dict[str, Any]):
    """What an object holds, as opposed to what a dict holds."""


def contents_of(value: Any) -> Any:
    """A shallow copy of what an object holds now, or None if it cannot change or is a library's own business."""
    cls = type(value)
    if isinstance(value, np.ndarray):
        return value.copy() if value.flags.writeable else None
    if isinstance(value, GENERATORS):
        return generator_state(value)
    if isinstance(value, list | set | collections.deque):
        return list(value)
    if isinstance(value, dict):
        return dict(value.items())
    if isinstance(value, Window):
        return Attributes(value.attributes_in_use())
    if isinstance(value, type | ModuleType | enum.Enum | tuple) or (
        is_library(cls.__module__) and cls is not SimpleNamespace
    ):
        return None
    return Attributes(attributes_of(value))


def put_back(value: Any, contents: Any) -> None:
    """Make an object hold what `contents_of` gave."""
    if isinstance(value, np.ndarray):
        value[...] = contents
    elif isinstance(value, GENERATORS):
        rewind(value, contents)
    elif isinstance(contents, Attributes):
        is_window = isinstance(value, Window)
        for name in (value.attributes_in_use() if is_window else attributes_of(value)).keys() - contents.keys():
            (delattr if is_window else object.__delattr__)(value, name)
        for name, item in contents.items():
            (setattr if is_window else object.__setattr__)(value, name, item)
    elif isinstance(value, dict):
        value.clear()
        for key, item in contents.items():
            value[key] = item
    elif not isinstance(value, set):
        value.clear()
        value.extend(contents)
    elif list(value) != contents:  # filling it again could change its order
        value.clear()
        value.update(contents)


def _parts(value: Any, contents: Any) -> Iterator[Any]:
    if isinstance(value, tuple):
        yield from value
    elif isinstance(value, frozendict):
        yield from (*value, *value.values())
    elif isinstance(value, MethodType):
        yield value.__self__
    elif isinstance(value, FunctionType) and not is_library(value.__module__):
        yield from (cell.cell_contents for cell in value.__closure__ or ())
    elif isinstance(contents, list | dict) and not isinstance(value, GENERATORS):
        yield from contents
        yield from contents.values() if isinstance(contents, dict) else ()
        yield value.default_factory if isinstance(value, collections.defaultdict) else None


class Difference(NamedTuple):
    """Where two states differ, such as ".agent.q[3]", and what each has there."""

    path: str
    first: Any
    second: Any


class _Unset:
    """Stands for an attribute that one of two objects lacks."""


class Snapshot:
    """What all the objects that a root reaches hold at one moment."""

    def __init__(self, root: Any) -> None:
        self.root = root
        self._held: dict[int, tuple[Any, Any]] = {}
        waiting = [root]
        while waiting:
            value = waiting.pop()
            if id(value) not in self._held and not (type(value) is tuple and _ATOMS.issuperset(map(type, value))):
                self._held[id(value)] = value, (contents := contents_of(value))
                waiting += [part for part in _parts(value, contents) if type(part) not in _ATOMS]
        changeable = [entry for entry in self._held.values() if entry[1] is not None]
        self.generators = [
            value for value, _ in changeable if isinstance(value, GENERATORS) and not is_global_generator(value)
        ]
        self._windows = [entry for entry in changeable if isinstance(entry[0], Window)]
        self._others = [entry for entry in changeable if not isinstance(entry[0], (Window, *GENERATORS))]
        self._guards = [guard for window, _ in self._windows for guard in window.guards()]
        self._guarded = list(map(operator.call, self._guards))

    @property
    def objects(self) -> list[Any]:
        """All that was reached, in an order that does not depend on the process."""
        return [value for value, _ in self._held.values()]

    def is_current(self) -> bool:
        """Whether every list, dict, set and object still holds the very same things."""
        return not any(_was_refilled(value, contents) for value, contents in self._held.values())

    def changed(self) -> list[Any]:
        """The lists, dicts, sets, arrays and objects that no longer hold what they did. Generators do not count."""
        windows_hold = all(map(operator.is_, map(operator.call, self._guards), self._guarded))
        return [
            value
            for value, contents in (self._others if windows_hold else self._windows + self._others)
            if (
                not _has_same_bytes(value, contents)
                if isinstance(contents, np.ndarray)
                else _was_refilled(value, contents)
            )
        ]

    def undo(self, sparing: Iterable[Any] = ()) -> None:
        """Put back what has changed, and write nothing else: another thread may be reading it."""
        spared = set(map(id, sparing))
        for value in self.changed() + self.generators:
            if id(value) not in spared:
                put_back(value, self._held[id(value)][1])

    def restore(self, spare_sets: bool = False) -> None:
        """Put it all back.

        Args:
            spare_sets: Put copies in the places of sets. A set that was changed and refilled may loop in another order.
        """
        copies = {id(value): set(held) for value, held in self._held.values() if spare_sets and type(value) is set}
        for value, contents in self._held.values():
            if copies and isinstance(contents, dict):
                contents = type(contents)({key: copies.get(id(item), item) for key, item in contents.items()})
            elif copies and isinstance(contents, list):
                contents = [copies.get(id(item), item) for item in contents]
            if contents is not None:
                put_back(value, contents)

    def difference(self, other: Snapshot, tolerance: float = 0.0) -> Difference | None:
        """The first place at which another snapshot differs. Floats may do so by `tolerance`, relative or absolute."""
        seen: set[tuple[int, int]] = set()
        waiting = [("", self.root, other.root)]
        for path, first, second in waiting:
            if type(first) is not type(second) and not (isinstance(first, str) and isinstance(second, str)):
                return Difference(path, first, second)
            if (pair := (id(first), id(second))) in seen:
                continue
            seen.add(pair)
            mine, theirs = self._contents(first), other._contents(second)
            if isinstance(first, GENERATORS):
                if not _is_same_state(mine, theirs):
                    return Difference(path, "one place in its random stream", "another")
            elif isinstance(mine, Attributes):
                names = sorted(mine.keys() | theirs.keys())
                waiting += [(f"{path}.{name}", mine.get(name, _Unset), theirs.get(name, _Unset)) for name in names]
            elif isinstance(mine, dict | frozendict | list | tuple):
                if len(mine) != len(theirs):
                    return Difference(f"{path}'s length", len(mine), len(theirs))
                waiting += _paired_items(path, mine, theirs)
            elif isinstance(mine, _COMPARED) and not _agree(mine, theirs, tolerance):
                return Difference(path, mine, theirs)
        return None

    def _contents(self, value: Any) -> Any:
        contents = self._held.get(id(value), (None, None))[1]
        return value if contents is None else contents


def _was_refilled(value: Any, contents: Any) -> bool:
    if not isinstance(contents, list | dict) or isinstance(value, GENERATORS):
        return False
    now = value if type(value) in (list, dict) else contents_of(value)
    if len(now) != len(contents) or not all(map(operator.is_, now, contents)):
        return True
    return isinstance(contents, dict) and not all(map(operator.is_, now.values(), contents.values()))


def _has_same_bytes(first: np.ndarray, second: np.ndarray) -> bool:
    if first.flags.c_contiguous and not first.dtype.hasobject and first.itemsize in (1, 2, 4, 8):  # no copy is needed
        bits = f"u{first.itemsize}"
        return np.array_equal(np.asarray(first).view(bits), np.asarray(second).view(bits))
    return first.tobytes() == second.tobytes()


def _paired_items(path: str, mine: Any, theirs: Any) -> list[tuple[str, Any, Any]]:
    """The items of two containers of one length, but for those that are the very same number or string."""
    found = []
    if isinstance(mine, dict | frozendict):
        found = [(f"{path}'s keys", a, b) for a, b in zip(mine, theirs, strict=True) if a is not b]
        rows: Any = zip(mine, mine.values(), theirs.values(), strict=True)
    else:
        rows = zip(range(len(mine)), mine, theirs, strict=True)
    return found + [(f"{path}[{key!r}]", a, b) for key, a, b in rows if a is not b or type(a) not in _ATOMS]


def _is_same_state(first: Any, second: Any) -> bool:
    if isinstance(first, dict):
        return all(_is_same_state(first[key], second[key]) for key in first)
    return bool(np.array_equal(first, second) if isinstance(first, np.ndarray) else first == second)


def _agree(first: Any, second: Any, tolerance: float) -> bool:
    if isinstance(first, np.ndarray) and (first.shape, first.dtype) != (second.shape, second.dtype):
        return False
    if np.all(first == second):
        return True
    if not isinstance(first, float | np.floating | np.ndarray) or np.asarray(first).dtype.kind not in "fc":
        return False
    scale = np.max(np.abs(first), where=np.isfinite(first), initial=1)
    return bool(np.allclose(first, second, 0, tolerance * scale, equal_nan=True))
