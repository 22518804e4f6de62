"""Lists, deques, and tuples whose length is not known when compiling."""

import collections
import copy
import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from rlglue.compiler.kinds import Address
from rlglue.compiler.library import heap, python
from rlglue.compiler.library.numbers import INTEGERS
from rlglue.compiler.library.sequences import (
    collected,
    is_equal,
    item_at,
    new,
    position_in,
    sliced,
    span,
)
from rlglue.compiler.primitives import (
    address_of,
    borrow,
    c,
    drop,
    handle,
    holds_references,
    item_size,
    null,
    poke,
    put,
    touch,
)
from rlglue.compiler.registry import Struct, optimised, stands_for

ROOM = 64  # bytes inside a container's own block, so that a short one needs no second


class Storage:
    """Items in a row, which Python's object is refilled from when they have changed."""

    _data: Address
    _size: int
    _capacity: int
    _block: Address
    _is_changed: bool

    if TYPE_CHECKING:
        refill: Any
        store_item: Any

        def __iter__(self) -> Any: ...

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

    def ensure_origin(self) -> None:
        block = address_of(self)
        if not heap.origin_of(block):
            poke(block + heap.ORIGIN, python.call_once(handle(type(self)), heap.box(self.arguments())))
            self._is_changed = True

    def store(self) -> None:
        if self._is_changed:
            self._is_changed = False
            self.refill(heap.origin_of(address_of(self)))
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
            if is_equal(other, item):
                total += 1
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


class Unchanging(Struct):
    """A loop over a deque, which must stay as it was."""

    items: Any
    data: Any
    size: Any

    def __len__(self) -> Any:
        if self.items._data != self.data or self.items._size != self.size:
            raise RuntimeError("deque mutated during iteration")
        return self.size

    def at(self, position: Any) -> Any:
        return borrow(self.items, position)


@stands_for(collections.deque)
class Deque(List):
    def __init__(self, iterable: Any = None, maxlen: Any = None) -> None:
        self.maxlen = None if maxlen is None else operator.index(maxlen)
        if iterable is not None:
            self.extend(iterable)

    def arguments(self) -> Any:
        return (), self.maxlen

    def __iter__(self) -> Any:
        return Unchanging(self, self._data, self._size)

    def __add__(self, other: Any) -> Any:
        return (
            collections.deque([*self, *other], self.maxlen) if isinstance(other, collections.deque) else NotImplemented
        )

    def __mul__(self, count: Any) -> Any:
        return collections.deque(list(self) * count, self.maxlen)

    __rmul__ = __mul__

    def extend(self, items: Any) -> None:
        List.extend(self, collected(list, items))

    def insert(self, key: Any, item: Any) -> None:
        if self._size == self.maxlen:
            raise IndexError("deque already at its maximum size")
        List.insert(self, key, item)

    def __getitem__(self, key: Any) -> Any:
        return borrow(self, position_in(key, self._size))

    def append(self, item: Any) -> None:
        List.append(self, item)
        if self.maxlen is not None and self._size > self.maxlen:
            self.remove_at(0)

    def appendleft(self, item: Any) -> None:
        List.insert(self, 0, item)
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
