"""Compile statements, and so whole functions."""

import ast
import importlib
import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np

from rlglue.compiler import objects
from rlglue.compiler.builder import Value, address, literal, truth_value
from rlglue.compiler.call_sites import STATEMENT_EFFORT, CallSites
from rlglue.compiler.expressions import operation_of
from rlglue.compiler.frame import FAULTY, MISSING, NOTHING, Junction, Unreachable
from rlglue.compiler.kinds import Object, Record, Refusal
from rlglue.compiler.library import heap, python, sequences
from rlglue.compiler.operators import IN_PLACE
from rlglue.compiler.primitives import is_tuple
from rlglue.compiler.source import Source, assigned_names, within
from rlglue.errors import CompileError
from rlglue.marks import each

TURNS_BETWEEN_SIGNALS = 2**14


class Statements(CallSites):
    """Compiles one function for the kinds of its arguments.

    Attributes:
        loops: For each enclosing loop, where `continue` and `break` go, and its `here()`.
    """

    def run(self, source: Source, function: FunctionType | None, arguments: dict[str, Value]) -> Value:
        """Compile the body, and return the result as a temporary."""
        self.source, self.function, self.line = source, function, source.code.co_firstlineno
        self.loops: list[tuple[Junction, Junction, Any]] = []
        self.exit = Junction(self)
        self.borrowed = arguments.keys() - source.names
        self.variables = {
            name: value if name in self.borrowed else self.own(value) for name, value in arguments.items()
        }
        if is_recursive := self.routine.is_recursive and not source.is_library:
            self.call(heap.descend)
        with suppress(Unreachable):
            self.block_of(source.body)
            self.leave(NOTHING)
        result = self.exit.close()
        if is_recursive:
            self.call(heap.add_to, heap.DEPTH, -1)
        return self.temporary(result)

    def leave(self, result: Value) -> None:
        self.release([reg for regs in self.temporaries for reg in regs])
        self.release_variables()
        self.variables = {}
        self.exit.arrive(result)
        raise Unreachable

    def block_of(self, statements: Sequence[Any]) -> None:
        self.count_effort(STATEMENT_EFFORT * len(statements))
        for statement in statements:
            if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)):
                if not self.source.is_ours and not isinstance(statement, ast.Global | ast.Raise | ast.Pass):
                    self.program.lines.add((self.source.code.co_filename, statement.lineno))
                with self.scope():
                    self.visit(statement)

    def visit_Pass(self, node: ast.stmt) -> None:
        """Nothing to do."""

    visit_Global = visit_Pass

    def visit_Expr(self, node: ast.Expr) -> None:
        self.visit(node.value)

    def visit_Return(self, node: ast.Return) -> None:
        with self.scope():
            result = self.own(self.visit(node.value)) if node.value else NOTHING
        self.leave(result)

    def visit_Assign(self, node: ast.Assign) -> None:
        is_unpacked = len(node.targets) == 1 and isinstance(node.targets[0], ast.Tuple | ast.List)
        value = self.read_only(node.value) if is_unpacked else self.visit(node.value)
        for target in node.targets:
            self.assign(target, value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.visit(node.value))

    def accessors(self, target: Any) -> tuple[Callable[[], Value], Callable[[Value], Any], Callable[[], Any]]:
        """How to read, assign and delete a target, whose parts are evaluated once."""
        if isinstance(target, ast.Name):
            read = partial(self.visit_Name, target)
            is_global = target.id in self.source.global_names
            write = (
                partial(objects.set_outer_value, self, self.source.namespace, target.id)
                if is_global
                else partial(self.bind, target.id)
            )
            return read, write, lambda: (read(), write(MISSING))
        owner = self.visit(target.value)
        functions: Any
        if isinstance(target, ast.Attribute):
            key, functions = self.lift(self.attribute_name(target)), (getattr, setattr, delattr)
        else:
            key, functions = self.visit(target.slice), (operator.getitem, operator.setitem, operator.delitem)
        return tuple(partial(self.call, function, owner, key) for function in functions)  # type: ignore[return-value]

    def assign(self, target: Any, value: Value) -> None:
        if not isinstance(target, ast.Tuple | ast.List):
            self.accessors(target)[1](value)
            return
        count = len(target.elts)
        star = next((at for at, element in enumerate(target.elts) if isinstance(element, ast.Starred)), None)
        if star is not None:
            value = self.call(sequences.unpacked_around, value, star, count - star - 1)
        elif not (is_tuple(value) and len(value.kind.items) == count):
            value = self.call(sequences.unpacked, value, count)
        for part, item in zip(target.elts, value.items if is_tuple(value) else [FAULTY] * count, strict=True):
            self.assign(part.value if isinstance(part, ast.Starred) else part, item)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        read, write, _ = self.accessors(node.target)
        old = read()
        new = self.call(IN_PLACE[operation_of(node.op)], old, self.visit(node.value))
        if not (old.kind.cls is np.ndarray and new.kind == old.kind and self.is_constant_field(node.target)):
            write(new)

    def is_constant_field(self, target: Any) -> bool:
        """Whether an array that `+=` changed in place is an attribute that nothing else assigns."""
        is_of_variable = isinstance(target, ast.Attribute) and isinstance(target.value, ast.Name)
        record = self.variables.get(target.value.id, MISSING).kind if is_of_variable else None
        if not isinstance(record, Record) or self.program.class_member(record.cls, target.attr)[0] is not None:
            return False
        return not record.field(self.attribute_name(target)).is_assigned

    def visit_Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            self.accessors(target)[2]()

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        function = self.visit_Lambda(node)
        for decorator in node.decorator_list[::-1]:
            function = self.call(self.visit(decorator), function)
        self.bind(node.name, function)

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            module = importlib.import_module(alias.name)
            top = alias.name.partition(".")[0]
            self.bind(alias.asname or top, self.lift(module if alias.asname else importlib.import_module(top)))

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        names = [alias.name for alias in node.names]
        module = __import__(node.module or "", self.source.namespace, None, names, node.level)
        for alias in node.names:
            self.bind(alias.asname or alias.name, objects.get(self, self.lift(module), alias.name))

    def visit_If(self, node: ast.If) -> None:
        self.branch(node.test, partial(self.block_of, node.body), partial(self.block_of, node.orelse))

    def visit_Match(self, node: ast.Match) -> None:
        subject = ast.Name(f"#subject {node.lineno}", ast.Load())
        self.bind(subject.id, self.visit(node.subject))
        if node not in self.routine.facts:
            rest: list[ast.stmt] = []
            for case in node.cases[::-1]:
                test = ast.BoolOp(ast.And(), [_matches(subject, case.pattern), case.guard or ast.Constant(True)])
                rest = [ast.If(test, case.body, rest, lineno=case.pattern.lineno)]
            self.routine.facts[node] = rest
        self.block_of(self.routine.facts[node])
        self.temporary(self.variables.pop(subject.id))

    def visit_While(self, node: ast.While) -> None:
        leave, counter = Junction(self), f"#turns {node.lineno}"
        self.variables[counter] = literal(0)

        def turn(again: Junction) -> Junction:
            body, done = Junction(self), Junction(self)
            self.test(node.test, body, done)
            with suppress(Unreachable):
                body.close()
                if not self.source.is_ours:  # a loop that never ends must still hear Ctrl-C
                    turns = self.get(f"add i64 {self.variables[counter].reg}, 1")
                    self.variables[counter] = Value(literal(0).kind, [turns])
                    is_quiet = self.get(f"icmp ne i64 {self.get(f'urem i64 {turns}, {TURNS_BETWEEN_SIGNALS}')}, 0")
                    self.either(truth_value(is_quiet), lambda: NOTHING, partial(self.call, heap.hear_signals))
                self.body_of_loop(node, again, leave)
                again.arrive()
            return done

        self.end_loop(node, self.loop([counter, *assigned_names(node)], turn), leave)
        del self.variables[counter]

    def visit_For(self, node: ast.For) -> None:
        with self.scope():
            sequence = self.hold(self.iterable_of(node))
        leave = Junction(self)

        def turn(item: Callable[[], Value], again: Junction) -> None:
            with self.scope():
                self.assign(node.target, item())
            self.body_of_loop(node, again, leave)

        self.end_loop(node, self.for_each(sequence, assigned_names(node), turn), leave)
        self.temporary(self.variables.pop(sequence))
        del self.variables[f"{sequence} position"]

    def iterable_of(self, node: ast.For) -> Value:
        """`each(n)` is one slice, as in Python, unless taking its turns one by one must give the same."""

        def named(node: ast.expr) -> Any:
            if isinstance(node, ast.Attribute):
                return getattr(named(node.value), node.attr, None)
            return (
                self.source.namespace.get(node.id, abs if node.id == "abs" else None)
                if isinstance(node, ast.Name)
                else None
            )

        if isinstance(node.iter, ast.Call) and named(node.iter.func) is each:
            parts = list(within(*node.body))
            called = [named(part.func) for part in parts if isinstance(part, ast.Call)]
            is_elementwise = all(
                function is abs or isinstance(function, np.ufunc) or hasattr(function, "py_func") for function in called
            )
            if is_elementwise and not any(
                isinstance(part, ast.AugAssign) and isinstance(part.target, ast.Name) for part in parts
            ):
                return self.call(range, self.visit(node.iter.args[0]))
        return self.visit(node.iter) if isinstance(node.iter, ast.GeneratorExp) else self.read_only(node.iter)

    def body_of_loop(self, node: Any, again: Junction, leave: Junction) -> None:
        self.loops.append((again, leave, self.here()))
        try:
            self.block_of(node.body)
        finally:
            self.loops.pop()

    def end_loop(self, node: Any, done: Junction, leave: Junction) -> None:
        with suppress(Unreachable):
            done.close()
            self.block_of(node.orelse)
            leave.arrive()
        leave.close()

    def visit_Continue(self, node: ast.stmt) -> None:
        again, leave, place = self.loops[-1]
        self.jump(leave if isinstance(node, ast.Break) else again, place)

    visit_Break = visit_Continue

    def visit_Assert(self, node: ast.Assert) -> None:
        def fail() -> None:
            with self.cold():
                self.throw(AssertionError, *([self.visit(node.msg)] if node.msg else []))

        if __debug__:
            self.branch(node.test, lambda: None, fail)

    def visit_Raise(self, node: ast.Raise) -> None:
        if node.exc is None:
            raise Refusal("Compiled code cannot raise a caught error again. Test for its cause before the `try`.")
        with self.cold():
            is_call = isinstance(node.exc, ast.Call) and not node.exc.keywords
            raised = self.visit(node.exc.func if is_call else node.exc)  # type: ignore[attr-defined]
            arguments = [self.visit(argument) for argument in node.exc.args] if is_call else []  # type: ignore[attr-defined]
            if isinstance(raised.known, type):
                self.throw(raised.known, *arguments)
            error = self.call(raised, *arguments) if is_call else raised
            if not isinstance(error.kind, Object):
                self.throw(TypeError, "exceptions must derive from BaseException")
            self.call(heap.set_error, self.call(python.class_of, address(error.reg)), address(error.reg))
            self.fail()

    def visit_Try(self, node: ast.Try) -> None:
        if node.finalbody:
            raise Refusal("`finally` does not compile. Put its lines after the `try` statement, and in each `except`.")
        self.program.note_handler()
        failed, after = Junction(self), Junction(self)
        depth = self.call(heap.add_to, heap.DEPTH, 0)
        self.handlers.append((failed, self.here()))
        with suppress(Unreachable):
            try:
                self.block_of(node.body)
            finally:
                self.handlers.pop()
            self.block_of(node.orelse)
            after.arrive()
        with suppress(Unreachable):
            failed.close()
            for handler in node.handlers:
                classes = self.handle(self.visit(handler.type).known if handler.type else BaseException)
                is_caught = self.call(heap.catch, classes, self.handle((CompileError, KeyboardInterrupt)), depth)
                (self.block, uncaught), variables = self.fork(is_caught.reg), dict(self.variables)
                with suppress(Unreachable):
                    self.visit(handler)
                    after.arrive()
                self.block, self.variables = uncaught, variables
            self.fail()
        after.close()

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> None:
        if any(isinstance(part, ast.Name) and part.id == node.name for part in within(*node.body)):
            raise Refusal("Compiled code cannot look at a caught error. Leave out `as`.")
        self.block_of(node.body)

    def visit_With(self, node: ast.With) -> None:
        for item in node.items:  # compiled code gives none of NumPy's warnings, so there are none to switch off
            call: Any = item.context_expr
            is_quiet = isinstance(call, ast.Call) and ast.unparse(call.func).endswith("errstate")
            if not is_quiet or any(
                getattr(keyword.value, "value", None) not in ("ignore", "warn") for keyword in call.keywords
            ):
                raise Refusal(
                    "`with` does not compile. Keep what you would write in a list, and write it in agent_cleanup."
                )
        self.block_of(node.body)


