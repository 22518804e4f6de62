"""Making arrays, and copying into them."""

import math
import operator
import warnings
from typing import Any

import numpy as np

from rlglue.compiler.kinds import NONE, Address, Array, Kind, Record, Scalar, Tuple
from rlglue.compiler.library import heap
from rlglue.compiler.library.numbers import INTEGERS, NUMBERS, NUMPY_CLASSES, as_python, to_class
from rlglue.compiler.library.sequences import Enumerated, Zipped, in_python, unpacked, usual_length
from rlglue.compiler.primitives import (
    address_of,
    at_compile_time,
    c,
    cast,
    is_contiguous,
    is_fixed,
    kind_of,
    new_array,
    null,
    on_stack,
    peek,
    poke,
    view,
)
from rlglue.compiler.registry import Static, follows_caller, implements, optimised
from rlglue.errors import CompileError


@at_compile_time
def class_for(dtype: Any) -> Any:
    """The class of a dtype's numbers, or None if the library lacks it."""
    cls = None if isinstance(dtype, Kind) else np.dtype(dtype).type
    return cls if cls in NUMPY_CLASSES else None


@at_compile_time
def depth_of(kind: Any) -> int:
    """How many dimensions a value has as an array, or −1 if it is not all numbers nested alike."""
    return _depth(kind)


def _depth(kind: Any) -> int:
    if isinstance(kind, Array):
        return kind.ndim
    if isinstance(kind, Scalar):
        return 0
    if not (
        (isinstance(kind, Record | Tuple) and issubclass(kind.cls, list | tuple | range))
        or kind.cls.__name__ == "deque"
    ):
        return -1
    parts = [kind.field("item").kind] if isinstance(kind, Record) else kind.items
    depths = {_depth(member) for part in parts for member in part.members if member != NONE or part == NONE} or {0}
    return depths.pop() + 1 if len(depths) == 1 and -1 not in depths else -1


def is_numeric(value: Any) -> Any:
    return depth_of(kind_of(value)) >= 0


@at_compile_time
def promoted(first: Any, second: Any) -> Any:
    classes = [
        np.dtype(int if cls not in NUMPY_CLASSES and cls is not bool and issubclass(cls, int) else cls)
        for cls in (first, second)
        if cls
    ]
    return np.result_type(*classes).type if classes else None


@implements()
def class_of_numbers(value: Any) -> Any:
    """The class that holds all the numbers in a value, or None if there are none."""
    if value is None:
        raise CompileError("Compiled code cannot make an array that holds None.")
    if isinstance(value, np.ndarray):
        return value.dtype.type
    if isinstance(value, NUMBERS):
        return promoted(None, type(value))
    if is_fixed(value):
        return promoted(class_of_numbers(value[0]), class_of_numbers(value[1:])) if value else None
    cls = None
    for item in value:
        cls = promoted(cls, class_of_numbers(item))
    return cls


@implements()
def _shape_of(value: Any) -> Any:
    if value is None:
        raise CompileError("Compiled code cannot make an array that holds None.")
    if isinstance(value, np.ndarray):
        return value.shape
    if depth_of(kind_of(value)) < 2:
        return () if isinstance(value, NUMBERS) else (len(value),)
    if len(value) == 0:
        raise CompileError("Compiled code cannot make an array of an empty list of rows. Test its length first.")
    return (len(value), *_shape_of(next(iter(value))))


@implements()
def empty(shape: Any, cls: Any) -> Any:
    size = float(np.dtype(cls).itemsize)
    for length in shape:
        if length < 0:
            raise ValueError("negative dimensions are not allowed")
        size *= length
    if size > 2.0**46:
        raise MemoryError
    block = heap.allocate(math.prod(shape) * np.dtype(cls).itemsize)
    return new_array(block, block + heap.HEADER, cls, shape)


