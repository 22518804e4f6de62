"""Indexing an array by numbers, and by arrays of numbers or truth values."""

from typing import Any

import numpy as np

from rlglue.compiler.library.arrays import (
    apart_from,
    as_array,
    broadcast,
    class_of_numbers,
    common_shape,
    copy_into,
    empty,
    general,
    is_numeric,
    row_of,
)
from rlglue.compiler.library.numbers import FLOATS, INTEGERS
from rlglue.compiler.library.sequences import unpacked
from rlglue.compiler.library.shaping import transposed
from rlglue.compiler.primitives import address_of, at_compile_time, cast, kind_of, view
from rlglue.compiler.registry import Static, follows_caller, implements, optimised
from rlglue.errors import CompileError


@implements()
def as_index(part: Any) -> Any:
    """An integer, or an array of integers or of truth values."""
    if part is None or isinstance(part, bool | np.bool_):
        raise CompileError(f"An array's index is {part}, which in NumPy adds a dimension. Give it an integer.")
    if isinstance(part, INTEGERS):
        return cast(part, int)
    if isinstance(part, FLOATS) or not is_numeric(part):
        raise IndexError("only integers, slices, ellipsis, None and integer or boolean arrays are valid indices")
    if not isinstance(part, np.ndarray):
        return as_index(np.array(part, class_of_numbers(part) or np.int64))
    if issubclass(part.dtype.type, FLOATS):
        raise IndexError("arrays used as indices must be of integer (or boolean) type")
    return part if part.ndim else as_index(part[()])


@optimised("noinline cold")
def refuse_index(index: Any, length: Any, axis: Any) -> None:
    raise IndexError(f"index {index} is out of bounds for axis {axis} with size {length}")


@follows_caller
def by_tuple(a: Any, key: Any, is_store: Any, value: Any, count: Static = 0) -> Any:
    """Index by a tuple of any length."""
    if len(key) == count:
        if not is_store:
            return a[unpacked(key, count)]
        a[unpacked(key, count)] = value
        return None
    if count == a.ndim:
        raise IndexError("too many indices for array")
    return by_tuple(a, key, is_store, value, count + 1)


@at_compile_time
def _plan(kind: Any, axes: tuple[int, ...], indices: Any) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The axes that the arrays index, a mask's all listed, and the others."""
    counts = [index.ndim if index.dtype is np.bool_ else 1 for index in indices.items]
    taken = tuple(axis + extra for axis, count in zip(axes, counts, strict=True) for extra in range(count))
    return taken, tuple(axis for axis in range(kind.ndim) if axis not in taken)


@at_compile_time
def _order(count: int, others: int, place: int) -> tuple[int, ...]:
    """The result's axes, counted with those of the index arrays first."""
    return (*range(count, count + place), *range(count), *range(count + place, count + others))


@at_compile_time
def _inverse(order: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(map(order.index, range(len(order))))


def _positions(a: Any, axes: Static, indices: Any) -> Any:
    """One array of integers for each indexed axis."""
    if not indices:
        return ()
    index, rest = indices[0], _positions(a, axes[1:], indices[1:])
    if index.dtype.type is not np.bool_:
        return (index, *rest)
    if index.size and index.shape != a.shape[axes[0] : axes[0] + index.ndim]:
        raise IndexError(f"boolean index did not match indexed array: its shape is {index.shape}")
    return np.nonzero(index) + rest


def _offsets(a: Any, taken: Static, positions: Any) -> Any:
    """How many bytes from the array's start each selected part lies."""
    result = np.zeros(common_shape(*positions), np.int64)
    if not all(all(n in (1, m) for n, m in zip(index.shape[::-1], result.shape[::-1])) for index in positions):
        raise IndexError("shape mismatch: indexing arrays could not be broadcast together")
    tuple(
        _add_offsets(result, broadcast(index, result.shape), a.shape[axis], a.strides[axis], axis)
        for index, axis in zip(positions, taken)
    )
    return result


def _add_offsets(result: Any, index: Any, length: Any, stride: Any, axis: Any) -> Any:
    for position in range(len(result)):
        if result.ndim > 1:
            _add_offsets(result[position], index[position], length, stride, axis)
        else:
            result[position] += _checked(cast(index[position], int), length, axis) * stride


@optimised("alwaysinline")
def _checked(index: Any, length: Any, axis: Any) -> Any:
    if not -length <= index < length:
        refuse_index(index, length, axis)
    return index + length if index < 0 else index


def _move(packed: Any, rest: Any, offsets: Any, is_store: Any) -> None:
    """Copy between the rows of `packed` and the parts of an array that look like `rest`, each at its offset."""
    for position in range(len(offsets)):
        if offsets.ndim > 1:
            _move(row_of(packed, position), rest, offsets[position], is_store)
        else:
            part = view(rest, address_of(rest) + offsets[position], rest.shape, rest.strides)
            copy_into(part, row_of(packed, position)) if is_store else copy_into(row_of(packed, position), part)


def _is_plain(a: Any, indices: Any) -> Any:
    return a.ndim == 1 and indices[0].ndim == 1 and indices[0].dtype.type is not np.bool_


@at_compile_time
def _picks_rows(kind: Any, axes: tuple[int, ...], indices: Any) -> bool:
    """As in `weights[tiles]`, whose rows are too short to be worth a call each."""
    return kind.ndim == 2 and axes == (0,) and indices.items[0].ndim == 1 and indices.items[0].dtype is not np.bool_


def _selection(a: Any, axes: Static, indices: Any) -> Any:
    taken, others = _plan(kind_of(a), axes, kind_of(indices))
    rest = view(a, address_of(a), tuple(a.shape[axis] for axis in others), tuple(a.strides[axis] for axis in others))
    return rest, _offsets(a, taken, _positions(a, axes, indices))


def gathered(a: Any, axes: Static, indices: Any, place: Static) -> Any:
    if _is_plain(a, indices):
        result = empty(indices[0].shape, a.dtype.type)
        for position, index in enumerate(indices[0]):
            result[position] = a[_checked(cast(index, int), len(a), 0)]
        return result
    if _picks_rows(kind_of(a), axes, kind_of(indices)):
        result = empty((len(indices[0]), a.shape[1]), a.dtype.type)
        for position, index in enumerate(indices[0]):
            row = _checked(cast(index, int), len(a), 0)
            for column in range(a.shape[1]):
                result[position, column] = a[row, column]
        return result
    rest, offsets = _selection(a, axes, indices)
    result = empty(offsets.shape + rest.shape, a.dtype.type)
    _move(result, rest, offsets, is_store=False)
    return transposed(result, _order(offsets.ndim, rest.ndim, place)) if place else result


@implements()
def scatter(a: Any, axes: Static, indices: Any, place: Static, value: Any) -> None:
    if _is_plain(a, indices) and isinstance(value, np.ndarray) and value.ndim == 1:
        source, places = (apart_from(general(a)[::-1], array) for array in (value, indices[0]))
        source = broadcast(source, places.shape)
        for index in places:
            _checked(cast(index, int), len(a), 0)
        for position, index in enumerate(places):
            a[index] = cast(source[position], a.dtype.type)
        return
    rest, offsets = _selection(a, axes, indices)
    order, shape = _order(offsets.ndim, rest.ndim, place), offsets.shape + rest.shape
    source = broadcast(
        value.copy() if isinstance(value, np.ndarray) else as_array(value, a.dtype),
        tuple(shape[axis] for axis in order),
    )
    _move(transposed(source, _inverse(order)), rest, offsets, is_store=True)
