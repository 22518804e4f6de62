"""`copy.copy` and `copy.deepcopy`. `objects` writes the code of the first three functions."""

import copy
from types import FunctionType
from typing import Any

import numpy as np

from rlglue.compiler import layouts
from rlglue.compiler.kinds import Address, Object, Record, Tuple
from rlglue.compiler.library import heap
from rlglue.compiler.library.mappings import scatter
from rlglue.compiler.library.sequences import (
    in_python,
)
from rlglue.compiler.primitives import (
    address_of,
    at_compile_time,
    cast,
    kind_of,
    new_array,
    null,
    owner_of,
    peek,
    poke,
)
from rlglue.compiler.registry import implements
from rlglue.errors import CompileError


def twin_of(original: Any, visit: Any, duplicate: Any) -> Any:
    """A copy of a record."""


def with_items(original: Any, items: Any) -> Any:
    """A tuple of the original's class."""


def parts_of(original: Any) -> Any:
    """The fields of anything that is kept as a tuple is."""


@implements(copy.copy)
def shallow_copy(value: Any) -> Any:
    return _duplicate(value, (heap.add_to(heap.VISIT, 1), None), itself)


@implements(copy.deepcopy)
def deep_copy(value: Any) -> Any:
    """A visit is its number, and the blocks of the arrays that it has copied."""
    return _deeply(value, (heap.add_to(heap.VISIT, 1), {}))


def itself(value: Any, visit: Any) -> Any:
    return value


@implements()
def _deeply(value: Any, visit: Any) -> Any:
    return _duplicate(value, visit, _deeply)


def _duplicate(value: Any, visit: Any, duplicate: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.copy() if visit[1] is None else _copy_once(value, visit[1])
    if _is_a(kind_of(value), Record):
        return twin_of(value, visit, duplicate)
    if _is_a(kind_of(value), Tuple) and type(value) is not FunctionType:
        return with_items(value, tuple(duplicate(part, visit) for part in parts_of(value)))
    if _is_a(kind_of(value), Object) and not isinstance(value, str):
        if visit[1] is not None:
            if (key := (cast(address_of(value), int), 0)) in visit[1]:
                raise CompileError("Compiled code cannot deepcopy something that holds one generator twice.")
            visit[1][key] = 0
        return in_python(value, layouts.deep_copy, value)
    return value


def _copy_once(array: Any, blocks: Any) -> Any:
    """An array that is held twice has one copy."""
    key = cast(address_of(array), int), scatter((array.shape, array.strides))
    if key not in blocks:
        twin = array.copy()
        blocks[key] = cast(owner_of(twin), int)
        return twin
    heap.retain(block := cast(blocks[key], Address))
    return new_array(block, block + heap.HEADER, array.dtype.type, array.shape)


@at_compile_time
def _is_a(kind: Any, cls: type) -> bool:
    return isinstance(kind, cls)


def known_twin(original: Any, visit: Any) -> Any:
    block = address_of(original)
    return peek(block + heap.TWIN, Address) if peek(block + heap.VISITED, int) == visit[0] else null()


def note_twin(original: Any, twin: Any, visit: Any) -> None:
    poke(address_of(original) + heap.VISITED, visit[0])
    poke(address_of(original) + heap.TWIN, address_of(twin))
