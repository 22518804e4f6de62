"""The state of one function while it is compiled: its variables, the references it owns, and its branches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from rlglue.compiler.builder import UNKNOWN, Block, Builder, Value, address, is_same, literal, llvm_type
from rlglue.compiler.kinds import ABSENT, NEVER, NONE, REFUSED, Kind, Refusal, Union, join, join_all, one_of

RESULT = "#result"  # no variable can have this name
MAX_WIDENINGS = 30
NOTHING, MISSING, FAULTY = Value(NONE), Value(ABSENT), Value(REFUSED)


class Unreachable(Exception):
    """Execution cannot get here, as far as is known so far."""


@dataclass(eq=False)
class Routine:
    """One LLVM function. It returns whether it succeeded, and the parts of its result.

    Attributes:
        facts: What earlier passes found out about its loops and the objects that it creates.
        is_final: Whether it depends on nothing that a later pass could widen.
    """

    name: str
    result: Kind = NEVER
    known: Any = UNKNOWN
    text: str = ""
    callees: list[Routine] = field(default_factory=list)
    facts: dict[Any, Any] = field(default_factory=dict)
    can_fail: bool = False
    calls_python: bool = False
    is_recursive: bool = False
    is_final: bool = False
    is_under_way: bool = False
    made_in_pass: int = 0

    @property
    def result_type(self) -> str:
        return f"{{{', '.join(['i1', *map(llvm_type, self.result.parts)])}}}"


class Junction:
    """A place where paths meet. Their blocks stay open until it is known which kinds the variables have there."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self._arrivals: list[tuple[Block, dict[str, Value]]] = []

    @property
    def arrivals(self) -> list[tuple[Block, dict[str, Value]]]:
        return [arrival for arrival in self._arrivals if not arrival[0].is_discarded]

    def arrive(self, result: Value = NOTHING) -> None:
        self._arrivals.append((self.frame.block, self.frame.variables | {RESULT: result}))

    def kind_of(self, name: str) -> Kind:
        return join_all(variables.get(name, MISSING).kind for _, variables in self.arrivals)

    def close(self) -> Value:
        """Go on from here, and return the result that the paths brought."""
        frame, arrivals = self.frame, self.arrivals
        if not arrivals:
            raise Unreachable
        frame.block, variables = arrivals[0][0], dict(arrivals[0][1])
        if len(arrivals) > 1:
            merged = {}
            for name in dict.fromkeys(name for _, arrived in arrivals for name in arrived):
                first, *others = (arrived.get(name, MISSING) for _, arrived in arrivals)
                if any(other is not first for other in others):
                    merged[name] = frame.fresh(self.kind_of(name))
                    if all(is_same(first.known, other.known) for other in others):
                        merged[name].known = first.known
            self.lead_to(frame.new_block(), merged)
            variables |= merged
        result = variables.pop(RESULT)
        frame.variables = variables
        return result

    def lead_to(self, target: Block, merged: dict[str, Value]) -> None:
        """End each path with a jump to `target`, where the registers of `merged` take over their variables."""
        frame = self.frame
        sources: dict[tuple[str, str], list[str]] = {}
        for frame.block, variables in self.arrivals:
            for name, value in merged.items():
                brought = frame.coerce(variables.get(name, MISSING), value.kind)
                for part, reg, source in zip(value.kind.parts, value.regs, brought.regs, strict=True):
                    sources.setdefault((reg, llvm_type(part)), []).append(f"[{source}, %{frame.block.name}]")
            frame.block.ending = f"br label %{target.name}"
        target.lines[:0] = [f"{reg} = phi {part} {', '.join(found)}" for (reg, part), found in sources.items()]
        frame.block = target


