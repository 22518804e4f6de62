"""Names for the classes and functions that a saved object holds. A name finds only code that is at hand already."""

import random
import sys
from collections.abc import Sequence
from functools import cached_property, reduce
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from rlglue.errors import RLGlueError
from rlglue.fingerprint import is_library, nested_code, reach
from rlglue.marks import Fixed, is_in_our_packages

# Of these packages, what the classes' own code mentions may be named. So a file cannot slip in anything else.
_PACKAGES = ("builtins", "collections", "math", "_operator", "operator", "numpy", "scipy", "statistics", "random")
_HARMLESS = {f"{cls.__module__}.{cls.__qualname__}": cls for cls in (bool, CellType, random.Random, Fixed)}


class Unknown(RLGlueError):
    """A name finds no code."""


class Names:
    """The code that some classes reach, or that their authors' loaded modules define.

    A name is [kind, module, qualified name], and for an inner function also its place among its namesakes.
    """

    def __init__(self, classes: Sequence[Any]) -> None:
        self._reaches = [reach(cls) for cls in classes]
        self._names: dict[int, tuple[Any, list[Any] | None]] = {}
        self._found: dict[tuple[Any, ...], Any] = {}

    def name_of(self, value: Any) -> list[Any] | None:
        """A name that finds it again, if there is one."""
        key = value.__code__ if isinstance(value, FunctionType) and _is_inner(value) else value
        if id(key) not in self._names:
            self._names[id(key)] = key, next((name for name in self._guesses(value) if self._finds(name, key)), None)
        return self._names[id(key)][1]

    def _guesses(self, value: Any) -> list[list[Any]]:
        if isinstance(value, ModuleType):
            return [["library", value.__name__, ""]]
        module = getattr(value, "__module__", None) or "numpy"  # a ufunc has none
        name = _qualified_name(value)
        if is_library(module):
            return [["library", module, name]]
        if isinstance(value, FunctionType) and _is_inner(value):
            name = value.__code__.co_qualname
            return [["inner function", module, name, place] for place in range(len(self._inner(module, name)))]
        return [["own", module, name]]

    def _finds(self, name: list[Any], value: Any) -> bool:
        try:
            found = self.find(name)
        except Unknown:
            return False
        return (found[0] if isinstance(value, CodeType) else found) is value

    def find(self, name: Sequence[Any]) -> Any:
        """The class, function or module. For an inner function, its code and its globals."""
        if (key := tuple(name)) not in self._found:
            kind, module, qualified, *place = name
            if kind == "library":
                found = self._in_library(module, qualified)
            elif kind == "own":
                found = [code for code in self._own(module) if _qualified_name(code) == qualified]
            else:
                found = self._inner(module, qualified)[place[0] :]
            if not found:
                raise Unknown(f"it needs {qualified or module}, which the class's code no longer has or uses")
            self._found[key] = found[0]
        return self._found[key]

    def _own(self, module: str) -> list[Any]:
        """Those of that module come first, but a script has another name when it is imported."""
        code = [code for found in self._reaches for code in found.code if not is_library(code.__module__)]
        code += [value for found in self._reaches for value in found.objects if isinstance(value, sentinel)]
        homes = {module, *(code.__module__ for code in code)}
        for home in sorted(home for home in homes if not (is_library(home) or is_in_our_packages(home))):
            members = list(getattr(sys.modules.get(home), "__dict__", {}).values())
            code += [item for item in members if isinstance(item, type | FunctionType) and item.__module__ == home]
        return sorted(code, key=lambda code: code.__module__ != module)

    def _inner(self, module: str, qualified: str) -> list[tuple[CodeType, dict[str, Any]]]:
        own = self._own(module)
        methods = [member for cls in own if isinstance(cls, type) for member in vars(cls).values()]
        functions = [function for function in own + methods if isinstance(function, FunctionType)]
        found = {
            id(code): (code, function.__globals__)
            for function in functions
            for code in nested_code(function.__code__)
            if code.co_qualname == qualified
        }
        return list(found.values())

    @cached_property
    def _mentioned(self) -> set[str]:
        imported = {getattr(value, "__name__", "") for found in self._reaches for value in found.code}
        return {name for found in self._reaches for name in found.names | found.libraries} | imported

    def _in_library(self, module: str, qualified: str) -> list[Any]:
        if harmless := _HARMLESS.get(f"{module}.{qualified}"):
            return [harmless]
        package = module.partition(".")[0]
        found: Any = sys.modules.get(module)
        found = reduce(lambda owner, name: getattr(owner, name, None), filter(None, qualified.split(".")), found)
        is_number = isinstance(found, np.ufunc) or (isinstance(found, type) and issubclass(found, np.number))
        is_estimator = package == "sklearn" and package in self._mentioned and isinstance(found, type)
        is_mentioned = package in _PACKAGES and (qualified or module).rpartition(".")[2] in self._mentioned
        return [found] if found is not None and (is_number or is_estimator or is_mentioned) else []


def _qualified_name(value: Any) -> str:
    return getattr(value, "__qualname__", None) or getattr(value, "__name__", "")


def _is_inner(function: FunctionType) -> bool:
    """Whether it is a lambda, or made by another function. A method that uses `super()` is neither."""
    owner, _, name = function.__code__.co_qualname.rpartition(".")
    return not is_library(function.__module__) and (name == "<lambda>" or owner.endswith("<locals>"))
