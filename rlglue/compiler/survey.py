"""Find the objects and attributes that compiled code can touch, and what kind of value each holds."""

import enum
import inspect
from dataclasses import dataclass, field
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from rlglue.fingerprint import instructions, is_library, outer_names
from rlglue.marks import Fixed

MAX_TUPLE = 256  # compile time grows faster than a tuple's length
_SCALARS = {bool, int, float, complex, str, type(None), np.random.Generator}
_DTYPES = set(map(np.dtype, "?bBhHiIlLqQfdFD"))
_LAYOUT_FLAGS = 0x503  # NumPy's bits for C order, Fortran order, aligned and writeable


class Link(NamedTuple):
    """An attribute that holds the survey's object number `position`."""

    position: int


class Refusal(NamedTuple):
    """An attribute that cannot be compiled. That is an error only if compiled code turns out to use it."""

    reason: str


class Constant(NamedTuple):
    """An attribute whose value is compiled in."""

    value: int | bool
    is_bool: bool


class Items(NamedTuple):
    """An attribute that holds a tuple."""

    cls: type
    kinds: tuple[Any, ...]


def refusal(value: Any) -> Refusal | None:
    """Why a value cannot be compiled and what to use instead, for the values that ordinary code often holds."""
    if isinstance(value, enum.Enum) and isinstance(value.value, str):
        return Refusal("is an enum of strings, which compiled code compares wrongly. Use a plain string or an IntEnum")
    if isinstance(value, list):
        return Refusal("is a list, and changes to it would be lost. Use a NumPy array of fixed size, or a tuple")
    if isinstance(value, dict | set):
        return Refusal(f"is a {type(value).__name__}. Use a NumPy array indexed by state, or separate attributes")
    if isinstance(value, np.random.RandomState):
        return Refusal("is a RandomState. Use np.random.default_rng(seed), with random() and integers()")
    return None


def functions_of(member: Any) -> list[FunctionType]:
    """The function behind a method, static method or property; none for anything else."""
    function = member.fget if isinstance(member, property) else getattr(member, "__func__", member)
    function = getattr(function, "py_func", function)  # one that the user gave to Numba already
    return [function] if isinstance(function, FunctionType) and not is_library(function.__module__) else []


@dataclass
class Vocabulary:
    """The attribute names that the reachable code reads or assigns. Going by name alone errs on the safe side."""

    mentioned: set[str]
    assigned: set[str] = field(default_factory=set)
    functions: set[FunctionType] = field(default_factory=set)
    class_data: dict[type, list[str]] = field(default_factory=dict)

    def learn(self, function: FunctionType) -> None:
        if function in self.functions or hasattr(function, "__python_only__"):
            return
        self.functions.add(function)
        for operation, name in instructions(function.__code__):
            if operation in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "STORE_ATTR"):
                self.mentioned.add(name)
            if operation == "STORE_ATTR":
                self.assigned.add(name)
        for value in outer_names(function).values():
            self._learn_outer(value, function.__code__.co_names)

    def _learn_outer(self, value: Any, names: tuple[str, ...]) -> None:
        for helper in functions_of(value):
            self.learn(helper)
        module = value.__name__ if isinstance(value, ModuleType) else value.__module__ if type(value) is type else None
        if module and not is_library(module):
            for name in names:
                if hasattr(value, name):
                    self._learn_outer(getattr(value, name), tuple(set(names) - {name}))

    def methods(self, cls: type) -> list[FunctionType]:
        """The functions of a class and its bases that go by a mentioned name."""
        members = (member for base in cls.__mro__ for name, member in vars(base).items() if name in self.mentioned)
        return [function for member in members for function in functions_of(member)]

    def data_of(self, cls: type) -> list[str]:
        """The mentioned class constants and slots."""
        if cls not in self.class_data:
            members = {name: inspect.getattr_static(cls, name) for name in self.mentioned.intersection(dir(cls))}
            self.class_data[cls] = sorted(
                name
                for name, member in members.items()
                if not (callable(member) or isinstance(member, property | classmethod) or name.startswith("__"))
            )
        return self.class_data[cls]


class Survey:
    """One walk over an object and those nested in it. Each is listed once, so sharing survives, and the root last.

    Attributes:
        objects: The objects, children before parents.
        nodes: For each object its class, attribute names and their kinds. Equal nodes compile alike.
    """

    def __init__(self, root: Any, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.objects: list[Any] = []
        self.nodes: list[tuple[type, tuple[str, ...], tuple[Any, ...]]] = []
        self.functions: list[FunctionType] = []
        self._links: dict[int, Link | Refusal] = {}
        self._visit(root)

    def _visit(self, owner: Any) -> Link | Refusal:
        if id(owner) not in self._links:
            self._links[id(owner)] = Refusal("refers back to an object that holds it. Pass that object as an argument")
            cls, own, mentioned = type(owner), getattr(owner, "__dict__", {}), self.vocabulary.mentioned
            kinds = {
                name: kind if (kind := type(value)) in _SCALARS else self._kind(value)
                for name, value in own.items()
                if name in mentioned
            }
            for name in self.vocabulary.data_of(cls):
                if name not in own and hasattr(owner, name):
                    value = getattr(owner, name)
                    is_constant = type(value) in (bool, int) and value is getattr(cls, name)
                    kinds[name] = Constant(value, type(value) is bool) if is_constant else self._kind(value)
            self._links[id(owner)] = Link(len(self.objects))
            self.objects.append(owner)
            self.nodes.append((cls, tuple(kinds), tuple(kinds.values())))
        return self._links[id(owner)]

    def _kind(self, value: Any) -> Any:
        cls = type(value)
        if cls in _SCALARS:
            return cls
        if cls is np.ndarray:
            if (dtype := value.dtype) not in _DTYPES:
                return Refusal(f"is an array of {dtype}. Use an array of ordinary numbers")
            return dtype, value.ndim, value.flags.num & _LAYOUT_FLAGS
        if cls in self.vocabulary.class_data:  # met before, as an ordinary object
            return self._visit(value)
        if cls is Fixed:
            return Constant(int(value), False)
        if isinstance(value, tuple):
            if len(value) > MAX_TUPLE:
                return Refusal(f"is a tuple of more than {MAX_TUPLE} items. Use a NumPy array")
            if _SCALARS.issuperset(kinds := tuple(map(type, value))):
                return Items(cls, kinds)
            kinds = tuple(map(self._kind, value))
            if any(isinstance(kind, FunctionType) for kind in kinds):
                return Refusal("is a tuple of functions. Use one attribute for each")
            return next((kind for kind in kinds if type(kind) is Refusal), Items(cls, kinds))
        if refused := refusal(value):
            return refused
        if isinstance(value, np.number | np.bool_ | enum.Enum):
            return cls
        if not hasattr(value, "__self__") and (functions := functions_of(value)):
            self.functions += functions
            return functions[0]
        if callable(value) or (is_library(cls.__module__) and cls.__name__ != "SimpleNamespace"):
            return Refusal(
                f"is a {cls.__name__}, which cannot be compiled. Use numbers, arrays, tuples or your own class"
            )
        return self._visit(value)


def complete_survey(root: Any, methods: tuple[str, ...]) -> Survey:
    """Survey with a vocabulary grown from `methods` until the objects found bring no new code."""
    vocabulary = Vocabulary(set(methods))
    while True:
        vocabulary.class_data.clear()
        survey, known = Survey(root, vocabulary), len(vocabulary.functions)
        for function in survey.functions + [f for cls, _, _ in survey.nodes for f in vocabulary.methods(cls)]:
            vocabulary.learn(function)
        if len(vocabulary.functions) == known:
            return survey
