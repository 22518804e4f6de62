"""Views of an array in another shape, arrays put together, and where their entries are."""

import math
import operator
from typing import Any

import numpy as np

from rlglue.compiler.kinds import Array
from rlglue.compiler.library.arrays import (
    as_shape,
    broadcast,
    class_of_numbers,
    common_shape,
    copy_into,
    depth_of,
    empty,
    flat,
    is_numeric,
    is_packed,
    is_shape,
    non_empty,
    row_of,
)
from rlglue.compiler.library.numbers import INTEGERS, NUMBERS
from rlglue.compiler.library.sequences import in_python
from rlglue.compiler.primitives import address_of, at_compile_time, is_contiguous, kind_of, view
from rlglue.compiler.registry import implements
from rlglue.errors import CompileError


@at_compile_time
def is_array(kind: Any) -> bool:
    return isinstance(kind, Array)


def transposed(a: Any, order: Any) -> Any:
    return view(a, address_of(a), tuple(a.shape[axis] for axis in order), tuple(a.strides[axis] for axis in order))


@implements(np.ndarray.T, np.ndarray.transpose, np.transpose)
def transpose(a: Any) -> Any:
    if not is_array(kind_of(a)):
        return NotImplemented
    return a if a.ndim < 2 else view(a, address_of(a), a.shape[::-1], a.strides[::-1])


def axis_within(axis: Any, ndim: Any) -> Any:
    if not -ndim <= axis < ndim:
        raise np.exceptions.AxisError(axis, ndim)
    return operator.index(axis) % ndim


@implements(np.ndarray.ravel, np.ravel)
def ravel(a: Any) -> Any:
    if not is_array(kind_of(a)):
        return np.array(a).ravel() if is_numeric(a) else NotImplemented
    return flat(a) if is_contiguous(a) or is_packed(a) else flatten(a)


@implements(np.ndarray.flatten)
def flatten(a: Any) -> Any:
    return flat(a.copy()) if is_array(kind_of(a)) else NotImplemented


