"""Lists, tuples, deques and ranges, and the built-in functions that run over anything."""

import collections
import copy
import functools
import heapq
import itertools
import math
import operator
import sys
from typing import Any

import numpy as np

from rlglue.compiler import layouts
from rlglue.compiler.kinds import INT, Address, Constant, Object, Record, Scalar, Tuple
from rlglue.compiler.library import heap, python
from rlglue.compiler.library.numbers import INTEGERS
from rlglue.compiler.primitives import (
    address_of,
    at_compile_time,
    borrow,
    c,
    drop,
    handle,
    holds_references,
    item_size,
    kind_of,
    null,
    peek,
    poke,
    put,
    touch,
)
from rlglue.compiler.registry import Static, Struct, follows_caller, implements, optimised, stands_for
from rlglue.errors import CompileError

ROOM = 64  # bytes inside a container's own block, so that a short one needs no second
_COMPENSATES = sys.version_info >= (3, 12)  # whether `sum` keeps track of its rounding errors


# The compiler writes the code of these.
def new(cls: Any) -> Any:
    """An empty container, of a kind that is this line's own."""


def item_at(sequence: Any, position: Any) -> Any:
    """An item of what `iter` returned."""


def in_python(example: Any, function: Any, *arguments: Any, **keywords: Any) -> Any:
    """Call a Python function whose result is of the example's kind."""


def twin_of(original: Any, visit: Any, duplicate: Any) -> Any:
    """A copy of a record."""


def with_items(original: Any, items: Any) -> Any:
    """A tuple of the original's class."""


def parts_of(original: Any) -> Any:
    """The fields of anything that is kept as a tuple is."""


class Storage:
    """Items in a row, which Python's object is refilled from when they have changed."""

    _data: Address
    _size: int
    _capacity: int
    _block: Address
    _is_changed: bool

    def begin(self, room: Any) -> None:
        self._data, self._capacity = room, ROOM // item_size(self)

    def __len__(self) -> Any:
        return self._size

    def reserve(self, count: Any) -> None:
        if count > self._capacity:
            self.move(max(count, 2 * self._size), 0)

    @optimised("noinline")
    def move(self, capacity: Any, slack: Any) -> None:
        """Move to a new block, with `slack` free places before the first item."""
        if capacity > 2**40:
            raise MemoryError
        block = heap.allocate((slack + capacity) * item_size(self))
        data = block + heap.HEADER + slack * item_size(self)
        c("memcpy", Address, data, self._data, self._size * item_size(self))
        heap.release(self._block)
        self._block, self._data, self._capacity = block, data, capacity

    def push(self, item: Any) -> None:
        size = self._size
        self.reserve(size + 1)
        put(self, size, item)
        self._size = size + 1

    def shift(self, target: Any, source: Any, count: Any) -> None:
        size = item_size(self)
        c("memmove", Address, self._data + target * size, self._data + source * size, count * size)

    def empty(self) -> None:
        if holds_references(self):
            for position in range(self._size):
                drop(self, position)
        self._size = 0

    def destroy(self) -> None:
        self.empty()
        heap.release(self._block)

    def copy(self) -> Any:
        return copy.copy(self)

    def arguments(self) -> Any:
        """Those that make an empty one in Python."""
        return ()

    def store(self) -> None:
        block = address_of(self)
        if not heap.origin_of(block):
            poke(block + heap.ORIGIN, python.call_once(handle(type(self)), heap.box(self.arguments())))
            self._is_changed = True
        if self._is_changed:
            self._is_changed = False
            self.refill(heap.origin_of(block))
        elif python.holds_objects(self):
            for position in range(self._size):
                self.store_item(borrow(self, position))


