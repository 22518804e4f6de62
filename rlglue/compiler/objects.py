"""Attributes, and making objects, by Python's rules."""

import dataclasses
import enum
import functools
import inspect
import operator
from functools import partial
from types import MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from rlglue.compiler.builder import WORD, Value, address, literal, pack
from rlglue.compiler.calls import Caller, ask_python, construct, is_immutable, own_function
from rlglue.compiler.frame import MISSING, NOTHING, Unreachable
from rlglue.compiler.kinds import ABSENT, ADDRESS, NEVER, Constant, Record, Refusal, Scalar, Tuple
from rlglue.compiler.library import copying, heap, lists, sequences
from rlglue.compiler.primitives import c, cast, cast_to, put
from rlglue.compiler.registry import NATIVES, STAND_INS, Struct, intrinsic
from rlglue.compiler.survey import ClassData, Namespace, constant_key, is_constant, unbound
from rlglue.fingerprint import is_library
from rlglue.marks import is_our_module

_UNCHANGING = {"copy", "union", "intersection", "difference", "symmetric_difference", "issubset", "issuperset"}
_UNCHANGING |= {"isdisjoint", "most_common", "total", "count", "index"}


def field_address(frame: Caller, owner: Value, name: str) -> str:
    return frame.offset(owner.reg, heap.FIELDS + WORD * owner.kind.offset(name))


def read_field(frame: Caller, owner: Value, name: str) -> Value:
    owner.kind.counted()  # marks the record as used
    field = owner.kind.field(name)
    if field.kind == NEVER:
        raise Unreachable
    if field.fixed is not None and not field.is_assigned:
        return literal(field.fixed)
    if field.is_assigned or "created" in owner.kind.root.traits:
        value = frame.load(field.kind, field_address(frame, owner, name), "field")
        return frame.temporary(frame.retained(value))
    value = frame.load(field.kind, field_address(frame, owner, name), "constant")
    if frame.program.is_long:
        frame.program.sizes.mark(frame, owner.kind, name, value)
    return value


def write_field(frame: Caller, owner: Value, name: str, value: Value) -> None:
    owner.kind.counted()
    owner.kind.assign(name, value.kind)
    kind, place = owner.kind.field(name).kind, field_address(frame, owner, name)
    value = frame.coerce(frame.own(value), kind)
    if kind.counted():
        frame.temporary(frame.load(kind, place, "field"))
    frame.store(value, place, "field")


def outer_value(frame: Caller, namespace: Any, name: str) -> Value:
    """A global or a class's attribute. Code is compiled in, as are our own constants. A user's data can change."""
    entries = vars(namespace) if isinstance(namespace, type) else namespace
    value = entries.get(name, ABSENT.value)
    module = namespace.__module__ if isinstance(namespace, type) else namespace.get("__name__")
    is_code = (is_constant(value) and callable(value)) or isinstance(value, ModuleType) or unbound(value)
    is_code = is_code or (isinstance(value, tuple) and value and all(isinstance(item, type) for item in value))
    is_fixed = is_code or is_library(module) or (is_our_module(module) and is_immutable(value))
    if is_fixed and not frame.program.is_assigned(namespace, name):
        if not frame.is_in_library:
            frame.program.guard(namespace, name)
        return frame.lift(value)
    return read_field(frame, _holder(frame, namespace), name)


def set_outer_value(frame: Caller, namespace: Any, name: str, value: Value) -> None:
    frame.program.note_assigned(namespace, name)
    write_field(frame, _holder(frame, namespace), name, value)


def _holder(frame: Caller, namespace: Any) -> Value:
    return frame.outside((ClassData if isinstance(namespace, type) else Namespace)(namespace), key=id(namespace))


def class_attribute(frame: Caller, cls: type, name: str, receiver: Value | None, after: type | None = None) -> Value:
    """What a name means in a class, bound to the receiver if there is one."""
    base, member = frame.program.class_member(cls, name, after)
    if base is None:
        return MISSING
    if isinstance(member, staticmethod):
        return frame.lift(member.__func__)
    if isinstance(member, classmethod):
        return pack([frame.lift(member.__func__), frame.lift(receiver.kind.cls if receiver else cls)], MethodType)
    if receiver is None or not hasattr(member, "__get__"):
        is_code = hasattr(member, "__get__") or issubclass(cls, enum.Enum)
        return frame.lift(getattr(cls, name)) if is_code else outer_value(frame, base, name)
    if isinstance(member, property) and own_function(member.fget):
        return frame.call(member.fget, receiver)
    if isinstance(member, functools.cached_property):
        write_field(frame, receiver, name, value := frame.call(member.func, receiver))
        return value
    if callable(member):
        return pack([Value(Constant(member)), receiver], MethodType)
    if member in NATIVES:
        return frame.call(member, receiver)
    return MISSING if isinstance(receiver.kind, Record) else frame.call(ask_python, getattr, receiver, name)


