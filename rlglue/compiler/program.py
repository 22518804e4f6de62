"""A whole program: everything that some methods of one object can reach, compiled until no kind grows any more."""

import gc
import linecache
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from types import FunctionType
from typing import Any

from rlglue.compiler import callbacks, marshalling, objects, subscripts  # noqa: F401  (they register their operations)
from rlglue.compiler.builder import METADATA, Value, address
from rlglue.compiler.calls import Caller
from rlglue.compiler.frame import Routine, Unreachable
from rlglue.compiler.kinds import ADDRESS, NEVER, Array, Kind, Record, Refusal, holds_records
from rlglue.compiler.library import draws, entries, heap, mappings, matrices, reductions, sets, shaping  # noqa: F401
from rlglue.compiler.sizes import Sizes, can_take_sizes
from rlglue.compiler.source import NoSource, Source
from rlglue.compiler.statements import Statements
from rlglue.compiler.surroundings import Surroundings
from rlglue.compiler.survey import Namespace, Survey
from rlglue.errors import CompileError

MAX_PASSES, MAX_NESTING = 60, 150
PLAIN_PYTHON = "Without @compiled, or with compiled=False, the class runs as plain Python."
_ENTRY = """define ptr @{name}(ptr %self, ptr %arguments) nounwind {{
%number = call ptr @PyTuple_GetItem(ptr %arguments, i64 0)
%session = call ptr @PyLong_AsVoidPtr(ptr %number)
%given = call ptr @PyTuple_GetItem(ptr %arguments, i64 1)
%outcome = call {{i1, ptr}} @{routine}(ptr %session, ptr %given)
%succeeded = extractvalue {{i1, ptr}} %outcome, 0
%value = extractvalue {{i1, ptr}} %outcome, 1
%result = select i1 %succeeded, ptr %value, ptr null
ret ptr %result
}}"""


