"""Dicts, and the hash table that sets use too."""

import collections
import enum
import operator
from typing import Any

import numpy as np

from rlglue.compiler.kinds import Address, Constant, Object
from rlglue.compiler.library import heap, python
from rlglue.compiler.library.lists import Storage
from rlglue.compiler.library.numbers import FLOATS, INTEGERS, NUMBERS
from rlglue.compiler.library.sequences import contains, in_python, is_equal
from rlglue.compiler.primitives import (
    address_of,
    at_compile_time,
    borrow,
    c,
    cast,
    drop,
    handle,
    is_fixed,
    kind_of,
    machine,
    null,
    on_stack,
    peek,
    poke,
    put,
    touch,
)
from rlglue.compiler.registry import Struct, implements, optimised, stands_for

GONE = -1  # in place of the hash of an entry that was deleted
SEARCHED = 8  # up to this many entries are searched in turn, with no table
_MIX = 0x9E3779B97F4A7C15 - 2**64
_PRIMES = tuple(map(np.uint64, (11400714785074694791, 14029467366897019727, 2870177450012600261)))


@at_compile_time
def _hashing(kind: Any) -> str:
    if kind.cls.__hash__ is None:
        return "never"
    if isinstance(kind, Constant):
        return "text" if isinstance(kind.value, str) else "constant"
    return (
        "address"
        if kind.cls is str or kind.cls.__hash__ is object.__hash__
        else "python"
        if isinstance(kind, Object)
        else "own"
    )


@implements()
def scatter(key: Any) -> Any:
    """A quick hash for our own tables. Nothing but their speed depends on it."""
    if isinstance(key, FLOATS):
        return cast(key, int) if cast(cast(key, int), float) == key else peek(on_stack(cast(key, float)), int)
    if isinstance(key, NUMBERS):
        return cast(key, int)
    if isinstance(key, tuple):
        code = 0
        for part in tuple(scatter(item) for item in key) if is_fixed(key) else key:
            code = machine("add", machine("mul", code, 1000003), part if is_fixed(key) else scatter(part))
        return code
    if _hashing(kind_of(key)) == "never":
        raise TypeError(f"unhashable type: {type(key).__name__!r}")
    if _hashing(kind_of(key)) == "text":
        return scatter(key.value)
    if _hashing(kind_of(key)) == "constant":
        return cast(handle(key), int)
    if _hashing(kind_of(key)) == "address":
        return cast(address_of(key), int)
    return (
        in_python(0, hash, key) if _hashing(kind_of(key)) == "python" or isinstance(key, frozenset) else key.__hash__()
    )


@implements(hash)
def python_hash(key: Any) -> Any:
    """CPython's own hash of integers and of tuples, which tiles3 spreads its tiles with."""
    if isinstance(key, INTEGERS) and not isinstance(key, np.uint64 | enum.Enum):
        code = machine("srem", cast(key, int), 2**61 - 1)
        return -2 if code == -1 else code
    if not isinstance(key, tuple):
        return (
            in_python(0, hash, key) if _hashing(kind_of(key)) != "own" or isinstance(key, NUMBERS) else key.__hash__()
        )
    total = _PRIMES[2]
    for item in key:  # xxHash
        total += cast(hash(item), np.uint64) * _PRIMES[1]
        total = (total << 31 | total >> 33) * _PRIMES[0]
    code = cast(total + (cast(len(key), np.uint64) ^ _PRIMES[2] ^ np.uint64(3527539)), int)
    return 1546275796 if code == -1 else code


class View(Struct):
    """A dict's keys (part 1), values (2) or items (0). In a loop it knows the size at which that began."""

    table: Any
    part: Any
    size: Any

    def __iter__(self) -> Any:
        self.table.tidy()
        return View(self.table, self.part, len(self.table))

    def __len__(self) -> Any:
        if self.size is not None and (self.size != len(self.table) or self.size != self.table._size):
            raise RuntimeError("dictionary or set changed size during iteration")
        return len(self.table)

    def at(self, position: Any) -> Any:
        entry = borrow(self.table, position)
        return entry[1] if self.part is Part.KEY else entry[2] if self.part is Part.VALUE else entry[1:]

    def __contains__(self, item: Any) -> Any:
        return item in self.table if self.part is Part.KEY else contains(self, item)


