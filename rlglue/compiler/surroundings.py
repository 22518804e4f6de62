"""What a program takes from around its objects: globals, classes and default arguments."""

import dataclasses
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from rlglue.compiler.source import GENERATED, written_out
from rlglue.compiler.survey import MADE_IN_PYTHON
from rlglue.fingerprint import is_library
from rlglue.generators import is_global_generator
from rlglue.marks import is_our_module

_UNSET = object()


class Surroundings:
    """Code is compiled in, under guards that notice when it is replaced. Data is loaded with the objects.

    Attributes:
        outside: That data by name, beside the "root". The names of the global generators begin with "generator".
    """

    def __init__(self, root: Any) -> None:
        self.outside: dict[str, Any] = {"root": root}
        self.assigned: set[tuple[int, str]] = set()
        self.is_outdated = False
        self._names: dict[Any, str] = {}
        self._members: dict[tuple[Any, ...], tuple[Any, Any]] = {}
        self._guarded: set[tuple[int, str]] = set()
        self._our_guards: tuple[list[Any], list[Any]] = ([], [])  # how to look each up, and what it was
        self._users_guards: tuple[list[Any], list[Any]] = ([], [])

    def name_outside(self, value: Any, key: Any) -> str:
        key = id(value) if key is None else key
        if key not in self._names:
            self._names[key] = f"{'generator' if is_global_generator(value) else 'outside'} {len(self.outside)}"
            self.outside[self._names[key]] = value
        return self._names[key]

    def is_assigned(self, namespace: Any, name: str) -> bool:
        """Whether compiled code assigns this global, or this attribute of a class."""
        return (id(namespace), name) in self.assigned

    def class_member(self, cls: type, name: str, after: type | None = None) -> tuple[Any, Any]:
        """The first class in the order of inheritance that has this name, and what it has."""
        if (key := (cls, name, after)) not in self._members:
            self._members[key] = self._look_up(cls.__mro__[cls.__mro__.index(after) + 1 if after else 0 :], name)
        return self._members[key]

    def _look_up(self, bases: tuple[type, ...], name: str) -> tuple[Any, Any]:
        for base in bases:
            member = vars(base).get(name, _UNSET)
            if base.__flags__ & MADE_IN_PYTHON and not is_library(base.__module__):
                if member is _UNSET:  # a new member makes it longer
                    self._note((id(base), ""), base.__module__, partial(_length_mark, vars(base)))
                elif hasattr(member, "__get__"):
                    self._note((id(base), name), base.__module__, partial(vars(base).get, name))
            if member is not _UNSET:
                has_no_file = getattr(getattr(member, "__code__", None), "co_filename", None) == "<string>"
                is_generated = has_no_file and name in GENERATED and dataclasses.is_dataclass(base)
                return base, written_out(base, name) if is_generated else member
        return None, None

    def guard(self, holder: Any, name: str) -> Any:
        """Note that the program holds only while a global or an attribute stays as it is, and return it."""
        if isinstance(holder, dict):
            return self._note((id(holder), name), holder.get("__name__"), partial(holder.get, name, _UNSET))
        return self._note((id(holder), name), getattr(holder, "__module__", ""), partial(getattr, holder, name, _UNSET))

    def _note(self, key: Any, module: Any, look: Callable[[], Any]) -> Any:
        if key not in self._guarded:
            looks, values = self._our_guards if is_our_module(module) else self._users_guards
            self._guarded.add(key)
            looks.append(look)
            values.append(look())
        return look()

    def users_guards(self) -> list[tuple[Callable[[], Any], Any]]:
        """How to look up each thing of the user's that was compiled in, and what it was."""
        return list(zip(*self._users_guards, strict=True))

    def is_current(self, with_ours: bool = True) -> bool:
        """Whether the functions, classes and constants that were compiled in are still the same."""
        return not self.is_outdated and _hold(*self._users_guards) and (not with_ours or _hold(*self._our_guards))


def _length_mark(members: Any) -> object:
    """Guards compare by identity, and Python keeps one object only for each small integer."""
    caches = ("__annotations_cache__" in members) + ("__annotate_func__" in members) + ("__slotnames__" in members)
    return (len(members) - caches) % 256  # Python adds those three when it first needs them


def _hold(looks: list[Callable[[], Any]], values: list[Any]) -> bool:
    return not looks or all(map(operator.is_, map(operator.call, looks), values))
