"""The few operations that the library cannot write in Python: raw memory, C functions, and the parts of arrays."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from rlglue.compiler.builder import WORD, Value, address, integer, llvm_type, pack
from rlglue.compiler.calls import Caller
from rlglue.compiler.frame import NOTHING, Unreachable
from rlglue.compiler.kinds import NEVER, Array, Scalar, Tuple
from rlglue.compiler.registry import intrinsic

_RANDOM_STATE = "memory(inaccessiblemem: readwrite) nounwind willreturn"  # no compiled code reads it directly


def at_compile_time(function: Callable[..., Any]) -> Any:
    """Call this function when compiling. It gets each argument's value if that is known, and else its kind."""

    @intrinsic()
    @functools.wraps(function, updated=())
    def evaluate(frame: Caller, *arguments: Value) -> Any:
        return function(*(argument.known if argument.is_known else argument.kind for argument in arguments))

    del evaluate.__wrapped__
    return evaluate


@intrinsic()
def kind_of(frame: Caller, value: Value) -> Any:
    return value.kind


def is_tuple(value: Value) -> bool:
    """Whether it is a tuple whose length is known when compiling."""
    return isinstance(value.kind, Tuple) and issubclass(value.kind.cls, tuple)


@intrinsic()
def is_fixed(frame: Caller, value: Value) -> bool:
    """`is_tuple`, for the library."""
    return is_tuple(value)


@intrinsic()
def is_contiguous(frame: Caller, array: Value) -> bool:
    return array.kind.is_contiguous


@intrinsic()
def is_checked(frame: Caller) -> bool:
    return frame.is_checked


@intrinsic()
def session(frame: Caller) -> Value:
    return address("%session")


@intrinsic()
def null(frame: Caller) -> Value:
    return address("null")


@intrinsic()
def fail(frame: Caller) -> Any:
    """Pass on the error that a function of CPython has set."""
    frame.fail()


@intrinsic()
def handle(frame: Caller, constant: Value) -> Value:
    """The address of a known Python object."""
    return frame.handle(constant.known)


@intrinsic()
def table_entry(frame: Caller, find: Value, *arguments: Value) -> Value:
    """The address `find(*arguments)`, looked up anew by every process."""
    return frame.table_entry(find.known(*(argument.known for argument in arguments)))


@intrinsic()
def peek(frame: Caller, place: Value, cls: Value, region: Value = NOTHING) -> Value:
    return read_number(frame, place.reg, cls.known, region.known or "")


def read_number(frame: Caller, place: str, cls: type, region: str) -> Value:
    return cast_to(frame, frame.load(Scalar(np.uint8 if cls is np.bool_ else cls), place, region), cls)


@intrinsic()
def poke(frame: Caller, place: Value, value: Value, region: Value = NOTHING) -> None:
    is_bit = value.kind.parts == ("i1",)
    frame.store(cast_to(frame, value, np.uint8) if is_bit else value, place.reg, region.known or "")


@intrinsic()
def on_stack(frame: Caller, value: Value) -> Value:
    """The address of a copy of a number or a tuple of numbers, which lasts as long as the calling function."""
    place = address(frame.stack(max(1, len(value.regs))))
    frame.store(value, place.reg) if isinstance(value.kind, Tuple) else poke(frame, place, value)
    return place


@intrinsic()
def c(frame: Caller, function: Value, result: Value, *arguments: Value) -> Value:
    """Call a C function by its name or address."""
    kind = None if result.known is None else Scalar(result.known)
    returned = llvm_type(kind.parts[0]) if kind else "void"
    given = [typed for argument in arguments for typed in argument.typed()]
    callee = f"@{function.known}" if function.is_known else function.reg
    if function.is_known:
        frame.program.declare(function.known, returned, [typed.split()[0] for typed in given])
    text = f"call {returned} {callee}({', '.join(given)})"
    if kind is None:
        frame.do(text)
        return NOTHING
    return Value(kind, [frame.get(text)])


@intrinsic()
def draw(frame: Caller, function: Value, result: Value, *arguments: Value) -> Value:
    """As `c`, for a function that touches nothing but a NumPy generator."""
    drawn = c(frame, function, result, *arguments)
    frame.block.lines[-1] += f" {_RANDOM_STATE}"
    return drawn


@intrinsic()
def machine(frame: Caller, name: Value, *operands: Value) -> Value:
    """One of LLVM's instructions, or with a name such as "llvm.sqrt" its functions, on numbers of one class."""
    kind, part = operands[0].kind, operands[0].kind.parts[0]
    if not name.known.startswith("llvm."):
        return Value(kind, [frame.get(f"{name.known} {part} {', '.join(operand.reg for operand in operands)}")])
    function = f"{name.known}.{ {'double': 'f64', 'float': 'f32'}.get(part, part) }"
    frame.program.declare(function, part, [part] * len(operands))
    given = ", ".join(f"{part} {operand.reg}" for operand in operands)
    return Value(kind, [frame.get(f"call {frame.float_flags}{part} @{function}({given})")])


@intrinsic()
def assume(frame: Caller, condition: Value) -> None:
    frame.program.declare("llvm.assume", "void", ["i1"])
    frame.do(f"call void @llvm.assume(i1 {condition.reg})")


