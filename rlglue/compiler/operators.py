"""Python's operators, and the built-in functions whose answer depends on a value's kind."""

import enum
import operator
from functools import partial
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from rlglue.compiler import scalars
from rlglue.compiler.builder import Value, integer, pack, truth_value
from rlglue.compiler.calls import Caller, is_declined
from rlglue.compiler.kinds import TEXT, Array, Constant, Object, Record, Refusal, Scalar, Tuple
from rlglue.compiler.library import aggregates, arrays, sequences
from rlglue.compiler.primitives import cast_to, is_tuple
from rlglue.compiler.registry import NATIVES, STAND_INS, Native, Struct, intrinsic
from rlglue.compiler.survey import MAX_TUPLE
from rlglue.marks import each

UFUNCS = {
    operator.add: np.add,
    operator.sub: np.subtract,
    operator.mul: np.multiply,
    operator.truediv: np.divide,
    operator.floordiv: np.floor_divide,
    operator.mod: np.remainder,
    operator.pow: np.power,
    operator.lshift: np.left_shift,
    operator.rshift: np.right_shift,
    operator.and_: np.bitwise_and,
    operator.or_: np.bitwise_or,
    operator.xor: np.bitwise_xor,
    operator.matmul: np.matmul,
    operator.eq: np.equal,
    operator.ne: np.not_equal,
    operator.lt: np.less,
    operator.le: np.less_equal,
    operator.gt: np.greater,
    operator.ge: np.greater_equal,
    operator.neg: np.negative,
    operator.pos: np.positive,
    operator.invert: np.invert,
}
_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
IN_PLACE = {
    operation: getattr(operator, f"i{operation.__name__.rstrip('_')}")
    for operation in (*scalars.ARITHMETIC, operator.matmul)
}


def special(frame: Caller, name: str, owner: Value, *arguments: Value) -> Any:
    """Call a special method, if the owner's class has one that compiles."""
    if isinstance(owner.kind, Record | Tuple) and (function := frame.method(owner, f"__{name}__")):
        result = frame.call(function, owner, *arguments)
        return NotImplemented if is_declined(result) else result
    return NotImplemented


def _binary(operation: Any, frame: Caller, left: Value, right: Value) -> Any:
    if isinstance(left.kind, Scalar) and isinstance(right.kind, Scalar):
        return NotImplemented if operation is operator.matmul else scalars.binary(frame, operation, left, right)
    name = operation.__name__.rstrip("_")
    for method, owner, other in ((name, left, right), (_MIRRORED.get(name, f"r{name}"), right, left)):
        is_left_to_numpy = owner is right and isinstance(left.kind, Array)
        if not is_left_to_numpy and (result := special(frame, method, owner, other)) is not NotImplemented:
            return result
    if operation is operator.add and is_tuple(left) and is_tuple(right) and not (left.is_case or right.is_case):
        return pack(left.items + right.items)  # a union of lengths, on the other hand, could grow for ever
    if operation is operator.mul and is_tuple(left) and right.is_known and len(left.items) * right.known <= MAX_TUPLE:
        return pack(left.items * right.known)
    sides = left.kind, right.kind
    has_number = any(isinstance(side, Scalar) and issubclass(side.cls, np.generic) for side in sides)
    has_sequence = any(issubclass(side.cls, list | tuple) for side in sides)
    if any(isinstance(side, Array) for side in sides) or (
        has_number and has_sequence and operation is not operator.mul
    ):
        is_numeric = not any(isinstance(side, Constant | Object) for side in sides)
        is_numeric &= not (operation is operator.pow and getattr(left.kind, "dtype", None) is np.bool_)
        return frame.call(UFUNCS[operation], left, right) if is_numeric else NotImplemented
    return NotImplemented


def _unary(operation: Any, frame: Caller, operand: Value) -> Any:
    if isinstance(operand.kind, Scalar):
        return scalars.unary(frame, operation, operand)
    if isinstance(operand.kind, Array):
        return frame.call(UFUNCS[operation], operand)
    return special(frame, operation.__name__, operand)


def _in_place(operation: Any, frame: Caller, target: Value, value: Value) -> Any:
    if isinstance(target.kind, Array):
        return frame.call(UFUNCS[operation], target, value, out=target)
    name, cls = IN_PLACE[operation].__name__, target.kind.cls
    if isinstance(target.kind, Record) and hasattr(cls, f"__{name}__") and not frame.method(target, f"__{name}__"):
        raise Refusal(f"This update of a {cls.__name__} does not compile. Write it as a loop.")
    result = special(frame, name, target, value)
    return frame.call(operation, target, value) if result is NotImplemented else result


