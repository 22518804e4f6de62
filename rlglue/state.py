"""The data that an object can reach: read out, compared, and put back into the very same objects."""

import _random
import collections
import enum
from collections.abc import Iterator
from types import FunctionType, MemberDescriptorType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from rlglue.fingerprint import is_library

_ATOMS = {int, float, bool, str, type(None), np.float64, np.int64, np.bool_}
GENERATORS = (np.random.Generator, np.random.RandomState, _random.Random)


def generator_state(generator: Any) -> Any:
    """Where a generator, or the module `random` or `np.random`, is in its stream."""
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    return generator.getstate() if hasattr(generator, "getstate") else generator.get_state(legacy=False)


def rewind(generator: Any, state: Any) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state
    else:
        (getattr(generator, "setstate", None) or generator.set_state)(state)


def _slots(cls: type) -> list[str]:
    own = [base for base in cls.__mro__ if "__slots__" in vars(base)]
    return [name for base in own for name, member in vars(base).items() if isinstance(member, MemberDescriptorType)]


def contents_of(value: Any) -> Any:
    """A shallow copy of what an object holds now, or None if it cannot change or is a library's own business."""
    if isinstance(value, np.ndarray):
        return value.copy() if value.flags.writeable else None
    if isinstance(value, GENERATORS):
        return (generator_state(value),)
    if isinstance(value, list | set | collections.deque):
        return list(value)
    if isinstance(value, dict):
        return dict(value.items())
    if isinstance(value, type | ModuleType | enum.Enum | tuple) or (
        is_library(type(value).__module__) and type(value) is not SimpleNamespace
    ):
        return None
    if hasattr(type(value), "attributes_in_use"):  # a few of a module's globals, or of a class's attributes
        return value.attributes_in_use()
    slots = {name: getattr(value, name) for name in _slots(type(value)) if hasattr(value, name)}
    return getattr(value, "__dict__", {}) | slots


def _put_back(value: Any, contents: Any) -> None:
    if isinstance(value, np.ndarray):
        value[...] = contents
    elif isinstance(value, GENERATORS):
        rewind(value, contents[0])
    elif isinstance(value, set):
        if list(value) != contents:  # filling it again could change its order
            value.clear()
            value.update(contents)
    elif isinstance(value, list | dict | collections.deque):
        value.clear()
        (
            dict.update
            if type(value) is collections.Counter
            else getattr(type(value), "update", None) or type(value).extend
        )(value, contents)
    else:
        for name in contents_of(value).keys() - contents.keys():
            object.__delattr__(value, name)
        for name, item in contents.items():
            if name in getattr(value, "__dict__", ()):
                vars(value)[name] = item
            else:
                (setattr if hasattr(type(value), "attributes_in_use") else object.__setattr__)(value, name, item)


class Difference(NamedTuple):
    """Where two states differ, such as "agent.q[3]", and what each has there."""

    path: str
    first: Any
    second: Any


