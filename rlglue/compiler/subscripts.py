"""Reading, writing and deleting `container[key]`."""

import operator
from functools import partial
from typing import Any

import numpy as np

from rlglue.compiler.builder import Value, address, integer, literal, pack, truth_value
from rlglue.compiler.calls import Caller
from rlglue.compiler.frame import NOTHING
from rlglue.compiler.kinds import NONE, Array, Constant, Record, Scalar, Tuple
from rlglue.compiler.library import arrays, indexing, sequences
from rlglue.compiler.objects import note_keyed, write_field
from rlglue.compiler.operators import special
from rlglue.compiler.primitives import cast_to, is_tuple, read_number, view
from rlglue.compiler.registry import intrinsic
from rlglue.compiler.survey import constant_key


def _receiver_first(operation: Any) -> Any:
    """Split only the container: a dict takes a key of any kind."""

    def register(handler: Any) -> Any:
        def dispatch(frame: Caller, container: Value, *rest: Value) -> Value:
            def case(container: Value) -> Value:
                result = handler(frame, container, *rest)
                return frame.try_natives(operation, [], [container, *rest], {}) if result is NotImplemented else result

            return frame.cases([container], case)

        intrinsic(operation, splits=False)(dispatch)
        return handler

    return register


@_receiver_first(operator.getitem)
def _get(frame: Caller, container: Value, key: Value) -> Any:
    kind = container.kind
    if isinstance(kind, Array):
        return _index_array(frame, container, key, None)
    if is_tuple(container):
        return frame.cases([key], partial(_index_tuple, frame, container))
    if container.is_known and key.is_known and not isinstance(key.kind, Tuple):
        try:
            return frame.lift(container.known[key.known])
        except LookupError, TypeError:
            return NotImplemented
    item = special(frame, "getitem", container, key)
    if isinstance(kind, Record) and kind.root.keyed is not None and constant_key(kind.cls, key.known):
        kind.widen_keyed({key.known: frozenset()})
        return frame.narrowed(item, kind.root.keyed[key.known])
    return item


@_receiver_first(operator.setitem)
def _set(frame: Caller, container: Value, key: Value, value: Value) -> Any:
    kind = container.kind
    if isinstance(kind, Array):
        if not kind.is_writable:
            frame.throw(ValueError, "assignment destination is read-only")
        return _index_array(frame, container, key, value)
    if isinstance(kind, Record) and constant_key(kind.cls, key.known):
        note_keyed(container, key.known, value)
        kind.note("changed")
        write_field(frame, container, "_is_changed", literal(True))
        return frame.call(frame.method(container, "replace"), container, key, value)
    return special(frame, "setitem", container, key, value)


@_receiver_first(operator.delitem)
def _delete(frame: Caller, container: Value, key: Value) -> Any:
    return special(frame, "delitem", container, key)


def _index_tuple(frame: Caller, whole: Value, key: Value) -> Value:
    items = whole.items
    if key.kind.cls is slice:
        return pack(items[slice(*key.known)]) if key.is_known else frame.call(sequences.sliced, whole, key)
    if key.is_known and isinstance(key.known, int) and -len(items) <= key.known < len(items):
        return items[key.known]
    if not items:
        frame.throw(IndexError, "tuple index out of range")
    position = frame.call(sequences.position_in, key, len(items))
    paths = zip(frame.switch(position.reg, len(items)), items, strict=True)
    return frame.alternatives((block, partial(frame.lift, item)) for block, item in paths)


def _index_array(frame: Caller, array: Value, key: Value, value: Value | None) -> Value:
    """Read `array[key]`, or assign `value` to it."""

    def prepared(part: Value) -> Value:
        """The part as an int, an array, a slice, ... or a None that adds a dimension."""
        if part.kind.cls in (slice, type(...)) or (part.kind == NONE and not part.is_case):
            return part
        is_integer = issubclass(part.kind.cls, int | np.integer) and part.kind.cls is not bool
        return cast_to(frame, part, int) if is_integer else frame.call(indexing.as_index, part)

    def with_key(key: Value) -> Value:
        if key.kind.cls is tuple and isinstance(key.kind, Record):  # its length is known only when it is used
            return frame.call(indexing.by_tuple, array, key, value is not None, value or NOTHING)
        parts = [frame.cases([part], prepared) for part in (key.items if is_tuple(key) else [key])]
        return frame.cases(parts, lambda *parts: _select(frame, array, list(parts), value))

    has_tuples = any(issubclass(member.cls, tuple) for member in key.kind.members)
    return frame.cases([key], with_key) if has_tuples else with_key(key)


