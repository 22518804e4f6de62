"""Split a notebook into statements, each with the names that it reads and writes."""

import ast
import copy
import dis
import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType
from typing import Any

from experiments.harness.notebooks.cells import Cell

RANDOM, SEARCH_PATH = "<random>", "<sys.path>"  # state that has no name in the notebook
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_IMPORTS = (ast.Import, ast.ImportFrom)
_IN_PLACE = ("setattr", "shuffle", "fill_diagonal", "copyto", "put", "place", "at")  # these change their first argument
_SETTINGS = {"agent_init": "agent_info", "env_init": "env_info"}


@dataclass(eq=False)
class Statement:
    """One statement at the top of a cell, or a whole cell that Python cannot read.

    Attributes:
        code: What to run, or why it cannot be run.
        binds: The names that it gives a new value, whatever they held.
        changes: Those whose value it alters, or may replace.
        classes: The classes that it defines.
        receivers: Those on which it calls a method for the effect.
        calls: Each name that it calls, with the names among the arguments.
        reads, reads_later: The names that it needs at once, and those that its functions need when called.
    """

    file: str
    node: Any
    code: CodeType | Exception
    adds_to: str = ""
    binds: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)
    receivers: set[str] = field(default_factory=set)
    calls: list[tuple[str, set[str]]] = field(default_factory=list)
    reads: set[str] = field(default_factory=set)
    reads_later: set[str] = field(default_factory=set)
    classes: set[str] = field(default_factory=set)

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, _IMPORTS)

    @property
    def is_function(self) -> bool:
        return isinstance(self.node, _FUNCTIONS)

    @property
    def is_definition(self) -> bool:
        return self.node is None or self.is_function or isinstance(self.node, ast.ClassDef)


def statements_of(cell: Cell) -> Iterator[Statement]:
    if isinstance(cell.tree, Exception):  # what it was meant to define must not be taken from an older cell
        classes, functions = (set(re.findall(rf"^{word} +(\w+)", cell.text, re.M)) for word in ("class", "def"))
        yield Statement(cell.file, None, cell.tree, cell.adds_to, classes | functions, {cell.adds_to}, classes=classes)
        return
    for node in cell.tree.body:
        if isinstance(node, _IMPORTS):  # one by one, so that only the names in use need to exist
            for alias in node.names:
                (single := copy.copy(node)).names = [alias]
                yield _statement(cell, single)
        else:
            yield _statement(cell, node)


def _statement(cell: Cell, node: Any) -> Statement:
    try:
        _read_own_settings(node)
        code: Any = compile(ast.Module([node], []), cell.file, "exec", dont_inherit=True)
    except (SyntaxError, RecursionError) as error:  # such as a return outside its function
        code = error
    found = Statement(cell.file, node, code, cell.adds_to if isinstance(node, _FUNCTIONS) else "")
    parts = list(_parts(node))
    found.classes = {part.name for part in parts if isinstance(part, ast.ClassDef)}
    stored = {name for part in parts if (name := _bound_by(part))}
    is_certain = found.is_definition or found.is_import or isinstance(node, ast.Assign | ast.AnnAssign)
    (found.binds if is_certain else found.changes).update(stored)
    if isinstance(code, CodeType):
        _note_reads(found, code, is_later=False)
    if found.adds_to:
        found.changes.add(found.adds_to)
        found.reads.add(found.adds_to)
    if not (found.is_definition or found.is_import):
        _note_effects(found, parts)
    return found


def _parts(node: ast.AST) -> Iterator[Any]:
    """A statement's nodes, but not those inside its functions and classes, nor a comprehension's variable."""
    waiting = [node]
    while waiting:
        yield (part := waiting.pop())
        if isinstance(part, ast.comprehension):
            waiting += [part.iter, *part.ifs]
        elif not isinstance(part, (*_FUNCTIONS, ast.ClassDef, ast.Lambda)):
            waiting += ast.iter_child_nodes(part)


def _bound_by(node: Any) -> str | None:
    if isinstance(node, ast.alias):
        return (node.asname or node.name).partition(".")[0]
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return node.id
    return node.name if isinstance(node, (*_FUNCTIONS, ast.ClassDef)) else None


def _note_reads(found: Statement, code: CodeType, is_later: bool) -> None:
    """The bytecode tells globals from local names, and shows that a loop sets its variables before it reads them."""
    own: set[str] = set()
    for step in dis.get_instructions(code):
        if step.opname == "STORE_NAME":
            own.add(step.argval)
        elif step.opname in ("LOAD_NAME", "LOAD_GLOBAL") and step.argval not in own:
            (found.reads_later if is_later else found.reads).add(step.argval)
        elif isinstance(inner := step.argval, CodeType):
            is_function = bool(inner.co_flags & inspect.CO_NEWLOCALS) and not inner.co_name.endswith(("comp>", "expr>"))
            before = set(found.reads)
            _note_reads(found, inner, is_later or is_function)
            found.reads -= own - before if code.co_name == "<module>" else set()


def _note_effects(found: Statement, parts: list[Any]) -> None:
    found.changes |= altered(parts)
    for part in parts:
        if isinstance(part, ast.Call):
            found.calls.append((_root(part.func), set(map(_root, part.args))))
        if isinstance(part, ast.Expr) and isinstance(getattr(part.value, "func", None), ast.Attribute):
            method: Any = part.value.func  # type: ignore[attr-defined]
            found.receivers.add(_root(method))
            if method.attr == "seed" and ast.unparse(method.value).endswith("random"):
                found.binds.add(RANDOM)
            if ast.unparse(method.value) == "sys.path":
                found.changes.add(SEARCH_PATH)
        if "random" in (getattr(part, "attr", None), getattr(part, "id", None)) and not isinstance(
            found.node, ast.Expr
        ):
            found.reads.add(RANDOM)


def altered(parts: list[Any]) -> set[str]:
    """The names whose items or attributes some code sets."""
    targets = [part for part in parts if isinstance(part, ast.Attribute | ast.Subscript)]
    calls = [part for part in parts if isinstance(part, ast.Call) and part.args]
    return {_root(target) for target in targets if not isinstance(target.ctx, ast.Load)} | {
        _root(call.args[0]) for call in calls if getattr(call.func, "attr", getattr(call.func, "id", "")) in _IN_PLACE
    }


def _root(node: Any) -> str:
    """The a of a.b[c].d."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return getattr(node, "id", "")


def _read_own_settings(node: Any) -> None:
    """The course's own `agent_init` reads a global `agent_info`, which in the notebook is the dict that it is given."""
    for method in node.body if isinstance(node, ast.ClassDef) else [node]:
        if isinstance(method, ast.FunctionDef) and method.name in _SETTINGS and len(method.args.args) == 2:
            uses = [
                part for part in ast.walk(method) if isinstance(part, ast.Name) and part.id == _SETTINGS[method.name]
            ]
            if all(isinstance(use.ctx, ast.Load) for use in uses):
                for use in uses:
                    use.id = method.args.args[1].arg
