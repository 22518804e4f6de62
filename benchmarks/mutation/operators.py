"""Mechanical slips in Python source: operators, brackets, constants, indices, swapped names and dropped lines."""

import ast
import copy
from collections.abc import Iterator
from types import CodeType
from typing import NamedTuple

_OPERATORS: dict[type, type] = {
    **{ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.Div: ast.Mult, ast.FloorDiv: ast.Mod},
    **{ast.Pow: ast.Mult, ast.And: ast.Or, ast.Or: ast.And, ast.In: ast.NotIn, ast.NotIn: ast.In},
    **{ast.Lt: ast.Gt, ast.Gt: ast.Lt, ast.LtE: ast.Lt, ast.GtE: ast.Lt, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq},
}
_FUNCTIONS = {
    **{"max": ("min", "argmax"), "amax": ("amin",), "argmax": ("argmin",), "min": ("max",), "sum": ("mean",)},
    **{"maximum": ("minimum",), "sqrt": ("abs",), "exp": ("abs",), "zeros": ("ones",), "ones": ("zeros",)},
}


class Mutant(NamedTuple):
    """`slip` in place of `node`, which `parent` holds in its `field`."""

    parent: ast.AST
    field: str
    node: ast.stmt | ast.expr
    slip: ast.AST

    def __str__(self) -> str:
        return f"line {self.node.lineno}: {ast.unparse(self.node)[:60]} → {ast.unparse(self.slip)[:60]}"

    def compiled(self, tree: ast.Module) -> CodeType:
        held = getattr(self.parent, self.field)
        changed = [self.slip if each is self.node else each for each in held] if isinstance(held, list) else self.slip
        setattr(self.parent, self.field, changed)
        try:
            ast.fix_missing_locations(self.parent)
            return compile(tree, "mutant", "exec")
        finally:
            setattr(self.parent, self.field, held)


def _slips(node: ast.AST, names: list[ast.expr]) -> Iterator[ast.AST]:
    """What could stand in a node's place. `names` are the variables of its function, in their order."""

    def but(**fields: object) -> ast.AST:
        changed = copy.copy(node)
        vars(changed).update(fields)
        return changed

    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp) and type(node.op) in _OPERATORS:
        yield but(op=_OPERATORS[type(node.op)]())
    if isinstance(node, ast.Compare) and type(node.ops[0]) in _OPERATORS:
        yield but(ops=[_OPERATORS[type(node.ops[0])](), *node.ops[1:]])
    if isinstance(node, ast.AugAssign):
        yield ast.Assign([node.target], node.value, lineno=node.lineno)
    if isinstance(node, ast.BinOp):
        yield from (node.left, node.right)
        if isinstance(node.op, ast.Mult | ast.Div) and isinstance(inner := node.right, ast.BinOp):
            yield ast.BinOp(ast.BinOp(node.left, node.op, inner.left), inner.op, inner.right)
        if isinstance(node.op, ast.Add | ast.Sub) and isinstance(inner := node.left, ast.BinOp):
            yield ast.BinOp(inner.left, inner.op, ast.BinOp(inner.right, node.op, node.right))
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        yield ast.Constant(not node.value if isinstance(node.value, bool) else node.value + 1)
    if isinstance(node, ast.Subscript):
        if isinstance(node.slice, ast.Tuple):
            yield but(slice=ast.Tuple(node.slice.elts[::-1], ast.Load()))
        elif isinstance(node.slice, ast.Name | ast.Attribute):
            yield but(slice=ast.BinOp(node.slice, ast.Sub(), ast.Constant(1)))
    if isinstance(node, ast.Attribute):
        yield from (but(attr=other) for other in _FUNCTIONS.get(node.attr, ()))
    if isinstance(node, ast.Name) and node.id in ("max", "min"):
        yield but(id=_FUNCTIONS[node.id][0])
    if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
        texts = list(map(ast.unparse, names))
        if (text := ast.unparse(node)) in texts and len(texts) > 1:  # the name most like it, and then any other
            others = [name for name, other in zip(names, texts, strict=True) if other != text]
            alike = [name for name in others if ast.unparse(name)[-5:] == text[-5:]]
            yield (alike or others)[node.col_offset % len(alike or others)]
    if isinstance(node, ast.Assign | ast.AugAssign | ast.Delete | ast.Expr):
        yield ast.Pass()


def _variables(function: ast.FunctionDef) -> list[ast.expr]:
    local = {argument.arg for argument in function.args.args}
    local |= {node.id for node in ast.walk(function) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    called = [node.func for node in ast.walk(function) if isinstance(node, ast.Call)]
    found = {
        ast.unparse(node): node
        for node in ast.walk(function)
        if (isinstance(node, ast.Name) and node.id in local - {"self"})
        or (isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self" and node not in called)
    }
    return [ast.parse(text, mode="eval").body for text in found]


def mutants(function: ast.FunctionDef) -> Iterator[Mutant]:
    """Each single slip in a function."""
    names = _variables(function)
    for parent in ast.walk(function):
        for field, held in ast.iter_fields(parent):
            for node in held if isinstance(held, list) else [held]:
                if isinstance(node, ast.stmt | ast.expr):
                    yield from (Mutant(parent, field, node, slip) for slip in _slips(node, names))
