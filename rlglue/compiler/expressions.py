"""Compile expressions, in Python's order of evaluation. Every operator becomes a call of its `operator` function."""

import ast
import builtins
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import pairwise
from types import FunctionType
from typing import Any

from rlglue.compiler import objects
from rlglue.compiler.builder import Value, pack, truth_value
from rlglue.compiler.calls import Caller
from rlglue.compiler.frame import FAULTY, MISSING, NOTHING, Junction, Unreachable
from rlglue.compiler.kinds import REFUSED, Constant, Record, Refusal, Tuple, Union
from rlglue.compiler.laziness import captured_too_early, is_used_whole
from rlglue.compiler.library import heap
from rlglue.compiler.primitives import is_tuple
from rlglue.compiler.source import Source, assigned_names, within
from rlglue.compiler.survey import MAX_TUPLE
from rlglue.errors import CompileError

_NAMES = {"Mult": "mul", "Div": "truediv", "BitAnd": "and_", "BitOr": "or_", "BitXor": "xor", "MatMult": "matmul"}
_NAMES |= {
    "USub": "neg",
    "UAdd": "pos",
    "Not": "not_",
    "NotEq": "ne",
    "LtE": "le",
    "GtE": "ge",
    "Is": "is_",
    "IsNot": "is_not",
}
_ADVICE = {
    ast.Yield: "A generator function does not compile. Append its values to a list, and return that.",
    ast.YieldFrom: "A generator function does not compile. Append its values to a list, and return that.",
    ast.GeneratorExp: "A generator compiles only where it is used up at once. Write a list comprehension or a loop.",
    ast.Nonlocal: "`nonlocal` does not compile. Return the new value, or keep it in an attribute.",
    ast.ClassDef: "Define the class at the top level of the file.",
}


def operation_of(node: ast.AST) -> Any:
    return getattr(operator, _NAMES.get(type(node).__name__, type(node).__name__.lower()))