def _known(value: Any) -> ast.expr:
    return ast.Constant(value)


def _matches(subject: ast.expr, pattern: ast.pattern) -> ast.expr:
    """A `case` as a condition."""
    match pattern:
        case ast.MatchValue(value):
            return ast.Compare(subject, [ast.Eq()], [value])
        case ast.MatchSingleton(constant):
            return ast.Compare(subject, [ast.Is()], [ast.Constant(constant)])
        case ast.MatchOr(options):
            return ast.BoolOp(ast.Or(), [_matches(subject, option) for option in options])
        case ast.MatchAs(inner, name):
            tests = [_matches(subject, inner) if inner else ast.Constant(True)]
            binding = [ast.Tuple([ast.NamedExpr(ast.Name(name, ast.Store()), subject)])] if name else []
            return ast.BoolOp(ast.And(), [*tests, *binding])
        case ast.MatchClass(cls, [], names, parts):
            tests = [_matches(ast.Attribute(subject, name), part) for name, part in zip(names, parts, strict=True)]
            return ast.BoolOp(ast.And(), [ast.Call(_known(isinstance), [subject, cls], []), *tests])
        case ast.MatchSequence(parts) if not any(isinstance(part, ast.MatchStar) for part in parts):
            fits = ast.Call(_known(sequences.has_length), [subject, ast.Constant(len(parts))], [])
            items = [_matches(ast.Subscript(subject, ast.Constant(at)), part) for at, part in enumerate(parts)]
            return ast.BoolOp(ast.And(), [fits, *items])
    raise Refusal("This pattern does not compile. Write the case with `if`.")
