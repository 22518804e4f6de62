"""Find the kinds of the Python values that a program starts from."""

import enum
import graphlib
import inspect
from types import BuiltinFunctionType, FunctionType, MemberDescriptorType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from rlglue.compiler.kinds import (
    ABSENT,
    NEVER,
    TEXT,
    Array,
    Constant,
    Field,
    Kind,
    Object,
    Record,
    Scalar,
    Tuple,
    is_scalar_class,
    join_all,
    leaves,
)
from rlglue.compiler.registry import STAND_INS
from rlglue.compiler.source import source_of_function
from rlglue.fingerprint import is_library
from rlglue.generators import GENERATORS
from rlglue.marks import Fixed
from rlglue.state import Window

MAX_TUPLE = 32  # a longer tuple is kept as a list is
MAX_KEYED = 64
MADE_IN_PYTHON = 1 << 9  # the flag of a class that a `class` statement made
_NAMED = (
    type,
    ModuleType,
    FunctionType,
    np.ufunc,
    np.dtype,
    np.finfo,
    np.iinfo,
    type(None),
    type(...),
    type(int | str),
)


class Namespace(Window):
    """An object whose attributes are the entries of a dict, such as a module's globals."""

    __slots__ = ("__dict__", "names_in_use")

    def __init__(self, entries: dict[str, Any]) -> None:
        self.__dict__ = entries
        self.names_in_use: set[str] = set()

    def attributes_in_use(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in self.names_in_use if name in vars(self)}


class ClassData(Window):
    """An object whose attributes are those of a class."""

    def __init__(self, cls: type) -> None:
        vars(self).update(owning_class=cls, names_in_use=set())

    def __getattr__(self, name: str) -> Any:
        return getattr(self.owning_class, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.owning_class, name, value)

    def attributes_in_use(self) -> dict[str, Any]:
        return {name: getattr(self.owning_class, name) for name in self.names_in_use}


def is_in_dict(cls: type, name: str) -> bool:
    """Whether objects of this class keep the attribute in their `__dict__`, and not in a slot."""
    is_slot = isinstance(inspect.getattr_static(cls, name, None), MemberDescriptorType)
    return bool(cls.__dictoffset__) and not (is_slot or cls is ClassData)


def _holds_only_attributes(cls: type) -> bool:
    """Not so a built-in class such as list or Exception, whose contents a subclass would inherit."""
    return cls is object or bool(cls.__flags__ & MADE_IN_PYTHON) or cls.__basicsize__ == object.__basicsize__


def is_constant(value: Any) -> bool:
    """Whether a value is only ever named, and so can be compiled in."""
    if isinstance(value, _NAMED) or value is NotImplemented:
        return True
    if isinstance(value, enum.Enum):
        return not isinstance(value, int)
    is_bound = not isinstance(getattr(value, "__self__", None), ModuleType | type | None)
    return (
        not is_bound
        and hasattr(value, "__name__")
        and callable(value)
        and not isinstance(type(value).__call__, FunctionType)
    )


def unbound(method: Any) -> Any:
    """The function behind a bound method, or None for anything else."""
    if not isinstance(method, MethodType | BuiltinFunctionType) or isinstance(method.__self__, ModuleType | None):
        return None
    return getattr(method, "__func__", None) or getattr(type(method.__self__), method.__name__, None)


def _is_made_by_each_run(function: FunctionType) -> bool:
    """A lambda or nested function, unless its module keeps it. Only its code can be compiled in."""
    is_kept = any(member is function for member in function.__globals__.values())
    return "<" in function.__qualname__ and not (is_kept or is_library(function.__module__))


def closure_of(function: FunctionType) -> tuple[Any, ...]:
    return (function.__defaults__ or (), *(cell.cell_contents for cell in function.__closure__ or ()))


def constant_key(cls: type, key: Any) -> bool:
    """Whether what a list or dict holds under this key is tracked apart from its other items."""
    return type(key) is int and key >= 0 if cls is list else type(key) is str and cls is dict


