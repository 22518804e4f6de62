"""A fingerprint of all the code and constants that a class or function can reach.

It reads the loaded bytecode, not the files, so it describes what will really run, and comments do not change it. Code
can always reach more by other ways, so the same fingerprint is evidence of the same numbers, and no proof.
"""

import copyreg
import dis
import enum
import functools
import hashlib
import importlib.util
import io
import itertools
import sys
import sysconfig
import warnings
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from numbers import Number
from pathlib import Path
from types import (
    BuiltinMethodType,
    CellType,
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    LazyImportType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any

import numpy as np

from rlglue.generators import GENERATORS, generator_state, is_global_generator
from rlglue.marks import OUR_PACKAGES, PACKAGES

_ATTRIBUTE_LOADS = ("LOAD_ATTR", "LOAD_METHOD")
_BYSTANDERS = ("logging", "matplotlib", "tqdm", "_thread")  # their objects show things or take turns, and no more
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_MACHINERY = (__name__, "rlglue.marks", "rlglue.seeds")  # their registries change as a program runs
_HARNESS = "experiments.harness."  # a trial may call it, but what it keeps between jobs decides no number
_ABSENT = object()
_UNCHANGING = ("Pattern", "itemgetter", "attrgetter", "_tuplegetter", "cython_function_or_method", "sentinel")
_NAMED = (BuiltinMethodType, MemberDescriptorType, GetSetDescriptorType, np.ufunc, np.finfo, np.iinfo)
_PLAIN = (str, bytes, int, float, complex, type(None), type(...), np.generic, np.dtype, range, slice, Path, Number)


def digest(*parts: object) -> str:
    """A short hash of values that have a stable `repr`."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def is_installed(file: str) -> bool:
    """Whether a source file belongs to Python or to an installed package."""
    return file.startswith((_STANDARD_LIBRARY, "<frozen")) or "site-packages" in file or "dist-packages" in file


def is_library(module_name: str | None) -> bool:
    """Whether a module is taken on trust, with only its version recorded."""
    if not isinstance(module_name, str | None):  # some Cython releases leave a descriptor there, as in NumPy 2.3.0
        return True
    package = (module_name or "").partition(".")[0]
    if module_name in _MACHINERY:
        return True
    if package in PACKAGES or package == "__main__" or package not in sys.modules:
        return False
    file = getattr(sys.modules[package], "__file__", None)
    is_pythons_own = package in sys.stdlib_module_names and not str(file).endswith(".py")  # built in, or a DLL
    return is_pythons_own or bool(file and is_installed(file))


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """A code object, and those of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


@functools.cache
def instructions(code: CodeType) -> tuple[tuple[str, Any], ...]:
    """The operations and operands of a function and of what is nested in it."""
    return tuple((step.opname, step.argval) for part in nested_code(code) for step in dis.get_instructions(part))


def outer_names(function: FunctionType) -> dict[str, Any]:
    """The globals and closure variables that a function reads, with their present values."""
    read = (name for operation, name in instructions(function.__code__) if operation == "LOAD_GLOBAL")
    names = {name: function.__globals__[name] for name in read if name in function.__globals__}
    for name, value in names.items():
        if isinstance(value, LazyImportType):  # as Python would at its first use
            with suppress(ImportError):
                names[name] = function.__globals__[name] = value.resolve()
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        names[name] = cell.cell_contents
    return names


@functools.cache
def _uses(code: CodeType, name: str) -> frozenset[str | None]:
    """The attributes that a function takes from a global or closure variable, and None if it uses the thing itself."""
    return frozenset(
        attribute if following in _ATTRIBUTE_LOADS else None
        for (operation, operand), (following, attribute) in itertools.pairwise(instructions(code))
        if operation in ("LOAD_GLOBAL", "LOAD_DEREF") and operand == name
    )


def attributes_of(value: Any) -> dict[str, Any]:
    """What an object holds in its dict and in its slots."""
    members = [item for base in type(value).__mro__ if "__slots__" in vars(base) for item in vars(base).items()]
    slots = [name for name, member in members if isinstance(member, MemberDescriptorType) and hasattr(value, name)]
    return {**getattr(value, "__dict__", {}), **{name: getattr(value, name) for name in slots}}


class Reach:
    """What one class or function reaches.

    Args:
        with_streams: Also cover where each random generator is in its stream.

    Attributes:
        digest: Changes with any code or constant reached.
        undescribed: The classes of the objects whose contents the digest does not cover.
        modules, libraries: Where the code comes from.
        imports: The modules that the code imports as it runs.
        strings, names: Every word of the code, and of those the globals and attributes that it mentions.
        texts: Those of the strings that are values, and so could be the key of a dict.
        places: Where the code keeps things: (a module's globals, a class or a cell, the names there).
        logs: The lists that some function only adds to.
        library_objects: Each object of a library's class, with the name under which it was found.
    """

    def __init__(self, root: Any, with_streams: bool = False) -> None:
        self.undescribed: set[str] = set()
        self.modules: set[str] = set()
        self.libraries: set[str] = set()
        self.imports: set[str] = set()
        self.strings: set[str] = set()
        self.texts: set[str] = set()
        self.names: set[str] = set()
        self.places: list[tuple[Any, list[str]]] = []
        self.logs: list[list[Any]] = []
        self.library_objects: list[tuple[str, Any]] = []
        self._with_streams, self._name, self._is_in_library = with_streams, "", False
        self._seen: dict[int, Any] = {}
        self._order: dict[int, int] = {}
        self._bindings: list[tuple[Mapping[str, Any], str, Any]] = []
        self._sizes: list[tuple[Mapping[str, Any], int]] = []
        self._mutable: list[tuple[Any, object]] = []
        self.digest = digest(self._describe(root))

    @property
    def objects(self) -> list[Any]:
        """The functions, classes, containers and other objects reached, in an order that every process shares."""
        return [*self._seen.values(), *(value for value, _ in self._mutable)]

    @property
    def code(self) -> list[Any]:
        """The functions and classes reached."""
        return [value for value in self._seen.values() if isinstance(value, FunctionType | type)]

    @property
    def held(self) -> set[int]:
        """The ids of the objects that are reached, and which every run in a process would therefore share."""
        return {*self._seen, *map(id, self.logs), *(id(value) for value, _ in self._mutable)}

    @property
    def functions(self) -> list[FunctionType]:
        return [value for value in self._seen.values() if isinstance(value, FunctionType)]

    def is_current(self) -> bool:
        """Whether everything is still as it was. This is far quicker than a new walk."""
        return (
            all(namespace.get(name, _ABSENT) is value for namespace, name, value in self._bindings)
            and all(len(namespace) == size for namespace, size in self._sizes)
            and all(_contents(value) == contents for value, contents in self._mutable)
        )

    def _describe(self, value: Any, attributes: frozenset[str] | None = None) -> object:
        """Reduce a value to nested lists of strings. Of a module, only the `attributes` are read, if any are given."""
        if isinstance(value, frozendict):
            return self._describe(tuple(value.items()))
        if isinstance(value, str):
            self.strings.add(value)
            self.texts.add(value)
        if isinstance(value, enum.Enum):
            return [value.name, self._describe(value.value)]
        if isinstance(value, _PLAIN):
            return repr(value)
        if isinstance(value, np.ndarray | list | dict | set | deque):
            self._mutable.append((value, _contents(value)))
        if isinstance(value, np.ndarray):
            return self._describe(value.tolist()) if value.dtype.hasobject else _contents(value)
        if isinstance(value, set | frozenset):
            # Classes and functions are numbered as they are met, and a set holds them in the order of their addresses.
            ordered = sorted(value, key=lambda item: getattr(item, "__qualname__", ""))
            return sorted(repr(self._describe(item)) for item in ordered)
        if isinstance(value, tuple):
            return [self._describe(item) for item in value]
        if isinstance(value, ModuleType) and (attributes is not None or is_library(value.__name__)):
            return self._module(value, attributes)
        if id(value) in self._seen:
            return f"again {self._order[id(value)]}"
        self._order[id(value)], self._seen[id(value)] = len(self._seen), value
        if isinstance(value, ModuleType):
            return self._module(value, None)
        if isinstance(value, list | dict | deque):
            contents = self._describe(tuple(value.items() if isinstance(value, dict) else value))
            options = [getattr(value, name) for name in ("default_factory", "maxlen") if hasattr(value, name)]
            return [contents, self._describe(tuple(options))] if options else contents
        if isinstance(value, FunctionType | type):
            return self._code(value)
        return self._object(value)

    def _code(self, code: Any) -> object:
        if not (is_library(code.__module__) or str(code.__module__).startswith(_HARNESS)):
            self.modules.add(code.__module__)
            return self._class(code) if isinstance(code, type) else self._function(code)
        self.libraries.add(str(code.__module__).partition(".")[0])
        if isinstance(code, FunctionType) and "<locals>" in code.__qualname__:  # a library made it to order
            return [code.__module__, code.__qualname__, self._describe(code.__closure__)]
        return [code.__module__, code.__qualname__]

    def _object(self, value: Any) -> object:
        cls = type(value)
        if isinstance(value, property):
            return self._describe((value.fget, value.fset))
        if isinstance(value, functools.cached_property):
            return self._describe(value.func)
        if isinstance(value, functools.partial):
            return self._describe((value.func, value.args, value.keywords))
        if isinstance(value, MethodType):
            return self._describe((value.__func__, value.__self__))
        if isinstance(value, classmethod):
            return self._describe(value.__func__)
        if isinstance(value, CellType):
            return self._describe(value.cell_contents) if value != CellType() else ""
        if callable(value) and hasattr(value, "__wrapped__"):
            return self._describe(value.__wrapped__)
        if isinstance(value, GENERATORS):
            is_covered = self._with_streams and not is_global_generator(value)
            return [cls.__qualname__, self._describe(generator_state(value)) if is_covered else ""]
        if not is_library(cls.__module__) or cls.__name__ in ("SimpleNamespace", "Namespace"):
            slots = [item for item in attributes_of(value).items() if item[0] not in getattr(value, "__dict__", {})]
            return [self._describe(cls), self._namespace(getattr(value, "__dict__", {})), *map(self._describe, slots)]
        if isinstance(value, BuiltinMethodType) and not isinstance(value.__self__, ModuleType | type | None):
            return [value.__name__, self._describe(value.__self__)]
        is_output = isinstance(value, io.IOBase) and not value.closed and not value.readable()
        if isinstance(value, _NAMED) or cls is object or is_output or str(cls.__module__).startswith(_BYSTANDERS):
            return [cls.__qualname__, getattr(value, "__name__", "") if callable(value) else ""]
        return self._library_object(value)

    def _library_object(self, value: Any) -> object:
        """Ask the object for its parts, as `copy` does."""
        name, was_in_library = type(value).__qualname__, self._is_in_library
        self.libraries.add(str(type(value).__module__).partition(".")[0])
        if not was_in_library and name not in _UNCHANGING:
            self.library_objects.append((self._name, value))
        self._is_in_library = True
        try:
            with warnings.catch_warnings(action="ignore"):
                reducer = copyreg.dispatch_table.get(type(value))
                parts = reducer(value) if reducer else value.__reduce_ex__(4)
            if isinstance(parts, tuple):
                parts = (*parts[:3], *(tuple(items or ()) for items in parts[3:5]))
            return [name, self._describe(parts)]
        except Exception:
            self.undescribed.add(name)
            return [name]
        finally:
            self._is_in_library = was_in_library

    def _namespace(self, namespace: Mapping[str, Any], names: Any = None, **options: Any) -> list[Any]:
        names = sorted(namespace if names is None else names)
        self._bindings += [(namespace, name, namespace[name]) for name in names]
        return [(name, self._named(name, namespace[name], **options)) for name in names]

    def _named(self, name: str, value: Any, attributes: frozenset[str] | None = None) -> object:
        self._name = name
        return self._describe(value, attributes)

    def _module(self, module: ModuleType, attributes: frozenset[str] | None) -> object:
        if is_library(module.__name__):
            self.libraries.add(module.__name__.partition(".")[0])
            return module.__name__
        self.modules.add(module.__name__)
        wanted = [name for name in (vars(module) if attributes is None else attributes) if not name.startswith("__")]
        names = {name for name in wanted if hasattr(module, name)}
        submodules = {name for name in names if isinstance(getattr(module, name), ModuleType)}
        self.places.append((vars(module), sorted(wanted)))
        inner = None if attributes is None else attributes - submodules
        return self._namespace(vars(module), names & vars(module).keys(), attributes=inner)

    def _class(self, cls: type) -> object:
        members = vars(cls)
        self._sizes.append((members, len(members)))
        self.places.append((cls, []))
        # Python, dataclasses and pydantic keep bookkeeping under special names, some of it filled in lazily.
        names = [
            name
            for name, member in members.items()
            if not name.startswith(("__", "_abc_")) or _is_written(member) or name == "__compiled_checked__"
        ]
        defaults = tuple((name, field.default) for name, field in members.get("__pydantic_fields__", {}).items())
        return [cls.__name__, self._describe((cls.__bases__, defaults)), self._namespace(members, names)]

    def _function(self, function: FunctionType) -> object:
        code = function.__code__
        steps = instructions(code)
        attributes = frozenset(name for part in nested_code(code) for name in part.co_names)
        self.names |= attributes
        outer = outer_names(function)
        self.logs += [outer.pop(name) for name, value in list(outer.items()) if _is_log(code, name, value)]

        def read(name: str) -> frozenset[str] | None:
            return None if None in _uses(code, name) else attributes  # what is handed on may be read in any way

        cells = [
            (name, cell)
            for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True)
            if name in outer
        ]
        self.places += [(cell, ["cell_contents"]) for _, cell in cells]
        enclosed = [self._named(name, outer.pop(name), read(name)) for name, _ in cells]
        names = sorted(name for name in outer if not name.startswith("__"))
        assigned = [name for operation, name in steps if operation == "STORE_GLOBAL"]
        self.places += [(function.__globals__, [*names, *assigned]), (function, ["__defaults__", "__kwdefaults__"])]
        imports = [name for operation, name in steps if operation == "IMPORT_NAME" and name]
        self.imports.update(imports)
        return [
            code.co_varnames,
            [(operation, self._operand(operation, operand)) for operation, operand in steps],
            list(map(_imported_source, imports)),
            self._describe((function.__defaults__, function.__kwdefaults__, tuple(vars(function).items()))),
            enclosed,
            [self._namespace(function.__globals__, [name], attributes=read(name))[0] for name in names],
        ]

    def _operand(self, operation: str, operand: Any) -> object:
        if isinstance(operand, CodeType):
            return ""
        if operation == "LOAD_CONST" or not isinstance(operand, str | tuple):
            return self._describe(operand)
        texts, self.texts = self.texts, set()  # the name of a variable is no value
        described, self.texts = self._describe(operand), texts
        return described