def attribute(frame: Caller, owner: Value, name: str) -> Value:
    """An attribute, which may be ABSENT."""
    kind, cls = owner.kind, owner.kind.cls
    if name == "__class__":
        return frame.lift(cls)
    if isinstance(kind, Constant):
        return _constant_attribute(frame, owner, name)
    if isinstance(kind, Scalar) and issubclass(cls, enum.Enum) and name == "value":
        return cast_to(frame, owner, int)
    stand_in = STAND_INS.get(cls, cls)
    if stand_in is not cls and not (frame.is_in_library or hasattr(cls, name) or (name[0] == "_" and name[1] != "_")):
        return MISSING
    if isinstance(kind, Tuple):
        names = list(getattr(cls, "_fields", None) or inspect.get_annotations(stand_in))
        if name in names and issubclass(stand_in, tuple | Struct) and (cls is not tuple):
            return owner.items[names.index(name)]
        if issubclass(cls, tuple) and name in ("index", "count"):
            return class_attribute(frame, STAND_INS[tuple], name, owner)
        return class_attribute(frame, cls if cls is tuple else stand_in, name, owner)
    if not isinstance(kind, Record):
        return class_attribute(frame, cls, name, owner)
    if stand_in is not cls:
        if hasattr(stand_in, name) or name in _UNCHANGING:
            return class_attribute(frame, stand_in if hasattr(stand_in, name) else cls, name, owner)
        if callable(getattr(cls, name, None)):
            raise Refusal(f"{cls.__name__}.{name} does not compile. Write it as a loop.")
        return read_field(frame, owner, name)
    if isinstance(frame.program.class_member(cls, name)[1], property):
        return class_attribute(frame, cls, name, owner)
    return frame.unless_absent(read_field(frame, owner, name), partial(_from_class, frame, owner, name))


def _from_class(frame: Caller, owner: Value, name: str) -> Value:
    found = class_attribute(frame, owner.kind.cls, name, owner)
    fallback = None if owner.kind.cls is ClassData else frame.method(owner, "__getattr__")
    return frame.call(fallback, owner, name) if fallback and found.kind == ABSENT else found


def _constant_attribute(frame: Caller, owner: Value, name: str) -> Value:
    value = owner.known
    if isinstance(value, ModuleType) and not is_library(value.__name__) and name in vars(value):
        return outer_value(frame, vars(value), name)
    if isinstance(value, type) and not is_library(value.__module__) and not name.startswith("__"):
        return class_attribute(frame, value, name, None)
    member = inspect.getattr_static(type(value), name, None)
    if own_function(getattr(member, "fget", member)):
        return class_attribute(frame, type(value), name, owner)
    return frame.lift(getattr(value, name, ABSENT.value))


def _name(name: Value) -> str:
    if not name.is_known:
        raise Refusal("The name of an attribute must be written out. Keep values that go by a changing name in a dict.")
    return name.known


def get(frame: Caller, owner: Value, name: str, default: Value | None = None) -> Value:
    def case(owner: Value) -> Value:
        return frame.unless_absent(attribute(frame, owner, name), lambda: default or _lacks(frame, owner, name))

    return frame.cases([owner], case)


def _lacks(frame: Caller, owner: Value, name: str) -> Any:
    frame.throw(AttributeError, f"{owner.kind.cls.__name__!r} object has no attribute {name!r}")


def inherited(frame: Caller, receiver: Value, name: str, after: type) -> Value:
    """`super(after, receiver).name`, where the receiver may be a class."""
    is_class = isinstance(receiver.known, type)
    found = class_attribute(
        frame, receiver.known if is_class else receiver.kind.cls, name, None if is_class else receiver, after
    )
    return frame.unless_absent(found, partial(_lacks, frame, receiver, name))


@intrinsic(getattr, splits=False)
def _get(frame: Caller, owner: Value, name: Value, default: Any = None) -> Value:
    return get(frame, owner, _name(name), default)