class Survey:
    """Gives each mutable object one record, so that sharing survives.

    Args:
        shared: The ids of the objects that globals and classes hold, which runs in one process would share.

    Attributes:
        growth: Rises whenever a kind on which compiled code relies has grown.
        shares_memory: Whether it met an array or generator among the shared objects.
    """

    def __init__(self, shared: set[int]) -> None:
        self.growth = 0
        self.shared, self.shares_memory = shared, False
        self.records: dict[int, Record] = {}
        self.all_records: list[Record] = []
        self._kept: list[Any] = []  # so that no id is used twice

    def can_make_cycles(self) -> bool:
        """Whether objects that the program makes can come to hold each other. Counting references never frees those."""
        made = {id(created.root): created.root for created in self.all_records if "created" in created.root.traits}
        holds = {
            key: {
                id(leaf.root)
                for field in record.fields.values()
                for leaf in leaves(field.kind)
                if isinstance(leaf, Record)
            }
            for key, record in made.items()
        }
        try:
            graphlib.TopologicalSorter(holds).prepare()
        except graphlib.CycleError:
            return True
        return False

    def forget_objects(self) -> None:
        """Let the first run's objects go, although the records stay."""
        for record in self.records.values():
            record.examples.clear()
        self._kept.clear()

    def new_record(self, cls: type, examples: list[Any]) -> Record:
        record = Record(cls, self, examples)
        self.all_records.append(record)
        if cls in STAND_INS:
            record.fields["item"] = Field(NEVER)
            for base in STAND_INS[cls].__mro__[::-1]:
                record.fields |= {
                    name: Field(Scalar(annotation), is_assigned=True)
                    for name, annotation in inspect.get_annotations(base).items()
                }
        return record

    def fill(self, record: Record, name: str, examples: list[Any]) -> None:
        """Widen a field by what some objects hold in it."""
        for example in examples if record.cls in (Namespace, ClassData) else ():
            example.names_in_use.add(name)
        if is_in_dict(record.cls, name):
            values = [vars(example).get(name, ABSENT.value) for example in examples]
        else:
            has_slot = hasattr(record.cls, name) or record.cls is ClassData
            values = [getattr(example, name, ABSENT.value) if has_slot else ABSENT.value for example in examples]
        field = record.field(name)
        if field.kind == NEVER and values and type(values[0]) is Fixed:
            field.fixed = values[0]
        if field.fixed is not None and any(type(value) is not Fixed or value != field.fixed for value in values):
            field.fixed = None
            record.note_growth()
        record.widen(name, self.kind_of_all(values))

    def kind_of_all(self, values: Any, is_new: bool = False) -> Kind:
        return join_all(dict.fromkeys(self.kind_of(value, is_new) for value in values))

    def kind_of(self, value: Any, is_new: bool = False) -> Kind:
        """The kind of a value. One that `is_new` is made while the program runs, and lives only while it is used."""
        cls: Any = type(value)
        if is_scalar_class(cls) and (cls is not int or -(2**63) <= value < 2**63):
            return Scalar(cls)
        if isinstance(value, enum.Enum):
            return Constant(value) if cls is type(ABSENT.value) else join_all(map(Constant, cls))
        if isinstance(value, str):
            return TEXT
        if cls is FunctionType and _is_made_by_each_run(value):
            parts = (self.kind_of(part, is_new) for part in closure_of(value))
            return Tuple(FunctionType, (Constant(source_of_function(value)), *parts))
        if is_constant(value):
            return Constant(value)
        if function := unbound(value):
            return Tuple(MethodType, (Constant(function), self.kind_of(value.__self__, is_new)))
        if cls in (range, slice):
            return Tuple(cls, tuple(self.kind_of(part) for part in (value.start, value.stop, value.step)))
        if isinstance(value, tuple) and (hasattr(cls, "_fields") or (cls is tuple and len(value) <= MAX_TUPLE)):
            return Tuple(cls, tuple(self.kind_of(item, is_new) for item in value))
        if isinstance(value, (np.ndarray, *GENERATORS)):
            self.shares_memory |= not self.shared.isdisjoint(map(id, (value, getattr(value, "base", value))))
        if cls is np.ndarray and is_scalar_class(value.dtype.type) and value.dtype.isnative and value.flags.aligned:
            flags = value.flags
            return Array(value.dtype.type, value.ndim, flags.c_contiguous and not is_new, not is_new, flags.writeable)
        is_own = not is_library(cls.__module__) and all(map(_holds_only_attributes, cls.__mro__))
        if cls in STAND_INS or cls is SimpleNamespace or is_own or hasattr(cls, "__pydantic_fields__"):
            return self.records.get(id(value)) or self._record_of(value, is_new)
        return Object(cls, value, (value.dtype.type, value.ndim) if cls is np.ndarray else None)

    def _record_of(self, value: Any, is_new: bool) -> Record:
        cls = type(value)
        record = self.records[id(value)] = self.new_record(cls, [value])
        self._kept.append(value)
        record.traits |= {"created"} if is_new else {"shared"} if id(value) in self.shared else set()
        if isinstance(value, dict):  # each entry is its hash, key and value
            record.widen("item", self.kind_of_all(((0, *entry) for entry in value.items()), is_new))
        elif isinstance(value, set | frozenset):
            record.widen("item", self.kind_of_all(((0, item, None) for item in value), is_new))
        elif cls in STAND_INS:
            record.widen("item", self.kind_of_all(value, is_new))
        if cls in (list, dict) and len(value) <= MAX_KEYED and not is_new:
            entries = [
                entry for entry in (value.items() if cls is dict else enumerate(value)) if constant_key(cls, entry[0])
            ]
            record.keyed = {
                key: frozenset(member.key for member in self.kind_of(item).members) for key, item in entries
            }
        return record