@stands_for(tuple)
class Sequence(Storage):
    """A tuple whose length is not known when compiling. Its searches also serve one whose length is."""

    def at(self, position: Any) -> Any:
        return borrow(self, position)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return sliced(self, key)
        return borrow(self, position_in(key, self._size))

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, type(self)):
            return NotImplemented
        result = collected(type(self), self)
        for item in other:
            result.push(item)
        return result

    def __mul__(self, count: Any) -> Any:
        if not isinstance(count, INTEGERS):
            return NotImplemented
        result = new(type(self))
        result.reserve(self._size * min(int(count), 2**41))
        for _ in range(count):
            for item in self:
                result.push(item)
        return result

    __rmul__ = __mul__

    def index(self, item: Any, start: Any = 0, stop: Any = None) -> Any:
        first, _, count = span(slice(start, stop, None), len(self))
        for position in range(first, first + count):
            if is_equal(self[position], item):
                return position
        raise ValueError(f"{item!r} is not in {type(self).__name__}")

    def count(self, item: Any) -> Any:
        total = 0
        for other in self:
            total += is_equal(other, item)
        return total

    def copy_items(self, original: Any, visit: Any, duplicate: Any) -> None:
        for item in original:
            self.push(duplicate(item, visit))

    def load(self, origin: Any) -> None:
        items = python.checked(c("PySequence_List", Address, origin))
        count = c("PyList_Size", int, items)
        heap.add_to(heap.LOADED, count)
        self.reserve(count)
        for position in range(count):
            self.push(python.unbox_item(c("PyList_GetItem", Address, items, position), self))
        python.forget(items)

    def boxed_items(self) -> Any:
        items = c("PyList_New", Address, self._size)
        for position in range(self._size):
            c("PyList_SetItem", np.int32, items, position, heap.box(borrow(self, position)))
        return items

    def store_item(self, item: Any) -> None:
        python.forget(heap.box(item))

    def store(self) -> None:
        if not heap.origin_of(address_of(self)) or python.holds_objects(self):
            items = self.boxed_items()
            if not heap.origin_of(address_of(self)):
                poke(address_of(self) + heap.ORIGIN, c("PyList_AsTuple", Address, items))
            python.forget(items)


@stands_for(list)
class List(Sequence):
    def __init__(self, items: Any = None) -> None:
        if items is not None:
            self.extend(items)

    store = Storage.store

    def refill(self, origin: Any) -> None:
        items = self.boxed_items()
        python.call_method(origin, "clear", null())
        python.call_method(origin, "extend", items)
        python.forget(items)

    def get(self, position: Any, default: Any) -> Any:
        return borrow(self, position) if position < self._size else default

    def append(self, item: Any) -> None:
        touch(self)
        self.push(item)

    def extend(self, items: Any) -> None:
        touch(self)
        items = iter(items)
        for position in range(len(items)):  # not `for item in items`, which may be this very list
            self.append(item_at(items, position))

    def __iadd__(self, items: Any) -> Any:
        if isinstance(items, np.ndarray):  # NumPy takes this over, as an addition
            return NotImplemented
        self.extend(items)
        return self

    def __imul__(self, count: Any) -> Any:
        self[:] = self * count
        return self

    def replace(self, key: Any, item: Any) -> None:
        position = position_in(key, self._size)
        drop(self, position)
        put(self, position, item)

    def __setitem__(self, key: Any, item: Any) -> None:
        touch(self)
        if not isinstance(key, slice):
            self.replace(key, item)
            return
        items = collected(list, item)
        first, step, count = span(key, self._size)
        if step == 1:
            del self[first : first + count]
            for offset, one in enumerate(items):
                self.insert(first + offset, one)
        elif count != len(items):
            raise ValueError(f"attempt to assign sequence of size {len(items)} to extended slice of size {count}")
        else:
            for offset, one in enumerate(items):
                self.replace(first + step * offset, one)

    def __delitem__(self, key: Any) -> None:
        if isinstance(key, slice):
            first, step, count = span(key, self._size)
            for offset in range(count):  # from whichever end has nothing to move
                self.remove_at(
                    0 if step == 1 and first == 0 else first + step * (count - 1 - offset if step > 0 else offset)
                )
        else:
            self.remove_at(position_in(key, self._size))

    def remove_at(self, position: Any) -> None:
        touch(self)
        drop(self, position)
        self._size -= 1
        if position == 0 and self._size:  # a queue's oldest item goes without moving the others
            self._data += item_size(self)
            self._capacity -= 1
        else:
            self.shift(position, position + 1, self._size - position)

    def insert(self, key: Any, item: Any) -> None:
        touch(self)
        position = span(slice(key, None, None), self._size)[0]
        if position == 0 and self._size > 8:
            if not self._block or self._data == self._block + heap.HEADER:
                self.move(self._size, self._size)
            self._data += -item_size(self)
            self._capacity += 1
        else:
            self.reserve(self._size + 1)
            self.shift(position + 1, position, self._size - position)
        put(self, position, item)
        self._size += 1

    def pop(self, key: Any = -1) -> Any:
        position = position_in(key, self._size)
        item = borrow(self, position)
        self.remove_at(position)
        return item

    def remove(self, item: Any) -> None:
        self.remove_at(self.index(item))

    def clear(self) -> None:
        touch(self)
        self.empty()

    def reverse(self) -> None:
        for position in range(self._size // 2):
            self[position], self[-1 - position] = self[-1 - position], self[position]

    def sort(self, *, key: Any = None, reverse: Any = False) -> None:
        for position, item in enumerate(sorted(self, key=key, reverse=reverse)):
            self[position] = item


@stands_for(collections.deque)
class Deque(List):
    def __init__(self, iterable: Any = None, maxlen: Any = None) -> None:
        self.maxlen = None if maxlen is None else operator.index(maxlen)
        if iterable is not None:
            self.extend(iterable)

    def arguments(self) -> Any:
        return (), self.maxlen

    def __getitem__(self, key: Any) -> Any:
        return borrow(self, position_in(key, self._size))

    def append(self, item: Any) -> None:
        List.append(self, item)
        if self.maxlen is not None and self._size > self.maxlen:
            self.remove_at(0)

    def appendleft(self, item: Any) -> None:
        self.insert(0, item)
        if self.maxlen is not None and self._size > self.maxlen:
            self.pop()

    def extendleft(self, items: Any) -> None:
        for item in collected(list, items):
            self.appendleft(item)

    def popleft(self) -> Any:
        return self.pop(0)

    def rotate(self, count: Any = 1) -> None:
        for _ in range(count % max(1, self._size)):
            self.appendleft(self.pop())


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
        return tuple(item_at(it, position) if position < len(it) else self.fill for it in self.sequences)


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
    return ZippedLongest(tuple(iter(it) for it in iterables), fillvalue)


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
        isinstance(it, Object)
        or issubclass(it.cls, np.ndarray | np.dtype)
        or (isinstance(it, Constant) and isinstance(it.value, str))
        for it in kinds
    ]
    return not (any(is_special) or all(issubclass(it.cls, set | frozenset) for it in (first, second)))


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
        return len(a) == len(b) and all(is_equal(*pair) for pair in zip(a, b))  # noqa: B905
    return a is b if _compares_by_identity(kind_of(a), kind_of(b)) else NotImplemented


