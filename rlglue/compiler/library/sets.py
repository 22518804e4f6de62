"""Sets."""

from typing import Any

from rlglue.compiler.kinds import Address
from rlglue.compiler.library import heap, python
from rlglue.compiler.library.copying import itself
from rlglue.compiler.library.mappings import Part, Table, View, code_of
from rlglue.compiler.library.sequences import in_python
from rlglue.compiler.primitives import (
    address_of,
    borrow,
    c,
    poke,
    touch,
)
from rlglue.compiler.registry import stands_for


@stands_for(set, frozenset)
class Set(Table):
    """Membership is ours. The order of a loop is an accident of CPython's table, so Python's set gets every change."""

    _is_out_of_order: bool

    def __init__(self, items: Any = None) -> None:
        if items is not None:
            self.learn(items)
            poke(address_of(self) + heap.ORIGIN, python.made_by(type(self), items))

    def learn(self, items: Any) -> None:
        for item in items:
            self.replace(item, None)
        self._is_out_of_order = True

    def __iter__(self) -> Any:
        if self._is_out_of_order:
            self.reload()
        return iter(View(self, Part.KEY, None))

    def reload(self) -> None:
        items = [item for item in View(self, Part.KEY, None)]  # noqa: C416  (it keeps them alive meanwhile)
        Table.clear(self)
        self._is_out_of_order = False
        python.with_lock(Set.load, self, heap.origin_of(address_of(self)))
        items.clear()

    def load(self, origin: Any) -> None:
        items = python.checked(c("PySequence_List", Address, origin))
        heap.add_to(heap.LOADED, c("PyList_Size", int, items))
        for position in range(c("PyList_Size", int, items)):
            item = python.unbox_item(c("PyList_GetItem", Address, items, position), self, 1)
            self.add_entry(code_of(item), item, None)
        python.forget(items)

    def store(self) -> None:
        """Only the items can be out of date."""
        if python.holds_objects(self):
            for position in range(self._size):
                self.store_item(borrow(self, position))

    def add(self, item: Any) -> None:
        if item not in self:
            touch(self)
            self.learn((item,))
            in_python(None, set.add, self, item)

    def discard(self, item: Any) -> None:
        position = self.find(item, code_of(item))
        if position >= 0:
            self.take(position)
            in_python(None, set.discard, self, item)

    def remove(self, item: Any) -> None:
        if item not in self:
            raise KeyError(item)
        self.discard(item)

    def pop(self) -> Any:
        if not self:
            raise KeyError("pop from an empty set")
        item = in_python(next(iter(self)), set.pop, self)
        self.take(self.find(item, code_of(item)))
        return item

    def update(self, *others: Any) -> None:
        touch(self)
        for items in others:
            self.learn(items)
            in_python(None, set.update, self, items)

    def clear(self) -> None:
        Table.clear(self)
        in_python(None, set.clear, self)

    def difference_update(self, items: Any) -> None:
        in_python(None, set.difference_update, self, items)
        self.reload()

    def intersection_update(self, items: Any) -> None:
        in_python(None, set.intersection_update, self, items)
        self.reload()

    def __ior__(self, other: Any) -> Any:
        if isinstance(self, frozenset):
            return NotImplemented
        self.update(other)
        return self

    def __isub__(self, other: Any) -> Any:
        if isinstance(self, frozenset):
            return NotImplemented
        self.difference_update(other)
        return self

    def __iand__(self, other: Any) -> Any:
        if isinstance(self, frozenset):
            return NotImplemented
        self.intersection_update(other)
        return self

    def copy_items(self, original: Any, visit: Any, duplicate: Any) -> None:
        Set.__init__(self, original if duplicate is itself else [duplicate(item, visit) for item in original])
