"""Rewrites for checked code, where Numba would silently give another answer than Python."""

import ast
from collections.abc import Iterator
from typing import Any

from numba import types
from numba.extending import overload, register_jitable

from rlglue.errors import CompileError

_LEAVES = (ast.Return, ast.Raise, ast.Break, ast.Continue)


def power(base: Any, exponent: Any, is_negated: bool) -> Any:
    """Stands for `base ** exponent`. For two integers Numba gives an integer, so 2 ** −3 would be 0."""


@overload(power, strict=False, prefer_literal=True, jit_options={"forceinline": True})
def _power(base: Any, exponent: Any, is_negated: Any) -> Any:
    if not (isinstance(base, types.Integer) and isinstance(exponent, types.Integer)):
        return lambda base, exponent, is_negated: base**exponent
    if is_negated.literal_value:
        return lambda base, exponent, is_negated: float(base) ** exponent
    return lambda base, exponent, is_negated: base ** whole_exponent(exponent)


@register_jitable
def whole_exponent(exponent: int) -> int:
    """An exponent that leaves an integer whole."""
    if exponent < 0:
        raise CompileError("Compiled, an integer cannot take a negative power. Make it a float, as in 2.0 ** k.")
    return exponent


def settled(value: Any) -> Any:
    """A left operand, computed now. Numba would put off its array arithmetic until the right one has run."""
    return value


def assigned(value: Any, is_assigned: bool, name: str, line: int) -> Any:
    """A local variable's value. Numba would read one that was never assigned as 0."""
    if not is_assigned:
        raise UnboundLocalError(f"The local variable {name!r} is read on line {line} before it is assigned.")
    return value


def guard_locals(definition: ast.FunctionDef, guard: ast.expr) -> None:
    """Pass each read of a local that may be unassigned through `guard`, with a flag that its assignments set."""
    scoped = (ast.comprehension, ast.NamedExpr, ast.Lambda, ast.FunctionDef)
    inner = {name.id for it in _within(definition.body, scoped) for name in _within([it], ast.Name) if _stores(name)}
    given = {argument.arg for argument in _within([definition.args], ast.arg)}
    local = {name.id for name in _within(definition.body, ast.Name) if _stores(name)} - inner - given
    doubtful: list[ast.Name] = []
    _follow(definition.body, local, doubtful)
    flags = {name.id: f"{name.id}#assigned" for name in doubtful}

    def set_flag(name: str, value: bool) -> ast.stmt:
        return ast.Assign([ast.Name(flags[name], ast.Store())], ast.Constant(value))

    def checked(name: ast.Name) -> ast.expr:
        value, flag = (ast.Name(it, ast.Load()) for it in (name.id, flags[name.id]))
        call = ast.Call(guard, [value, flag, ast.Constant(name.id), ast.Constant(name.lineno)], [])
        return ast.copy_location(call, name)

    class Guard(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.AST:
            return checked(node) if node in doubtful and not _stores(node) else node

        def visit_AugAssign(self, node: ast.AugAssign) -> Any:
            before = [ast.Expr(checked(it)) for it in doubtful if it is node.target]
            return [*before, self.generic_visit(node)]

        def visit_Assign(self, node: ast.Assign) -> Any:
            return [self.generic_visit(node), *(set_flag(name, True) for name in _targets(node) if name in flags)]

        def visit_For(self, node: ast.For) -> Any:
            self.generic_visit(node)
            node.body[:0] = [set_flag(name, True) for name in _targets(node) if name in flags]
            return node

    if flags:
        Guard().generic_visit(definition)
        definition.body[:0] = [set_flag(name, False) for name in flags]


def _within(nodes: Any, kinds: Any) -> Iterator[Any]:
    return (found for node in nodes for found in ast.walk(node) if isinstance(found, kinds))


def _stores(name: ast.Name) -> bool:
    return isinstance(name.ctx, ast.Store)


def _targets(statement: ast.stmt) -> list[str]:
    targets = statement.targets if isinstance(statement, ast.Assign) else [getattr(statement, "target", ast.Pass())]
    return [name.id for name in _within(targets, ast.Name) if _stores(name)]


def _follow(block: list[ast.stmt], unsure: set[str], doubtful: list[ast.Name]) -> set[str]:
    """Note the reads of `unsure` names in a block, and return the names that may be unassigned after it."""
    for statement in block:
        heads = [it for it in ast.iter_child_nodes(statement) if isinstance(it, ast.expr)]
        is_update = isinstance(statement, ast.AugAssign)
        doubtful += [it for it in _within(heads, ast.Name) if it.id in unsure and (is_update or not _stores(it))]
        if isinstance(statement, ast.If):
            unsure = _follow(statement.body, unsure, doubtful) | _follow(statement.orelse, unsure, doubtful)
        elif isinstance(statement, ast.For | ast.While):
            _follow(statement.body, unsure - set(_targets(statement)), doubtful)
            _follow(statement.orelse, unsure, doubtful)
        else:
            unsure = set() if isinstance(statement, _LEAVES) else unsure - set(_targets(statement))
    return unsure
