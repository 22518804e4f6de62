"""Load Python objects into a session, and write them back. Arrays and generators are shared, not copied."""

import operator
from functools import partial
from types import CellType, FunctionType, MethodType
from typing import Any

from rlglue.compiler import layouts
from rlglue.compiler.builder import Value, address, literal, pack
from rlglue.compiler.calls import Caller
from rlglue.compiler.frame import NOTHING
from rlglue.compiler.kinds import (
    ABSENT,
    ADDRESS,
    NEVER,
    TEXT,
    Address,
    Array,
    Constant,
    Kind,
    Object,
    Record,
    Scalar,
    Tuple,
    holds_records,
)
from rlglue.compiler.library import heap, python
from rlglue.compiler.objects import allocate, destructor_of, field_address
from rlglue.compiler.registry import STAND_INS, Struct, bound_method, intrinsic
from rlglue.compiler.survey import ClassData, closure_of, is_in_dict


class Mismatch(Exception):
    """An object is not of the kind that the program was compiled for."""


def expect(frame: Caller, condition: Value) -> None:
    frame.require(frame.call(bool, condition), partial(frame.throw, Mismatch))


def unbox(frame: Caller, origin: Value, kind: Kind, on_failure: Any = None) -> Value:
    """The value of a Python object, or of a null pointer for one that is absent."""

    def load(inside: Caller, origin: Value, members: tuple[Kind, ...] = kind.members) -> Value:
        if not members:
            inside.throw(Mismatch)
        loaded = partial(_load, inside, origin, members[0])
        return inside.either(_fits(inside, origin, members[0]), loaded, partial(load, inside, origin, members[1:]))

    return frame.invoke(frame.program.helper("unbox", (kind,), [ADDRESS], load, result=kind), [origin], on_failure)


@intrinsic(python.unbox_item)
def _unbox_item(frame: Caller, origin: Value, container: Value, part: Value = NOTHING) -> Value:
    kind = container.kind.field("item").kind
    return unbox(frame, origin, kind if part.known is None or kind == NEVER else kind.items[part.known])


def _fits(frame: Caller, origin: Value, kind: Any) -> Value:
    """Whether an object is of this member of a union, rather than of another."""
    if kind == ABSENT:
        return frame.call(operator.not_, origin)
    if isinstance(kind, Constant):
        return frame.call(operator.eq, origin, frame.handle(kind.value))
    if kind == TEXT:
        return frame.call(python.is_text, origin)
    if isinstance(kind, Array):
        flags = layouts.ALIGNED | (layouts.WRITABLE if kind.is_writable else 0)
        return frame.call(python.is_array, origin, frame.handle(kind.dtype), kind.ndim, flags)
    if isinstance(kind, Object) and kind.layout:
        return frame.call(python.has_layout, origin, frame.handle(kind.layout[0]), kind.layout[1])
    if kind.cls in (FunctionType, MethodType) and isinstance(kind, Tuple):
        name, code = (
            ("__code__", kind.items[0].value.code)
            if kind.cls is FunctionType
            else ("__name__", kind.items[0].value.__name__)
        )
        return frame.call(python.has_attribute, origin, frame.handle(name), frame.handle(code))
    length = len(kind.items) if isinstance(kind, Tuple) and issubclass(kind.cls, tuple) else -1
    return frame.call(python.is_instance, origin, frame.handle(kind.cls), length)