class Snapshot:
    """What all the objects that a root reaches hold at one moment."""

    def __init__(self, root: Any) -> None:
        self.root = root
        self._held: dict[int, tuple[Any, Any]] = {}
        waiting = [root]
        while waiting:
            value = waiting.pop()
            if id(value) not in self._held:
                contents = contents_of(value)
                self._held[id(value)] = value, contents
                waiting += [part for part in _parts(value, contents) if type(part) not in _ATOMS]

    def objects(self) -> list[Any]:
        return [value for value, _ in self._held.values()]

    def restore(self, spare_sets: bool = False) -> None:
        """Put it all back.

        Args:
            spare_sets: Put copies in the places of sets. A set that was changed and refilled may loop in another order.
        """
        copies = {id(it): set(held) for it, held in self._held.values() if spare_sets and type(it) is set}
        for value, contents in self._held.values():
            if copies and isinstance(contents, dict):
                contents = {key: copies.get(id(item), item) for key, item in contents.items()}
            elif copies and isinstance(contents, list):
                contents = [copies.get(id(item), item) for item in contents]
            if contents is not None:
                _put_back(value, contents)

    def difference(self, other: "Snapshot") -> Difference | None:
        """The first place at which another snapshot differs by more than rounding."""
        seen: set[tuple[int, int]] = set()
        waiting = [("", self.root, other.root)]
        for path, first, second in waiting:
            if type(first) is not type(second) and not (isinstance(first, str) and isinstance(second, str)):
                return Difference(path, first, second)
            if (id(first), id(second)) in seen or (first is second and type(first) in _ATOMS):
                continue
            seen.add((id(first), id(second)))
            mine, theirs = self._contents(first), other._contents(second)
            if isinstance(first, GENERATORS):
                if not _same_state(mine, theirs):
                    return Difference(path, "one place in its random stream", "another")
            elif isinstance(mine, dict | list | tuple):
                is_object = isinstance(mine, dict) and not isinstance(first, dict)
                keys = sorted(mine.keys() | theirs.keys()) if is_object else []
                if is_object:
                    waiting += [(f"{path}.{name}", mine.get(name, _Unset), theirs.get(name, _Unset)) for name in keys]
                elif len(mine) != len(theirs):
                    return Difference(f"the length of {path}", len(mine), len(theirs))
                else:
                    labels = mine if isinstance(mine, dict) else range(len(mine))
                    waiting += [
                        (f"a key of {path}", *pair) for pair in zip(mine, theirs, strict=True) if isinstance(mine, dict)
                    ]
                    pairs = zip(labels, _values(mine), _values(theirs), strict=True)
                    waiting += [
                        (f"{path}[{label!r}]", a, b) for label, a, b in pairs if a is not b or type(a) not in _ATOMS
                    ]
            elif isinstance(
                mine, np.ndarray | np.generic | int | float | str | range | type | enum.Enum
            ) and not _agree(mine, theirs):
                return Difference(path, mine, theirs)
        return None

    def _contents(self, value: Any) -> Any:
        contents = self._held.get(id(value), (None, None))[1]
        return value if contents is None else contents


class _Unset:
    """Stands for an attribute that one of two objects lacks."""


def _values(contents: Any) -> Any:
    return contents.values() if isinstance(contents, dict) else contents


def _parts(value: Any, contents: Any) -> Iterator[Any]:
    if isinstance(value, tuple):
        yield from value
    elif isinstance(value, MethodType):
        yield value.__self__
    elif isinstance(value, FunctionType) and not is_library(value.__module__):
        yield from (cell.cell_contents for cell in value.__closure__ or ())
    elif isinstance(contents, list | dict):
        yield from contents
        yield from contents.values() if isinstance(contents, dict) else ()
        yield getattr(value, "default_factory", None) if isinstance(value, dict) else None


def _same_state(first: Any, second: Any) -> bool:
    if isinstance(first, dict):
        return all(_same_state(first[key], second[key]) for key in first)
    if isinstance(first, tuple) and len(first) == 1:
        return _same_state(first[0], second[0])
    return bool(np.array_equal(first, second) if isinstance(first, np.ndarray) else first == second)


def _agree(first: Any, second: Any) -> bool:
    """Whether two numbers or arrays are equal, or floats that differ by rounding alone."""
    if isinstance(first, np.ndarray) and (first.shape, first.dtype) != (second.shape, second.dtype):
        return False
    if np.all(first == second):
        return True
    if not isinstance(first, float | np.floating | np.ndarray) or np.asarray(first).dtype.kind not in "fc":
        return False
    tolerance = np.finfo(np.asarray(first).dtype).eps ** 0.5
    scale = np.max(np.abs(first), where=np.isfinite(first), initial=tolerance)
    return bool(np.allclose(first, second, 0, 4 * tolerance * scale, equal_nan=True))