class Expressions(Caller):
    """A frame with source. In a user's code, what cannot be compiled is noted, and compiling goes on."""

    source: Source
    function: Any
    assign: Any  # these two come with the subclasses
    generated: Any
    line = 0
    copy_number: tuple[int, ...] = ()  # which turn of the loops that are written out

    def note_failure(self) -> None:
        if not self.source.is_library:
            self.call(heap.note_place, self.program.number_of_place(self.source, self.line))

    def visit(self, node: Any, handler: Callable[[Any], Any] | None = None) -> Any:
        outer = self.place, self.line, self.variables, len(self.handlers)
        self.place, self.line = (node, self.copy_number), getattr(node, "lineno", self.line)
        try:
            if handler is None and (handler := getattr(self, f"visit_{type(node).__name__}", None)) is None:
                raise Refusal(_ADVICE.get(type(node), "This kind of statement does not compile."))
            return handler(node)
        except Unreachable, CompileError:
            raise
        except Exception as error:
            if self.source.is_library:
                error.add_note(f"{self.source.code.co_qualname}, line {self.line}")
                raise
            self.program.refuse(self.source, self.line, error)
            self.block, self.variables = self.new_block(), dict(outer[2])
            self.variables |= dict.fromkeys(assigned_names(node), FAULTY)
            del self.handlers[outer[3] :]
            return FAULTY
        finally:
            self.place, self.line = outer[:2]

    @contextmanager
    def cold(self) -> Iterator[None]:
        was_cold, self.is_cold = self.is_cold, True
        try:
            yield
        finally:
            self.is_cold = was_cold

    def truth(self, value: Value) -> Value:
        return truth_value("undef") if REFUSED in value.kind.members else self.call(bool, value)

    def test(self, node: ast.expr, yes: Junction, no: Junction) -> None:
        """Go to one of two junctions. On the way, a variable that the test is about keeps only the kinds that fit."""
        match node:
            case ast.UnaryOp(ast.Not(), operand):
                return self.test(operand, no, yes)
            case ast.BoolOp(how, [*first, last]):
                for part in first:
                    onward = Junction(self)
                    self.test(part, *((onward, no) if isinstance(how, ast.And) else (yes, onward)))
                    try:
                        onward.close()
                    except Unreachable:
                        return None
                return self.test(last, yes, no)
            case (
                ast.Name(name)
                | ast.Compare(ast.Name(name), [_], [ast.Constant(None)])
                | ast.Call(ast.Name("isinstance"), [ast.Name(name), _])
            ) if isinstance((union := self.variables.get(name, MISSING)).kind, Union):
                variables = self.variables
                for position, block in enumerate(self.switch(union.regs[0], len(union.kind.members))):
                    self.block, self.variables = block, variables | {name: union.member(position)}
                    self.test(node, yes, no)
                return None
        with suppress(Unreachable):
            with self.scope():
                condition = self.truth(self.visit(node))
            if condition.is_known:
                return (yes if condition.known else no).arrive()
            for block, junction in zip(self.fork(condition.reg), (yes, no), strict=True):
                self.block = block
                junction.arrive()
        return None

    def branch(self, node: ast.expr, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Value:
        yes, no, after = Junction(self), Junction(self), Junction(self)
        self.test(node, yes, no)
        for junction, compute in ((yes, if_true), (no, if_false)):
            with suppress(Unreachable):
                junction.close()
                with self.scope():
                    result = self.own(compute() or NOTHING)
                after.arrive(result)
        return self.temporary(after.close())

    def visit_IfExp(self, node: ast.IfExp) -> Value:
        return self.branch(node.test, partial(self.visit, node.body), partial(self.visit, node.orelse))

    def visit_BoolOp(self, node: ast.BoolOp, start: int = 0) -> Value:
        value = self.visit(node.values[start])
        if start == len(node.values) - 1:
            return value
        is_or, rest = isinstance(node.op, ast.Or), partial(self.visit_BoolOp, node, start + 1)
        truthful = {member.key for member in value.kind.members if member.cls is not type(None)}
        kept = partial(self.narrowed, value, truthful) if is_or else lambda: value
        return self.either(self.truth(value), *((kept, rest) if is_or else (rest, kept)))

    def visit_Constant(self, node: ast.Constant) -> Value:
        return self.lift(node.value)

    def visit_Name(self, node: ast.Name) -> Value:
        name = node.id
        if name in self.variables or name in self.source.local_names:
            message = f"cannot access local variable {name!r} where it is not associated with a value"
            value = self.unless_absent(
                self.variables.get(name, MISSING), partial(self.throw, UnboundLocalError, message)
            )
            if (
                isinstance(value.kind, Tuple)
                and value.kind.cls is FunctionType
                and value.items[0].known in self.routine.facts
            ):
                return self.closure(value.items[0].known, value.items[1])  # it sees the variables as they are now
            return self.temporary(self.retained(value)) if name in self.source.walrus_names else value
        if self.function and name in (free := self.source.code.co_freevars):
            cell: Any = (self.function.__closure__ or ())[free.index(name)]
            return self.lift(self.program.guard(cell, "cell_contents"))
        if name in self.source.namespace or not hasattr(builtins, name):
            value = objects.outer_value(self, self.source.namespace, name)
            return self.unless_absent(value, partial(self.throw, NameError, f"name {name!r} is not defined"))
        if not self.source.is_ours:
            self.program.guard(self.source.namespace, name)
        return (
            Value(Constant(getattr(builtins, name)))
            if callable(getattr(builtins, name))
            else self.lift(getattr(builtins, name))
        )

    def visit_NamedExpr(self, node: ast.NamedExpr) -> Value:
        self.assign(node.target, value := self.visit(node.value))
        return value

    def visit_Lambda(self, node: Any) -> Value:
        source = self.source.nested(node)
        if source.code.co_name in source.code.co_freevars or any(node.args.kw_defaults):
            raise Refusal("Move this function to the top level of the file, and pass it what it needs.")
        if not self.source.is_ours and (name := captured_too_early(self.source, node, source.code.co_freevars)):
            raise Refusal(f"`{name}` changes after this function is made. Pass it in, or fix it with {name}={name}.")
        self.routine.facts[source] = True
        return self.closure(source, pack([self.visit(default) for default in node.args.defaults]))

    def closure(self, source: Source, defaults: Value) -> Value:
        def captured(name: str) -> Value:
            is_local = name in self.variables or name in self.source.local_names
            return self.variables.get(name, MISSING) if is_local else self.visit_Name(ast.Name(name))

        return pack([self.lift(source), defaults, *map(captured, source.code.co_freevars)], FunctionType)

    def attribute_name(self, node: ast.Attribute) -> str:
        """Python makes a name such as __x private to the class in which it is written."""
        scopes = self.source.code.co_qualname.split(".")
        classes = [name for name, following in pairwise(scopes) if "<" not in name + following]
        is_private = node.attr.startswith("__") and not node.attr.endswith("__") and classes
        return f"_{classes[-1].lstrip('_')}{node.attr}" if is_private else node.attr

    def visit_Attribute(self, node: ast.Attribute) -> Value:
        match node.value:
            case ast.Call(ast.Name("super"), arguments):
                implied = [ast.Name("__class__"), ast.Name(self.source.code.co_varnames[0])]
                after, receiver = map(self.visit, arguments or implied)
                return self.cases([receiver], lambda member: objects.inherited(self, member, node.attr, after.known))
        return objects.get(self, self.visit(node.value), self.attribute_name(node))

    def visit_Subscript(self, node: ast.Subscript) -> Value:
        return self.call(operator.getitem, self.visit(node.value), self.visit(node.slice))

    def visit_Slice(self, node: ast.Slice) -> Value:
        return pack([self.visit(part) if part else NOTHING for part in (node.lower, node.upper, node.step)], slice)

    def visit_BinOp(self, node: ast.BinOp) -> Value:
        return self.call(operation_of(node.op), self.visit(node.left), self.visit(node.right))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Value:
        return self.call(operation_of(node.op), self.visit(node.operand))

    def visit_Compare(self, node: ast.Compare, left: Value | None = None, position: int = 0) -> Value:
        left, how, other = left or self.visit(node.left), node.ops[position], node.comparators[position]
        if isinstance(how, ast.In | ast.NotIn):
            result = self.call(operator.contains, right := self.read_only(other, (ast.List, ast.Set)), left)
            result = self.call(operator.not_, result) if isinstance(how, ast.NotIn) else result
        else:
            result = self.call(operation_of(how), left, right := self.visit(other))
        if position == len(node.ops) - 1:
            return result
        return self.either(self.truth(result), partial(self.visit_Compare, node, right, position + 1), lambda: result)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> Value:
        values: list[Value] = []

        def template(part: Any) -> str:
            if isinstance(part, ast.JoinedStr):
                return "".join(map(template, part.values))
            if isinstance(part, ast.Constant):
                return str(part.value).replace("{", "{{").replace("}", "}}")
            value = self.visit(part.value)
            may_change = isinstance(value.kind, Record) and part.conversion < 0 and not part.format_spec
            values.append(self.call(format, value) if may_change else value)
            conversion = f"!{chr(part.conversion)}" if part.conversion > 0 else ""
            return f"{{{conversion}:{template(part.format_spec) if part.format_spec else ''}}}"

        return self.call(str.format, template(node), *values)

    def read_only(self, node: ast.expr, displays: Any = ast.List, is_nested: bool = False) -> Value:
        """A value that nothing will change or keep, so that a list display can be a tuple."""
        if not isinstance(node, displays) or not 0 < len(node.elts) <= MAX_TUPLE:
            return self.argument(node)
        items = node.elts
        if any(isinstance(item, ast.Starred) for item in items):
            return self.visit(node)
        return pack([self.read_only(item, is_nested=True) if is_nested else self.visit(item) for item in items])

    def items_of(self, node: Any) -> Value:
        """A display's items as a tuple if their number is known, and else as a list."""
        parts = []
        for position, item in enumerate(node.elts):
            is_starred = isinstance(item, ast.Starred)
            value = self.argument(item.value) if is_starred else self.visit(item)
            may_change = (
                any(isinstance(later, ast.Call) for later in within(*node.elts[position + 1 :]))
                if is_starred
                else False
            )
            parts.append((is_starred, self.call(tuple, value) if may_change else value))
        if all(is_tuple(value) for is_starred, value in parts if is_starred):
            return pack([item for is_starred, value in parts for item in (value.items if is_starred else [value])])
        made = self.call(list)
        for is_starred, value in parts:
            self.call(self.method(made, "extend" if is_starred else "append"), made, value)
        return made

    def visit_Tuple(self, node: ast.Tuple) -> Value:
        return self.call(tuple, self.items_of(node))

    def visit_List(self, node: ast.List) -> Value:
        items = self.items_of(node)
        return objects.display(self, items.items) if is_tuple(items) else items

    def visit_Set(self, node: ast.Set) -> Value:
        with suppress(ValueError):
            ast.literal_eval(node)  # Python builds it from a frozenset, which can give another order
            constant = eval(compile(ast.Expression(node), "<set>", "eval"))
            return self.call(set, self.outside(frozenset(constant) if len(constant) > 2 else constant, key=node))
        return self.call(set, self.items_of(node))

    def visit_Dict(self, node: ast.Dict) -> Value:
        made = self.call(dict)
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                self.call(self.method(made, "update"), made, self.visit(value))
            else:
                self.call(operator.setitem, made, self.visit(key), self.visit(value))
        return made

    def argument(self, node: ast.expr) -> Value:
        """An expression that is used up at once, so that a generator can give all its values now."""
        is_whole = isinstance(node, ast.GeneratorExp) and (self.source.is_library or is_used_whole(self.source, node))
        return self.visit(node, self.generated if is_whole else None)