def _load(frame: Caller, origin: Value, kind: Any) -> Value:
    if isinstance(kind, Constant):
        return Value(kind)
    if isinstance(kind, Scalar):
        number = frame.call(python.number, origin, kind.cls, frame.handle(Mismatch))
        return number
    if isinstance(kind, Record):
        return _load_record(frame, origin, kind)
    if isinstance(kind, Tuple):
        if issubclass(kind.cls, tuple):
            return pack(
                [unbox(frame, frame.call(python.tuple_item, origin, at), item) for at, item in enumerate(kind.items)],
                kind.cls,
            )
        parts = frame.call(python.call_with, frame.handle(_parts), origin)
        is_callable = kind.cls in (FunctionType, MethodType)
        loaded = unbox(frame, parts, Tuple(tuple, kind.items[is_callable:])).items
        frame.call(python.forget, parts)
        return pack([Value(kind.items[0]), *loaded] if is_callable else loaded, kind.cls)
    block = frame.call(python.text_block if kind == TEXT else python.block_for, origin)
    if isinstance(kind, Object):
        return frame.temporary(Value(kind, [block.reg, frame.call(heap.origin_of, block).reg]))
    if kind.is_contiguous:
        expect(frame, frame.call(python.is_contiguous, origin))
    data, *rows = (
        frame.load(ADDRESS, frame.offset(origin.reg, offset)).reg
        for offset in (layouts.ARRAY_DATA, layouts.ARRAY_SHAPE, layouts.ARRAY_STRIDES)
    )
    numbers = [reg for row in rows for reg in frame.load(pack([literal(0)] * kind.ndim).kind, row).regs]
    return frame.temporary(Value(kind, [block.reg, data, *numbers][: len(kind.parts)]))


def _parts(value: Any) -> tuple[Any, ...]:
    if isinstance(value, range | slice):
        return value.start, value.stop, value.step
    return closure_of(value) if isinstance(value, FunctionType) else (value.__self__,)


def attributes_of_record(record: Record) -> dict[str, Any]:
    """The fields that are attributes of the Python object, unlike those that the library keeps a container in."""
    is_container = record.cls in STAND_INS
    return {
        name: field
        for name, field in record.root.fields.items()
        if not (is_container and (name == "item" or name[0] == "_"))
    }


def _load_record(frame: Caller, origin: Value, record: Record) -> Value:
    def again() -> Value:
        destructor = frame.load(ADDRESS, frame.offset(known.reg, heap.DESTRUCTOR))
        expect(frame, frame.call(operator.eq, destructor, destructor_of(frame, record)))
        return Value(record, known.regs)

    def first() -> Value:
        owner = frame.temporary(allocate(frame, record))
        block = frame.call(heap.adopt, address(owner.reg), origin)
        if record.cls is not tuple:
            frame.call(heap.remember, block, _writer(frame, record))
        filler = frame.program.helper("fill", (record,), [ADDRESS], partial(_fill, record))
        frame.call(heap.nested, frame.pointer_to(filler), block)
        return owner

    if record.cls is tuple:  # it cannot change, so a second record does no harm
        return first()
    known = frame.call(heap.recall, origin)
    return frame.either(frame.call(bool, known), again, first)


def _fill(record: Record, frame: Caller, block: Value) -> Value:
    """Load a record's attributes and items from its origin."""
    owner, origin = Value(record, block.regs), frame.call(heap.origin_of, block)
    entries = frame.call(python.entries_of, origin) if record.cls.__dictoffset__ else None
    for name, field in attributes_of_record(record).items():
        if is_in_dict(record.cls, name):
            found = frame.call(python.entry, entries, frame.handle(name))
        else:
            found = frame.call(python.attribute, origin, frame.handle(name))
        with frame.scope():
            value = frame.own(unbox(frame, found, field.kind))
            frame.store(stored := frame.coerce(value, field.kind), field_address(frame, owner, name))
            frame.program.sizes.note(frame, record, name, stored)
        if not is_in_dict(record.cls, name):
            frame.call(python.forget, found)
        if field.fixed is not None and not field.is_assigned:
            expect(frame, frame.call(operator.eq, value, field.fixed))
    if record.cls in STAND_INS:
        frame.call(frame.method(owner, "load"), owner, origin)
        for key, members in (record.root.keyed or {}).items():
            item = frame.call(frame.method(owner, "get"), owner, key, ...)
            expect(frame, frame.holds(item, members | {Constant(...).key}))
    return NOTHING


