"""What all sequences share: looping, slicing, unpacking and comparing."""

import collections
import itertools
import operator
from typing import Any

import numpy as np

from rlglue.compiler.kinds import INT, Constant, Object, Record, Scalar, Tuple
from rlglue.compiler.library.numbers import FLOATS, INTEGERS
from rlglue.compiler.primitives import (
    at_compile_time,
    borrow,
    kind_of,
)
from rlglue.compiler.registry import Static, Struct, implements, stands_for
from rlglue.errors import CompileError


# The compiler writes the code of these.
def new(cls: Any) -> Any:
    """An empty container, of a kind that is this line's own."""


def item_at(sequence: Any, position: Any) -> Any:
    """An item of what `iter` returned."""


def in_python(example: Any, function: Any, *arguments: Any, **keywords: Any) -> Any:
    """Call a Python function whose result is of the example's kind."""


@stands_for(range)
class Range(Struct):
    start: int
    stop: int
    step: int

    def __len__(self) -> Any:
        if self.step == 1:
            return max(self.stop - self.start, 0)
        return max((self.stop - self.start + self.step - (1 if self.step > 0 else -1)) // self.step, 0)

    def at(self, position: Any) -> Any:
        return self.start + position * self.step

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            first, step, count = span(key, len(self))
            return range(self.at(first), self.at(first + count * step), self.step * step)
        return self.at(position_in(key, len(self)))

    def __contains__(self, item: Any) -> Any:
        if not isinstance(item, INTEGERS):
            return contains(self, item)
        distance = int(item) - self.start
        return distance % self.step == 0 and 0 <= distance // self.step < len(self)


@stands_for(slice)
class Slice(Struct):
    start: int
    stop: int
    step: int


class Zipped(Struct):
    sequences: Any

    def __len__(self) -> Any:
        return min(len(sequence) for sequence in self.sequences)

    def at(self, position: Any) -> Any:
        return tuple(item_at(sequence, position) for sequence in self.sequences)


class ZippedLongest(Struct):
    sequences: Any
    fill: Any

    def __len__(self) -> Any:
        return max(len(sequence) for sequence in self.sequences)

    def at(self, position: Any) -> Any:
        return tuple(
            item_at(sequence, position) if position < len(sequence) else self.fill for sequence in self.sequences
        )


class Enumerated(Struct):
    sequence: Any
    start: int

    def __len__(self) -> Any:
        return len(self.sequence)

    def at(self, position: Any) -> Any:
        return self.start + position, item_at(self.sequence, position)


class Reversed(Struct):
    sequence: Any
    length: int

    def __len__(self) -> Any:
        return self.length

    def at(self, position: Any) -> Any:
        if self.length - position > len(self.sequence):
            raise CompileError("Compiled code cannot run backwards over a list that shrinks faster. Loop over a copy.")
        return item_at(self.sequence, self.length - 1 - position)


@implements(itertools.zip_longest)
def zip_longest(*iterables: Any, fillvalue: Any = None) -> Any:
    return ZippedLongest(tuple(iter(iterable) for iterable in iterables), fillvalue)


def check_lengths(sequences: Any) -> None:
    if any(len(sequence) != len(sequences[0]) for sequence in sequences):
        raise ValueError("zip() arguments have different lengths")


@implements()
def position_in(key: Any, length: Any) -> Any:
    position = operator.index(key)
    if position < 0:
        position += length
    if not 0 <= position < length:
        raise IndexError("index out of range")
    return position


def span(key: Any, length: Any) -> Any:
    """A slice's first position, step and number of items."""
    step = 1 if key.step is None else operator.index(key.step)
    if step == 0:
        raise ValueError("slice step cannot be zero")
    low, high = (0, length) if step > 0 else (-1, length - 1)
    first, stop = (
        _clamped(key.start, length, low, high, low if step > 0 else high),
        _clamped(key.stop, length, low, high, high if step > 0 else low),
    )
    return first, step, max(stop - first, 0) if key.step is None else len(range(first, stop, step))


def _clamped(bound: Any, length: Any, low: Any, high: Any, default: Any) -> Any:
    if bound is None:
        return default
    position = operator.index(bound)
    return max(position + length, low) if position < 0 else min(position, high)


def sliced(sequence: Any, key: Any) -> Any:
    result = new(tuple if isinstance(sequence, tuple) else list)
    first, step, count = span(key, len(sequence))
    for offset in range(count):
        result.push(item_at(sequence, first + offset * step))
    return result


@implements()
def collected(cls: Any, items: Any) -> Any:
    result, items = new(cls), iter(items)
    result.reserve(len(items))
    for item in items:
        result.push(item)
    return result


def listed_by_python(value: Any) -> Any:
    return [value[position] for position in range(len(value))]


def usual_length(kind: Any) -> int:
    """The length of a tuple, or of a list that only displays have made. Otherwise 0."""
    if isinstance(kind, Record) and kind.cls is list:
        return 1 + max((key for key, members in (kind.root.keyed or {}).items() if members), default=-1)
    return len(kind.items) if isinstance(kind, Tuple) and issubclass(kind.cls, tuple) else 0


@at_compile_time
def _width(kind: Any) -> int:
    rows = kind.items if isinstance(kind, Tuple) else [kind.field("item").kind] if isinstance(kind, Record) else []
    return max((usual_length(member) for row in rows for member in row.members), default=0)


@implements()
def columns(rows: Any) -> Any:
    """`zip(*rows)`, for any number of rows."""
    if len(rows) == 0 or _width(kind_of(rows)) == 0:
        raise CompileError("zip(*rows) compiles only for one or more rows that are tuples or list displays.")
    for row in rows:
        if len(row) != _width(kind_of(rows)):
            raise CompileError("zip(*rows) compiles only for rows of one length.")
    return tuple(_column(rows, position) for position in range(_width(kind_of(rows))))


def _column(rows: Any, position: Static) -> Any:
    return tuple(row[position] for row in rows)


@implements()
def unpacked(value: Any, count: Static) -> Any:
    items = iter(value)
    if len(items) < count:
        raise ValueError(f"not enough values to unpack (expected {count}, got {len(items)})")
    if len(items) > count:
        raise ValueError(f"too many values to unpack (expected {count})")
    return tuple(items[at] if isinstance(items, list | tuple) else item_at(items, at) for at in range(count))


@implements()
def unpacked_around(value: Any, before: Static, after: Static) -> Any:
    items = value if isinstance(value, tuple) else list(value)
    if len(items) < before + after:
        raise ValueError(f"not enough values to unpack (expected at least {before + after}, got {len(items)})")
    middle = list(items[before : len(items) - after])
    return tuple(items[at] for at in range(before)) + (middle,) + tuple(items[at - after] for at in range(after))  # noqa: RUF005


@implements()
def has_length(value: Any, length: Static) -> Any:
    return isinstance(value, list | tuple | range | collections.deque) and len(value) == length


@implements()
def is_equal(a: Any, b: Any) -> Any:
    """Equality as containers see it: an object equals itself, whatever it says."""
    if _has_identity(kind_of(a)) and a is b:
        return True
    if isinstance(a, FLOATS) and type(a) is type(b) and a != a:  # the NaN that is looked for came from the container
        return bool(b != b)
    return bool(a == b)


@at_compile_time
def _has_identity(kind: Any) -> bool:
    return not isinstance(kind, Scalar | Tuple)


@at_compile_time
def _is_row(first: Any, second: Any) -> bool:
    return any(
        issubclass(first.cls, cls) and issubclass(second.cls, cls) for cls in (list, tuple, collections.deque, range)
    )


@at_compile_time
def _hold_integers(*kinds: Any) -> bool:
    return all(isinstance(kind, Record) and kind.field("item").kind == INT for kind in kinds)


@at_compile_time
def _compares_by_identity(first: Any, second: Any) -> bool:
    """Whether two values that no method has compared are equal only if they are one object."""
    kinds = [kind for kind in (first, second) if kind.cls is not str]
    is_special = [
        isinstance(kind, Object)
        or issubclass(kind.cls, np.ndarray | np.dtype)
        or (isinstance(kind, Constant) and isinstance(kind.value, str))
        for kind in kinds
    ]
    return not (any(is_special) or all(issubclass(side.cls, set | frozenset) for side in (first, second)))


@implements(operator.eq)
def equal(a: Any, b: Any) -> Any:
    if _is_row(kind_of(a), kind_of(b)) and _hold_integers(kind_of(a), kind_of(b)):  # positions and tiles: no branches
        if len(a) != len(b):
            return False
        is_same = True
        for position in range(len(a)):
            is_same &= borrow(a, position) == borrow(b, position)
        return is_same
    if _is_row(kind_of(a), kind_of(b)):
        return len(a) == len(b) and all(is_equal(*pair) for pair in zip(a, b))
    return a is b if _compares_by_identity(kind_of(a), kind_of(b)) else NotImplemented


@implements(operator.ne)
def unequal(a: Any, b: Any) -> Any:
    return not a == b if _compares_by_identity(kind_of(a), kind_of(b)) else NotImplemented  # noqa: SIM201


def ordered(compare: Any, a: Any, b: Any) -> Any:
    """Sequences are ordered by their first difference."""
    if not _is_row(kind_of(a), kind_of(b)):
        return NotImplemented
    return next((compare(x, y) for x, y in zip(a, b) if not is_equal(x, y)), compare(len(a), len(b)))


@implements(operator.add)
def joined(a: Any, b: Any) -> Any:
    return collected(tuple, a) + b if isinstance(a, tuple) and isinstance(b, tuple) else NotImplemented


@implements(operator.mul)
def repeated(a: Any, b: Any) -> Any:
    if isinstance(a, INTEGERS) and isinstance(b, tuple):
        return repeated(b, a)
    return collected(tuple, a) * b if isinstance(a, tuple) and isinstance(b, INTEGERS) else NotImplemented


def contains(container: Any, item: Any) -> Any:
    if isinstance(container, np.ndarray):
        return bool((container == item).any())
    if isinstance(container, str):
        return NotImplemented
    return any(is_equal(other, item) for other in container)