@implements(operator.ne)
def unequal(a: Any, b: Any) -> Any:
    return not a == b if _compares_by_identity(kind_of(a), kind_of(b)) else NotImplemented  # noqa: SIM201


def ordered(compare: Any, a: Any, b: Any) -> Any:
    """Sequences are ordered by their first difference."""
    if not _is_row(kind_of(a), kind_of(b)):
        return NotImplemented
    return next((compare(x, y) for x, y in zip(a, b) if not is_equal(x, y)), compare(len(a), len(b)))  # noqa: B905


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


@implements(any)
def any_of(items: Any) -> Any:
    return any(item for item in items)


@implements(all)
def all_of(items: Any) -> Any:
    return all(item for item in items)


@implements(sum)
@follows_caller
def total_of(items: Any, start: Any = 0) -> Any:
    total, error = start, 0.0
    for item in items:
        if _COMPENSATES and type(total) is float and type(item) is float:  # Neumaier's method
            error += (total - (total + item)) + item if abs(total) >= abs(item) else (item - (total + item)) + total
        elif _COMPENSATES and type(total) is float and not isinstance(item, int):
            total, error = _corrected(total, error), 0.0
        total = total + item
    return _corrected(total, error) if _COMPENSATES else total


@implements()
def _corrected(total: Any, error: Any) -> Any:
    return total + error if type(total) is float and error and math.isfinite(error) else total