for _operation in UFUNCS:  # these come before the library's
    _handler = _unary if _operation in (operator.neg, operator.pos, operator.invert) else _binary
    NATIVES[_operation].insert(0, Native(partial(_handler, _operation), is_intrinsic=True, splits=True))
for _operation, _update in IN_PLACE.items():
    intrinsic(_update)(partial(_in_place, _operation))


for _operation in (operator.lt, operator.le, operator.gt, operator.ge):
    intrinsic(_operation)(lambda frame, a, b, operation=_operation: frame.call(sequences.ordered, operation, a, b))
for _function, _operation in ((max, operator.gt), (min, operator.lt)):
    intrinsic(_function, splits=False)(
        lambda frame, *a, _comparison=_operation, **k: frame.call(aggregates.extreme, _comparison, *a, **k)
    )


@intrinsic(range, splits=False)
def _range(frame: Caller, *bounds: Value) -> Value:
    numbers = [bound if bound.kind.cls is int else frame.call(operator.index, bound) for bound in bounds]
    start, stop, step = {1: [frame.lift(0), *numbers, frame.lift(1)], 2: [*numbers, frame.lift(1)]}.get(
        len(numbers), numbers
    )
    frame.require(frame.call(bool, step), partial(frame.throw, ValueError, "range() arg 3 must not be zero"))
    return pack([start, stop, step], range)


@intrinsic(each)
def _each(frame: Caller, count: Value) -> Value:
    return pack([frame.call(slice, count)])


@intrinsic(slice, splits=False)
def _slice(frame: Caller, *bounds: Value) -> Value:
    nothing = frame.lift(None)
    return pack([nothing, *bounds, nothing] if len(bounds) == 1 else [*bounds, nothing][:3], slice)


@intrinsic(issubclass)
def _is_subclass(frame: Caller, cls: Value, classes: Value) -> Any:
    return issubclass(cls.known, classes.known) if cls.is_known and classes.is_known else NotImplemented


@intrinsic(pow)
def _power(frame: Caller, base: Value, exponent: Value) -> Value:
    return frame.call(operator.pow, base, exponent)


@intrinsic(bool)
def _truth(frame: Caller, value: Any = None) -> Any:
    if value is None:
        return False
    kind = value.kind
    if isinstance(kind, Scalar):
        return cast_to(frame, value, bool)
    if kind == TEXT:
        return truth_value(frame.get(f"icmp ne ptr {value.reg}, {frame.lift('').reg}"))
    if isinstance(kind, Array):
        return frame.call(arrays.truth, value)
    if (result := special(frame, "bool", value)) is not NotImplemented:
        return result
    if (length := _length(frame, value)) is not NotImplemented:
        return frame.call(bool, length)
    return NotImplemented if hasattr(kind.cls, "__bool__") or hasattr(kind.cls, "__len__") else True


@intrinsic(operator.not_)
def _negation(frame: Caller, value: Value) -> Any:
    truth = frame.call(bool, value)
    return not truth.known if truth.is_known else truth_value(frame.get(f"xor i1 {truth.reg}, 1"))


@intrinsic(operator.is_)
def _is(frame: Caller, left: Value, right: Value) -> Any:
    if left.kind.cls is not right.kind.cls or type(left.kind) is not type(right.kind):
        return False
    if isinstance(left.kind, Constant):
        return left.known is right.known
    if isinstance(left.kind, Record | Object):
        return truth_value(frame.get(f"icmp eq ptr {left.reg}, {right.reg}"))
    if isinstance(left.kind, Array):
        return left.kind.key == right.kind.key and frame.call(arrays.is_same_view, left, right)
    is_small = any(side.is_known and type(side.known) is int and -5 <= side.known <= 256 for side in (left, right))
    if is_small or issubclass(left.kind.cls, bool | np.bool_ | enum.Enum):  # Python keeps one object for each
        return frame.call(bool, frame.call(operator.eq, left, right))
    raise Refusal(
        f"Whether one {left.kind.cls.__name__} `is` another is an accident of Python's. Compare them with ==."
    )


@intrinsic(operator.is_not, splits=False)
def _is_not(frame: Caller, left: Value, right: Value) -> Value:
    return frame.call(operator.not_, frame.call(operator.is_, left, right))


@intrinsic(len)
def _length(frame: Caller, value: Value) -> Any:
    if isinstance(value.kind, Array):
        return integer(value.regs[2]) if value.kind.ndim else NotImplemented
    if value.kind.cls is range and value.items[2].known == 1:  # the commonest loop, without a call
        start, stop, _ = value.regs
        return integer(
            frame.select(
                frame.get(f"icmp slt i64 {start}, {stop}"), "i64", frame.get(f"sub nsw i64 {stop}, {start}"), "0"
            )
        )
    return len(value.kind.items) if is_tuple(value) else special(frame, "len", value)


