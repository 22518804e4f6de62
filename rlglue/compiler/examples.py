"""Python values of a kind, on which a library's function can be tried to see what it returns."""

import collections
import enum
from collections.abc import Iterator, Sequence
from types import FunctionType, MethodType
from typing import Any, NamedTuple

import numpy as np

from rlglue.compiler.builder import Value
from rlglue.compiler.kinds import NONE, TEXT, Array, Kind, Object, Record, Refusal, Scalar, Tuple
from rlglue.compiler.registry import STAND_INS, Struct, bound_method
from rlglue.compiler.scalars import one
from rlglue.generators import GENERATORS


class Recipe(NamedTuple):
    """The length of every container, the value of every integer, and which member of every union to take."""

    size: int
    whole: int
    pick: int


def recipes(values: Sequence[Value]) -> Iterator[list[Recipe]]:
    """Small ones first. If none of those will do, some as large as the numbers that the call mentions."""
    picks = range(min(4, max((_most_members(value.kind) for value in values), default=1)))
    yield [Recipe(*numbers, pick) for numbers in ((1, 1), (2, 1), (2, 2), (3, 0), (4, 2)) for pick in picks]
    mentioned = [
        constant for value in values for constant in (value.known if type(value.known) is tuple else [value.known])
    ]
    sizes = [number for number in mentioned if type(number) is int and 4 < number <= 512]
    yield [Recipe(size, whole, pick) for size in (*sizes, 64) for whole in (1, size) for pick in picks]


def _most_members(kind: Kind, depth: int = 4) -> int:
    inner = [part for member in kind.members if isinstance(member, Tuple) for part in member.items]
    inner += [
        member.field("item").kind for member in kind.members if isinstance(member, Record) and member.cls in STAND_INS
    ]
    return max([len(kind.members), *(_most_members(part, depth - 1) for part in inner if depth), 1])


def example(value: Value, recipe: Recipe) -> Any:
    kind, size = value.kind, recipe.size
    if isinstance(kind, Tuple) and not issubclass(kind.cls, Struct):
        if kind.cls is FunctionType:
            raise Refusal(
                "Compiled code cannot pass a function to this one. Use sorted, min or max with key=, or a loop."
            )
        if kind.cls is range and not value.is_known:
            return range(size)
        items = [example(item, recipe) for item in value.items]
        return tuple(items) if kind.cls is tuple else (bound_method if kind.cls is MethodType else kind.cls)(*items)
    if value.is_known:
        return value.known
    if len(kind.members) > 1:
        members = [member for member in kind.members if member != NONE]
        return _of_kind(members[recipe.pick % len(members)], recipe)
    if isinstance(kind, Scalar):
        return one(kind.cls) if issubclass(kind.cls, enum.Enum) else kind.cls(_number(kind.cls, recipe))
    if isinstance(kind, Array):
        array = np.full((size,) * kind.ndim, np.array(_number(kind.dtype, recipe)).astype(kind.dtype))
        array.flags.writeable = kind.is_writable
        return array
    if isinstance(kind, Object):
        if issubclass(kind.cls, GENERATORS):
            return np.random.default_rng(0) if kind.cls is np.random.Generator else kind.cls(0)
        return "1" * size if kind == TEXT else kind.example.copy() if kind.cls is np.ndarray else kind.example
    if not (isinstance(kind, Record) and kind.cls in STAND_INS):
        raise Refusal(f"Compiled code cannot pass a {kind.cls.__name__} to this function. Pass a list or its numbers.")
    return _container(kind, recipe)


def _of_kind(kind: Kind, recipe: Recipe) -> Any:
    return example(Value(kind, kind.parts), recipe)


def _number(cls: type, recipe: Recipe) -> Any:
    """Floats add up to 1, as probabilities must."""
    return 1 / recipe.size if issubclass(cls, float | np.floating) else recipe.whole


def _container(record: Record, recipe: Recipe) -> Any:
    item, cls = record.field("item").kind, record.cls
    items = [_of_kind(item, recipe) for _ in range(recipe.size)] if item.members else []
    if issubclass(cls, dict):
        entries = {key: value for _, key, value in items}
        return cls(None, entries) if cls is collections.defaultdict else cls(entries)
    return cls(entry[1] for entry in items) if issubclass(cls, set | frozenset) else cls(items)