@implements(math.prod)
@follows_caller
def product_of(items: Any, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


@implements(functools.reduce)
@follows_caller
def reduced(function: Any, items: Any, *initial: Any) -> Any:
    items = [*initial, *items]
    result = items[0]
    for item in items[1:]:
        result = function(result, item)
    return result


def _search(is_better: Any, items: Any, key: Any, default: Any) -> Any:
    items = iter(items)
    if len(items) == 0:
        if default is ...:
            raise ValueError("max() or min() of an empty sequence")
        return default
    best = item_at(items, 0)
    score = best if key is None else key(best)
    for position in range(1, len(items)):
        item = item_at(items, position)
        rival = item if key is None else key(item)
        if is_better(rival, score):
            best, score = item, rival
    return best


def extreme(is_better: Any, *arguments: Any, key: Any = None, default: Any = ...) -> Any:
    items = arguments[0] if len(arguments) == 1 else arguments
    if key is None and _is_pair(items):
        return items[1] if is_better(items[1], items[0]) else items[0]
    return _search(is_better, items, key, default)


@at_compile_time
def _is_pair(items: Any) -> bool:
    return isinstance(items, Tuple) and items.cls is tuple and len(items.items) == 2


@implements(map)
def mapped(function: Any, *iterables: Any) -> Any:
    return tuple(function(*row) for row in zip(*iterables))  # noqa: B905


@implements(filter)
def filtered(function: Any, items: Any) -> Any:
    return [item for item in items if (item if function is None else function(item))]


def _order(keys: Any, reverse: bool) -> list[int]:
    return sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse)


@implements(sorted)
def in_order(items: Any, *, key: Any = None, reverse: Any = False) -> Any:
    items = collected(list, items)
    keys = items if key is None else [key(item) for item in items]
    return [items[position] for position in in_python([0], _order, keys, bool(reverse))]


@implements(heapq.heappush)
def heap_push(items: Any, item: Any) -> None:
    items.append(item)
    _rise(items, 0, len(items) - 1)


@implements(heapq.heappop)
def heap_pop(items: Any) -> Any:
    last = items.pop()
    return heapq.heapreplace(items, last) if items else last


@implements(heapq.heapreplace)
def heap_replace(items: Any, item: Any) -> Any:
    least, items[0] = items[0], item
    _sink(items, 0)
    return least


@implements(heapq.heappushpop)
def heap_push_pop(items: Any, item: Any) -> Any:
    return heapq.heapreplace(items, item) if items and items[0] < item else item


@implements(heapq.heapify)
def make_heap(items: Any) -> None:
    for position in reversed(range(len(items) // 2)):
        _sink(items, position)


def _rise(items: Any, top: Any, position: Any) -> None:
    item = items[position]
    while position > top and item < items[parent := (position - 1) // 2]:
        items[position], position = items[parent], parent
    items[position] = item


def _sink(items: Any, position: Any) -> None:
    """As CPython does it, all the way down and then up again, so that equal items end in the same places."""
    top, item = position, items[position]
    while (child := 2 * position + 1) < len(items):
        child += child + 1 < len(items) and not items[child] < items[child + 1]
        items[position], position = items[child], child
    items[position] = item
    _rise(items, top, position)


@implements(copy.copy)
def shallow_copy(value: Any) -> Any:
    return _duplicate(value, heap.add_to(heap.VISIT, 1), itself)


@implements(copy.deepcopy)
def deep_copy(value: Any) -> Any:
    return _deeply(value, heap.add_to(heap.VISIT, 1))


def itself(value: Any, visit: Any) -> Any:
    return value


@implements()
def _deeply(value: Any, visit: Any) -> Any:
    return _duplicate(value, visit, _deeply)


def _duplicate(value: Any, visit: Any, duplicate: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.copy()
    if _is_a(kind_of(value), Record):
        return twin_of(value, visit, duplicate)
    if _is_a(kind_of(value), Tuple):
        return with_items(value, tuple(duplicate(part, visit) for part in parts_of(value)))
    if _is_a(kind_of(value), Object) and not isinstance(value, str):
        return in_python(value, layouts.deep_copy, value)
    return value


@at_compile_time
def _is_a(kind: Any, cls: type) -> bool:
    return isinstance(kind, cls)


def known_twin(original: Any, visit: Any) -> Any:
    block = address_of(original)
    return peek(block + heap.TWIN, Address) if peek(block + heap.VISITED, int) == visit else null()


def note_twin(original: Any, twin: Any, visit: Any) -> None:
    poke(address_of(original) + heap.VISITED, visit)
    poke(address_of(original) + heap.TWIN, address_of(twin))
