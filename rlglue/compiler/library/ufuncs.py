"""NumPy's elementwise functions, which run NumPy's own inner loops."""

import math
from typing import Any

import numpy as np

from rlglue.compiler import layouts
from rlglue.compiler.calls import apply_ufunc
from rlglue.compiler.kinds import Array, is_scalar_class
from rlglue.compiler.library.arrays import (
    apart_from,
    as_array,
    broadcast,
    class_of_numbers,
    common_shape,
    copy_into,
    empty,
    first_of,
    is_numeric,
)
from rlglue.compiler.library.numbers import FLOATS, INTEGERS, NUMBERS, NUMPY_CLASSES, to_class
from rlglue.compiler.primitives import (
    address_of,
    at_compile_time,
    c,
    cast,
    kind_of,
    machine,
    new_array,
    null,
    on_stack,
    table_entry,
)
from rlglue.compiler.registry import follows_caller, implements, optimised

_COMPARISONS = (np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal)


@at_compile_time
def loop_classes(ufunc: np.ufunc, operands: Any) -> Any:
    """The classes of the inputs and the output of the loop that NumPy would choose, or None if we cannot call it."""
    kinds = operands.items
    given = [kind.dtype if isinstance(kind, Array) else kind.cls for kind in kinds]
    is_comparison = ufunc in _COMPARISONS  # those take any Python integer, as if it had 64 bits
    is_weak = [
        cls is float or (cls is int and not (is_comparison and all(issubclass(other, INTEGERS) for other in given)))
        for cls in given
    ]
    dtypes = [
        cls if weak else np.dtype(cls if cls in (*NUMPY_CLASSES, bool) else int)
        for cls, weak in zip(given, is_weak, strict=True)
    ]
    try:
        classes = tuple(dtype.type for dtype in ufunc.resolve_dtypes((*dtypes, None)))
    except TypeError, ValueError:
        return None
    return classes if all(map(is_scalar_class, classes)) and layouts.ufunc_loop(ufunc, classes) else None


def _loop_part(part: int, ufunc: np.ufunc, classes: tuple[type, ...]) -> int:
    return (layouts.ufunc_loop(ufunc, classes) or (0, 0))[part]


def inner_loop(ufunc: Any, classes: Any) -> Any:
    return table_entry(_loop_part, 0, ufunc, classes), table_entry(_loop_part, 1, ufunc, classes)


@optimised("noinline")
def sweep(loop: Any, shape: Any, places: Any, strides: Any) -> None:
    """Call an inner loop over every row of some operands, with dimensions merged where the strides allow."""
    if len(shape) <= 1:
        steps = tuple(stride[0] if stride else 0 for stride in strides)
        c(loop[0], None, on_stack(places), on_stack(shape[0] if shape else 1), on_stack(steps), loop[1])
        return
    is_column = shape[1] == 1
    is_merged = is_column or all(stride[0] == stride[1] * shape[1] for stride in strides)
    inner = tuple((stride[0] if is_column else stride[1], *stride[2:]) for stride in strides)
    for row in range(1 if is_merged else shape[0]):
        moved = tuple(place + row * stride[0] for place, stride in zip(places, strides))
        sweep(loop, (shape[0] * shape[1] if is_merged else shape[1], *shape[2:]), moved, inner)


@implements(apply_ufunc)
@follows_caller
def elementwise(ufunc: Any, *operands: Any, out: Any = None) -> Any:
    if len(operands) == ufunc.nin + 1 and out is None:
        return elementwise(ufunc, *operands[:-1], out=operands[-1])
    if ufunc.signature or len(operands) != ufunc.nin or not all(is_numeric(operand) for operand in operands):
        return NotImplemented
    if not all(isinstance(operand, (np.ndarray, *NUMBERS)) for operand in operands):
        return ufunc(
            *(operand if isinstance(operand, NUMBERS) else np.asarray(operand) for operand in operands), out=out
        )
    classes = loop_classes(ufunc, kind_of(operands))
    if classes is None or not (out is None or _can_take(kind_of(out), classes[-1])):
        return NotImplemented
    typed = tuple(
        to_class(cls, operand) if isinstance(operand, NUMBERS) else as_array(operand, cls)
        for operand, cls in zip(operands, classes)
    )
    if out is None and all(isinstance(operand, NUMBERS) for operand in typed):
        result = _on_numbers(ufunc, *typed)
        if result is not NotImplemented and type(result) is classes[-1]:
            return result
    return _run(ufunc, classes, typed, out)


