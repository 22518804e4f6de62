"""The functions that run over all of something: sums, extremes, sorting and heaps."""

import functools
import heapq
import math
from typing import Any

import numpy as np

from rlglue.compiler.kinds import Tuple
from rlglue.compiler.library.sequences import collected, in_python, item_at
from rlglue.compiler.primitives import (
    at_compile_time,
    is_fixed,
)
from rlglue.compiler.registry import Struct, follows_caller, implements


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
        if type(total) is float and type(item) is float:  # Neumaier's method
            error += (total - (total + item)) + item if abs(total) >= abs(item) else (item - (total + item)) + total
        elif type(total) is float and not isinstance(item, int):
            total, error = _corrected(total, error), 0.0
        total = total + item
    return _corrected(total, error)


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
    if not items:
        raise TypeError("reduce() of empty iterable with no initial value")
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


class Mapped(Struct):
    function: Any
    rows: Any

    def __len__(self) -> Any:
        return len(self.rows)

    def at(self, position: Any) -> Any:
        return self.function(*item_at(self.rows, position))


@implements(map)
def mapped(function: Any, *iterables: Any) -> Any:
    """Turning each of a tuple's items into a list has no effects, and so keeps their kinds apart."""
    rows = zip(*iterables)
    return (
        tuple(function(*row) for row in rows) if is_fixed(rows) and is_conversion(function) else Mapped(function, rows)
    )


@at_compile_time
def is_conversion(function: Any) -> bool:
    return function in (list, tuple, int, float, np.array, np.asarray, np.stack, np.vstack, np.concatenate)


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
        if child + 1 < len(items) and not items[child] < items[child + 1]:
            child += 1
        items[position], position = items[child], child
    items[position] = item
    _rise(items, top, position)