class Part(enum.Enum):
    KEY, VALUE, BOTH = range(3)


class Table(Storage):
    """Entries of (hash, key, value) in the order in which they came, and an open-addressed table of their numbers."""

    _slots: Address
    _shift: int
    _gone: int

    def __len__(self) -> Any:
        return self._size - self._gone

    def __iter__(self) -> Any:
        return iter(View(self, Part.KEY, None))

    def __contains__(self, key: Any) -> Any:
        return self.find(key, code_of(key)) >= 0

    def slot(self, number: Any) -> Any:
        return self._slots + heap.HEADER + 8 * (number & machine("lshr", -1, self._shift))

    def find(self, key: Any, code: Any) -> Any:
        """The number of a key's entry, or −1."""
        if not self._slots:
            for position in range(self._size):
                if borrow(self, position)[0] == code and _is_same_key(borrow(self, position)[1], key):
                    return position
            return -1
        number = machine("lshr", code, self._shift - 2)
        while (position := peek(self.slot(number), int) - 1) >= 0:
            if borrow(self, position)[0] == code and _is_same_key(borrow(self, position)[1], key):
                return position
            number += 1
        return -1

    def enter(self, position: Any) -> None:
        number = machine("lshr", borrow(self, position)[0], self._shift - 2)
        while peek(self.slot(number), int):
            number += 1
        poke(self.slot(number), position + 1)

    @optimised("noinline")
    def rebuild(self) -> None:
        """Close the gaps of deleted entries, and make a table that is at most a quarter full."""
        kept = 0
        for position in range(self._size):
            if borrow(self, position)[0] == GONE:
                drop(self, position)
            else:
                self.shift(kept, position, 1)
                kept += 1
        heap.release(self._slots)
        self._size, self._gone, self._slots, self._shift = kept, 0, null(), 58
        if kept > SEARCHED:
            while 4 * kept > machine("lshr", -1, self._shift):
                self._shift -= 1
            size = 8 * (machine("lshr", -1, self._shift) + 1)
            self._slots = heap.allocate(size)
            c("memset", Address, self._slots + heap.HEADER, np.int32(0), size)
            for position in range(kept):
                self.enter(position)

    def tidy(self) -> None:
        if self._gone:
            self.rebuild()

    @optimised("noinline")
    def add_entry(self, code: Any, key: Any, value: Any) -> None:
        self.push((code, key, value))
        if 2 * self._size > machine("lshr", -1, self._shift) if self._slots else self._size > SEARCHED:
            self.rebuild()
        elif self._slots:
            self.enter(self._size - 1)

    def replace(self, key: Any, value: Any) -> None:
        code = code_of(key)
        position = self.find(key, code)
        if position < 0:
            self.add_entry(code, key, value)
        else:
            old = borrow(self, position)
            drop(self, position)
            put(self, position, (code, old[1], value))

    def take(self, position: Any) -> Any:
        """Delete an entry, and return it."""
        touch(self)
        entry = borrow(self, position)
        drop(self, position)
        put(self, position, (GONE, entry[1], entry[2]))
        self._gone += 1
        return entry[1:]

    def clear(self) -> None:
        touch(self)
        self.empty()
        self.rebuild()

    def destroy(self) -> None:
        Storage.destroy(self)
        heap.release(self._slots)

    def store_item(self, entry: Any) -> None:
        python.forget(heap.box(entry[1]))
        python.forget(heap.box(entry[2]))


@implements()
def _is_same_key(first: Any, second: Any) -> Any:
    """NumPy's numbers would compare with each item of a tuple."""
    return isinstance(first, tuple) == isinstance(second, tuple) and is_equal(first, second)


def code_of(key: Any) -> Any:
    return machine("lshr", machine("mul", scatter(key), _MIX), 2)


