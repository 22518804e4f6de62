"""Python's and NumPy's rules for single numbers, and the `math` module."""

import math
import operator
from typing import Any

import numpy as np

from rlglue.compiler.primitives import at_compile_time, c, cast, is_checked, machine
from rlglue.compiler.registry import Static, follows_caller, implements, intrinsic
from rlglue.errors import CompileError, IntegerOverflow

FLOATS = (float, np.floating)
INTEGERS = (int, np.integer)
NUMBERS = (*FLOATS, *INTEGERS, np.bool_)
NUMPY_CLASSES = tuple(dict.fromkeys(np.dtype(code).type for code in "?bBhHiIlLqQfd"))
_LIMIT = 2.0**63


def single(value: Any) -> Any:
    """The number in an array without dimensions. Anything else stays as it is."""
    return value[()] if isinstance(value, np.ndarray) and value.ndim == 0 else value


@implements(int)
@follows_caller
def to_int(value: Any = 0) -> Any:
    value = single(value)
    if not isinstance(value, NUMBERS):
        return NotImplemented
    if is_checked() and isinstance(value, FLOATS) and not -_LIMIT <= value < _LIMIT:
        _refuse_int(cast(value, float))
    if is_checked() and isinstance(value, np.uint64) and cast(value, int) < 0:
        raise IntegerOverflow
    return cast(value, int)


def _refuse_int(value: Any) -> None:
    if value != value:
        raise ValueError("cannot convert float NaN to integer")
    if abs(value) == math.inf:
        raise OverflowError("cannot convert float infinity to integer")
    raise IntegerOverflow


@implements(operator.index)
def to_index(value: Any) -> Any:
    value = single(value)
    return cast(value, int) if isinstance(value, INTEGERS) else NotImplemented


@implements(float)
def to_float(value: Any = 0.0) -> Any:
    value = single(value)
    return cast(value, float) if isinstance(value, NUMBERS) else NotImplemented


@at_compile_time
def _range_of(cls: Any) -> tuple[int, int]:
    return int(np.iinfo(cls).min), min(int(np.iinfo(cls).max), 2**63 - 1)


@implements()
@follows_caller
def to_class(cls: Any, value: Any) -> Any:
    """As `np.int8(value)`: a Python number must fit, and NumPy's own wrap around."""
    if not isinstance(value, NUMBERS):
        return NotImplemented
    if is_checked() and issubclass(cls, np.integer) and not isinstance(value, np.generic):
        low, high = _range_of(cls)
        if not low <= int(value) <= high:
            raise OverflowError(f"Python integer {int(value)} out of bounds for {cls.__name__}")
    return cast(value, cls)


for _class in NUMPY_CLASSES:
    intrinsic(_class)(lambda frame, value, cls=_class: frame.call(to_class, cls, value))


@implements(np.generic.item, np.generic.tolist)
def as_python(value: Any) -> Any:
    if not isinstance(value, NUMBERS):
        return NotImplemented
    return (
        bool(value) if isinstance(value, np.bool_) else float(value) if isinstance(value, FLOATS) else cast(value, int)
    )


def _refuse_zero(divisor: Any) -> None:
    if not isinstance(divisor, np.generic) and not divisor:
        raise ZeroDivisionError("division or modulo by zero")


def floor_divide(a: Any, b: Any) -> Any:
    """Both are of one class, as in the next four functions."""
    _refuse_zero(b)
    cls = type(a)
    if isinstance(a, FLOATS):
        if not b:
            return machine("fdiv", a, b)
        rest = machine("frem", a, b)
        quotient = (a - rest) / b - (cls(1) if rest and (b < 0) != (rest < 0) else cls(0))
        floor = machine("llvm.floor", quotient)
        return (
            (floor + cls(1) if quotient - floor > 0.5 else floor)
            if quotient
            else machine("llvm.copysign", cls(0), a / b)
        )
    if not b:
        return cls(0)
    if isinstance(a, np.unsignedinteger):
        return machine("udiv", a, b)
    if b == -1:
        return _negated(a)
    quotient = machine("sdiv", a, b)
    return quotient - cls(1) if machine("srem", a, b) and (a < 0) != (b < 0) else quotient


def _negated(a: Any) -> Any:
    if type(a) is int and a == -9223372036854775807 - 1:
        raise IntegerOverflow
    return -a


def remainder(a: Any, b: Any) -> Any:
    _refuse_zero(b)
    cls = type(a)
    if isinstance(a, FLOATS):
        rest = a if 0 <= a < b else machine("frem", a, b)  # an angle is usually in range, and fmod is a slow call
        if not rest:
            return machine("llvm.copysign", cls(0), b)
    elif isinstance(a, np.unsignedinteger):
        return machine("urem", a, b) if b else cls(0)
    else:
        rest = machine("srem", a, b) if b and b != -1 else cls(0)
    return rest + b if rest and b and (b < 0) != (rest < 0) else rest


@follows_caller
def power(base: Any, exponent: Any) -> Any:
    if isinstance(base, INTEGERS):
        if exponent >= 0:
            return whole_power(base, exponent)
        if isinstance(base, np.generic):
            raise ValueError("Integers to negative integer powers are not allowed.")
        return power(float(base), float(exponent))
    result = machine("llvm.pow", base, exponent)
    if (
        type(base) is float
        and is_checked()
        and not math.isfinite(result)
        and math.isfinite(base)
        and math.isfinite(exponent)
    ):
        if base == 0:
            raise ZeroDivisionError("0.0 cannot be raised to a negative power")
        if result != result:
            raise CompileError(
                "A negative number to a fractional power is complex, which compiled code cannot foresee."
            )
        raise OverflowError(34, "Numerical result out of range")
    return result


