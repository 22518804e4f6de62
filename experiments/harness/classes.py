"""Find a class by its built-in name, or as `path/to/file.py:Class` or `path/to/notebook.ipynb:Class`."""

import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from experiments.harness.notebooks.course_modules import COURSE_MODULES, course_modules
from experiments.harness.notebooks.loading import broken_classes, load_notebook
from rlglue import BaseAgent, BaseEnvironment, SettingsError, compiled
from rlglue.errors import suggestion
from rlglue.marks import OUR_PACKAGES, is_marked, is_ours

Role = Literal["agent", "environment"]
_MARKS = {"agent": "agent_start", "environment": "env_step"}
_SUFFIXES = (".py", ".ipynb")
_LOADED: dict[Path, ModuleType] = {}


def built_ins(role: Role) -> dict[str, type]:
    """Our agents or environments by name."""
    package = importlib.import_module(f"{role}s")
    members = {name: getattr(package, name) for name in package.__all__}
    return {name: cls for name, cls in members.items() if _plays(cls, role)}


def _plays(cls: Any, role: Role) -> bool:
    return isinstance(cls, type) and hasattr(cls, _MARKS[role]) and cls not in (BaseAgent, BaseEnvironment)


def split_reference(text: str) -> tuple[Path, str] | None:
    """(file, class name or "") if the text names a Python file or a notebook."""
    file, _, name = text.rpartition(":")
    if text.lower().endswith(_SUFFIXES):
        file, name = text, ""
    return (Path(file).expanduser(), name.strip()) if file.lower().endswith(_SUFFIXES) else None


def _is_notebook(file: Path) -> bool:
    return file.suffix.lower() == ".ipynb"


def execute_file(file: Path, name: str) -> ModuleType:
    """Run a user's file as a new module. It may import its neighbours, but `agents` and `environments` stay ours."""
    for package in ("agents", "environments"):
        importlib.import_module(package)
    module = sys.modules[name] = ModuleType(name)
    module.__file__, folder = str(file), str(file.parent)
    sys.path.insert(0, folder)
    try:
        with course_modules():
            if _is_notebook(file):
                load_notebook(file, module)
            else:  # straight from the source: a .pyc can be stale when a file is edited twice within a second
                exec(compile(file.read_bytes(), str(file), "exec"), vars(module))
    finally:  # afterwards the folder comes last: worker processes inherit the path, and must find ours first
        sys.path.remove(folder)
        if folder not in sys.path:
            sys.path.append(folder)
    return module


def import_file(file: Path) -> ModuleType:
    """The module of a user's file, which runs once. A name that is taken stays so."""
    if not file.is_file():
        raise SettingsError(f"There is no file {file}.")
    file = file.resolve()
    if file not in _LOADED:
        name = file.stem.replace(".", "_")
        if _is_notebook(file) and (name in COURSE_MODULES or file.with_suffix(".py").exists()):
            name += "_"  # it may import its namesake
        while name in sys.modules or name in sys.stdlib_module_names or name in OUR_PACKAGES:
            name += "_"
        _LOADED[file] = execute_file(file, name)
    return _LOADED[file]


def classes_in(module: ModuleType, role: Role) -> dict[str, type]:
    """The agents or environments that a file defines itself."""
    members = vars(module).items()
    return {name: cls for name, cls in members if _plays(cls, role) and cls.__module__ == module.__name__}


def find_class(text: str, role: Role) -> type:
    """A built-in in any letter case, a file's class, or the only such class in a file."""
    reference = split_reference(text.strip())
    if reference is None:
        package = importlib.import_module(f"{role}s")
        for name in package.__all__:  # only the one that is named gets imported
            if name.lower() == text.strip().lower() and _plays(getattr(package, name), role):
                return getattr(package, name)
        known = built_ins(role)
        raise SettingsError(
            f"There is no {role} called {text!r}.{suggestion(text, known)} "
            f"Choose from {', '.join(known)}, or name your own as file.py:Class."
        )
    file, name = reference
    module = import_file(file)
    defined = classes_in(module, role)
    broken = broken_classes(module)
    if name in broken or (broken and not name):
        raise SettingsError(broken.get(name) or next(iter(broken.values())))
    if _plays(getattr(module, name, None), role):
        return getattr(module, name)
    if not name and len(set(defined.values())) == 1:
        return next(iter(defined.values()))
    if not defined:
        raise SettingsError(f"{file} defines no {role}: no class there has {_MARKS[role]}.")
    problem = f"has no {role} {name!r}.{suggestion(name, defined)}" if name else f"defines several {role}s."
    raise SettingsError(f"{file} {problem} Name one of {', '.join(defined)}, as in {file}:{next(iter(defined))}.")


def marked(cls: Any) -> Any:
    """A user's class as if it had `@compiled`. Ours have the mark wherever it works."""
    return cls if is_ours(cls) or is_marked(cls) else compiled(cls)


def find_environment(text: str) -> tuple[type, dict[str, Any]]:
    """An environment class, and any settings that its name implies."""
    if text.strip().lower().startswith("gym:"):
        return find_class("GymnasiumEnvironment", "environment"), {"id": text.strip()[4:]}
    return find_class(text, "environment"), {}