@intrinsic(heap.box, splits=False)
def box(frame: Caller, value: Value) -> Value:
    """A new reference to a Python object, which for a record is the one that it came from, brought up to date."""
    if value.kind.cls is Address:
        return value

    def store(inside: Caller, value: Value) -> Value:
        return inside.cases([value], partial(_store, inside))

    return frame.invoke(frame.program.helper("box", (), [value.kind], store, result=ADDRESS), [value])


def _store(frame: Caller, value: Value) -> Value:
    kind = value.kind
    if kind == ABSENT:
        return address("null")
    if isinstance(kind, Constant | Object):
        return frame.call(python.shared, frame.handle(kind.value) if isinstance(kind, Constant) else address(value.reg))
    if isinstance(kind, Scalar):
        return frame.call(python.boxed_number, value)
    if isinstance(kind, Array):
        return frame.call(python.boxed_array, value, layouts.WRITABLE if kind.is_writable else 0)
    if isinstance(kind, Record):
        return _store_record(frame, value)
    if issubclass(kind.cls, Struct):
        return box(frame, frame.call(list, value))
    boxed = frame.call(python.new_tuple, len(kind.items))
    for position, item in enumerate(value.items):
        frame.call(python.set_tuple_item, boxed, position, box(frame, item))
    if kind.cls is tuple:
        return boxed
    maker = bound_method if kind.cls is MethodType else _function if kind.cls is FunctionType else kind.cls
    return frame.call(python.call_once, frame.handle(maker), boxed)


def _function(source: Any, defaults: tuple[Any, ...], *captured: Any) -> FunctionType:
    return source.function(list(map(CellType, captured)), defaults)


def _store_record(frame: Caller, owner: Value) -> Value:
    record, block = owner.kind, address(owner.reg)
    if record.cls is tuple:
        frame.call(frame.method(owner, "store"), owner)
        return frame.call(python.shared, frame.call(heap.origin_of, block))
    if record.cls in STAND_INS:
        frame.call(frame.method(owner, "ensure_origin"), owner)
    elif "created" in record.root.traits:
        frame.call(python.ensure_origin, block, frame.handle(record.cls.__new__), frame.handle((record.cls,)))
    frame.call(heap.remember, block, writer := _writer(frame, record))
    frame.call(heap.nested, writer, block)
    return frame.call(python.shared, frame.call(heap.origin_of, block))


def _writer(frame: Caller, record: Record) -> Value:
    """The function that brings a record's origin up to date, once in each visit."""

    def write(inside: Caller, block: Value) -> Value:
        owner = Value(record, block.regs)
        return inside.either(
            inside.call(python.is_first_visit, block), partial(_update, inside, owner), lambda: NOTHING
        )

    return frame.pointer_to(frame.program.helper("write", (record,), [ADDRESS], write))


def _update(frame: Caller, owner: Value) -> Value:
    record = owner.kind
    if record.cls in STAND_INS:
        return frame.call(frame.method(owner, "store"), owner)
    for name, field in attributes_of_record(record).items():
        if field.is_assigned or holds_records(field.kind):
            boxed = box(frame, frame.load(field.kind, field_address(frame, owner, name)))
            if field.is_assigned:
                frame.call(python.set_attribute, address(owner.reg), frame.handle(name), boxed, record.cls is ClassData)
            frame.call(python.forget, boxed)
    return NOTHING


@intrinsic(python.holds_objects)
def _holds_objects(frame: Caller, container: Value) -> bool:
    return holds_records(container.kind.field("item").kind)


@intrinsic(python.block_destructor)
def _block_destructor(frame: Caller) -> Value:
    frame.program.declare("PyCapsule_GetPointer", "ptr", ["ptr", "ptr"])
    frame.program.declare("free", "void", ["ptr"])
    return address("@free_capsule")


FREE_CAPSULE = """define internal void @free_capsule(ptr %capsule) {
%block = call ptr @PyCapsule_GetPointer(ptr %capsule, ptr null)
call void @free(ptr %block)
ret void
}"""