class Program(Surroundings):
    """LLVM's text for the entries "load", "store", "close" and one for each method, with the addresses that it needs.

    Args:
        calls: For each method of `root`, examples of its arguments.
        checked_classes: Those whose methods, and all that they call, check indices, divisions and overflows.
        shared: The ids of the objects that globals and classes hold.
        is_long: Whether a call is a whole run, or a long stretch of one.

    Attributes:
        frees_lock: Whether a call lasts long enough to let other threads run meanwhile.
        can_vary: Whether sizes can be compiled into `text_of_methods`.
        table: The addresses. `kept` keeps their objects alive.
        declarations: The C functions that it calls, by name.
        places: The file, line and function of each place that can fail.
        lines: The user's lines that can run.
        calls_python: Whether it leaves any call to Python, other than to report something.
        passes_objects: Whether a list, a dict or an object goes into a method or comes out of one.
        shares_state: Whether two runs in one process could get in each other's way.
    """

    heap = heap

    def __init__(
        self, root: Any, calls: dict[str, list[Any]], checked_classes: set[type], shared: set[int], is_long: bool
    ) -> None:
        super().__init__(root)
        self.checked_classes, self.is_long, self.survey = checked_classes, is_long, Survey(shared)
        self.frees_lock = is_long or hasattr(root, "__long_calls__")
        self.outside_kind = self.survey.new_record(Namespace, [Namespace(self.outside)])
        self.table: dict[int, int] = {}
        self.kept: list[Any] = []
        self.declarations: dict[str, str] = {}
        self.places: dict[tuple[str, int, str], int] = {}
        self.lines: set[tuple[str, int]] = set()
        self.sources: dict[Source, None] = {}
        self.has_handlers = self.passes_objects = False
        self._routines: dict[Any, Routine] = {}
        self._refusals: dict[tuple[str, int], tuple[str, str]] = {}
        self._pass = self._nesting = 0
        try:
            with _room_to_compile():
                arguments = {name: self.survey.kind_of_all(examples) for name, examples in calls.items()}
                found = self._compile(arguments)
        except Refusal as error:  # one that no line of the user's is to blame for
            reason, *code = error.args
            what = code[0].co_qualname if code else type(root).__name__
            raise CompileError(f"Cannot compile {what}: {reason}\n{PLAIN_PYTHON}") from None
        if self._refusals:
            raise CompileError(self._report())
        self.text = self._link(found)
        self.method_names = tuple(calls)
        self.text_of_methods = self._link({f"call.{name}": found[f"call.{name}"] for name in calls})
        self.can_vary = is_long and can_take_sizes(self.text_of_methods)
        self.calls_python = any(found[f"call.{name}"].calls_python for name in calls)
        records = [record.root for record in self.survey.records.values()]
        self.assigned_attributes = {
            name for record in records for name, field in record.fields.items() if field.is_assigned
        }
        self.shares_state = (
            bool(self.assigned) or self.survey.shares_memory or any(map(_is_shared_and_changed, records))
        )
        self.can_make_cycles = self.survey.can_make_cycles()
        self.passes_objects |= any(map(holds_records, arguments.values()))
        self.survey.forget_objects()
        del self.outside["root"], self._routines

    def _compile(self, calls: dict[str, Kind]) -> dict[str, Routine]:
        methods = {f"call.{name}": partial(self._call, name, kind) for name, kind in calls.items()}
        others = {"load": self._load, "store": self._store, "close": self._close}
        for self._pass in range(1, MAX_PASSES):
            growth, self.sizes = self.survey.growth, Sizes()
            found: dict[str, Routine] = {}
            for bodies in (methods, others):
                if growth == self.survey.growth:  # what is loaded depends on what the methods use
                    found |= {name: self.helper(name, (), [ADDRESS], body, ADDRESS) for name, body in bodies.items()}
            if growth == self.survey.growth:
                return found
        raise CompileError(f"Cannot compile: some value is nested more deeply on every step.\n{PLAIN_PYTHON}")

    def _link(self, found: dict[str, Routine]) -> str:
        reached = dict.fromkeys(waiting := list(found.values()))
        for routine in waiting:
            waiting += [callee for callee in dict.fromkeys(routine.callees) if callee not in reached]
            reached |= dict.fromkeys(routine.callees)
        self.declare("PyTuple_GetItem", "ptr", ["ptr", "i64"])
        self.declare("PyLong_AsVoidPtr", "ptr", ["ptr"])
        wrappers = [_ENTRY.format(name=name, routine=routine.name) for name, routine in found.items()]
        extras = [marshalling.FREE_CAPSULE] if "PyCapsule_GetPointer" in self.declarations else []
        return "\n".join(
            [*(needed.text for needed in reached), *wrappers, *extras, *self.declarations.values(), METADATA]
        )

    def _load(self, frame: Caller, outside: Value) -> Value:
        frame.call(entries.begin_loading)
        loaded = marshalling.unbox(frame, outside, self.outside_kind)
        return frame.call(entries.end_loading, address(loaded.reg))

    def _store(self, frame: Caller, nothing: Value) -> Value:
        return frame.call(entries.store)

    def _close(self, frame: Caller, nothing: Value) -> Value:
        frame.call(heap.close)
        return frame.call(heap.none)

    def _call(self, name: str, kind: Kind, frame: Caller, given: Value) -> Value:
        def run(inside: Caller, arguments: Value) -> Value:
            root = objects.get(inside, inside.everything(), "root")
            return inside.cases([arguments], lambda case: inside.call(objects.get(inside, root, name), *case.items))

        def give_up() -> None:
            frame.call(entries.end_call, thread)
            frame.fail()

        marshalling.expect(frame, frame.call(entries.is_undisturbed))
        frame.call(entries.begin_loading)
        arguments = marshalling.unbox(frame, given, kind)
        routine = self.helper(f"run.{name}", (), [kind], run)
        thread = frame.call(entries.begin_call, self.frees_lock and not routine.calls_python)
        result = frame.invoke(routine, [arguments], give_up)
        frame.call(entries.end_call, thread)
        self.passes_objects |= holds_records(result.kind)
        boxed = frame.call(heap.box, result)
        frame.call(entries.store_if_watched)
        return boxed

    def helper(
        self, name: str, key: tuple[Kind, ...], kinds: Sequence[Kind], body: Any, result: Kind = NEVER
    ) -> Routine:
        """A function whose instructions `body(frame, *arguments)` writes."""
        routine = self._routine(name, (name, *key, *kinds), result)
        if self._is_due(routine):
            routine.is_final = name in ("box", "unbox", "python") and not any(map(holds_records, (*key, *kinds)))
            attributes = "noinline" if name.startswith(("run.", "destroy")) else "noinline optsize"
            self._write(Caller(self, routine), list(map(Value, kinds)), body, attributes)
        return routine

    def routine_of(self, source: Source, function: Any, given: dict[str, Value], is_checked: bool) -> Routine:
        """A function of the source, for these kinds of argument and those of their values that are known."""
        signature = [(value.kind, _signature(value.known)) for value in given.values()]
        routine = self._routine(source.code.co_qualname, (function, source, is_checked, *signature))
        if self._is_due(routine):
            self.sources[source] = None
            routine.is_final = not any(holds_records(value.kind) for value in given.values())
            reorder, frame = getattr(function, "__kernel_reorder__", None), Statements(self, routine)
            frame.is_checked, frame.float_flags = is_checked, "reassoc contract nsz " if reorder else ""

            def body(frame: Statements, *arguments: Value) -> Value:
                return frame.run(source, function, dict(zip(given, arguments, strict=True)))

            attributes = _inlining(source, function, is_checked)
            self._write(frame, list(given.values()), body, attributes, is_kernel=reorder is not None)
        return routine

    def _routine(self, label: str, key: tuple[Any, ...], result: Kind = NEVER) -> Routine:
        if (routine := self._routines.get(key)) is None:
            name = re.sub(r"[^A-Za-z0-9_.]", "", label) or "function"
            routine = self._routines[key] = Routine(f"{name}.{len(self._routines)}", result)
        return routine

    def _is_due(self, routine: Routine) -> bool:
        """Whether a routine that is being called has yet to be written in this pass."""
        if routine.is_under_way and not routine.is_recursive:
            routine.is_recursive = True
            self.survey.growth += 1
        return not (routine.is_under_way or routine.is_final or routine.made_in_pass == self._pass)

    def _write(self, frame: Caller, given: list[Value], body: Any, attributes: str, is_kernel: bool = False) -> None:
        routine = frame.routine
        routine.callees, routine.can_fail, routine.calls_python, routine.is_under_way = [], False, False, True
        parameters = [Value(argument.kind, frame.fresh(argument.kind).regs, argument.known) for argument in given]
        arguments = [
            frame.lift(parameter.known) if isinstance(parameter.known, int | float) and parameter.regs else parameter
            for parameter in parameters
        ]
        self._nesting += 1
        try:
            if self._nesting > MAX_NESTING:
                raise Refusal("This function calls itself with ever new kinds of argument. Write it as a loop.")
            returned = None
            with suppress(Unreachable), frame.scope():
                returned = frame.own(body(frame, *arguments))
            frame.finish(returned)
        except BaseException:
            routine.is_final = False
            raise
        finally:
            routine.is_under_way = False
            self._nesting -= 1
        listed = ["ptr %session"]
        for value in parameters:
            typed = value.typed()
            if is_kernel and isinstance(value.kind, Array):
                typed[1] = typed[1].replace("ptr", "ptr noalias")
            listed += typed
        attributes = attributes.replace("alwaysinline", "") if routine.is_recursive else attributes
        head = f"define internal {routine.result_type} @{routine.name}({', '.join(listed)}) nounwind {attributes}"
        routine.text, routine.made_in_pass = f"{head} {{\n{frame.text()}\n}}", self._pass

    def declare(self, name: str, result: str, parameters: Sequence[str]) -> None:
        self.declarations.setdefault(name, f"declare {result} @{name}({', '.join(parameters)})")

    def position_in_table(self, word: int) -> int:
        return self.table.setdefault(word, len(self.table))

    def number_of_place(self, source: Source, line: int) -> int:
        return self.places.setdefault((source.code.co_filename, line, source.code.co_name), len(self.places))

    def note_handler(self) -> None:
        if not self.has_handlers:
            self.has_handlers = True
            self._start_again()

    def note_assigned(self, namespace: Any, name: str) -> None:
        if not self.is_assigned(namespace, name):
            self.assigned.add((id(namespace), name))
            self._start_again()

    def _start_again(self) -> None:
        self.survey.growth += 1
        for routine in self._routines.values():
            routine.is_final = False

    def refuse(self, source: Source, line: int, error: Exception) -> None:
        where = ", ".join(dict.fromkeys(getattr(error, "__notes__", ())))
        crash = f"The compiler failed here ({error!r}{where and ' in ' + where}). Try writing the line another way."
        reason = str(error) if isinstance(error, Refusal) else crash
        code = source.code
        if isinstance(error, NoSource):
            reason, code = error.args
            line = code.co_firstlineno
        self._refusals.setdefault((code.co_filename, line), (code.co_qualname, reason))

    def _report(self) -> str:
        told = [
            f"Cannot compile {function} ({file}, line {line}):\n    {linecache.getline(file, line).strip()}\n{reason}"
            for (file, line), (function, reason) in sorted(self._refusals.items())
        ]
        return "\n".join([*told, PLAIN_PYTHON])


@contextmanager
def _room_to_compile() -> Iterator[None]:
    """Each call in the source is some dozens of frames here. Collecting garbage would be a third of the time."""
    limit, was_collecting = sys.getrecursionlimit(), gc.isenabled()
    sys.setrecursionlimit(max(limit, 20_000))
    gc.disable()
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
        if was_collecting:
            gc.enable()


def _inlining(source: Source, function: FunctionType | None, is_checked: bool) -> str:
    """Unchecked code is inlined whole, so that its constants spread. A kernel is best optimised by itself first."""
    if source.is_library:
        return getattr(function, "llvm_attributes", "")
    if not getattr(function, "__kernel_inline__", True):
        return "noinline"
    return "inlinehint" if is_checked or hasattr(function, "__kernel_reorder__") else "alwaysinline"


def _is_shared_and_changed(record: Record) -> bool:
    is_assigned = "item" not in record.fields and any(field.is_assigned for field in record.fields.values())
    return "shared" in record.traits and ("changed" in record.traits or is_assigned)


def _signature(known: Any) -> Any:
    if type(known) is tuple:
        return tuple(map(_signature, known))
    return (type(known), known) if isinstance(known, int | float | str) else None