def _position(frame: Caller, index: Value, length: str, axis: int) -> str:
    """A negative index counts from the end."""
    position = index.reg
    if not (index.is_known and index.known >= 0):
        is_negative = frame.get(f"icmp slt i64 {position}, 0")
        position = frame.select(is_negative, "i64", frame.get(f"add i64 {position}, {length}"), position)
    if frame.is_checked:
        is_inside = truth_value(frame.get(f"icmp ult i64 {position}, {length}"))
        frame.require(is_inside, partial(frame.call, indexing.refuse_index, index, integer(length), axis))
    return position


def _axes_taken(part: Value) -> int:
    if isinstance(part.kind, Array):
        return part.kind.ndim if part.kind.dtype is np.bool_ else 1
    return part.known is not None and part.known is not ...


def _select(frame: Caller, array: Value, parts: list[Value], value: Value | None) -> Value:
    """Apply the numbers and slices of a key here, and leave its arrays to the library."""
    ndim, has_ellipsis = array.kind.ndim, any(part.known is ... for part in parts)
    spare = ndim - sum(map(_axes_taken, parts))
    if spare < 0:
        frame.throw(IndexError, f"too many indices for array: array is {ndim}-dimensional")
    data, axis, is_contiguous = array.regs[1], 0, array.kind.is_contiguous
    unit = np.dtype(array.kind.dtype).itemsize if is_contiguous else 1  # LLVM vectorises best when counting entries
    lengths, old_strides = list(array.regs[2 : 2 + ndim]), frame.strides(array, unit)
    shape: list[str] = []
    strides: list[str] = []
    chosen: list[tuple[int, Value]] = []  # each array of the key, after the first axis that it indexes

    def moved(position: str, promise: str) -> str:
        distance = frame.get(f"mul nsw i64 {position}, {old_strides[axis]}")
        return frame.get(f"getelementptr {promise} i{8 * unit}, ptr {data}, i64 {distance}")

    for part in parts if has_ellipsis else [*parts, Value(Constant(...))]:
        if part.known is None:
            shape, strides = [*shape, "1"], [*strides, "0"]
        elif isinstance(part.kind, Scalar):
            data = moved(_position(frame, part, lengths[axis], axis), "inbounds")
            is_contiguous &= not shape
            axis += 1
        elif part.kind.cls is slice and part.regs:
            first, step, count = (
                number.reg for number in frame.call(sequences.span, part, integer(lengths[axis])).items
            )
            data, is_unit_step = moved(first, ""), part.kind.items[2] == NONE
            is_contiguous &= not shape and is_unit_step
            stride = old_strides[axis] if is_unit_step else frame.get(f"mul i64 {step}, {old_strides[axis]}")
            shape, strides, axis = [*shape, count], [*strides, stride], axis + 1
        else:
            taken = spare if part.known is ... else _axes_taken(part)
            chosen += [(len(shape), part)] if isinstance(part.kind, Array) else []
            shape, strides = shape + lengths[axis : axis + taken], strides + old_strides[axis : axis + taken]
            axis += taken
    steps = NOTHING if is_contiguous else pack([integer(frame.get(f"mul i64 {step}, {unit}")) for step in strides])
    selected = view(frame, array, address(data), pack(list(map(integer, shape))), steps)
    if chosen:
        # NumPy leaves the indexed axes in place if nothing stands between their indices, and else puts them first.
        marks = "".join("i" if isinstance(part.kind, Array | Scalar) else " " for part in parts).split()
        place = chosen[0][0] if len(marks) == 1 else 0
        axes, indices = tuple(axis for axis, _ in chosen), pack([part for _, part in chosen])
        if value is None:
            return frame.call(indexing.gathered, selected, axes, indices, place)
        return frame.call(indexing.scatter, selected, axes, indices, place, value)
    if value is not None:
        return frame.call(arrays.assign if shape or has_ellipsis else arrays.set_element, selected, value)
    return selected if shape or has_ellipsis else read_number(frame, data, array.kind.dtype, "element")