@stands_for(dict)
class Dict(Table):
    def __init__(self, items: Any = None) -> None:
        if items is not None:
            self.update(items)

    def missing(self, key: Any) -> Any:
        raise KeyError(key)

    def __getitem__(self, key: Any) -> Any:
        position = self.find(key, code_of(key))
        return self.missing(key) if position < 0 else borrow(self, position)[2]

    def __setitem__(self, key: Any, value: Any) -> None:
        touch(self)
        self.replace(key, value)

    def __delitem__(self, key: Any) -> None:
        self.pop(key)

    def __eq__(self, other: Any) -> Any:
        return (
            isinstance(other, dict)
            and len(self) == len(other)
            and all(key in other and is_equal(value, other[key]) for key, value in self.items())
        )

    def __or__(self, other: Any) -> Any:
        result = self.copy()
        result.update(other)
        return result

    def __ior__(self, other: Any) -> Any:
        self.update(other)
        return self

    def get(self, key: Any, default: Any = None) -> Any:
        position = self.find(key, code_of(key))
        return default if position < 0 else borrow(self, position)[2]

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def pop(self, key: Any, default: Any = ...) -> Any:
        position = self.find(key, code_of(key))
        if position >= 0:
            return self.take(position)[1]
        if default is ...:
            raise KeyError(key)
        return default

    def popitem(self, last: Any = True) -> Any:
        if not self:
            raise KeyError("dictionary is empty")
        self.tidy()
        return self.take(self._size - 1 if last else 0)

    def update(self, items: Any = (), /, **named: Any) -> None:
        for key, value in items.items() if isinstance(items, dict) else items:
            self[key] = value
        for key, value in named.items():
            self[key] = value

    def keys(self) -> Any:
        return View(self, Part.KEY, None)

    def values(self) -> Any:
        return View(self, Part.VALUE, None)

    def items(self) -> Any:
        return View(self, Part.BOTH, None)

    def copy_items(self, original: Any, visit: Any, duplicate: Any) -> None:
        for key, value in original.items():
            self.replace(duplicate(key, visit), duplicate(value, visit))

    def load(self, origin: Any) -> None:
        pairs = python.checked(c("PyMapping_Items", Address, origin))
        heap.add_to(heap.LOADED, 2 * c("PyList_Size", int, pairs))
        for position in range(c("PyList_Size", int, pairs)):
            pair = c("PyList_GetItem", Address, pairs, position)
            key = python.unbox_item(python.tuple_item(pair, 0), self, 1)
            self.add_entry(code_of(key), key, python.unbox_item(python.tuple_item(pair, 1), self, 2))
        python.forget(pairs)

    def refill(self, origin: Any) -> None:
        python.call_method(origin, "clear", null())
        for position in range(self._size):
            if (entry := borrow(self, position))[0] != GONE:
                key, value = heap.box(entry[1]), heap.box(entry[2])
                c("PyObject_SetItem", np.int32, origin, key, value)
                python.forget(key)
                python.forget(value)


@implements(dict.fromkeys)
def from_keys(keys: Any, value: Any = None) -> Any:
    return {key: value for key in keys}  # noqa: C420


@stands_for(collections.OrderedDict)
class OrderedDict(Dict):
    def move_to_end(self, key: Any) -> None:
        self[key] = self.pop(key)

    def __eq__(self, other: Any) -> Any:
        return in_python(False, operator.eq, self, other)


@stands_for(collections.defaultdict)
class DefaultDict(Dict):
    def __init__(self, factory: Any = None, items: Any = None) -> None:
        self.default_factory = factory
        Dict.__init__(self, items)

    def arguments(self) -> Any:
        return (self.default_factory,)

    def missing(self, key: Any) -> Any:
        if self.default_factory is None:
            raise KeyError(key)
        self[key] = value = self.default_factory()
        return value


@stands_for(collections.Counter)
class Counter(Dict):
    def missing(self, key: Any) -> Any:
        return 0

    def __delitem__(self, key: Any) -> None:
        self.pop(key, None)

    def update(self, items: Any = (), /, **named: Any) -> None:
        for key in items:
            self[key] += items[key] if isinstance(items, dict) else 1
        for key, count in named.items():
            self[key] += count

    def most_common(self, n: Any = None) -> Any:
        return sorted(self.items(), key=lambda pair: pair[1], reverse=True)[:n]

    __eq__ = OrderedDict.__eq__
    __or__ = __ior__ = None  # type: ignore[assignment]