@implements(np.ndarray.reshape, np.reshape)
def reshape(a: Any, *lengths: Any) -> Any:
    if not (is_numeric(a) and all(is_shape(length) for length in lengths)):
        return NotImplemented
    if not isinstance(a, np.ndarray):
        return np.array(a).reshape(*lengths)
    wanted = as_shape(lengths[0] if len(lengths) == 1 else lengths)
    given = math.prod(tuple(length if length >= 0 else 1 for length in wanted))
    shape = tuple(length if length >= 0 else a.size // max(given, 1) for length in wanted)
    if math.prod(shape) != a.size or sum(length < 0 for length in wanted) > 1:
        raise ValueError(f"cannot reshape array of size {a.size} into shape {wanted}")
    packed = view(a, address_of(a), shape)
    if is_contiguous(a) or is_packed(a):
        return packed
    if a.ndim == 1:
        return view(a, address_of(a), shape, tuple(stride // a.itemsize * a.strides[0] for stride in packed.strides))
    return in_python(view(a.copy(), address_of(a), shape, packed.strides), np.reshape, a, shape)


@implements(np.expand_dims)
def with_axis(a: Any, axis: Any) -> Any:
    if not (is_array(kind_of(a)) and isinstance(axis, INTEGERS)):
        return NotImplemented
    axis, widened = axis_within(axis, a.ndim + 1), a[..., None]
    order = tuple(at if at < axis else a.ndim if at == axis else at - 1 for at in range(a.ndim + 1))
    return transposed(widened, order)


@implements(np.ndarray.squeeze, np.squeeze)
def squeeze(a: Any) -> Any:
    """How many dimensions are left is known only when it runs."""
    if not is_array(kind_of(a)):
        return NotImplemented
    if a.ndim > 0:
        for axis in range(a.ndim):
            if a.shape[axis] == 1:
                return squeeze(transposed(a, tuple(at + 1 if at >= axis else at for at in range(a.ndim - 1))))
    return a


@implements(np.concatenate)
def concatenate(arrays: Any, axis: Any = 0) -> Any:
    if isinstance(arrays, np.ndarray) or not isinstance(axis, INTEGERS) or depth_of(kind_of(arrays)) < 2:
        return NotImplemented
    parts = [np.asarray(part) for part in arrays]
    if not parts:
        raise ValueError("need at least one array to concatenate")
    axis, length = axis_within(axis, parts[0].ndim), 0
    for part in parts:
        length += part.shape[axis]
    result = empty(
        tuple(length if at == axis else size for at, size in enumerate(parts[0].shape)),
        class_of_numbers(parts) or _never(),
    )
    start = address_of(result)
    for part in parts:
        if any(at != axis and part.shape[at] != size for at, size in enumerate(result.shape)):
            raise ValueError("all the input array dimensions except for the concatenation axis must match exactly")
        _copy(result, start, part)
        start += part.shape[axis] * result.strides[axis]
    return result


def _never() -> Any:
    raise CompileError("There is nothing to put together.")


@implements()
def _copy(result: Any, start: Any, part: Any) -> None:
    copy_into(view(result, start, part.shape, result.strides), part)


@implements(np.append)
def append(a: Any, values: Any) -> Any:
    return np.concatenate((np.ravel(a), np.ravel(values))) if is_numeric(a) and is_numeric(values) else NotImplemented


@implements(np.hstack)
def side_by_side(arrays: Any) -> Any:
    return np.concatenate(arrays) if depth_of(kind_of(arrays)) == 2 else NotImplemented


@implements(np.stack)
def stack(arrays: Any) -> Any:
    return non_empty(arrays).copy() if is_numeric(arrays) else NotImplemented


@implements(np.flatnonzero)
def flat_nonzero(a: Any) -> Any:
    if not is_numeric(a):
        return NotImplemented
    entries, count = np.ravel(a), 0
    result = empty((len(entries),), np.int64)
    for position, entry in enumerate(entries):
        result[count] = position
        count += bool(entry)  # no branch, which ties in random places would mispredict
    return result[:count]


@implements(np.nonzero, np.ndarray.nonzero)
def nonzero(a: Any) -> Any:
    if not is_numeric(a) or isinstance(a, NUMBERS):
        return NotImplemented
    a = np.asarray(a)
    return (flat_nonzero(a),) if a.ndim == 1 else np.unravel_index(flat_nonzero(a), a.shape)


@implements(np.argwhere)
def places_of(a: Any) -> Any:
    return np.array(np.nonzero(a)).T if is_array(kind_of(a)) and a.ndim else NotImplemented


@implements(np.isclose)
def are_close(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Any:
    if not (
        is_array(kind_of(a)) and isinstance(b, (np.ndarray, *NUMBERS)) and issubclass(class_of_numbers(b), np.floating)
    ):
        return NotImplemented
    return (abs(a - b) <= atol + rtol * abs(b)) & np.isfinite(b) | (a == b)


@implements(np.unravel_index)
def unravel_index(index: Any, shape: Any) -> Any:
    if not (isinstance(index, INTEGERS) or (is_array(kind_of(index)) and index.dtype.type is np.int64)) or not is_shape(
        shape
    ):
        return NotImplemented
    index, shape = np.int64(index) if isinstance(index, INTEGERS) else index, as_shape(shape)
    if np.any(index < 0) or np.any(index >= math.prod(shape)):
        raise ValueError("index is out of bounds for the shape")
    return tuple(index // math.prod(shape[axis + 1 :]) % shape[axis] for axis in range(len(shape)))


@implements(np.ravel_multi_index)
def ravel_multi_index(index: Any, shape: Any) -> Any:
    if depth_of(kind_of(index)) != 1 or depth_of(kind_of(shape)) != 1:
        return NotImplemented
    result = 0
    if len(index) != len(shape):
        raise ValueError("parameter multi_index must be a sequence of the shape's length")
    for position, length in zip(index, shape):
        if not 0 <= operator.index(position) < length:
            raise ValueError("invalid entry in coordinates array")
        result = result * operator.index(length) + operator.index(position)
    return np.int64(result)


@at_compile_time
def _common_class(first: Any, second: Any) -> Any:
    return np.result_type(*(side.dtype if isinstance(side, Array) else side.cls(1) for side in (first, second))).type


@implements(np.where)
def where(condition: Any, x: Any = ..., y: Any = ...) -> Any:
    if x is ...:
        return nonzero(condition)
    if not (is_numeric(condition) and is_numeric(x) and is_numeric(y)):
        return NotImplemented
    if not (isinstance(x, (np.ndarray, *NUMBERS)) and isinstance(y, (np.ndarray, *NUMBERS))):
        return np.where(
            condition, *(choice if isinstance(choice, NUMBERS) else np.asarray(choice) for choice in (x, y))
        )
    cls = _common_class(kind_of(x), kind_of(y))
    operands = np.asarray(condition, bool), np.asarray(x, cls), np.asarray(y, cls)
    result = empty(common_shape(*operands), cls)
    _choose(result, *(broadcast(operand, result.shape) for operand in operands))
    return result


def _choose(result: Any, condition: Any, x: Any, y: Any) -> None:
    if result.ndim == 0:
        copy_into(result, x if condition else y)
    else:
        for position in range(len(result)):
            _choose(row_of(result, position), row_of(condition, position), row_of(x, position), row_of(y, position))


@implements(np.array_equal)
def are_equal(a: Any, b: Any) -> Any:
    if not (is_numeric(a) and is_numeric(b)):
        return NotImplemented
    a, b = np.asarray(a), np.asarray(b)
    return a.ndim == b.ndim and a.shape == b.shape and bool(np.all(a == b))
