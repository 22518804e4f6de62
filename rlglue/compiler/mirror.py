"""Run an object's methods as machine code. The Python objects are the truth whenever no session is open."""

import ctypes
import os
import random
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from operator import is_
from typing import Any, Self

import numpy as np

from rlglue.compiler import variants
from rlglue.compiler.comparison import Comparison, unnoticed
from rlglue.compiler.layouts import deep_copy
from rlglue.compiler.library import heap
from rlglue.compiler.machine import Machine
from rlglue.compiler.marshalling import Mismatch
from rlglue.compiler.program import PLAIN_PYTHON, Program
from rlglue.compiler.survey import Namespace
from rlglue.errors import CompileError, Unforeseen
from rlglue.fingerprint import is_library, reach
from rlglue.marks import is_ours, is_trusted
from rlglue.state import Snapshot

MAX_VERSIONS = 16  # of one pair's program, for different kinds of state
MAX_EXAMPLES = 32  # of one method's arguments
LEAST_EFFORT = 100  # of any step of Python, in the time that it takes to load and store one item
ROOM_FOR_GARBAGE = 50 * 10**6  # bytes
CALLS_PER_SESSION = 10_000  # a session keeps every argument, so a long one is renewed
_COMPILING = threading.RLock()
_Words = ctypes.c_size_t * (heap.SESSION_SIZE // 8)


class _Version:
    """A program with its machine code.

    Attributes:
        comparison: Until it has been compared with Python enough, how far that has got.
    """

    def __init__(self, root: Any, calls: dict[str, list[Any]], sides: tuple[Any, ...], checks_all: bool) -> None:
        parts = [_parts(side) for side in sides]
        foreign = [part for part in parts if any(map(_is_foreign, part))]
        checked = {type(member) for part in ([[root], *parts] if checks_all else foreign) for member in part}
        shared = {
            identity
            for part in parts
            for member in part
            if not is_ours(member)
            for identity in reach(member if callable(member) and hasattr(member, "__code__") else type(member)).held
        }
        self.calls, self.checks_all = calls, checks_all
        with unnoticed(np.random, random) if shared else nullcontext():  # calls are tried on examples
            self.program = program = Program(root, calls, checked, shared, is_long=len(sides) > 1)
        python_code = b"".join(
            source.code.co_code + repr(source.code.co_names).encode()
            for source in program.sources
            if not source.is_ours
        )
        self.machine = Machine(program.text, program.declarations, python_code)
        self.load, self.store, self.close = map(self.machine.function, ("load", "store", "close"))
        self.methods = {name: self.machine.function(f"call.{name}") for name in calls}
        self.table = (ctypes.c_size_t * len(program.table))(*program.table)
        cuts_off = "truncated" in program.assigned_attributes  # the loop reads that from the Python object
        self.can_stay_open = not (program.shares_state or program.passes_objects or cuts_off)
        is_coarse = " float " in program.text or "reassoc" in program.text
        self.comparison = (
            Comparison(program.lines, is_coarse) if program.lines and not self.machine.was_compared() else None
        )

    def note_comparison(self) -> None:
        if self.comparison and self.comparison.is_over:
            self.comparison = None
            self.machine.note_compared()


_VERSIONS: dict[tuple[Any, ...], list[_Version]] = {}


def _parts(side: Any) -> list[Any]:
    """An object, and the objects and functions in its attributes and tuples."""
    found, seen = [side], {id(side)}
    for part in found:
        attributes = {} if callable(part) else getattr(part, "__dict__", {})
        for inner in part if isinstance(part, tuple) else attributes.values():
            module = getattr(inner, "__module__", None) or type(inner).__module__
            is_object = hasattr(inner, "__dict__") and not is_library(module)
            if id(inner) not in seen and (type(inner) is tuple or is_object):
                seen.add(id(inner))
                found.append(inner)
    return [part for part in found if type(part) is not tuple]


def _is_foreign(part: Any) -> bool:
    """Whether an object brings code that has not been vouched for."""
    return not (is_ours(part) or is_trusted(type(part)))


class Mirror:
    """The compiled image of an object and of all that its methods reach.

    `with mirror:` is a *session*, in which `call` runs the methods. What they change reaches the Python objects when
    the session ends, or at `store`. Arrays and generators are shared all along.

    Args:
        calls: For each method, examples of its arguments. Other kinds of argument are compiled when they come.
        sides: The agent and the environment, or the one object. Each is checked as a whole if any of it is a user's.
        guess: The program to try first.

    Attributes:
        size: How many items of lists, dicts and sets the latest session loaded.
    """

    def __init__(
        self,
        root: Any,
        calls: dict[str, list[Any]],
        sides: tuple[Any, ...],
        is_watched: bool = True,
        guess: _Version | None = None,
    ) -> None:
        self._root, self._calls, self._sides, self._guess = root, calls, sides, guess
        self._checks_all = guess.checks_all if guess else os.environ.get("RLGLUE_CHECKED") == "1"
        self._version: Any = None
        self._words = _Words()
        self._memo: dict[int, int] = {}
        self._words[heap.MEMO // 8], self._session = id(self._memo), ctypes.addressof(self._words)
        self._is_open = False
        self.size = self._sessions = self._calls_left = 0
        self._around: Snapshot | None = None
        self._room, self._seconds = ROOM_FOR_GARBAGE, 0.0
        self._names: list[str] = []
        if is_watched:  # unchecked code relies on the sizes that its own initialisation set up
            watched = [
                (vars(part), name, value)
                for side in sides
                if is_trusted(type(side))
                for part in _parts(side)
                for name, value in vars(part).items()
            ]
            self._watch([entry for entry in watched if not isinstance(entry[2], float | bool | str)])

    @property
    def version(self) -> _Version:
        """The program of the latest session."""
        return self._version

    def _watch(self, watched: list[tuple[Any, str, Any]]) -> None:
        self._watched = watched
        self._holders: Any = [holder for holder, _, _ in watched]
        self._names, self._values = [name for _, name, _ in watched], [value for _, _, value in watched]

    def _notice_new_sizes(self) -> None:
        assigned = self._version.program.assigned_attributes if self._version else set()
        now = [(holder, name, holder.get(name)) for holder, name, _ in self._watched if name not in assigned]
        before = [value for _, name, value in self._watched if name not in assigned]
        if not self._checks_all and any(_is_resized(old, new[2]) for old, new in zip(before, now, strict=True)):
            self._checks_all, self._version = True, None
        self._watch(now)

    def _use(self, version: _Version) -> bool:
        """Load the objects for a program, if they are of its kinds."""
        if version is not self._version:
            self._version, self._words[0] = version, ctypes.addressof(version.table)
            self._outside = Namespace(version.program.outside | {"root": self._root})
        try:
            self.size = version.load(self._session, self._outside)
        except Mismatch:
            self._close()
            return False
        except BaseException:
            self._close()
            raise
        self._variant = variants.for_session(version.program, version.machine, self._session)
        self._is_open, self._sessions = True, self._sessions + 1
        return True

    def _close(self) -> None:
        self._is_open = False
        self._version.close(self._session, None)

    def _open(self, without: tuple[_Version, ...] = ()) -> None:
        is_unchanged = not self._names or all(map(is_, map(dict.get, self._holders, self._names), self._values))
        if not is_unchanged and self._version:
            self._notice_new_sizes()
        guess, self._guess = self._guess if is_unchanged else None, None
        latest = None if without else self._version or guess
        if latest and latest.program.is_current(with_ours=False) and self._use(latest):
            return
        self._find_version(without)
        if not is_unchanged:  # only now is it known which attributes the methods themselves assign
            self._close()
            self._notice_new_sizes()
            self._open()

    def _find_version(self, without: tuple[_Version, ...]) -> None:
        """Open a session with a program that fits the objects, which is compiled if there is none."""
        key = (type(self._root), *self._calls, *map(type, self._sides), self._checks_all)
        with _COMPILING:
            versions = _VERSIONS.setdefault(key, [])
            if any(
                version not in without and version.program.is_current() and self._use(version) for version in versions
            ):
                return
            known = versions[0].calls if versions else {}
            calls = {name: [*known.get(name, ()), *examples][-MAX_EXAMPLES:] for name, examples in self._calls.items()}
            versions.insert(0, _Version(self._root, calls, self._sides, self._checks_all))
            del versions[MAX_VERSIONS:]
            if not self._use(versions[0]):
                name = type(self._sides[-1]).__name__
                raise CompileError(f"Cannot compile {name}: its attributes change as they are read.\n{PLAIN_PYTHON}")

    def __enter__(self) -> Self:
        self._open()
        return self

    def __exit__(self, *error: object) -> None:
        self.end()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Within a session, let Python see the objects up to date, and change them."""
        was_open = self._is_open
        self.end()
        yield
        if was_open:
            self._open()

    def store(self) -> None:
        if self._is_open:
            self._version.store(self._session, None)

    def end(self) -> None:
        """Write back and close the session, if one is open."""
        if self._is_open:
            try:
                self.store()
            finally:
                self._close()

    def is_worth_opening(self, steps: int = 1) -> bool:
        """Whether a session for so many steps is quicker than Python, which gives the same numbers.

        It goes by counts and not by the clock, so that a run takes the same path every time.
        """
        return self.size <= LEAST_EFFORT * steps + self._words[heap.EFFORT // 8] / max(1, self._sessions)

    @property
    def is_self_contained(self) -> bool:
        """Whether the open session needs neither Python nor anything that another run in this process uses."""
        program = self._version.program
        return not (program.calls_python or program.shares_state or program.can_make_cycles)

    def take_generators_along(self) -> list[Any]:
        """Go on with private copies of the global generators, and return them. Other threads may then use those."""
        entries = vars(self._outside)
        if copies := {
            name: deep_copy(generator) for name, generator in entries.items() if name.startswith("generator")
        }:
            with self.paused():
                entries.update(copies)
        return list(copies.values())

    def call(self, name: str, *arguments: Any) -> Any:
        """Run one of the root's methods in the open session."""
        tried: tuple[_Version, ...] = ()
        if self._version.program.can_make_cycles and self._words[heap.ALLOCATED // 8] > self._room:
            self.end()  # only what is still in use is written back and loaded again
            self._open()
            self._room = max(ROOM_FOR_GARBAGE, 2 * self._words[heap.ALLOCATED // 8])
        while True:
            try:
                return (self._variant or self._version).methods[name](self._session, arguments)
            except Mismatch:  # raised before the method begins
                tried += (self._version,)
                self._calls = self._calls | {name: [*self._calls[name], arguments]}
                self.end()
                self._open(without=tried)
                if len(tried) > MAX_VERSIONS + 1:
                    raise CompileError(f"Cannot call {name} as compiled code with {arguments!r}.") from None
            except BaseException as error:
                raise self._with_traceback(error) from error.__cause__

    def long_call(self, name: str) -> Callable[..., Any]:
        """`call`, for a method that makes many steps. In time it gets machine code with the session's sizes in it."""
        if self._variant:
            self._variant.specialise_if_due()  # now, so that a brief run is not taken for a long one
        return partial(self._timed_call, name)

    def _timed_call(self, name: str, *arguments: Any) -> Any:
        if not (variant := self._variant):
            return self.call(name, *arguments)
        if self._seconds >= variants.PATIENCE:
            variant.specialise_if_due()
        began = time.perf_counter()
        result = self.call(name, *arguments)
        seconds = time.perf_counter() - began
        variant.seconds, self._seconds = variant.seconds + seconds, self._seconds + seconds
        return result

    def _with_traceback(self, error: BaseException) -> BaseException:
        """Give an error a frame for each line of compiled code that it passed through."""
        count, self._words[heap.FAILURES // 8] = self._words[heap.FAILURES // 8], 0
        places = list(self._version.program.places)
        error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
        for number in self._words[heap.PLACES // 8 :][:count]:
            file, line, function = places[number]
            code = compile("\n" * (line - 1) + "raise error", file, "exec").replace(co_name=function, co_linetable=b"")
            try:
                exec(code.replace(co_firstlineno=line, co_linetable=b"\xef\x00"), {"error": error})
            except BaseException:
                error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
        return error

    def call_once(self, name: str, *arguments: Any, explain: Any = None) -> Any:
        """Run a method in a session of its own."""
        self._open()
        try:
            if self._version.comparison:
                self.compare(name, [arguments], explain)
            return self.call(name, *arguments)
        finally:
            self.end()

    def call_and_stay_open(self, name: str, *arguments: Any) -> Any:
        """Run a method, and leave the session open for the next if only the caller can reach the object.

        The caller then ends it. What Python does to globals meanwhile is noticed.
        """
        if not self._version or self._version.comparison or not self._version.can_stay_open:
            self.end()
            return (
                self.call_once(name, *arguments) if self.is_worth_opening() else getattr(self._root, name)(*arguments)
            )
        if not (self._is_open and self._calls_left and (self._around is None or self._around.is_current())):
            self.end()
            self._open()
            self._calls_left, outside = max(CALLS_PER_SESSION, self.size), self._surroundings()
            self._around = Snapshot(outside) if outside else None
        self._calls_left -= 1
        return self.call(name, *arguments)

    def _surroundings(self) -> tuple[Any, ...]:
        return tuple(value for value in vars(self._outside).values() if value is not self._root)

    def compare(self, name: str, calls: Iterable[tuple[Any, ...]], explain: Any = None) -> None:
        """In an open session, make calls in both modes while a new program needs it, and then put everything back."""
        while (version := self._version).comparison:
            try:
                with _COMPILING, self.paused(), unnoticed(np.random, random):
                    return self._compare(version, name, calls, explain)
            except Unforeseen:
                self._open()
        return None

    def _compare(self, version: _Version, name: str, calls: Iterable[tuple[Any, ...]], explain: Any) -> None:
        def compiled(arguments: tuple[Any, ...]) -> Any:
            with self:
                return self.call(name, *arguments)

        outside, start = self._surroundings(), None
        try:
            for arguments in calls:
                held = (self._root, arguments, *outside)
                start = start or Snapshot(held)
                both_ways = partial(getattr(self._root, name), *arguments), partial(compiled, arguments)
                can_go_on = version.comparison and version.comparison.compare(held, *both_ways, explain)
                version.note_comparison()
                if not can_go_on:
                    break
        finally:
            if start:
                start.restore()


def _is_resized(old: Any, new: Any) -> bool:
    """Whether a rebound attribute could change an index. Weights of the same shape cannot."""
    if old is new or isinstance(old, np.random.Generator):
        return False
    return not (isinstance(old, np.ndarray) and old.dtype.kind == "f" and np.shape(new) == old.shape)
