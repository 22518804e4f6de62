"""A fingerprint of all the code and constants that a class or function can reach.

It guards stored results. It reads the loaded bytecode, not the files, so it describes what will really run, and
comments do not change it.
"""

import dis
import enum
import functools
import hashlib
import importlib.util
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from rlglue.marks import PACKAGES

_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_MACHINERY = (__name__, "rlglue.marks")  # their registries change as a program runs
_ABSENT = object()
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
    return is_installed(file) if file else package in sys.stdlib_module_names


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
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        names[name] = cell.cell_contents
    return names


class Reach:
    """What one class or function reaches.

    Attributes:
        digest: Changes with any code or constant reached.
        modules: Where the code comes from.
        strings: The string constants in the code.
    """

    def __init__(self, root: Any) -> None:
        self.modules: set[str] = set()
        self.strings: set[str] = set()
        self._seen: dict[int, Any] = {}
        self._bindings: list[tuple[Mapping[str, Any], str, Any]] = []
        self._sizes: list[tuple[Mapping[str, Any], int]] = []
        self._mutable: list[tuple[Any, object]] = []
        self.digest = digest(self._describe(root))

    @property
    def held(self) -> set[int]:
        """The ids of the objects that are reached, and which every run in a process would therefore share."""
        return {*self._seen, *(id(value) for value, _ in self._mutable)}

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

    def _describe(self, value: Any, attributes: frozenset[str] = frozenset()) -> object:
        """Reduce a value to nested lists of strings. `attributes` are the names that may be read from a module."""
        if isinstance(value, str):
            self.strings.add(value)
        if isinstance(value, enum.Enum):
            return [value.name, self._describe(value.value)]
        if isinstance(value, _PLAIN):
            return repr(value)
        if isinstance(value, np.ndarray | list | dict | set):
            self._mutable.append((value, _contents(value)))
        if isinstance(value, np.ndarray):
            return _contents(value)
        if isinstance(value, set | frozenset):
            return sorted(repr(self._describe(item)) for item in value)
        if isinstance(value, tuple):
            return [self._describe(item) for item in value]
        if isinstance(value, ModuleType):
            return self._module(value, attributes)
        if id(value) in self._seen:
            return f"again {list(self._seen).index(id(value))}"
        self._seen[id(value)] = value
        if isinstance(value, list | dict):
            return self._describe(tuple(value.items() if isinstance(value, dict) else value))
        if isinstance(value, FunctionType | type):
            if is_library(value.__module__):
                return [value.__module__, value.__qualname__]
            self.modules.add(value.__module__)
            return self._class(value) if isinstance(value, type) else self._function(value)
        return self._object(value)

    def _object(self, value: Any) -> object:
        if isinstance(value, property):
            return self._describe((value.fget, value.fset))
        if isinstance(value, functools.cached_property):
            return self._describe(value.func)
        if isinstance(value, functools.partial):
            return self._describe((value.func, value.args, value.keywords))
        if isinstance(value, MethodType | classmethod):
            return self._describe(value.__func__)
        if callable(value) and hasattr(value, "__wrapped__"):
            return self._describe(value.__wrapped__)
        if not is_library(type(value).__module__) or type(value).__name__ in ("SimpleNamespace", "Namespace"):
            return [self._describe(type(value)), self._namespace(getattr(value, "__dict__", {}))]
        name = getattr(value, "__name__", "") if callable(value) else ""
        if hasattr(type(value), "__array__"):  # such as a data frame
            return [type(value).__qualname__, repr(np.asarray(value).tolist())]
        if hasattr(type(value), "get_params"):  # a scikit-learn estimator
            return [type(value).__qualname__, self._describe(value.get_params(deep=False))]
        return [type(value).__qualname__, name]

    def _namespace(self, namespace: Mapping[str, Any], names: Any = None, **options: Any) -> object:
        names = sorted(namespace if names is None else names)
        self._bindings += [(namespace, name, namespace[name]) for name in names]
        return [(name, self._describe(namespace[name], **options)) for name in names]

    def _module(self, module: ModuleType, attributes: frozenset[str]) -> object:
        if is_library(module.__name__):
            return module.__name__
        self.modules.add(module.__name__)
        names = {name for name in attributes if not name.startswith("__") and hasattr(module, name)}
        submodules = {name for name in names if isinstance(getattr(module, name), ModuleType)}
        return self._namespace(vars(module), names & vars(module).keys(), attributes=attributes - submodules)

    def _class(self, cls: type) -> object:
        members = vars(cls)
        self._sizes.append((members, len(members)))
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
        outer = outer_names(function)
        enclosed = [self._describe(outer.pop(name), attributes) for name in code.co_freevars]
        return [
            code.co_varnames,
            [(operation, "" if isinstance(it, CodeType) else self._describe(it)) for operation, it in steps],
            [_imported_source(name) for operation, name in steps if operation == "IMPORT_NAME" and name],
            self._describe((function.__defaults__, function.__kwdefaults__, tuple(vars(function).items()))),
            enclosed,
            self._namespace(function.__globals__, [n for n in outer if not n.startswith("__")], attributes=attributes),
        ]


def _is_written(member: Any) -> bool:
    """Whether a special method comes from a source file, unlike those that `dataclass` generates."""
    return (
        isinstance(member, FunctionType)
        and member.__name__ != "__annotate__"  # Python 3.14 makes one for a class with annotations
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


def _imported_source(name: str) -> str:
    """A hash of a user's module that a function imports for itself, and which may not be loaded yet."""
    package = name.partition(".")[0]
    if package in PACKAGES or package in sys.stdlib_module_names:
        return name
    found = importlib.util.find_spec(package)
    if found is None or not found.origin or is_installed(found.origin):
        return name
    return digest(Path(found.origin).read_bytes())


_REACHES: dict[Any, Reach] = {}


@contextmanager
def own_changes_ignored(roots: Iterable[Any]) -> Iterator[None]:
    """Keep the digests that hold now. What the code does to its own globals meanwhile, such as a log, is no edit."""
    digests = {root: reach(root).digest for root in roots}
    try:
        yield
    finally:
        for root, before in digests.items():
            reach(root).digest = before


def reach(root: Any) -> Reach:
    """What a class or function reaches now."""
    known = _REACHES.get(root)
    if known is None or not known.is_current():
        known = _REACHES[root] = Reach(root)
    return known