@intrinsic(abs)
def _absolute(frame: Caller, value: Value) -> Any:
    return frame.call(np.absolute, value) if isinstance(value.kind, Array) else special(frame, "abs", value)


@intrinsic(type)
def _type(frame: Caller, value: Value) -> Any:
    return value.kind.cls


@intrinsic(isinstance)
def _is_instance(frame: Caller, value: Value, classes: Value) -> Any:
    if not classes.is_known:
        raise Refusal("The classes that isinstance tests for must be written out, or be constants.")
    return issubclass(value.kind.cls, classes.known)


@intrinsic(callable)
def _is_callable(frame: Caller, value: Value) -> Any:
    return value.kind.cls in (FunctionType, MethodType) or any(
        "__call__" in vars(base) for base in value.kind.cls.__mro__
    )


@intrinsic(operator.contains, splits=False)
def _contains(frame: Caller, container: Value, item: Value) -> Value:
    def look(container: Value) -> Value:
        if (result := special(frame, "contains", container, item)) is not NotImplemented:
            return frame.call(bool, result)
        return frame.try_natives(
            operator.contains, [Native(sequences.contains, is_intrinsic=False, splits=False)], [container, item], {}
        )

    return frame.cases([container], look)


@intrinsic(iter)
def _iterate(frame: Caller, value: Value) -> Any:
    """Every loop runs over something that has a length and an `item_at` each position."""
    if isinstance(value.known, enum.EnumType):
        return tuple(value.known)
    if (result := special(frame, "iter", value)) is not NotImplemented:
        return result
    is_sequence = is_tuple(value) or value.kind == TEXT or getattr(value.kind, "ndim", 0)
    if is_sequence or value.kind.cls in STAND_INS or issubclass(value.kind.cls, Struct):
        return value
    if isinstance(value.kind, Record) and frame.method(value, "__getitem__"):
        raise Refusal(f"Give {value.kind.cls.__name__} an __iter__ that returns iter() of a list.")
    if isinstance(value.kind, Object):
        return frame.call(sequences.listed_by_python, value)
    return frame.throw(TypeError, f"{value.kind.cls.__name__!r} object is not iterable")


@intrinsic(sequences.item_at)
def _item_at(frame: Caller, sequence: Value, position: Value) -> Value:
    cls = sequence.kind.cls
    if cls is range:
        start, _, step = sequence.regs
        return integer(frame.get(f"add nsw i64 {start}, {frame.get(f'mul nsw i64 {position.reg}, {step}')}"))
    if isinstance(sequence.kind, Record | Tuple) and not is_tuple(sequence):
        return frame.call(frame.method(sequence, "at"), sequence, position)
    was_checked, frame.is_checked = frame.is_checked, False
    try:
        return frame.call(operator.getitem, sequence, position)
    finally:
        frame.is_checked = was_checked


@intrinsic(zip)
def _zip(frame: Caller, *iterables: Value, strict: Any = None) -> Value:
    sequences_ = [frame.call(iter, iterable) for iterable in iterables]
    if strict is not None:
        frame.either(
            frame.call(bool, strict),
            lambda: frame.call(sequences.check_lengths, pack(sequences_)),
            lambda: frame.lift(None),
        )
    if all(map(is_tuple, sequences_)):
        return pack([pack(row) for row in zip(*(sequence.items for sequence in sequences_), strict=False)])
    return frame.call(sequences.Zipped, pack(sequences_))


@intrinsic(enumerate)
def _enumerate(frame: Caller, iterable: Value, start: Any = 0) -> Value:
    sequence = frame.call(iter, iterable)
    if is_tuple(sequence):
        return pack([pack([frame.call(operator.add, start, at), item]) for at, item in enumerate(sequence.items)])
    return frame.call(sequences.Enumerated, sequence, frame.call(int, start))


@intrinsic(reversed)
def _reversed(frame: Caller, value: Value) -> Value:
    if (result := special(frame, "reversed", value)) is not NotImplemented:
        return result
    sequence = frame.call(iter, value)
    if is_tuple(sequence):
        return pack(sequence.items[::-1])
    return frame.call(sequences.Reversed, sequence, frame.call(len, sequence))


@intrinsic(tuple)
def _tuple(frame: Caller, items: Any = None) -> Value:
    if items is None or is_tuple(items):
        return pack(items.items if items else [])
    return frame.call(sequences.collected, tuple, items)
