"""Sums, extremes and products of arrays. Sums and products run NumPy's own loops, and so round as NumPy does."""

from typing import Any

import numpy as np

from rlglue.compiler.library.arrays import (
    as_array,
    depth_of,
    empty,
    first_of,
    is_numeric,
    non_empty,
    row_of,
)
from rlglue.compiler.library.numbers import INTEGERS, NUMBERS
from rlglue.compiler.library.shaping import axis_within, transposed
from rlglue.compiler.library.ufuncs import inner_loop, loop_classes
from rlglue.compiler.primitives import address_of, at_compile_time, c, cast, kind_of, new_array, null, on_stack, poke
from rlglue.compiler.registry import implements, intrinsic


@at_compile_time
def _result_class(function: Any, cls: type) -> type:
    return type(function(np.ones(1, cls)))


def _folded(ufunc: Any, start: Any, line: Any, is_innermost: Any) -> Any:
    """NumPy adds pairwise along the axis that lies closest in memory, and in turn along any other."""
    cls = type(start)
    if not is_innermost or not issubclass(cls, np.floating):
        for entry in line:
            start = start + cast(entry, cls) if ufunc is np.add else start * cast(entry, cls)
        return start
    line, result, loop = as_array(line, cls), on_stack(start), inner_loop(ufunc, (cls, cls, cls))
    c(
        loop[0],
        None,
        on_stack((result, address_of(line), result)),
        on_stack(len(line)),
        on_stack((0, line.strides[0], 0)),
        loop[1],
    )
    return first_of(new_array(null(), result, cls, ()))


def _sum(line: Any, cls: Any, is_innermost: Any) -> Any:
    return _folded(np.add, cls(0), line, is_innermost)


def _product(line: Any, cls: Any, is_innermost: Any) -> Any:
    return _folded(np.multiply, cls(1), line, is_innermost)


def _mean(line: Any, cls: Any, is_innermost: Any) -> Any:
    return cls(_sum(line, cls, is_innermost) / np.float64(len(line)))


def _place_of_extreme(line: Any, is_largest: Any) -> Any:
    """The first NaN wins, and else the first of the extremes."""
    if len(line) == 0:
        raise ValueError("An empty array has no largest or smallest entry.")
    best, place = line[0], 0
    for position in range(len(line)):
        entry = line[position]
        if entry != entry:
            return position
        if entry > best if is_largest else entry < best:
            best, place = entry, position
    return place


def _argmax(line: Any, cls: Any, is_innermost: Any) -> Any:
    return cls(_place_of_extreme(line, is_largest=True))


def _argmin(line: Any, cls: Any, is_innermost: Any) -> Any:
    return cls(_place_of_extreme(line, is_largest=False))


def _extreme(ufunc: Any, line: Any) -> Any:
    if len(line) == 0:
        raise ValueError("An empty array has no largest or smallest entry.")
    best = line[0]
    for position in range(1, len(line)):
        best = ufunc(best, line[position])
    return best


def _max(line: Any, cls: Any, is_innermost: Any) -> Any:
    return _extreme(np.maximum, line)


def _min(line: Any, cls: Any, is_innermost: Any) -> Any:
    return _extreme(np.minimum, line)


def _any(line: Any, cls: Any, is_innermost: Any) -> Any:
    return cls(any(line))


def _all(line: Any, cls: Any, is_innermost: Any) -> Any:
    return cls(all(line))


def _count(line: Any, cls: Any, is_innermost: Any) -> Any:
    count = 0
    for entry in line:
        if entry:
            count += 1
    return cls(count)


