"""A whole program: everything that some methods of one object can reach, compiled until no kind grows any more."""

import dataclasses
import gc
import linecache
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np

from rlglue.compiler import callbacks, marshalling, objects, subscripts  # noqa: F401  (they register their operations)
from rlglue.compiler.builder import METADATA, Value, address
from rlglue.compiler.calls import Caller
from rlglue.compiler.frame import Routine, Unreachable
from rlglue.compiler.kinds import ADDRESS, NEVER, Array, Kind, Refusal, holds_records
from rlglue.compiler.library import draws, entries, heap, mappings, python, reductions, shaping  # noqa: F401
from rlglue.compiler.source import Source, written_out
from rlglue.compiler.statements import Statements
from rlglue.compiler.survey import Namespace, Survey
from rlglue.errors import CompileError

MAX_PASSES, MAX_NESTING = 60, 150
_UNSET = object()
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


class Program:
    """LLVM's text for the entries "load", "store", "close" and one for each method, with the addresses that it needs.

    Args:
        calls: For each method of `root`, examples of its arguments.
        checked_classes: Those whose methods, and all that they call, check indices, divisions and overflows.
        shared: The ids of the objects that globals and classes hold.
        is_long: Whether a call lasts long enough to let other threads run meanwhile.

    Attributes:
        outside: The namespaces, default arguments and global generators that the code reads, beside "root".
        table: The addresses. `kept` keeps their objects alive.
        places: The file, line and function of each place that can fail.
        lines: The user's lines that can run.
    """

    heap = heap

    def __init__(
        self, root: Any, calls: dict[str, list[Any]], checked_classes: set[type], shared: set[int], is_long: bool
    ) -> None:
        self.checked_classes, self.is_long, self.survey = checked_classes, is_long, Survey(shared)
        self.outside: dict[str, Any] = {"root": root}
        self.outside_kind = self.survey.new_record(Namespace, [Namespace(self.outside)])
        self.table: dict[int, int] = {}
        self.kept: list[Any] = []
        self.places: dict[tuple[str, int, str], int] = {}
        self.lines: set[tuple[str, int]] = set()
        self.sources: dict[Source, None] = {}
        self.has_handlers = self.calls_python = self.is_outdated = False
        self._declarations: dict[str, str] = {}
        self._routines: dict[Any, Routine] = {}
        self._outside_names: dict[Any, str] = {}
        self._assigned: set[tuple[int, str]] = set()
        self._members: dict[tuple[Any, ...], tuple[Any, Any]] = {}
        self._guards: dict[tuple[int, str], tuple[Callable[[], Any], Any]] = {}
        self._refusals: dict[tuple[str, int], tuple[str, str]] = {}
        self._pass = self._nesting = 0
        self.text = self._compile({name: self.survey.kind_of_all(examples) for name, examples in calls.items()})
        self.shares_state = self._shares_state()
        self.assigned_attributes = {
            name for it in self.survey.records.values() for name, field in it.root.fields.items() if field.is_assigned
        }
        del self.outside["root"], self.survey, self._routines, self.outside_kind

    def _compile(self, calls: dict[str, Kind]) -> str:
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(max(limit, 20_000))
        was_collecting = gc.isenabled()
        gc.disable()  # a third of the time, with nothing to find
        try:
            for self._pass in range(1, MAX_PASSES):
                growth = self.survey.growth
                bodies = {f"call.{name}": partial(self._call, name, kind) for name, kind in calls.items()}
                found = {name: self.helper(name, (), [ADDRESS], body, result=ADDRESS) for name, body in bodies.items()}
                self.calls_python = any(routine.calls_python for routine in found.values())
                if growth == self.survey.growth:  # the rest adds no field, and so can wait until now
                    bodies = {"load": self._load, "store": self._store, "close": self._close}
                    found |= {name: self.helper(name, (), [ADDRESS], it, result=ADDRESS) for name, it in bodies.items()}
                if growth == self.survey.growth:
                    break
            else:
                raise CompileError("Cannot compile: some value is nested more deeply on every step.")
        finally:
            sys.setrecursionlimit(limit)
            if was_collecting:
                gc.enable()
        if self._refusals:
            raise CompileError(self._report())
        reached = list(found.values())
        for routine in reached:
            reached += [callee for callee in dict.fromkeys(routine.callees) if callee not in reached]
        for name in ("PyTuple_GetItem", "PyLong_AsVoidPtr"):
            self.declare(name, "ptr", ["ptr", "i64"][: 1 + ("Tuple" in name)])
        wrappers = [_ENTRY.format(name=name, routine=routine.name) for name, routine in found.items()]
        extras = [marshalling.FREE_CAPSULE] if "PyCapsule_GetPointer" in self._declarations else []
        return "\n".join([*(it.text for it in reached), *wrappers, *extras, *self._declarations.values(), METADATA])

    @property
    def c_functions(self) -> Iterable[str]:
        return self._declarations

    def _load(self, frame: Caller, outside: Value) -> Value:
        frame.call(entries.begin_loading)
        loaded = marshalling.unbox(frame, outside, self.outside_kind)
        return frame.call(entries.end_loading, address(loaded.reg))

    def _store(self, frame: Caller, nothing: Value) -> Value:
        return frame.call(entries.store, Value(self.outside_kind, frame.call(heap.outside).regs))

    def _close(self, frame: Caller, nothing: Value) -> Value:
        frame.call(heap.close)
        return frame.call(heap.none)

    def _call(self, name: str, kind: Kind, frame: Caller, given: Value) -> Value:
        def run(inside: Caller, arguments: Value) -> Value:
            root = objects.get(inside, Value(self.outside_kind, inside.call(heap.outside).regs), "root")
            return inside.cases([arguments], lambda case: inside.call(objects.get(inside, root, name), *case.items))

        frame.call(entries.begin_loading)
        arguments = marshalling.unbox(frame, given, kind)
        routine = self.helper(f"run.{name}", (), [kind], run)
        thread = frame.call(entries.begin_call, self.is_long and not routine.calls_python)
        result = frame.invoke(routine, [arguments], lambda: (frame.call(entries.end_call, thread), frame.fail()))
        frame.call(entries.end_call, thread)
        return frame.call(heap.box, result)

    def helper(
        self, name: str, key: tuple[Any, ...], kinds: Sequence[Kind], body: Any, result: Kind = NEVER
    ) -> Routine:
        """A function whose instructions `body(frame, *arguments)` writes."""
        is_final = not any(holds_records(kind) for kind in key) and name in ("box", "unbox", "python")
        attributes = "noinline" if name.startswith(("run.", "destroy")) else "noinline optsize"
        return self._routine(
            (name, *key), name, [Value(kind) for kind in kinds], Caller, body, attributes, result, is_final
        )

    def routine_of(
        self, source: Source, function: FunctionType | None, given: dict[str, Value], is_checked: bool
    ) -> Routine:
        reorder = getattr(function, "__kernel_reorder__", None)

        def body(frame: Statements, *arguments: Value) -> Value:
            self.sources[source] = None
            frame.is_checked, frame.float_flags = is_checked, "reassoc contract nsz " if reorder else ""
            return frame.run(source, function, dict(zip(given, arguments, strict=True)))

        is_tuned = (source.is_ours or not is_checked) and reorder is None  # a kernel is best optimised alone first
        usual = "" if source.is_library else "alwaysinline" if is_tuned else "inlinehint"
        attributes = getattr(function, "llvm_attributes", usual)
        key = (function or source, source, is_checked, *(_signature(value.known) for value in given.values()))
        name = source.code.co_qualname.replace("<", "").replace(">", "").encode("ascii", "ignore").decode()
        return self._routine(
            key, name, list(given.values()), Statements, body, attributes, is_kernel=reorder is not None
        )

    def _routine(
        self,
        key: tuple[Any, ...],
        name: str,
        parameters: Sequence[Value],
        frame_class: Any,
        body: Any,
        attributes: str = "noinline",
        result: Kind = NEVER,
        is_final: bool = True,
        is_kernel: bool = False,
    ) -> Routine:
        key = (*key, *(value.kind for value in parameters))
        routine = self._routines.get(key) or self._routines.setdefault(
            key, Routine(f"{name}.{len(self._routines)}", result)
        )
        if routine.is_under_way and not routine.is_recursive:
            routine.is_recursive = True
            self.survey.growth += 1
        if routine.is_under_way or routine.is_final or routine.made_in_pass == self._pass:
            return routine
        if self._nesting > MAX_NESTING:
            raise Refusal("This function calls itself with ever new kinds of argument. Write it as a loop.")
        routine.callees, routine.can_fail, routine.calls_python, routine.is_under_way = [], False, False, True
        routine.is_final = is_final and not any(holds_records(value.kind) for value in parameters)
        frame = frame_class(self, routine)
        arguments = [Value(it.kind, frame.fresh(it.kind).regs, it.known) for it in parameters]
        usable = [frame.lift(it.known) if isinstance(it.known, int | float) and it.regs else it for it in arguments]
        self._nesting += 1
        try:
            returned = None
            with suppress(Unreachable), frame.scope():
                returned = frame.own(body(frame, *usable))
            frame.finish(returned)
        except BaseException:
            routine.is_final = False
            raise
        finally:
            routine.is_under_way = False
            self._nesting -= 1
        routine.made_in_pass = self._pass
        listed = ["ptr %session"]
        for value in arguments:
            is_private = is_kernel and isinstance(value.kind, Array)
            listed += [
                it.replace(" ", " noalias ") if is_private and at == 1 else it for at, it in enumerate(value.typed())
            ]
        text = frame.text()
        attributes = attributes.replace("alwaysinline", "") if routine.is_recursive else attributes
        routine.text = f"define internal {routine.result_type} @{routine.name}({', '.join(listed)}) nounwind {attributes} {{\n{text}\n}}"
        return routine

    def pointer_to(self, frame: Caller, routine: Routine) -> Value:
        frame.routine.callees.append(routine)
        frame.routine.is_final = False
        return address(f"@{routine.name}")

    def declare(self, name: str, result: str, parameters: Sequence[str]) -> None:
        self._declarations.setdefault(name, f"declare {result} @{name}({', '.join(parameters)})")

    def position_in_table(self, word: int) -> int:
        return self.table.setdefault(word, len(self.table))

    def number_of_place(self, source: Source, line: int) -> int:
        return self.places.setdefault((source.code.co_filename, line, source.code.co_name), len(self.places))

    def name_outside(self, value: Any, key: Any) -> str:
        key = id(value) if key is None else key
        if key not in self._outside_names:
            is_global = value is np.random.mtrand._rand or _is_global(value)
            name = self._outside_names[key] = f"{'generator' if is_global else 'outside'} {len(self.outside)}"
            self.outside[name] = value
        return self._outside_names[key]

    def note_handler(self) -> None:
        if not self.has_handlers:
            self.has_handlers = True
            self._start_again()

    def is_assigned(self, namespace: Any, name: str) -> bool:
        return (id(namespace), name) in self._assigned

    def note_assigned(self, namespace: Any, name: str) -> None:
        if not self.is_assigned(namespace, name):
            self._assigned.add((id(namespace), name))
            self._start_again()

    def _start_again(self) -> None:
        self.survey.growth += 1
        for routine in self._routines.values():
            routine.is_final = False

    def _shares_state(self) -> bool:
        """Whether two runs in one process could get in each other's way."""
        is_changed = lambda it: (
            "changed" in it.traits
            or (it.examples and any(field.is_assigned and name[0] != "_" for name, field in it.fields.items()))
        )
        shared = [record.root for record in self.survey.records.values() if "shared" in record.root.traits]
        return bool(self._assigned) or self.survey.shares_memory or any(map(is_changed, shared))

    def class_member(self, cls: type, name: str, after: type | None = None) -> tuple[Any, Any]:
        """The first class in the order of inheritance that has this name, and what it has."""
        key = cls, name, after
        if key not in self._members:
            self._members[key] = None, None
            for base in cls.__mro__[cls.__mro__.index(after) + 1 if after else 0 :]:
                member = vars(base).get(name, _UNSET)
                if (
                    base.__flags__ & 512
                    and not base.__module__.startswith(__package__)
                    and (member is _UNSET or hasattr(member, "__get__"))
                ):
                    self.guard(vars(base), name, owner=base)
                if member is not _UNSET:
                    is_generated = (
                        dataclasses.is_dataclass(base)
                        and getattr(getattr(member, "__code__", 0), "co_filename", 0) == "<string>"
                    )
                    is_known = name in ("__init__", "__hash__", "__eq__", "__lt__", "__le__", "__gt__", "__ge__")
                    self._members[key] = base, written_out(base, name) if is_generated and is_known else member
                    break
        return self._members[key]

    def guard(self, holder: Any, name: str, owner: Any = None) -> Any:
        """Note that the program holds only while an entry or attribute stays as it is, and return it."""
        look = partial(holder.get, name, _UNSET) if hasattr(holder, "keys") else partial(getattr, holder, name, _UNSET)
        return self._guards.setdefault((id(owner or holder), name), (look, look()))[1]

    def is_current(self) -> bool:
        """Whether the functions, classes and constants that were compiled in are still the same."""
        return not self.is_outdated and all(look() is value for look, value in self._guards.values())

    def refuse(self, source: Source, line: int, error: Exception) -> None:
        reason = str(error)
        if not isinstance(error, Refusal):
            reason = f"The compiler failed here ({error!r}; {', '.join(getattr(error, '__notes__', ()))}). Try writing the line another way."
        self._refusals.setdefault((source.code.co_filename, line), (source.code.co_qualname, reason))

    def _report(self) -> str:
        told = [
            f"Cannot compile {function} ({file}, line {line}):\n    {linecache.getline(file, line).strip()}\n{reason}"
            for (file, line), (function, reason) in sorted(self._refusals.items())
        ]
        return "\n".join([*told, "Without @compiled, or with compiled=False, the class runs as plain Python."])


def _is_global(value: Any) -> bool:
    """Whether it is the one behind `random`'s own functions, or behind those of a worker's copy of that module."""
    return type(value).__module__ == "random" and type(value).__init__.__globals__["_inst"] is value


def _signature(known: Any) -> Any:
    if type(known) is tuple:
        return tuple(map(_signature, known))
    return (type(known), known) if isinstance(known, int | float | str) else None