@implements()
def as_shape(shape: Any) -> Any:
    if isinstance(shape, list):
        if len(shape) != _usual_length(kind_of(shape)):
            raise CompileError("Compiled code needs to know how many dimensions a shape has. Give it as a tuple.")
        return as_shape(unpacked(shape, _usual_length(kind_of(shape))))
    return tuple(operator.index(length) for length in shape) if isinstance(shape, tuple) else (operator.index(shape),)


@at_compile_time
def _usual_length(kind: Any) -> int:
    return usual_length(kind)


def is_shape(shape: Any) -> Any:
    return (
        isinstance(shape, INTEGERS)
        or is_fixed(shape)
        or (isinstance(shape, list) and _usual_length(kind_of(shape)) > 0)
    )


@implements(np.empty)
def new_empty(shape: Any, dtype: Static = float) -> Any:
    return empty(as_shape(shape), class_for(dtype)) if class_for(dtype) and is_shape(shape) else NotImplemented


@implements(np.zeros)
def zeros(shape: Any, dtype: Static = float) -> Any:
    result = new_empty(shape, dtype)
    if result is not NotImplemented:
        c("memset", Address, address_of(result), np.int32(0), result.size * result.itemsize)
    return result


@implements(np.ones)
def ones(shape: Any, dtype: Static = float) -> Any:
    return full(shape, 1, class_for(dtype)) if class_for(dtype) else NotImplemented


@implements(np.full)
def full(shape: Any, fill_value: Any, dtype: Static = None) -> Any:
    if not isinstance(fill_value, NUMBERS):
        return NotImplemented
    result = new_empty(shape, class_of_numbers(fill_value) if dtype is None else dtype)
    if result is not NotImplemented:
        fill(result, cast(fill_value, result.dtype.type))
    return result


@implements(np.full_like)
def full_like(a: Any, fill_value: Any, dtype: Static = None) -> Any:
    if not is_numeric(a):
        return NotImplemented
    a = np.asarray(a)
    return np.full(a.shape, fill_value, a.dtype if dtype is None else dtype)


@implements(np.zeros_like, np.empty_like)
def zeros_like(a: Any, dtype: Static = None) -> Any:
    return full_like(a, 0, dtype)


@implements(np.ones_like)
def ones_like(a: Any, dtype: Static = None) -> Any:
    return full_like(a, 1, dtype)


@implements(np.arange)
def arange(start: Any, stop: Any = None, step: Any = 1) -> Any:
    if not (type(start) in (int, np.int64) and type(stop) in (int, np.int64, type(None)) and type(step) is int):
        return NotImplemented
    if step == 0:
        raise ZeroDivisionError("division by zero")
    return np.array(range(0, start, step) if stop is None else range(start, stop, step), np.int64)


@implements(np.eye, np.identity)
def identity(n: Any) -> Any:
    result = np.zeros((n, n))
    for position in range(n):
        result[position, position] = 1.0
    return result


@implements(np.copy, np.ndarray.copy)
def copied(a: Any) -> Any:
    return array(a)


@implements(np.array)
@follows_caller
def array(value: Any, dtype: Static = None) -> Any:
    if not is_numeric(value) or (dtype is not None and not class_for(dtype)):
        return NotImplemented
    result = empty(_shape_of(value), (class_of_numbers(value) or np.float64) if dtype is None else class_for(dtype))
    _fill_from(result, value)
    return result


@implements()
@follows_caller
def _fill_from(target: Any, value: Any) -> None:
    if isinstance(value, np.ndarray):
        if value.shape != target.shape:
            raise ValueError("setting an array element with a sequence. The requested array has an inhomogeneous shape")
        copy_into(target, value)
    elif target.ndim == 0:
        set_element(target, value)
    elif len(value) != len(target):
        raise ValueError("setting an array element with a sequence. The requested array has an inhomogeneous shape")
    else:
        for position, item in Enumerated(iter(value), 0):
            _fill_from(target[position, ...], item)


