"""What a variable, attribute or item can hold. A kind only ever grows, by `join`, so inference comes to an end."""

import enum
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any

import numpy as np


class Address:
    """The class of raw pointers, which only the compiler's own library handles."""

    if TYPE_CHECKING:

        def __add__(self, distance: Any) -> Address: ...


class Marker(enum.Enum):
    ABSENT = "a variable or attribute that has no value"
    REFUSED = "the result of a line that cannot be compiled"


class Refusal(Exception):
    """The line being compiled cannot become machine code. The message says why, and what to write instead."""


_REGISTERS = {bool: "i1", np.bool_: "i1", float: "double", np.float64: "double", np.float32: "float", Address: "ptr"}
_REGISTERS |= {np.dtype(code).type: f"i{8 * np.dtype(code).itemsize}" for code in "bBhHiIlLqQ"}
MAX_MEMBERS, MAX_PARTS = 64, 2000


def is_scalar_class(cls: Any) -> bool:
    """Whether its values fit one register."""
    return cls in _REGISTERS or issubclass(cls, int)


class Kind:
    """A set of values.

    Attributes:
        cls: Their Python class.
        parts: The LLVM types of the registers that hold one. A "ref" points to a block with a reference count.
        key: A union has one member for each key.
    """

    cls: Any
    parts: Any
    key: Any

    @property
    def members(self) -> tuple[Kind, ...]:
        return (self,)

    def counted(self) -> list[int]:
        """Which of the parts need their references counted."""
        return []


@dataclass(frozen=True)
class Scalar(Kind):
    cls: Any

    @cached_property
    def parts(self) -> tuple[str, ...]:
        return (_REGISTERS.get(self.cls, "i64"),)

    @property
    def key(self) -> Any:
        return self.cls


class Constant(Kind):
    """One value that is known when compiling: None, a function, a class, a module or a member of an enum."""

    parts = ()

    def __init__(self, value: Any) -> None:
        self.value, self.cls = value, type(value)
        self.key = (Constant, value if isinstance(value, np.dtype | Kind) else id(value))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Constant) and self.cls is other.cls and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)


@dataclass(frozen=True)
class Object(Kind):
    """Something that stays a Python object, such as a string or a generator: its holder, and its address."""

    cls: Any
    example: Any = field(compare=False)
    layout: Any = None  # for an array of strings or the like, the class of its entries and its dimensions
    parts = ("ref", "ptr")

    @property
    def key(self) -> Any:
        return Object, self.cls, self.layout

    def counted(self) -> list[int]:
        return [0]


@dataclass(frozen=True)
class Array(Kind):
    """Its owner, data, shape and, unless it is contiguous, strides. One that `is_lent` is kept alive by Python."""

    dtype: Any
    ndim: int
    is_contiguous: bool = True
    is_lent: bool = False
    is_writable: bool = True
    cls = np.ndarray

    @cached_property
    def parts(self) -> tuple[str, ...]:
        return ("ref", "ptr", *["i64"] * self.ndim * (1 if self.is_contiguous else 2))

    @property
    def key(self) -> Any:
        return self.dtype, self.ndim, self.is_writable

    def counted(self) -> list[int]:
        return [] if self.is_lent else [0]


@dataclass(frozen=True)
class Tuple(Kind):
    """A fixed number of values side by side: a tuple, range or slice, a bound method, or a function's closure."""

    cls: Any
    items: tuple[Any, ...]

    @cached_property
    def parts(self) -> tuple[str, ...]:
        parts = tuple(part for item in self.items for part in item.parts)
        if len(parts) > MAX_PARTS:
            raise Refusal("This tuple grows without end. Use a list.")
        return parts

    @cached_property
    def key(self) -> Any:
        return self.cls, len(self.items), self.items[0] if self.cls in (MethodType, FunctionType) else None

    def counted(self) -> list[int]:
        found, start = [], 0
        for item in self.items:
            found += [start + position for position in item.counted()]
            start += len(item.parts)
        return found


@dataclass(frozen=True)
class Union(Kind):
    """One of several kinds. The first part says which, and the members share the others."""

    members: tuple[Kind, ...] = ()
    cls = object

    @cached_property
    def slots(self) -> list[list[int]]:
        """Where each member keeps its parts."""
        places: dict[tuple[str, int], int] = {}
        return [
            [
                places.setdefault((part, member.parts[:at].count(part)), len(places) + 1)
                for at, part in enumerate(member.parts)
            ]
            for member in self.members
        ]

    @cached_property
    def parts(self) -> tuple[str, ...]:
        used: dict[int, str] = {}
        for member, slots in zip(self.members, self.slots, strict=True):
            used.update(zip(slots, member.parts, strict=True))
        return ("i64", *used.values()) if self.members else ()

    def counted(self) -> list[int]:
        return sorted(
            {slots[at] for member, slots in zip(self.members, self.slots, strict=True) for at in member.counted()}
        )


@dataclass
class Field:
    """An attribute. If no method assigns it and it holds a `Fixed`, that value is compiled in."""

    kind: Kind
    is_assigned: bool = False
    fixed: int | None = None


