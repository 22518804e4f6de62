"""Look inside a user's objects and errors."""

import random
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from experiments.checking.report import Fault
from experiments.harness.execution.tracebacks import users_frames
from rlglue import CompileError
from rlglue.fingerprint import attributes_of
from rlglue.generators import GENERATORS
from rlglue.protocols import Agent, Environment

GLOBAL_GENERATORS = (np.random, random)
LARGEST_LEAF = 2**19  # a larger array is a replay buffer, and too slow to copy
_NUMBER = (int, float, np.number)


def parts(value: Any, depth: int = 8, seen: set[int] | None = None) -> Iterator[Any]:
    """An object, and what its attributes and containers hold."""
    seen = set() if seen is None else seen
    yield value
    if depth and id(value) not in seen and not isinstance(value, type | ModuleType):
        seen.add(id(value))
        inner = value if isinstance(value, list | tuple | dict) else getattr(value, "__dict__", ())
        for item in inner.values() if isinstance(inner, dict) else inner:
            yield from parts(item, depth - 1, seen)


def leaves(value: Any, path: tuple[Any, ...] = (), seen: set[int] | None = None) -> dict[tuple[Any, ...], np.ndarray]:
    """Copies of the numbers, arrays and lists of numbers in an object, by the names and keys that lead there."""
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return {path: np.array(value)} if value.dtype.kind in "biuf" and value.size <= LARGEST_LEAF else {}
    if isinstance(value, _NUMBER) or (isinstance(value, list) and all(isinstance(each, _NUMBER) for each in value)):
        return {path: np.array(value)}
    seen = set() if seen is None else seen
    if id(value) in seen or len(path) > 8 or isinstance(value, (type, ModuleType, *GENERATORS)):
        return {}
    if isinstance(value, list | tuple | deque | dict):  # a row of a table may also be held under another name
        items: Any = value.items() if isinstance(value, dict) else enumerate(value)
    else:
        seen.add(id(value))
        items = attributes_of(value).items()
    return {at: leaf for key, item in items for at, leaf in leaves(item, (*path, key), seen).items()}


def leaf_at(value: Any, path: tuple[Any, ...]) -> np.ndarray | None:
    """What is now at one of those paths, if anything."""
    try:
        for key in path:
            if isinstance(value, dict) and key not in value:  # a defaultdict must not grow
                return None
            value = value[key] if isinstance(value, dict | list | tuple | deque) else getattr(value, key)
        return np.asarray(value, float)
    except AttributeError, LookupError, TypeError, ValueError:
        return None


def generators_of(side: Agent | Environment) -> list[Any]:
    """The generators that an agent or environment can draw from."""
    return [*GLOBAL_GENERATORS, *(part for part in parts(side) if isinstance(part, GENERATORS))]


def same(first: Any, second: Any, tolerance: float = 0.0) -> bool:
    """Whether two nests of numbers, arrays, lists and dicts are equal."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(same(first[key], second[key], tolerance) for key in first)
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(same(*pair, tolerance) for pair in zip(first, second, strict=True))
    if type(first) is type(second) and isinstance(first, int | float | str | None) and first == second:
        return True
    if hasattr(first, "__dict__") and type(first) is type(second):
        return first is second or same(vars(first), vars(second), tolerance)
    left, right = np.asarray(first), np.asarray(second)
    if left.shape != right.shape or not {left.dtype.kind, right.dtype.kind} <= set("biuf"):
        return np.array_equal(left, right)
    return np.array_equal(left, right) or np.allclose(left, right, tolerance, tolerance, equal_nan=True)


def shown(value: Any) -> str:
    """A value on one short line."""
    text = " ".join(str(value if isinstance(value, np.ndarray | np.generic) else repr(value)).split())
    return text if len(text) <= 60 else f"{text[:57]}..."


def error_text(error: BaseException) -> str:
    """An exception, with the last line of the user's own that it passed through."""
    own = users_frames(error)
    place = f" at {Path(own[-1].filename).name}, line {own[-1].lineno}, in {own[-1].name}" if own else ""
    if isinstance(error, SystemExit):
        return f"called exit({'' if error.code is None else error.code}){place}"
    return f"raised {type(error).__name__}{place}: {' '.join(str(error).split())[:400]}".removesuffix(": ")


def fault_of(error: BaseException, circumstance: str = "It") -> Fault:
    """The finding for an exception in the user's code."""
    if isinstance(error, Fault):
        return error
    if isinstance(error, CompileError):
        return Fault("does-not-compile", " ".join(str(error).split()))
    return Fault("crash", f"{circumstance} {error_text(error)}")