@implements(np.asarray, np.asanyarray)
@follows_caller
def as_array(value: Any, dtype: Static = None) -> Any:
    is_ready = (
        isinstance(value, np.ndarray) and is_numeric(value) and (dtype is None or class_for(dtype) is value.dtype.type)
    )
    return value if is_ready else array(value, dtype)


@implements()
def non_empty(value: Any) -> Any:
    """As `np.asarray`, where an empty list is an error, so that its float type need not be allowed for."""
    if isinstance(value, np.ndarray):
        return value
    cls = class_of_numbers(value)
    if cls is None:
        raise ValueError("This operation needs at least one number, and the sequence is empty.")
    return np.array(value, cls)


@implements(np.ndarray.astype)
def converted(a: Any, dtype: Static) -> Any:
    return array(a, dtype) if dtype is not None else NotImplemented


@implements(np.ndarray.size, np.size)
def size_of(a: Any) -> Any:
    return math.prod(a.shape) if isinstance(a, np.ndarray) and is_numeric(a) else NotImplemented


@implements(np.ndarray.itemsize)
def item_size_of(a: Any) -> Any:
    return a.dtype.itemsize if is_numeric(a) else NotImplemented


@implements(np.shape)
def shape_of(a: Any) -> Any:
    return a.shape if isinstance(a, np.ndarray) else NotImplemented


def truth(a: Any) -> Any:
    if a.size != 1:
        raise ValueError("The truth value of an array with more than one element is ambiguous. Use a.any() or a.all()")
    return bool(first_of(a))


def first_of(a: Any) -> Any:
    return peek(address_of(a), a.dtype.type, "element")


@implements(np.ndarray.item)
def only_item(a: Any) -> Any:
    if not is_numeric(a):
        return NotImplemented
    if a.size != 1:
        raise ValueError("can only convert an array of size 1 to a Python scalar")
    return as_python(first_of(a))


@implements(np.ndarray.tolist)
def as_list(a: Any) -> Any:
    if not is_numeric(a):
        return NotImplemented
    return only_item(a) if a.ndim == 0 else [as_list(a[position, ...]) for position in range(len(a))]


def is_same_view(a: Any, b: Any) -> Any:
    return address_of(a) == address_of(b) and a.shape == b.shape and a.strides == b.strides


def is_packed(a: Any) -> Any:
    """Whether the entries lie in a row, in C's order."""
    expected = a.itemsize
    for axis in range(a.ndim - 1, -1, -1):
        if a.shape[axis] != 1 and a.strides[axis] != expected:
            return False
        expected *= a.shape[axis]
    return True


def flat(a: Any) -> Any:
    """A packed array as a vector."""
    return view(a, address_of(a), (a.size,))


def general(a: Any) -> Any:
    """The array as one with any strides, so that a function is not compiled again for each layout."""
    return view(a, address_of(a), a.shape, a.strides)


def _extent(a: Any) -> Any:
    low, high = address_of(a), address_of(a) + a.itemsize
    for length, stride in Zipped((a.shape, a.strides)):
        low, high = low + min(stride * (length - 1), 0), high + max(stride * (length - 1), 0)
    return low, high


def apart_from(target: Any, source: Any) -> Any:
    """The source, or a copy if writing the target entry by entry could change what is still to be read."""
    if not isinstance(source, np.ndarray):
        return source
    (low, high), (source_low, source_high) = _extent(target), _extent(source)
    is_safe = high <= source_low or source_high <= low or (target.ndim == source.ndim and is_same_view(target, source))
    return source if is_safe else source.copy()


def _takes_single_entries() -> bool:
    with warnings.catch_warnings(action="ignore"):
        try:
            np.zeros(1)[0] = np.zeros(1)
        except ValueError, TypeError:
            return False
    return True


_TAKES_SINGLE_ENTRIES = _takes_single_entries()  # whether this NumPy lets an array of size 1 stand for a number