@follows_caller
def whole_power(base: Any, exponent: Any) -> Any:
    result, left = type(base)(1), cast(exponent, int)
    while left > 0:
        if left & 1:
            result *= base
        left = machine("ashr", left, 1)
        if left:
            base *= base
    return result


@at_compile_time
def _bits(cls: Any) -> int:
    return 8 * np.dtype(cls).itemsize


@follows_caller
def shift_left(a: Any, b: Any) -> Any:
    result = machine("shl", a, b) if 0 <= b < _bits(type(a)) else type(a)(0)
    if type(a) is int and is_checked() and shift_right(result, b) != a:
        raise IntegerOverflow
    return result


@follows_caller
def shift_right(a: Any, b: Any) -> Any:
    if type(a) is int and is_checked() and b < 0:
        raise ValueError("negative shift count")
    if not 0 <= b < _bits(type(a)):
        return cast(-1 if a < 0 else 0, type(a))
    return machine("lshr" if isinstance(a, np.unsignedinteger) else "ashr", a, b)


@implements(divmod)
@follows_caller
def quotient_and_remainder(a: Any, b: Any) -> Any:
    return a // b, a % b


@implements(abs)
@follows_caller
def magnitude(value: Any) -> Any:
    if isinstance(value, FLOATS):
        return machine("llvm.fabs", value)
    if isinstance(value, np.bool_ | np.unsignedinteger):
        return value
    return (-value if value < 0 else +value) if isinstance(value, INTEGERS) else NotImplemented


@implements(round)
@follows_caller
def rounded(value: Any, digits: Any = None) -> Any:
    if digits is None and isinstance(value, FLOATS + INTEGERS):
        return int(machine("llvm.rint", value) if isinstance(value, FLOATS) else value)
    return NotImplemented  # Python rounds to digits by way of exact decimals


@implements(math.floor)
@follows_caller
def floor(value: Any) -> Any:
    return int(machine("llvm.floor", value)) if isinstance(value, FLOATS) else to_int(value)


@implements(math.ceil)
@follows_caller
def ceiling(value: Any) -> Any:
    return int(machine("llvm.ceil", value)) if isinstance(value, FLOATS) else to_int(value)


@implements(math.isnan)
def is_nan(value: Any) -> Any:
    return float(value) != float(value) if isinstance(value, NUMBERS) else NotImplemented


@implements(math.isinf)
def is_infinite(value: Any) -> Any:
    return abs(float(value)) == math.inf if isinstance(value, NUMBERS) else NotImplemented


@implements(math.isfinite)
def is_finite(value: Any) -> Any:
    return abs(float(value)) < math.inf if isinstance(value, NUMBERS) else NotImplemented


@implements(math.degrees)
def degrees(angle: Any) -> Any:
    return float(angle) * (180 / math.pi) if isinstance(angle, NUMBERS) else NotImplemented


@implements(math.radians)
def radians(angle: Any) -> Any:
    return float(angle) * (math.pi / 180) if isinstance(angle, NUMBERS) else NotImplemented


@implements(math.log)
@follows_caller
def logarithm(value: Any, base: Any = None) -> Any:
    return _from_c("llvm.log", value) if base is None else math.log(value) / math.log(base)


@follows_caller
def _from_c(name: Static, *numbers: Any) -> Any:
    """A function of the C library, as `math` calls it."""
    if not all_numbers(numbers):
        return NotImplemented
    floats = tuple(float(number) for number in numbers)
    result = machine(name, *floats) if _is_llvm(name) else c(name, float, *floats)
    if is_checked() and not math.isfinite(result):
        if result != result and all(number == number for number in floats):
            raise ValueError("math domain error")
        if result == result and all(math.isfinite(number) for number in floats):
            if _can_overflow(name) and floats[0]:
                raise OverflowError("math range error")
            raise ValueError("math domain error")
    return result


@at_compile_time
def all_numbers(values: Any) -> bool:
    return (
        all(issubclass(item.cls, NUMBERS) for item in values.items)
        if hasattr(values, "items")
        else all(isinstance(number, NUMBERS) for number in values)
    )


@at_compile_time
def _is_llvm(name: str) -> bool:
    return name.startswith("llvm.")


@at_compile_time
def _can_overflow(name: str) -> bool:
    return any(word in name for word in ("exp", "pow", "sinh", "cosh"))


def _register_math(name: str, c_name: str, count: int) -> None:
    intrinsic(getattr(math, name))(
        lambda frame, *values: frame.call(_from_c, c_name, *values) if len(values) == count else NotImplemented
    )


for _name in ("sqrt", "exp", "log2", "log10", "sin", "cos", "fabs"):
    _register_math(_name, f"llvm.{_name}", 1)
for _name in (
    "tan",
    "asin",
    "acos",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "asinh",
    "acosh",
    "atanh",
    "expm1",
    "log1p",
    "erf",
    "erfc",
):
    _register_math(_name, _name, 1)
for _name, _c_name in (("pow", "llvm.pow"), ("copysign", "llvm.copysign"), ("atan2", "atan2"), ("fmod", "fmod")):
    _register_math(_name, _c_name, 2)