@at_compile_time
def _can_take(out: Any, cls: type) -> bool:
    return isinstance(out, Array) and out.is_writable and np.can_cast(cls, out.dtype, "same_kind")


def _run(ufunc: Any, classes: Any, operands: Any, out: Any) -> Any:
    inputs = tuple(
        operand if isinstance(operand, np.ndarray) else new_array(null(), on_stack(operand), type(operand), ())
        for operand in operands
    )
    if ufunc is np.power and issubclass(classes[-1], INTEGERS) and inputs[1].size and inputs[1].min() < 0:
        raise ValueError("Integers to negative integer powers are not allowed.")
    if out is not None and any(array.ndim > out.ndim for array in inputs):
        raise ValueError("non-broadcastable output operand doesn't match the broadcast shape")
    if out is not None and out.dtype.type is classes[-1]:
        result, inputs = (
            out,
            tuple(
                apart_from(out, array) if isinstance(given, np.ndarray) else array
                for array, given in zip(inputs, operands)
            ),
        )
    elif all(array.ndim == 0 for array in inputs):
        result = new_array(null(), on_stack(0), classes[-1], ())
    else:
        result = empty(common_shape(*inputs), classes[-1])
    views = (*(broadcast(array, result.shape) for array in inputs), result)
    sweep(
        inner_loop(ufunc, classes),
        result.shape,
        tuple(address_of(array) for array in views),
        tuple(array.strides for array in views),
    )
    if out is None:
        return result if result.ndim else first_of(result)
    if out.dtype.type is not classes[-1]:
        copy_into(out, broadcast(result, out.shape))
    return out


def _on_numbers(ufunc: Any, a: Any, b: Any = None) -> Any:
    """The functions that are exact, and so need no call."""
    if ufunc is np.maximum:
        return a if a > b or a != a else b
    if ufunc is np.minimum:
        return a if a < b or a != a else b
    if ufunc is np.absolute:
        return abs(a)
    if ufunc is np.square:
        return a * a
    if ufunc is np.sign:
        return type(a)(1) if a > 0 else -type(a)(1) if a < 0 else type(a)(0) if a == a else a
    if not issubclass(type(a), FLOATS):
        return NotImplemented
    if ufunc is np.sqrt or ufunc is np.floor or ufunc is np.ceil:
        return machine("llvm.sqrt" if ufunc is np.sqrt else "llvm.floor" if ufunc is np.floor else "llvm.ceil", a)
    return a != a if ufunc is np.isnan else abs(a) < math.inf if ufunc is np.isfinite else NotImplemented


@implements(np.clip, np.ndarray.clip, np.generic.clip)
def clip(a: Any, a_min: Any, a_max: Any, out: Any = None) -> Any:
    if not is_numeric(a) or a_min is None or a_max is None or _may_not_fit(kind_of(a)):
        return NotImplemented
    a = cast(a, class_of_numbers(a)) if isinstance(a, NUMBERS) else a
    return np.minimum(a_max, np.maximum(a_min, a), out=out)


@at_compile_time
def _may_not_fit(kind: Any) -> bool:
    """NumPy clips a narrow integer to a Python bound beyond its range without complaint."""
    cls = getattr(kind, "dtype", kind.cls)
    return issubclass(cls, np.integer) and cls is not np.int64