@implements()
@follows_caller
def set_element(target: Any, value: Any) -> None:
    cls = target.dtype.type
    if isinstance(value, np.ndarray) and is_numeric(value):
        if value.size != 1 or (value.ndim and not _TAKES_SINGLE_ENTRIES and cls is not np.bool_):
            raise ValueError("setting an array element with a sequence.")
        poke(address_of(target), cast(first_of(value), cls), "element")
    elif value is None:
        if issubclass(cls, INTEGERS):
            raise TypeError("int() argument must be a string, a bytes-like object or a real number, not 'NoneType'")
        set_element(target, False if cls is np.bool_ else math.nan)
    elif not isinstance(value, NUMBERS):
        in_python(None, operator.setitem, target[None], 0, value)
    elif issubclass(cls, np.signedinteger) and type(value) is not cls:
        poke(address_of(target), to_class(cls, as_python(value)), "element")
    else:
        poke(address_of(target), to_class(cls, value), "element")


@implements(np.ndarray.fill)
@follows_caller
def fill(target: Any, value: Any) -> Any:
    if not (is_numeric(target) and isinstance(value, NUMBERS) and kind_of(target).is_writable):
        return NotImplemented
    entry = new_array(null(), on_stack(0), target.dtype.type, ())
    set_element(entry, value)
    return _fill(target, first_of(entry))


def _fill(target: Any, number: Any) -> None:
    if target.ndim == 0:
        poke(address_of(target), number, "element")
    else:
        for position in range(len(target)):
            _fill(row_of(target, position), number)


def row_of(a: Any, position: Any) -> Any:
    data = address_of(a) + position * a.strides[0]
    return view(a, data, a.shape[1:]) if is_contiguous(a) else view(a, data, a.shape[1:], a.strides[1:])


def copy_into(target: Any, source: Any) -> None:
    """For arrays of one shape that are apart."""
    if target.ndim == 0:
        poke(address_of(target), cast(first_of(source), target.dtype.type), "element")
    else:
        _copy_rows(general(target), general(source))


@optimised("noinline")
def _copy_rows(target: Any, source: Any) -> None:
    if target.dtype.type is source.dtype.type and is_packed(target) and is_packed(source):
        c("memmove", Address, address_of(target), address_of(source), target.size * target.itemsize)
    else:
        for position in range(len(target)):
            copy_into(row_of(target, position), row_of(source, position))


@implements()
@follows_caller
def assign(target: Any, value: Any) -> None:
    """`target[...] = value`."""
    if isinstance(value, NUMBERS):
        fill(target, value)
    elif value is None:
        fill(target, math.nan)
    elif is_numeric(value):
        source = value if isinstance(value, np.ndarray) else array(value, target.dtype)
        copy_into(target, broadcast(apart_from(target, source), target.shape))
    else:
        in_python(None, operator.setitem, target, ..., value)


def broadcast(a: Any, shape: Any) -> Any:
    """A view of an array with this shape. Leading dimensions of length 1 may be dropped."""
    if a.ndim > len(shape):
        if len(a) != 1:
            raise ValueError(f"could not broadcast input array from shape {a.shape} into shape {shape}")
        return broadcast(row_of(a, 0), shape)
    spare = len(shape) - a.ndim
    if not all(length in (1, wanted) for length, wanted in zip(a.shape, shape[spare:])):
        raise ValueError(f"could not broadcast input array from shape {a.shape} into shape {shape}")
    steps = tuple(0 if length == 1 else stride for length, stride in zip(a.shape, a.strides))
    return view(a, address_of(a), shape, (0,) * spare + steps)


def common_shape(*arrays: Any) -> Any:
    if len(arrays) == 1:
        return arrays[0].shape
    first, rest = arrays[0].shape, common_shape(*arrays[1:])
    first, rest = (1,) * (len(rest) - len(first)) + first, (1,) * (len(first) - len(rest)) + rest
    return tuple(other if length == 1 else length for length, other in zip(first, rest))
