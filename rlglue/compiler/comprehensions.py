"""Compile loops over sequences, and the comprehensions and generators that are made of them."""

import ast
import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from rlglue.compiler.builder import Value, literal, pack
from rlglue.compiler.expressions import Expressions
from rlglue.compiler.frame import MISSING, Junction, Unreachable
from rlglue.compiler.kinds import ABSENT
from rlglue.compiler.library import sequences
from rlglue.compiler.primitives import is_tuple
from rlglue.compiler.source import assigned_names


class Comprehensions(Expressions):
    """A loop keeps its sequence and its position in hidden variables, whose names begin with #."""

    def hold(self, iterable: Value) -> str:
        """Keep what a loop runs over in a hidden variable, and return its name."""
        name = f"#sequence {len(self.variables)}"
        self.variables[name] = self.own(self.call(iter, iterable))
        return name

    def for_each(self, sequence: str, names: Sequence[str], turn: Callable[..., Any], until: str = "") -> Junction:
        """Run `turn(get the item, where to continue)` for each item, and return where the items run out."""
        position = f"{sequence} position"
        self.variables[position] = literal(0)

        def one_turn(again: Junction) -> Junction:
            done, items, count = Junction(self), self.variables[sequence], self.variables[position]
            with suppress(Unreachable):
                with self.scope():
                    has_more = self.unless_answered(
                        until, lambda: self.truth(self.call(operator.lt, count, self.call(len, items)))
                    )
                onward, self.block = self.fork(has_more.reg)
                done.arrive()
                self.block = onward
                self.variables[position] = Value(count.kind, [self.get(f"add nsw i64 {count.reg}, 1")])
                turn(partial(self.call, sequences.item_at, items, count), again)
                again.arrive()
            return done

        return self.loop([position, *names], one_turn)

    def unless_answered(self, answer: str, go_on: Callable[[], Any]) -> Value:
        """False if a search has its answer in this variable already."""
        is_open = self.holds(self.variables.get(answer, MISSING), {ABSENT.key})
        return self.either(is_open, lambda: go_on() or literal(False), partial(literal, False))

    def comprehend(self, node: Any, take: Callable[[], Any], first: Value | None = None, until: str = "") -> None:
        """Run a comprehension's loops around `take`. Their variables hide any of the same name meanwhile."""
        first = first or self.read_only(node.generators[0].iter)
        names = sorted(
            {part.id for loop in node.generators for part in ast.walk(loop.target) if isinstance(part, ast.Name)}
        )
        shelf = {name: f"#outer {name} {len(self.variables)}" for name in names}
        self.variables |= {shelf[name]: self.variables.pop(name, MISSING) for name in names}
        assigned = [*names, *assigned_names(node), *filter(None, [until])]

        def level(depth: int, iterable: Value) -> None:
            def inner() -> None:
                if depth + 1 < len(node.generators):
                    level(depth + 1, self.read_only(node.generators[depth + 1].iter))
                else:
                    take()

            def turn(item: Callable[[], Value], again: Any = None) -> None:
                with self.scope():
                    self.assign(loop.target, item())
                self.branch(ast.BoolOp(ast.And(), loop.ifs or [ast.Constant(True)]), inner, lambda: None)

            loop, outer = node.generators[depth], self.copy_number
            if is_tuple(iterable) and len(node.generators) == 1 and isinstance(node, ast.GeneratorExp):
                try:  # written out turn by turn, since each item may be of another kind
                    for position, item in enumerate(iterable.items):
                        self.copy_number = (*outer, position)
                        self.unless_answered(until, partial(turn, partial(self.lift, item)))
                finally:
                    self.copy_number = outer
            else:
                self.place, sequence = (loop, outer), self.hold(iterable)
                self.for_each(sequence, assigned, turn, until).close()
                self.temporary(self.variables.pop(sequence))
                del self.variables[f"{sequence} position"]

        level(0, first)
        for name, hidden in shelf.items():
            self.temporary(self.variables.pop(name, MISSING))
            if (value := self.variables.pop(hidden)) is not MISSING:
                self.variables[name] = value

    def visit_ListComp(self, node: Any, cls: type = list, first: Value | None = None) -> Value:
        made = self.call(sequences.new, cls)
        add = self.method(made, "add" if cls is set else "append")
        self.comprehend(node, lambda: self.call(add, made, self.visit(node.elt)), first)
        return made

    def visit_SetComp(self, node: ast.SetComp) -> Value:
        return self.visit_ListComp(node, set)

    def visit_DictComp(self, node: ast.DictComp) -> Value:
        made = self.call(sequences.new, dict)
        self.comprehend(node, lambda: self.call(operator.setitem, made, self.visit(node.key), self.visit(node.value)))
        return made

    def generated(self, node: ast.GeneratorExp) -> Value:
        first = self.read_only(node.generators[0].iter)
        if first.kind.cls is range and first.is_known and self.source.is_library:
            first = self.lift(tuple(range(*first.known)))
        if not is_tuple(first) or len(node.generators) > 1 or node.generators[0].ifs:
            return self.visit_ListComp(node, list, first)
        names: list[str] = []

        def keep() -> None:
            names.append(f"#item {len(self.variables)} {len(names)}")
            self.bind(names[-1], self.visit(node.elt))

        self.comprehend(node, keep, first)
        return pack([self.temporary(self.variables.pop(name)) for name in names])

    def search(self, node: ast.GeneratorExp, consumer: Any, default: Callable[[], Value]) -> Value:
        """`any`, `all` or `next` of a generator, which stops at the first item that decides it."""
        answer = f"#answer {len(self.variables)}"
        self.variables[answer] = MISSING

        def take() -> None:
            give_answer = partial(self.bind, answer, literal(consumer is any))
            if consumer is next:
                self.bind(answer, self.visit(node.elt))
            else:
                self.branch(
                    node.elt, *((give_answer, lambda: None) if consumer is any else (lambda: None, give_answer))
                )

        self.comprehend(node, take, until=answer)
        return self.unless_absent(self.temporary(self.variables.pop(answer)), default)
