"""Run the statements that a notebook's classes depend on."""

import random
import sys
import traceback
import warnings
from contextlib import chdir
from pathlib import Path
from types import ModuleType

import numpy as np

from experiments.harness.notebooks.cells import code_cells
from experiments.harness.notebooks.dependencies import Dependencies
from experiments.harness.notebooks.statements import Statement, statements_of
from experiments.harness.seeding import global_generators_restored


class NotebookWarning(UserWarning):
    """Part of a notebook was left out, and its classes may do without."""


def load_notebook(file: Path, module: ModuleType) -> None:
    """Fill the module. A class that could not be defined as written is left out, and entered in `broken_classes`."""
    with warnings.catch_warnings(action="ignore"):  # Python's remarks on cells that will never run
        statements = [statement for cell in code_cells(file) for statement in statements_of(cell)]
    dependencies = Dependencies(statements)
    needs = {name: dependencies.needs(name) for name in sorted(dependencies.players)}
    needed = {statement for group in needs.values() for statement in group}
    vars(module)["np"] = np  # one of the course's notebooks forgets to import it
    failures = {}
    with chdir(file.parent), global_generators_restored():
        np.random.seed(0)  # a random constant must be the same on every load
        random.seed(0)
        for statement in statements:
            if statement in needed and (failure := _run(statement, module)):
                failures[statement] = failure
        sys.path[:] = [str(Path(folder).absolute()) if folder.startswith(".") else folder for folder in sys.path]
    broken = vars(module)["__broken_classes__"] = {}
    for name, group in needs.items():
        failed = [statement for statement in group if statement in failures]
        if any(statement.is_definition or statement.classes for statement in failed):
            broken[name] = f"{name} cannot be loaded. {' '.join(failures[statement] for statement in failed[:3])}"
            vars(module).pop(name, None)
    for statement in statements:
        failure = failures.get(statement) or (_run(statement, module) if statement.node is None else None)
        if failure and not any(failure in reason for reason in broken.values()):
            warnings.warn(f"{failure} It was left out.", NotebookWarning, stacklevel=2)


def broken_classes(module: ModuleType) -> dict[str, str]:
    """Why each class that is missing from a notebook's module could not be loaded."""
    return vars(module).get("__broken_classes__", {})


def _run(statement: Statement, module: ModuleType) -> str | None:
    """Returns what went wrong, if anything."""
    namespace = vars(module)
    try:
        if isinstance(statement.code, Exception):
            raise statement.code
        if statement.adds_to:
            exec(statement.code, namespace, methods := {})  # type: ignore[var-annotated]
            for name, method in methods.items():
                setattr(eval(statement.adds_to, namespace), name, method)
                namespace.setdefault(name, method)  # jdc leaves it among the globals too
        else:
            exec(statement.code, namespace)
    except (Exception, SystemExit) as error:
        for name in statement.binds | statement.changes if statement.node else ():
            if not isinstance(namespace.get(name), ModuleType | type):  # an old or half-made value would mislead
                namespace.pop(name, None)
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == statement.file
        ]
        line = lines[-1] if lines else getattr(error, "lineno", None) or 1
        reason = " ".join(str(error.msg if isinstance(error, SyntaxError) else error).split())[:300].rstrip(".")
        return f"{Path(statement.file).name}, line {line}: {type(error).__name__}: {reason}".rstrip(": ") + "."
    return None