class Frame(Builder):
    """A variable owns a reference to its value. So does a temporary, until its statement ends. Arguments are borrowed.

    Attributes:
        is_checked: Whether indices, divisions and overflows are checked.
        is_cold: Whether this code only reports something, so that calling Python here costs no speed.
        handlers: For each enclosing `try`, where an error goes, and its `here()`.
    """

    call: Any  # these come with the subclasses
    note_failure: Any

    def __init__(self, program: Any, routine: Routine) -> None:
        super().__init__()
        self.program, self.routine = program, routine
        self.variables: dict[str, Value] = {}
        self.borrowed: set[str] = set()
        self.temporaries: list[list[str]] = [[]]
        self.handlers: list[tuple[Junction, Any]] = []
        self.is_checked = self.is_cold = False
        self.float_flags = ""
        self.place: Any = None

    def references(self, value: Value) -> list[str]:
        return [reg for position in value.kind.counted() if (reg := value.regs[position]) != "null"]

    def temporary(self, value: Value) -> Value:
        """Release an owned value when the statement ends."""
        self.temporaries[-1] += self.references(value)
        return value

    def own(self, value: Value) -> Value:
        """Get a reference for keeping, from the temporaries if possible."""
        for reg in self.references(value):
            if reg in self.temporaries[-1]:
                self.temporaries[-1].remove(reg)
            else:
                self.call(self.program.heap.retain, address(reg))
        return value

    def retained(self, value: Value) -> Value:
        """Get one more reference, for a value whose holder may let go of it while it is in use."""
        for reg in self.references(value):
            self.call(self.program.heap.retain, address(reg))
        return value

    def release(self, regs: Iterable[str]) -> None:
        for reg in regs:
            self.call(self.program.heap.release, address(reg))

    def release_variables(self) -> None:
        owned = [value for name, value in self.variables.items() if name not in self.borrowed]
        self.release(reg for value in owned for reg in self.references(value))

    def bind(self, name: str, value: Value) -> None:
        self.own(value)
        self.temporary(self.variables.get(name, MISSING))
        self.variables[name] = value

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Release the temporaries made inside."""
        self.temporaries.append([])
        try:
            yield
            self.release(self.temporaries[-1])
        finally:
            self.temporaries.pop()

    def fail(self) -> Any:
        """Pass on the error that Python has been told of. Only a program with a `try` needs to release anything."""
        self.note_failure()
        if self.handlers:
            self.jump(*self.handlers[-1])
        if self.program.has_handlers:
            self.release([reg for regs in self.temporaries for reg in regs])
            self.release_variables()
        self.routine.can_fail = True
        self.block.ending = "br label %exit"
        raise Unreachable

    def here(self) -> tuple[set[str], int]:
        """What a jump back out to this place must leave alone."""
        return set(self.variables), len(self.temporaries)

    def jump(self, junction: Junction, place: tuple[set[str], int]) -> Any:
        """Leave the loops, comprehensions and statements that began since `place`."""
        names, depth = place
        self.variables = dict(self.variables)
        dropped = [reg for regs in self.temporaries[depth:] for reg in regs]
        for hidden in [name for name in self.variables if name[0] == "#" and name not in names][::-1]:
            value = self.variables.pop(hidden)
            if hidden.startswith("#outer "):  # what a comprehension's variable was hiding
                name = hidden.split()[1]
                value, self.variables[name] = self.variables.get(name, MISSING), value
            dropped += self.references(value)
        self.release(dropped)
        junction.arrive()
        raise Unreachable

    def alternatives(self, paths: Iterable[tuple[Block, Callable[[], Value]]]) -> Value:
        """The value of whichever path is taken."""
        junction, variables = Junction(self), self.variables
        for self.block, compute in paths:
            self.variables = dict(variables)
            with suppress(Unreachable):
                with self.scope():
                    result = self.own(compute())
                junction.arrive(result)
        return self.temporary(junction.close())

    def either(self, condition: Value, if_true: Callable[[], Value], if_false: Callable[[], Value]) -> Value:
        if condition.known is not UNKNOWN:
            return if_true() if condition.known else if_false()
        return self.alternatives(zip(self.fork(condition.reg), (if_true, if_false), strict=True))

    def require(self, condition: Value, otherwise: Callable[[], Any]) -> None:
        """Go on only if the condition holds. `otherwise` fails."""
        if condition.known is UNKNOWN:
            (onward, self.block), variables = self.fork(condition.reg), dict(self.variables)
            with suppress(Unreachable), self.scope():
                otherwise()
            self.block, self.variables = onward, variables
        elif not condition.known:
            otherwise()

    def cases(self, values: Sequence[Value], compute: Callable[..., Value]) -> Value:
        """`compute(*values)` for each combination of the unions' members."""
        union = next((value for value in values if isinstance(value.kind, Union)), None)
        if union is None:
            return FAULTY if any(value.known is REFUSED.value for value in values) else compute(*values)

        def case(position: int) -> Value:
            member = union.member(position)
            return self.cases([member if value is union else value for value in values], compute)

        blocks = self.switch(union.regs[0], len(union.kind.members))
        return self.alternatives((block, partial(case, position)) for position, block in enumerate(blocks))

    def narrowed(self, value: Value, keys: Any) -> Value:
        """A value that is known to hold a member with one of these keys."""
        members = [member for member in value.kind.members if member.key in keys]
        if not members:
            raise Unreachable
        return self.coerce(value, one_of(members))

    def unless_absent(self, value: Value, otherwise: Callable[[], Value]) -> Value:
        if value.kind.members[0] is not ABSENT and value.kind.members[0] != ABSENT:
            return value
        present = {member.key for member in value.kind.members} - {ABSENT.key}
        return self.either(self.holds(value, present), lambda: self.narrowed(value, present), otherwise)

    def loop(self, names: Iterable[str], turn: Callable[[Junction], Any]) -> Any:
        """Repeat `turn(again)`, which assigns `names`. It is compiled anew until their kinds have stopped growing."""
        entrance, variables = self.block, self.variables
        kinds = self.routine.facts.setdefault((Frame.loop, self.place), {})
        for _ in range(MAX_WIDENINGS):
            self.block, self.variables, first, again = entrance, variables, len(self.blocks), Junction(self)
            again.arrive()
            kinds.update({name: join(kinds.get(name, NEVER), again.kind_of(name)) for name in names})
            head = self.block = self.new_block()
            merged = {name: self.fresh(kinds[name]) for name in names}
            self.variables = variables | merged
            result = turn(again)
            kinds.update({name: join(kinds[name], again.kind_of(name)) for name in names})
            if all(kinds[name] == value.kind for name, value in merged.items()):
                again.lead_to(head, merged)
                return result
            for block in self.blocks[first:]:
                block.is_discarded = True
            del self.blocks[first:]
        raise Refusal("A value gets more deeply nested on every turn of this loop. Keep its parts in one list.")

    def invoke(self, routine: Routine, arguments: Sequence[Value], on_failure: Any = None) -> Value:
        self.routine.callees.append(routine)
        self.routine.calls_python |= routine.calls_python and not self.is_cold
        self.routine.is_final &= routine.is_final and not routine.is_under_way
        given = ", ".join(["ptr %session", *(typed for value in arguments for typed in value.typed())])
        returned = f"{routine.result_type} {self.get(f'call {routine.result_type} @{routine.name}({given})')}"
        if routine.result == NEVER:
            if routine.can_fail or routine.is_under_way:
                (on_failure or self.fail)()
            raise Unreachable
        if routine.can_fail or routine.is_under_way:
            succeeded = self.get(f"call i1 @llvm.expect.i1(i1 {self.get(f'extractvalue {returned}, 0')}, i1 1)")
            self.require(Value(None, [succeeded]), on_failure or self.fail)
        if isinstance(routine.known, int | float):
            return literal(routine.known)
        regs = [self.get(f"extractvalue {returned}, {position + 1}") for position in range(len(routine.result.parts))]
        return self.temporary(Value(routine.result, regs, routine.known))

    def finish(self, result: Value | None) -> None:
        """Return an owned value, if any path has one. There is a single `ret`, which LLVM sees through best."""
        routine, failures = self.routine, [block for block in self.blocks if block.ending == "br label %exit"]
        successes = []
        if result:
            wider = join(routine.result, result.kind)
            if routine.is_recursive and wider != routine.result:
                self.program.survey.growth += 1
            routine.result = wider
            routine.known = result.known if wider == result.kind and not routine.is_recursive else UNKNOWN
            successes = [(self.block, ["1", *self.coerce(result, wider).regs])]
            self.block.ending = "br label %exit"
        paths = successes + [(block, ["0", *["undef"] * len(routine.result.parts)]) for block in failures]
        if paths:
            self.block = self.new_block()
            self.block.name, returned, parts = "exit", "poison", ["i1", *map(llvm_type, routine.result.parts)]
            sources = [", ".join(f"[{regs[at]}, %{block.name}]" for block, regs in paths) for at in range(len(parts))]
            regs = [self.get(f"phi {part} {found}") for part, found in zip(parts, sources, strict=True)]
            for position, (part, reg) in enumerate(zip(parts, regs, strict=True)):
                returned = self.get(f"insertvalue {routine.result_type} {returned}, {part} {reg}, {position}")
            self.block.ending = f"ret {routine.result_type} {returned}"