class Record(Kind):
    """Objects that can change: those of a class, or lists, dicts or sets, whose contents are the field "item".

    Two records that meet in one place become one, since either may then be changed through it. Use `root`.

    Attributes:
        examples: The Python objects from which a field gets its first kind.
        traits: "used" by compiled code, "created" or "changed" there, or "shared" between runs.
        keyed: For a list or dict that is only written under constant keys, the member keys of each key's values.
    """

    parts = ("ref",)

    def __init__(self, cls: type, survey: Any, examples: list[Any]) -> None:
        self.cls, self.key, self.survey, self.examples = cls, (Record, cls), survey, examples
        self.fields: dict[str, Field] = {}
        self.traits: set[str] = set()
        self.keyed: dict[Any, frozenset[Any]] | None = None
        self._merged_into: Record | None = None

    @property
    def root(self) -> Record:
        while self._merged_into:
            self = self._merged_into
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self.root is other.root

    def __hash__(self) -> int:
        return hash(self.cls)

    def counted(self) -> list[int]:
        self.root.traits.add("used")
        return [0] if "created" in self.root.traits else []

    def note_growth(self) -> None:
        """Have the code that relied on the old facts compiled again."""
        if "used" in self.root.traits:
            self.survey.growth += 1

    def note(self, trait: str) -> None:
        if trait not in self.root.traits:
            self.root.traits.add(trait)
            if trait == "created":
                self.note_growth()
                for name in [] if "item" in self.root.fields else list(self.root.fields):
                    self.widen(name, ABSENT)

    def field(self, name: str) -> Field:
        """An attribute, looked up in the examples when code first mentions it."""
        if name not in self.root.fields:
            root = self.root
            root.fields[name] = Field(ABSENT if "created" in root.traits else NEVER)
            root.note_growth()
            root.survey.fill(root, name, list(root.examples))
        return self.root.fields[name]

    def widen(self, name: str, kind: Kind) -> None:
        """Let a field hold this kind too."""
        while (wider := join(self.field(name).kind, kind)) != self.field(name).kind:  # joining may merge this record
            self.field(name).kind = join(self.field(name).kind, wider)
            self.note_growth()

    def assign(self, name: str, kind: Kind) -> None:
        """Note that compiled code stores this kind in a field."""
        self.widen(name, kind)
        if not self.field(name).is_assigned:
            self.field(name).is_assigned = True
            self.note_growth()

    def widen_keyed(self, keyed: dict[Any, frozenset[Any]] | None) -> None:
        """Let constant keys hold more, or with None give up telling them apart."""
        old = self.root.keyed
        new = old and keyed and {key: old.get(key, frozenset()) | keyed.get(key, frozenset()) for key in old | keyed}
        new = None if old is None or keyed is None else new or old or keyed
        if new != old:
            self.root.keyed = new
            self.note_growth()

    def merge(self, other: Record) -> None:
        kept, gone = (other.root, self.root) if "used" in other.root.traits else (self.root, other.root)
        if kept is gone:
            return
        gone.note_growth()
        gone._merged_into = kept
        fields, traits, kept_names = dict(gone.fields), set(gone.traits), list(kept.fields)
        for name in fields:
            kept.field(name)
        for name, old in fields.items():
            (kept.assign if old.is_assigned else kept.widen)(name, old.kind)
            if kept.field(name).fixed != old.fixed:
                kept.field(name).fixed = None
        kept.root.examples += gone.examples
        for name in kept_names:
            if name not in fields:
                kept.survey.fill(kept, name, gone.examples)
                kept.widen(name, ABSENT if "created" in traits else NEVER)
        for trait in sorted(traits):
            kept.note(trait)
        kept.widen_keyed(gone.keyed)

    def offset(self, name: str | None) -> int:
        """How many words lie before a field, or with None how many there are."""
        total = 0
        for other, known in self.root.fields.items():
            if other == name:
                break
            total += 0 if other == "item" and not known.is_assigned else len(known.kind.parts)
        return total


NEVER = Union()
BOOL, INT, ADDRESS = Scalar(bool), Scalar(int), Scalar(Address)
NONE, ABSENT, REFUSED = Constant(None), Constant(Marker.ABSENT), Constant(Marker.REFUSED)
TEXT = Object(str, "1")


def one_of(members: Any) -> Kind:
    """The union of kinds with different keys. ABSENT comes first, so that zeroed memory holds it."""
    members = sorted(members, key=lambda member: (member != ABSENT, member.cls.__name__))
    if len(members) > MAX_MEMBERS:
        raise Refusal(
            f"This can hold more than {MAX_MEMBERS} kinds of value. Use numbers or strings to tell them apart."
        )
    return members[0] if len(members) == 1 else Union(tuple(members))


def join(first: Kind, second: Kind) -> Kind:
    """The narrowest kind that holds both."""
    if first is second or first == second:
        return first
    members = {member.key: member for member in first.members}
    for new in second.members:
        old = members.setdefault(new.key, new)
        if isinstance(old, Record) and isinstance(new, Record):
            old.merge(new)
        elif isinstance(old, Tuple) and isinstance(new, Tuple):
            members[new.key] = Tuple(old.cls, tuple(map(join, old.items, new.items)))
        elif isinstance(old, Array) and isinstance(new, Array):
            both = {name: getattr(old, name) and getattr(new, name) for name in ("is_contiguous", "is_lent")}
            members[new.key] = replace(old, **both)
    return one_of(members.values())


def join_all(kinds: Any) -> Kind:
    nothing: Kind = NEVER
    return reduce(join, kinds, nothing)


def leaves(kind: Kind) -> list[Kind]:
    """The kinds within unions and tuples."""
    inner = kind.items if isinstance(kind, Tuple) else kind.members if isinstance(kind, Union) else None
    return [kind] if inner is None else [leaf for part in inner for leaf in leaves(part)]


def holds_records(kind: Kind) -> bool:
    return any(isinstance(leaf, Record) for leaf in leaves(kind))
