"""Where Python puts work off: iterators, generators, and the variables that a closure sees.

Compiled, an iterator has no position of its own, a generator gives all its values at once, and a closure has the
values that it was made with. These rules find the uses in which that could show, so that they are refused.
"""

import ast
import functools
from typing import Any

from rlglue.compiler.source import Source, within

_LOOPS = (ast.For, ast.While, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_TAKE_IN_TURN = ("zip", "map", "filter", "enumerate", "iter", "next", "any", "all", "islice", "zip_longest")


@functools.lru_cache(64)
def _parents(source: Source) -> dict[Any, Any]:
    return {child: node for node in ast.walk(source.node) for child in ast.iter_child_nodes(node)}


def _loops_around(source: Source, node: Any) -> set[Any]:
    """The loops that evaluate a node on every turn."""
    found = set()
    while (parent := _parents(source).get(node)) is not None:
        is_first_iterable = isinstance(parent, ast.For | ast.comprehension) and node is parent.iter
        if is_first_iterable:
            parent = _parents(source)[parent] if isinstance(parent, ast.comprehension) else parent
        elif isinstance(parent, _LOOPS):
            found.add(parent)
        node = parent
    return found


def _callee(node: Any) -> str:
    return ast.unparse(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else ""


def _uses(source: Source, name: str) -> list[ast.Name]:
    return [
        part
        for part in ast.walk(source.node)
        if isinstance(part, ast.Name) and part.id == name and isinstance(part.ctx, ast.Load)
    ]


def _given_name(parent: Any) -> str | None:
    is_named = isinstance(parent, ast.Assign) and len(parent.targets) == 1 and isinstance(parent.targets[0], ast.Name)
    return parent.targets[0].id if is_named else None


def is_used_once(source: Source, iterator: ast.expr) -> bool:
    """Whether an iterator goes straight into one loop, call or unpacking, or through a variable that is read once."""
    parent = _parents(source).get(iterator)
    if name := _given_name(parent):
        uses = _uses(source, name)
        return not uses or (len(uses) == 1 and _loops_around(source, uses[0]) <= _loops_around(source, iterator))
    if isinstance(parent, ast.Assign):
        return isinstance(parent.targets[0], ast.Tuple | ast.List)
    return isinstance(
        parent, ast.For | ast.comprehension | ast.Call | ast.Starred | ast.Return | ast.Compare | ast.keyword
    )


def is_used_whole(source: Source, generator: ast.expr) -> bool:
    """Whether all of a generator's values are taken before anything else happens."""
    parent: Any = _parents(source).get(generator)
    if _callee(parent) in ("enumerate", "map", "filter") and len(parent.args) <= 2:
        return is_used_whole(source, parent)
    if isinstance(parent, ast.Call):
        is_filled = _callee(parent) in ("extend", "update") and isinstance(parent.func, ast.Attribute)
        sees_itself = is_filled and ast.dump(parent.func.value) in map(ast.dump, ast.walk(generator))  # type: ignore[attr-defined]
        return not (sees_itself or _callee(parent) in _TAKE_IN_TURN)
    return isinstance(parent, ast.Starred) or (isinstance(parent, ast.Assign) and not _given_name(parent))


def captured_too_early(source: Source, function: Any, names: tuple[str, ...]) -> str | None:
    """A variable that changes while a nested function may be kept. One called by its name sees the present values."""

    def is_used_at_once(node: Any) -> bool:
        parent = _parents(source)[node]
        is_called = isinstance(parent, ast.Call) and (
            node is parent.func or _callee(parent) in ("map", "filter", "reduce")
        )
        return node in parts and (is_called or (isinstance(parent, ast.keyword) and parent.arg == "key"))

    parts = set(within(*source.body))
    name = getattr(function, "name", None) or _given_name(_parents(source)[function])
    if all(map(is_used_at_once, _uses(source, name) if name else [function])):
        return None
    end = function.end_lineno, function.end_col_offset
    later = [part for part in parts if isinstance(part, ast.Name) and (part.lineno, part.col_offset) > end]
    later += within(*_loops_around(source, function))
    changed = {part.id for part in later if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)}
    return min(changed.intersection(names), default=None)