def _is_log(code: CodeType, name: str, value: Any) -> bool:
    """Whether it is a list that the function only adds to, and so decides none of its numbers."""
    return type(value) is list and _uses(code, name) in ({"append"}, {"extend"}, {"append", "extend"})


def _is_written(member: Any) -> bool:
    """Whether a special method comes from a source file, unlike those that `dataclass` generates."""
    return (
        isinstance(member, FunctionType)
        and member.__name__ != "__annotate__"  # Python makes one for a class with annotations
        and "<locals>.__" not in member.__qualname__
        and not vars(member)
        and not member.__code__.co_filename.startswith(("<string>", "<added cell"))
    )


def _contents(value: Any) -> object:
    if isinstance(value, np.ndarray):
        return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    # The items are kept beside their ids, so that no id can be reused. Equal ids then spare any call of `==`.
    items = [*value, *value.values()] if isinstance(value, dict) else list(value)
    return list(map(id, items)), items


def users_file(module_name: str) -> Path | None:
    """The file of a module's top package if it is the user's own. Nothing is imported."""
    package = module_name.partition(".")[0]
    if package in (*OUR_PACKAGES, "__main__") or package in sys.stdlib_module_names:
        return None
    if package in sys.modules:
        file = getattr(sys.modules[package], "__file__", None)
    else:
        file = getattr(importlib.util.find_spec(package), "origin", None)
    return Path(file) if file and not is_installed(file) and Path(file).is_file() else None


def _imported_source(name: str) -> str:
    """A hash of a user's module that a function imports for itself, and which may not be loaded yet."""
    return digest(file.read_bytes()) if (file := users_file(name)) else name


_REACHES: dict[Any, Reach] = {}


def reach(root: Any) -> Reach:
    """What a class or function reaches now."""
    if getattr(root, "__closure__", None):  # a new one may be made for every call, and would be kept for ever
        return Reach(root)
    known = _REACHES.get(root)
    if known is None or not known.is_current():
        known = _REACHES[root] = Reach(root)
    return known