@implements()
def _reduced(function: Any, on_line: Any, a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    if not (is_numeric(a) and (axis is None or isinstance(axis, INTEGERS))):
        return NotImplemented
    if not isinstance(a, np.ndarray):
        is_extreme = on_line is _max or on_line is _min or on_line is _argmax or on_line is _argmin
        return function(non_empty(a) if is_extreme else np.asarray(a), axis, keepdims=keepdims)
    cls = _result_class(function, a.dtype.type)
    if axis is None or a.ndim < 2:
        if axis is not None:
            axis_within(axis, 1)
        result = on_line(a if a.ndim == 1 else a.ravel(), cls, is_innermost=True)
        return np.full((1,) * a.ndim, result) if keepdims else result
    axis = axis_within(axis, a.ndim)
    moved = transposed(a, (*(at + 1 if at >= axis else at for at in range(a.ndim - 1)), axis))
    is_innermost = all(
        length == 1 or abs(stride) >= abs(moved.strides[-1]) for length, stride in zip(moved.shape, moved.strides)
    )
    result = empty(moved.shape[:-1], cls)
    _each_line(on_line, result, moved, is_innermost)
    return (
        result.reshape(tuple(1 if at == axis else length for at, length in enumerate(a.shape))) if keepdims else result
    )


def _each_line(on_line: Any, result: Any, a: Any, is_innermost: Any) -> None:
    if result.ndim == 0:
        poke(address_of(result), on_line(a, result.dtype.type, is_innermost), "element")
    else:
        for position in range(len(result)):
            _each_line(on_line, row_of(result, position), row_of(a, position), is_innermost)


def _register(function: Any, on_line: Any, *aliases: Any) -> None:
    def reduce(frame: Any, a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
        return frame.call(_reduced, function, on_line, a, axis, keepdims=keepdims)

    intrinsic(function, *aliases, *filter(None, [getattr(np.ndarray, function.__name__, None)]))(reduce)


for _function, _on_line in {np.sum: _sum, np.prod: _product, np.mean: _mean, np.any: _any, np.all: _all}.items():
    _register(_function, _on_line)
_register(np.max, _max, np.amax)
_register(np.min, _min, np.amin)
_register(np.argmax, _argmax)
_register(np.argmin, _argmin)
_register(np.count_nonzero, _count)


@implements(np.cumsum, np.ndarray.cumsum)
def running_sum(a: Any) -> Any:
    if not is_numeric(a):
        return NotImplemented
    a = np.ravel(a)
    result = np.array(a, _result_class(np.sum, a.dtype.type))
    for position in range(1, len(result)):
        result[position] += result[position - 1]
    return result


@implements(np.searchsorted, np.ndarray.searchsorted)
def insertion_place(a: Any, v: Any, side: Any = "left") -> Any:
    if not (isinstance(a, np.ndarray) and depth_of(kind_of(a)) == 1 and isinstance(v, NUMBERS)):
        return NotImplemented
    low, high, v = 0, len(a), np.asarray(v)[()]
    while low < high:
        middle = (low + high) >> 1
        is_after = not _is_less(v, a[middle]) if side == "right" else _is_less(a[middle], v)
        low, high = (middle + 1, high) if is_after else (low, middle)
    return np.int64(low)


def _is_less(a: Any, b: Any) -> Any:
    """NaN sorts last."""
    return bool(a < b or (b != b and a == a))


@implements(np.digitize)
def bin_of(x: Any, bins: Any) -> Any:
    if not (isinstance(x, NUMBERS) and depth_of(kind_of(bins)) == 1):
        return NotImplemented
    bins = np.asarray(bins)
    if all(bins[position - 1] <= bins[position] for position in range(1, len(bins))):
        return np.searchsorted(bins, x, "right")
    if not all(bins[position - 1] >= bins[position] for position in range(1, len(bins))):
        raise ValueError("bins must be monotonically increasing or decreasing")
    return len(bins) - np.searchsorted(bins[::-1], x, "right")


@implements(np.matmul)
def matrix_product(a: Any, b: Any, out: Any = None) -> Any:
    if not (1 <= depth_of(kind_of(a)) <= 2 and 1 <= depth_of(kind_of(b)) <= 2) or out is not None:
        return NotImplemented
    if not (isinstance(a, np.ndarray) and isinstance(b, np.ndarray)):
        return np.matmul(np.asarray(a), np.asarray(b))
    classes = loop_classes(np.matmul, kind_of((a, b)))
    if a.shape[-1] != b.shape[0]:
        raise ValueError(f"shapes {a.shape} and {b.shape} are not aligned")
    left, right = as_array(a, classes[0]), as_array(b, classes[1])
    result = empty(a.shape[:-1] + b.shape[1:], classes[2])
    # As NumPy passes them: a dimension that a vector lacks has length 1 and stride 0.
    rows, columns = (
        (len(a), left.strides[0], result.strides[0]) if a.ndim == 2 else (1, 0, 0),
        (b.shape[1], right.strides[1], result.strides[-1]) if b.ndim == 2 else (1, 0, 0),
    )
    steps = (0, 0, 0, rows[1], left.strides[-1], right.strides[0], columns[1], rows[2], columns[2])
    loop, places = inner_loop(np.matmul, classes), (address_of(left), address_of(right), address_of(result))
    c(loop[0], None, on_stack(places), on_stack((1, rows[0], len(b), columns[0])), on_stack(steps), loop[1])
    return result if result.ndim else first_of(result)


@implements(np.dot, np.ndarray.dot)
def dot(a: Any, b: Any) -> Any:
    return matrix_product(a, b)


@implements(np.inner)
def inner(a: Any, b: Any) -> Any:
    return matrix_product(a, b) if depth_of(kind_of(b)) == 1 else NotImplemented


@implements(np.outer)
def outer(a: Any, b: Any) -> Any:
    return np.ravel(a)[:, None] * np.ravel(b) if is_numeric(a) and is_numeric(b) else NotImplemented


@implements(np.linalg.norm)
def norm(a: Any) -> Any:
    if not is_numeric(a):
        return NotImplemented
    a = np.ravel(a)
    a = a if issubclass(a.dtype.type, np.floating) else a.astype(float)
    return np.sqrt(a.dot(a))