@intrinsic(hasattr)
def _has(frame: Caller, owner: Value, name: Value) -> Any:
    if not isinstance(owner.kind, Record | Constant) or owner.kind.cls in STAND_INS:
        return hasattr(owner.kind.cls, _name(name))
    value = attribute(frame, owner, _name(name))
    return frame.holds(value, {member.key for member in value.kind.members} - {ABSENT.key})


@intrinsic(setattr, splits=False)
def _set(frame: Caller, owner: Value, name: Value, value: Value) -> Value:
    def set_(owner: Value) -> Value:
        cls, target = owner.kind.cls, owner.known
        if isinstance(target, ModuleType | type) and not is_library(getattr(target, "__module__", target.__name__)):
            if isinstance(target, type) and name.known not in vars(target):
                raise Refusal(f"{target.__name__} has no `{name.known}` of its own. Give it one in the class's body.")
            set_outer_value(frame, target if isinstance(target, type) else vars(target), _name(name), value)
        elif getattr(getattr(cls, "__dataclass_params__", None), "frozen", False):
            frame.throw(dataclasses.FrozenInstanceError, f"cannot assign to field {name.known!r}")
        elif isinstance(owner.kind, Record) and cls is not ClassData and (custom := frame.method(owner, "__setattr__")):
            frame.call(custom, owner, name, value)
        else:
            _set_plainly(frame, owner, name, value)
        return NOTHING

    return frame.cases([owner], set_)


@intrinsic(object.__setattr__, splits=False)
def _set_plainly(frame: Caller, owner: Value, name: Value, value: Value) -> None:
    cls = owner.kind.cls
    member = frame.program.class_member(cls, _name(name))[1]
    if isinstance(member, property) and member.fset:
        frame.call(member.fset, owner, value)
    elif (
        isinstance(owner.kind, Record)
        and not isinstance(member, property)
        and (cls.__dictoffset__ or member or cls in STAND_INS)
    ):
        write_field(frame, owner, name.known, value)
    elif cls is np.ndarray:
        raise Refusal(f"Compiled code cannot set an array's {name.known}. Make a new array, as with reshape or astype.")
    else:
        frame.throw(AttributeError, f"{cls.__name__!r} object has no attribute {name.known!r} that can be set")


@intrinsic(delattr)
def _delete(frame: Caller, owner: Value, name: Value) -> None:
    frame.call(getattr, owner, name)
    _set_plainly(frame, owner, name, MISSING)


@intrinsic(object.__init__)
def _initialise_nothing(frame: Caller, owner: Value) -> None:
    """Where `super().__init__()` ends."""


def destructor_of(frame: Caller, record: Record) -> Value:
    """The function that releases what a record holds. Each kind has its own, so it also tells kinds apart."""

    def destroy(inside: Caller, block: Value) -> Value:
        owner = Value(record, block.regs)
        if "created" in record.root.traits:
            if record.cls in STAND_INS:
                inside.call(inside.method(owner, "destroy"), owner)
            for name, field in list(record.root.fields.items()):
                if name != "item" or record.cls not in STAND_INS:
                    inside.release(inside.references(inside.load(field.kind, field_address(inside, owner, name))))
        return NOTHING

    return frame.pointer_to(frame.program.helper("destroy", (record,), [ADDRESS], destroy))


def allocate(frame: Caller, record: Record) -> Value:
    """An owned record whose attributes are all absent, or an empty container."""
    record.counted()
    size = heap.FIELDS - heap.HEADER + WORD * record.offset(None)
    room = lists.ROOM if record.cls in STAND_INS else 0
    block = frame.call(heap.allocate, size + room)
    c(
        frame,
        frame.lift("memset"),
        frame.lift(ADDRESS.cls),
        address(frame.offset(block.reg, heap.HEADER)),
        literal(np.int32(0)),
        literal(size),
    )
    frame.store(destructor_of(frame, record), frame.offset(block.reg, heap.DESTRUCTOR))
    owner = Value(record, block.regs)
    if room:
        frame.call(frame.method(owner, "begin"), owner, address(frame.offset(block.reg, heap.HEADER + size)))
    return owner


@intrinsic(sequences.new)
def new(frame: Caller, cls: Value) -> Value:
    return frame.temporary(allocate(frame, frame.site(cls.known)))


