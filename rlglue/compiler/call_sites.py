"""Compile a call as it is written: its starred arguments, and the built-ins that stop a generator early."""

import ast
import operator
from contextlib import nullcontext
from functools import partial
from types import MethodType
from typing import Any

import numpy as np

from rlglue.compiler.builder import Value
from rlglue.compiler.callbacks import REPORTERS
from rlglue.compiler.calls import own_function
from rlglue.compiler.comprehensions import Comprehensions
from rlglue.compiler.kinds import REFUSED, Record, Refusal, Tuple
from rlglue.compiler.laziness import is_used_once, is_used_whole
from rlglue.compiler.library import heap, sequences
from rlglue.compiler.primitives import is_tuple
from rlglue.errors import CompileError
from rlglue.generators import GENERATORS
from rlglue.marks import is_ours

STATEMENT_EFFORT, NUMPY_EFFORT = 3, 50  # Python's time for each, in the time that loading one item takes


class CallSites(Comprehensions):
    """Evaluates the arguments, and leaves the call itself to `apply`."""

    def visit_Call(self, node: ast.Call) -> Value:
        callee = self.visit(node.func)
        self.check_laziness(node, callee.known)
        if (result := self.special_form(callee.known, node.args)) is not None:
            return result
        is_bound = isinstance(callee.kind, Tuple) and callee.kind.cls is MethodType
        function = callee.items[0].known if is_bound else callee.known
        is_numpy = isinstance(function, np.ufunc) or str(getattr(function, "__module__", "")).startswith("numpy")
        is_draw = is_bound and issubclass(callee.kind.items[1].cls, GENERATORS)
        self.count_effort(NUMPY_EFFORT if is_numpy or is_draw else 0)
        only_reads = (
            is_numpy or is_draw or (len(node.args) == 1 and any(function is reducer for reducer in (min, max, sum)))
        )
        arguments: list[Value] = []
        keywords: dict[str, Value] = {}
        read: Any = partial(self.read_only, is_nested=is_numpy) if only_reads else self.argument
        if (own := own_function(function)) and not (self.source.is_library or is_ours(own)):
            read = self.visit  # it could take a generator's values at any time
        with self.cold() if any(function is reporter for reporter in REPORTERS) else nullcontext():
            for argument in node.args:
                if isinstance(argument, ast.Starred):
                    spare = _parameter_count(function) - (len(node.args) - 1) - len(node.keywords)
                    if is_bound:
                        spare -= 1  # for self
                    arguments += self.spread(self.argument(argument.value), spare)
                else:
                    arguments.append(read(argument))
            for keyword in node.keywords:
                if keyword.arg:
                    keywords[keyword.arg] = (read if is_numpy or is_draw else self.visit)(keyword.value)
                else:
                    keywords |= self.spread_keywords(self.visit(keyword.value))
        return self.apply(callee, arguments, keywords)

    def check_laziness(self, node: ast.Call, target: Any) -> None:
        if not self.source.is_library and any(
            target is iterator for iterator in (zip, enumerate, reversed, map, filter, iter)
        ):
            if not is_used_once(self.source, node):
                raise Refusal(f"Compiled code can run over what {target.__name__} returns only once. Keep a list.")
            if target is filter and not is_used_whole(self.source, node):
                raise Refusal("`filter` compiles only where it is used up at once. Put list() around it, or use `if`.")

    def count_effort(self, effort: int) -> None:
        """Keep count of what Python would have spent, in a program that is called step by step."""
        if effort and self.is_checked and not (self.source.is_library or self.program.is_long):
            self.call(heap.add_to, heap.EFFORT, effort)

    def special_form(self, target: Any, arguments: list[ast.expr]) -> Value | None:
        """The calls whose argument must not, or cannot, be evaluated whole."""
        match arguments:
            case [ast.GeneratorExp() as generator] if target is any or target is all:
                return self.search(generator, target, partial(self.lift, target is all))
            case [ast.GeneratorExp() | ast.Call() as first, *default] if target is next:
                fallback = partial(self.lift, self.visit(default[0])) if default else partial(self.throw, StopIteration)
                if isinstance(first, ast.GeneratorExp):
                    return self.search(first, next, fallback)
                items = self.call(iter, self.visit(first))
                has_one = self.truth(self.call(len, items))
                return self.either(has_one, partial(self.call, sequences.item_at, items, 0), fallback)
            case [ast.Starred(rows)] if target is zip:
                table = self.argument(rows)
                return self.call(zip, *table.items) if is_tuple(table) else self.call(sequences.columns, table)
        return None

    def spread_keywords(self, given: Value) -> dict[str, Value]:
        """The arguments that `**given` stands for."""
        advice = "Compiled code cannot pass keywords from a dict whose keys change. Write them out."
        if not isinstance(given.kind, Record) or given.kind.root.keyed is None:
            raise Refusal(advice)
        names = [name for name, members in given.kind.root.keyed.items() if members]
        self.require(
            self.call(operator.eq, self.call(len, given), len(names)), partial(self.throw, CompileError, advice)
        )
        return {name: self.call(operator.getitem, given, name) for name in names}

    def spread(self, value: Value, expected: int) -> list[Value]:
        """The arguments that `*value` stands for."""
        if is_tuple(value) or value.kind == REFUSED:
            return value.items if is_tuple(value) else [value]
        lengths = [length for length in map(sequences.usual_length, value.kind.members) if length]
        advice = "The number of these arguments is not known when compiling. Write them out, or pass the list itself."
        if (count := (lengths or [expected])[0]) <= 0:
            raise Refusal(advice)
        self.require(self.call(operator.eq, self.call(len, value), count), partial(self.throw, CompileError, advice))
        return self.call(sequences.unpacked, value, count).items


def _parameter_count(function: Any) -> int:
    own = own_function(function)
    return own.__code__.co_argcount if own else getattr(function, "nin", 0)