@intrinsic()
def cast(frame: Caller, value: Value, cls: Value) -> Value:
    """Convert a number as C does, with no check."""
    if not isinstance(value.kind, Scalar):
        frame.throw(TypeError, f"a number is required, not {value.kind.cls.__name__!r}")
    return cast_to(frame, value, cls.known)


def is_unsigned(cls: type) -> bool:
    return issubclass(cls, np.unsignedinteger | bool | np.bool_)


def cast_to(frame: Caller, value: Value, cls: type) -> Value:
    kind, (old,) = Scalar(cls), value.kind.parts
    new, reg = kind.parts[0], value.reg
    if old == new:
        return value if value.kind == kind else Value(kind, [reg])
    was_whole, is_whole, sign = old[0] == "i", new[0] == "i", "u" if is_unsigned(value.kind.cls) else "s"
    if new == "i1":
        test = {"ptr": "icmp ne ptr {}, null", "double": "fcmp une double {}, 0.0", "float": "fcmp une float {}, 0.0"}
        return Value(kind, [frame.get(test.get(old, f"icmp ne {old} {{}}, 0").format(reg))])
    if "ptr" in (old, new):
        operation = "ptrtoint" if old == "ptr" else "inttoptr"
    elif was_whole and is_whole:
        operation = "trunc" if int(old[1:]) > int(new[1:]) else {"u": "zext", "s": "sext"}[sign]
    elif is_whole:  # by way of 64 bits, so that the result wraps around as NumPy's does
        whole = frame.get(f"fpto{'u' if cls is np.uint64 else 's'}i {old} {reg} to i64")
        return cast_to(frame, integer(frame.get(f"freeze i64 {whole}")), cls)
    else:
        operation = f"{sign}itofp" if was_whole else "fpext" if old == "float" else "fptrunc"
    return Value(kind, [frame.get(f"{operation} {old} {reg} to {new}")])


@intrinsic()
def address_of(frame: Caller, value: Value) -> Value:
    """Of an array's first entry, a record's block, or a Python object."""
    return address(value.regs[1] if isinstance(value.kind, Array) else value.reg)


@intrinsic()
def owner_of(frame: Caller, value: Value) -> Value:
    return address(value.regs[0])


@intrinsic()
def view(frame: Caller, array: Value, data: Value, shape: Value, strides: Value = NOTHING) -> Value:
    """An array on the memory of another. Without strides, it is contiguous."""
    kind = replace(array.kind, ndim=len(shape.regs), is_contiguous=strides.known is None or not shape.regs)
    return Value(kind, [array.regs[0], data.reg, *shape.regs, *strides.regs])


@intrinsic()
def new_array(frame: Caller, block: Value, data: Value, dtype: Value, shape: Value) -> Value:
    """A contiguous array that takes over the reference to a block. With a null block it is only lent."""
    kind = Array(dtype.known, len(shape.regs), is_lent=block.reg == "null")
    return frame.temporary(Value(kind, [block.reg, data.reg, *shape.regs]))


@intrinsic(np.ndarray.shape)
def shape_of(frame: Caller, array: Value) -> Any:
    if not isinstance(array.kind, Array):
        return NotImplemented
    return pack([integer(reg) for reg in array.regs[2 : 2 + array.kind.ndim]])


@intrinsic(np.ndarray.strides)
def strides_of(frame: Caller, array: Value) -> Any:
    return pack([integer(reg) for reg in frame.strides(array)]) if isinstance(array.kind, Array) else NotImplemented


@intrinsic(np.ndarray.ndim)
def ndim_of(frame: Caller, array: Value) -> Any:
    return getattr(array.kind, "ndim", NotImplemented)


@intrinsic(np.ndarray.dtype)
def dtype_of(frame: Caller, array: Value) -> Any:
    return np.dtype(array.kind.dtype) if isinstance(array.kind, Array) else NotImplemented


@intrinsic()
def item_size(frame: Caller, container: Value) -> int:
    """The bytes that each item of a list, dict or set takes."""
    return WORD * max(1, len(container.kind.field("item").kind.parts))


def _slot(frame: Caller, container: Value, position: Value) -> str:
    data = frame.call(getattr, container, "_data").reg
    return frame.offset(data, frame.get(f"mul nsw i64 {position.reg}, {item_size(frame, container)}"))


@intrinsic()
def borrow(frame: Caller, container: Value, position: Value) -> Value:
    """A container's item, which is safe to use only until the container changes."""
    kind = container.kind.field("item").kind
    if kind == NEVER:
        raise Unreachable
    return frame.load(kind, _slot(frame, container, position), "item")


@intrinsic()
def drop(frame: Caller, container: Value, position: Value) -> None:
    """Release an item, and leave its place unset."""
    if container.kind.field("item").kind.counted():
        frame.release(frame.references(borrow(frame, container, position)))


@intrinsic(splits=False)
def put(frame: Caller, container: Value, position: Value, item: Value) -> None:
    """Set a place that is unset."""
    container.kind.widen("item", item.kind)
    item = frame.coerce(frame.own(item), container.kind.field("item").kind)
    frame.store(item, _slot(frame, container, position), "item")


@intrinsic()
def holds_references(frame: Caller, container: Value) -> bool:
    return bool(container.kind.field("item").kind.counted())


@intrinsic()
def touch(frame: Caller, container: Value) -> None:
    """Note that a container changes, under keys that are not known when compiling."""
    container.kind.note("changed")
    container.kind.widen_keyed(None)
    frame.call(setattr, container, "_is_changed", True)