def display(frame: Caller, items: list[Value]) -> Value:
    """A list with these items, whose kinds are also noted place by place."""
    is_first = (frame.place, list, None) not in frame.routine.facts
    made = new(frame, frame.lift(list))
    if is_first:
        made.kind.keyed = {}
    if items:
        for item in items:
            made.kind.widen("item", item.kind)
        frame.call(frame.method(made, "reserve"), made, len(items))
        for position, item in enumerate(items):
            note_keyed(made, position, item)
            put(frame, made, literal(position), item)
        write_field(frame, made, "_size", literal(len(items)))
    return made


def note_keyed(container: Value, key: Any, item: Value) -> None:
    keys = frozenset(member.key for member in item.kind.members)
    container.kind.widen_keyed({key: keys} if constant_key(container.kind.cls, key) else None)


@intrinsic(construct, splits=False)
def _construct(frame: Caller, cls_: Value, /, *arguments: Value, **keywords: Value) -> Any:
    cls = cls_.known
    if issubclass(cls, Struct):
        return pack(arguments, cls)
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        try:
            bound = inspect.signature(cls).bind(*arguments, **keywords)
        except TypeError as error:
            frame.throw(TypeError, f"{cls.__name__}(): {error}")
        bound.apply_defaults()
        return pack([frame.lift(item) for item in bound.arguments.values()], cls)
    if issubclass(cls, enum.IntEnum) and len(arguments) == 1 and cls._missing_.__func__ is enum.Enum._missing_.__func__:  # type: ignore[attr-defined]
        is_member = frame.call(operator.contains, tuple(map(int, cls)), arguments[0])
        frame.require(is_member, partial(frame.throw, ValueError, f"That is not a valid {cls.__name__}"))
        return frame.call(cast, arguments[0], cls)
    is_own = not is_library(cls.__module__) and cls.__new__ is object.__new__
    if not (is_own or cls in STAND_INS or cls is SimpleNamespace):
        return NotImplemented
    is_first = (frame.place, cls, None) not in frame.routine.facts
    made = new(frame, cls_)
    if cls is dict and is_first:
        made.kind.keyed = {}
    takes_entries = cls is SimpleNamespace or (cls in STAND_INS and issubclass(cls, dict))
    if initialise := frame.method(made, "__init__"):
        frame.call(initialise, made, *arguments, **({} if takes_entries else keywords))
    for name, value in keywords.items() if takes_entries else ():
        frame.call(setattr if cls is SimpleNamespace else operator.setitem, made, name, value)
    return made


@intrinsic(dataclasses.replace)
def _replace(frame: Caller, original: Value, **changes: Value) -> Value:
    kept = [field.name for field in dataclasses.fields(original.kind.cls) if field.init and field.name not in changes]
    return frame.call(original.kind.cls, **{name: get(frame, original, name) for name in kept}, **changes)


@intrinsic(copying.twin_of)
def _twin_of(frame: Caller, original: Value, visit: Value, duplicate: Value) -> Value:
    """A copy of a record, whose parts have gone through `duplicate(part, visit)`. Each is copied once in a visit."""
    record = original.kind
    for name in ("__copy__", "__deepcopy__", "__getstate__", "__setstate__", "__reduce__", "__reduce_ex__"):
        if frame.method(original, name):
            raise Refusal(f"{record.cls.__name__} has its own {name}. Call a method of yours to copy it.")
    record.note("created")
    if record.cls not in STAND_INS:
        slots = [name for base in record.cls.__mro__ for name in vars(base).get("__slots__", ()) if name[:2] != "__"]
        for name in [*slots, *(name for example in record.root.examples for name in getattr(example, "__dict__", ()))]:
            record.field(name)

    def make() -> Value:
        twin = frame.temporary(allocate(frame, record))
        frame.call(copying.note_twin, original, twin, visit)
        for name, field in list(record.root.fields.items()):
            is_internal = record.cls in STAND_INS and (name == "item" or name.startswith("_"))
            if not is_internal and field.kind != ABSENT:
                write_field(frame, twin, name, frame.call(duplicate, read_field(frame, original, name), visit))
        if record.cls in STAND_INS:
            frame.call(frame.method(twin, "copy_items"), twin, original, visit, duplicate)
        return twin

    known = frame.call(copying.known_twin, original, visit)
    return frame.either(frame.call(bool, known), lambda: Value(record, known.regs), make)


@intrinsic(copying.with_items)
def _with_items(frame: Caller, original: Value, items: Value) -> Value:
    return pack(items.items, original.kind.cls)


@intrinsic(copying.parts_of)
def _parts_of(frame: Caller, original: Value) -> Value:
    return pack(original.items)
