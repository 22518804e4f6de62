"""Arithmetic on single numbers. Python and NumPy themselves are asked which class a result has."""

import enum
import functools
import operator
from typing import Any

import numpy as np

from rlglue.compiler.builder import Value, address, truth_value
from rlglue.compiler.calls import Caller
from rlglue.compiler.kinds import ADDRESS, Scalar, is_scalar_class
from rlglue.compiler.library import numbers
from rlglue.compiler.primitives import cast_to, is_unsigned
from rlglue.errors import IntegerOverflow

COMPARISONS = {
    operator.eq: "eq",
    operator.ne: "ne",
    operator.lt: "lt",
    operator.le: "le",
    operator.gt: "gt",
    operator.ge: "ge",
}
_INSTRUCTIONS = {operator.add: "add", operator.sub: "sub", operator.mul: "mul", operator.truediv: "div"}
_INSTRUCTIONS |= {operator.and_: "and", operator.or_: "or", operator.xor: "xor"}
_WRITTEN_OUT = {operator.floordiv: numbers.floor_divide, operator.mod: numbers.remainder, operator.pow: numbers.power}
_WRITTEN_OUT |= {operator.lshift: numbers.shift_left, operator.rshift: numbers.shift_right}
ARITHMETIC = (*_INSTRUCTIONS, *_WRITTEN_OUT)


def one(cls: Any) -> Any:
    """An example of a class of numbers."""
    return next(iter(cls)) if hasattr(cls, "__members__") else cls(1)


@functools.cache
def result_class(operation: Any, *classes: type) -> type | None:
    if operation not in COMPARISONS and any(issubclass(cls, enum.Flag) for cls in classes):
        return None
    try:
        cls = type(
            operation(*(int(sample) or 1 if hasattr(sample, "name") else sample for sample in map(one, classes)))
        )
    except TypeError:
        return None
    return cls if is_scalar_class(cls) else None


def binary(frame: Caller, operation: Any, left: Value, right: Value) -> Any:
    if left.kind == ADDRESS:
        if operation in COMPARISONS:
            return _compare(frame, operation, cast_to(frame, left, int), cast_to(frame, right, int))
        return address(frame.get(f"getelementptr i8, ptr {left.reg}, i64 {cast_to(frame, right, int).reg}"))
    if (cls := result_class(operation, left.kind.cls, right.kind.cls)) is None:
        return NotImplemented
    if operation in COMPARISONS:
        return Value(Scalar(cls), _compare(frame, operation, left, right).regs)
    if operation is operator.pow and cls is int and right.is_known and right.known >= 0:
        return frame.call(numbers.whole_power, cast_to(frame, left, int), cast_to(frame, right, int))
    left, right = (_converted(frame, operand, cls) for operand in (left, right))
    if operation in _WRITTEN_OUT:
        return frame.call(_WRITTEN_OUT[operation], left, right)
    name, part = _INSTRUCTIONS[operation], left.kind.parts[0]
    if part == "i1":
        name = {"add": "or", "mul": "and"}.get(name, name)
    elif part in ("float", "double"):
        if name == "div" and cls is float and frame.is_checked:
            frame.require(frame.call(bool, right), lambda: frame.throw(ZeroDivisionError, "division by zero"))
        name = f"f{name} {frame.float_flags}"
    elif cls is int and name in ("add", "sub", "mul"):
        if frame.is_checked:
            return _without_overflow(frame, name, left, right)
        name += " nsw"
    return Value(left.kind, [frame.get(f"{name} {part} {left.reg}, {right.reg}")])


def _converted(frame: Caller, number: Value, cls: type) -> Value:
    """NumPy refuses a Python integer that does not fit the other operand's class."""
    if number.kind.cls is int and issubclass(cls, np.integer) and frame.is_checked:
        return frame.call(cls, number)
    return cast_to(frame, number, cls)


def _without_overflow(frame: Caller, name: str, left: Value, right: Value) -> Value:
    function = f"llvm.s{name}.with.overflow.i64"
    frame.program.declare(function, "{i64, i1}", ["i64", "i64"])
    both = f"{{i64, i1}} {frame.get(f'call {{i64, i1}} @{function}(i64 {left.reg}, i64 {right.reg})')}"
    fits = frame.get(f"xor i1 {frame.get(f'extractvalue {both}, 1')}, 1")
    frame.require(truth_value(fits), lambda: frame.throw(IntegerOverflow))
    return Value(left.kind, [frame.get(f"extractvalue {both}, 0")])


def _compare(frame: Caller, operation: Any, left: Value, right: Value) -> Value:
    name, sides = COMPARISONS[operation], (left, right)
    if any(side.kind.parts[0] in ("float", "double") for side in sides):
        cls: Any = result_class(operator.add, left.kind.cls, right.kind.cls)
        operands = f"{cast_to(frame, left, cls).typed()[0]}, {cast_to(frame, right, cls).reg}"
        result = frame.get(f"fcmp {'u' if name == 'ne' else 'o'}{name} {operands}")
        if (
            frame.is_checked
            and cls is float
            and any(side.kind.cls is int and not (side.is_known and abs(side.known) < 2**53) for side in sides)
        ):
            # Python compares exactly, even where the integer rounds to the float.
            exact = _compare(frame, operation, *(cast_to(frame, side, int) for side in sides))
            result = frame.select(frame.get(f"fcmp oeq {operands}"), "i1", exact.reg, result)
        return truth_value(result)
    part, regs = "i64", [cast_to(frame, side, int).reg for side in sides]
    if any(is_unsigned(side.kind.cls) and side.kind.parts == ("i64",) for side in sides):
        widenings = ["zext" if is_unsigned(side.kind.cls) else "sext" for side in sides]
        part, regs = "i128", [frame.get(f"{how} i64 {reg} to i128") for how, reg in zip(widenings, regs, strict=True)]
    return truth_value(frame.get(f"icmp {'' if name in ('eq', 'ne') else 's'}{name} {part} {regs[0]}, {regs[1]}"))


def unary(frame: Caller, operation: Any, number: Value) -> Any:
    if (cls := result_class(operation, number.kind.cls)) is None:
        return NotImplemented
    number = cast_to(frame, number, cls)
    part = number.kind.parts[0]
    if operation is operator.pos:
        return number
    if operation is operator.invert:
        return Value(number.kind, [frame.get(f"xor {part} {number.reg}, {1 if part == 'i1' else -1}")])
    if part in ("float", "double"):
        return Value(number.kind, [frame.get(f"fneg {part} {number.reg}")])
    return binary(frame, operator.sub, frame.lift(cls(0)), number)
