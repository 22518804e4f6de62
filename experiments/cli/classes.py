"""Find a class by its built-in name, or as `path/to/file.py:Class`."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from rlglue import BaseAgent, BaseEnvironment, SettingsError
from rlglue.errors import suggestion

Role = Literal["agent", "environment"]
_MARKS = {"agent": "agent_start", "environment": "env_step"}
_LOADED: dict[Path, ModuleType] = {}


def built_ins(role: Role) -> dict[str, type]:
    """Our agents or environments by name."""
    package = importlib.import_module(f"{role}s")
    members = {name: getattr(package, name) for name in package.__all__}
    return {name: cls for name, cls in members.items() if _plays(cls, role)}


def _plays(cls: Any, role: Role) -> bool:
    return isinstance(cls, type) and hasattr(cls, _MARKS[role]) and cls not in (BaseAgent, BaseEnvironment)


def split_reference(text: str) -> tuple[Path, str] | None:
    """(file, class name or "") if the text names a Python file."""
    file, _, name = text.rpartition(":")
    if text.lower().endswith(".py"):
        file, name = text, ""
    return (Path(file).expanduser(), name.strip()) if file.lower().endswith(".py") else None


@contextmanager
def _first_on_path(folder: str) -> Iterator[None]:
    """Afterwards the folder comes last: worker processes inherit the path, and must find our `agents` first."""
    sys.path.insert(0, folder)
    try:
        yield
    finally:
        sys.path.remove(folder)
        if folder not in sys.path:
            sys.path.append(folder)


def import_file(file: Path) -> ModuleType:
    """Import a user's file, which may import its neighbours. A name that is taken, such as `agents`, stays so."""
    if not file.is_file():
        raise SettingsError(f"There is no file {file}.")
    file = file.resolve()
    if file not in _LOADED:
        for package in ("agents", "environments"):
            importlib.import_module(package)
        name = file.stem.replace(".", "_")
        while name in sys.modules or name in sys.stdlib_module_names:
            name += "_"
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(file)
        # Straight from the source: a .pyc can be stale when a file is edited twice within a second.
        with _first_on_path(str(file.parent)):
            exec(compile(file.read_bytes(), str(file), "exec"), vars(module))
        _LOADED[file] = module
    return _LOADED[file]


def classes_in(module: ModuleType, role: Role) -> dict[str, type]:
    """The agents or environments that a file defines itself."""
    members = vars(module).items()
    return {name: cls for name, cls in members if _plays(cls, role) and cls.__module__ == module.__name__}


def find_class(text: str, role: Role) -> type:
    """A built-in in any letter case, a file's class, or the only such class in a file."""
    reference = split_reference(text.strip())
    if reference is None:
        known = built_ins(role)
        for name, cls in known.items():
            if name.lower() == text.strip().lower():
                return cls
        raise SettingsError(
            f"There is no {role} called {text!r}.{suggestion(text, known)} "
            f"Choose from {', '.join(known)}, or name your own as file.py:Class."
        )
    file, name = reference
    module = import_file(file)
    defined = classes_in(module, role)
    if _plays(getattr(module, name, None), role):
        return getattr(module, name)
    if not name and len(set(defined.values())) == 1:
        return next(iter(defined.values()))
    if not defined:
        raise SettingsError(f"{file} defines no {role}: no class there has {_MARKS[role]}.")
    problem = f"has no {role} {name!r}.{suggestion(name, defined)}" if name else f"defines several {role}s."
    raise SettingsError(f"{file} {problem} Name one of {', '.join(defined)}, as in {file}:{next(iter(defined))}.")


def find_environment(text: str) -> tuple[type, dict[str, Any]]:
    """An environment class, and any settings that its name implies."""
    if text.strip().lower().startswith("gym:"):
        return find_class("GymnasiumEnvironment", "environment"), {"id": text.strip()[4:]}
    return find_class(text, "environment"), {}
