"""Calls between which a user may look at the objects and change them, as when stepping by hand.

Loading the objects takes longer than a step. So the session stays open, each call writes back what it has changed, and
a *watch* tells the next call whether Python has touched anything since. If so, everything is loaded again.
"""

import collections
import ctypes
import functools
from collections.abc import Callable, Iterator
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np

from rlglue.compiler import layouts
from rlglue.compiler.kinds import Kind, Tuple, Union
from rlglue.compiler.library import heap
from rlglue.compiler.machine import Machine
from rlglue.compiler.marshalling import Mismatch, attributes_of_record
from rlglue.compiler.mirror import Mirror
from rlglue.compiler.program import Program
from rlglue.compiler.registry import STAND_INS
from rlglue.compiler.survey import is_in_dict
from rlglue.state import Window

WORTH_WATCHING = 16  # calls. Setting up a watch takes as long as loading the objects several times.
REST = 200  # calls without a watch, after one that did not last
ROOM = 2**15  # bytes. A session keeps every argument, so it is renewed once it has grown by so much.
_UNSET = object()
_WATCHED_CONTAINERS = (tuple, frozenset, list, dict, collections.defaultdict, collections.Counter)
_COUNT_CHANGES = """@changes = global i64 0
define i32 @count_change(i32 %event, ptr %dict, ptr %key, ptr %value) nounwind {
%before = load i64, ptr @changes
%after = add i64 %before, 1
store i64 %after, ptr @changes
ret i32 0
}"""


@functools.cache
def _dict_watcher() -> tuple[Callable[[dict[Any, Any]], Any], int]:
    """A function that has CPython count every change to a dict from then on, and the address of the count."""
    machine = Machine(_COUNT_CHANGES, (), b"")
    return layouts.dict_watcher(machine.address("count_change")), machine.address("changes")


class _Watch:
    """How the objects of an open session stand, as the `table` that `library.entries` checks.

    Dicts, and with them attributes, report their own changes. Arrays and lists are compared word by word. Globals
    change all the time, so those in use are looked up by name.
    """

    def __init__(self, program: Program, origins: list[Any], memo: dict[int, int], limit: int) -> None:
        watch_dict, changes = _dict_watcher()
        places, looks = [id(memo) + layouts.LENGTH], []  # the memo grows if the program makes an object
        self._kept: list[Any] = []  # so that no address is used twice
        for origin in origins:
            cls = type(origin)
            if cls is np.ndarray:
                places += layouts.places_of_array(origin)
            elif cls is list:
                places += layouts.places_of_list(origin)
                self._kept += origin
            elif isinstance(origin, Window):
                looks += [partial(getattr, origin, name, _UNSET) for name in origin.names_in_use]  # type: ignore[attr-defined]
            elif id(origin) in memo:
                looks += [partial(getattr, origin, name, _UNSET) for name in _slots(program).get(cls, ())]
                if isinstance(origin, dict):
                    watch_dict(origin)
                if cls.__dictoffset__:
                    watch_dict(vars(origin))
                    places += layouts.places_of_object(origin)
                    self._kept += [cls, vars(origin)]
        guards = [*((look, look()) for look in looks), *program.users_guards()]
        self._kept += guards
        words = [word for place in places for word in (place, layouts.word(place))]
        words += [id(part) for guard in guards for part in guard]
        head = [changes, layouts.word(changes), limit, len(places), len(guards)]
        self.table = (ctypes.c_size_t * (len(head) + len(words)))(*head, *words)


@functools.lru_cache(16)
def _slots(program: Program) -> dict[type, set[str]]:
    """For each class, the attributes in use that its objects keep outside their dicts."""
    found: dict[Any, set[Any]] = collections.defaultdict(set)
    for record in program.survey.all_records:
        found[record.cls] |= {name for name in attributes_of_record(record) if not is_in_dict(record.cls, name)}
    return found


@functools.lru_cache(16)
def _can_be_watched(program: Program) -> bool:
    """Not so a closure's variables, nor what is looked up by name if the program assigns it too."""
    for record in program.survey.all_records:
        for name, field in record.root.fields.items():
            if _holds_closure(field.kind) or (field.is_assigned and name in _slots(program)[record.cls]):
                return False
    return not program.assigned


def _holds_closure(kind: Kind) -> bool:
    if isinstance(kind, Tuple):
        return kind.cls is FunctionType or any(map(_holds_closure, kind.items))
    return isinstance(kind, Union) and any(map(_holds_closure, kind.members))


class WatchingMirror(Mirror):
    """A mirror with `call_by_hand`. Between such calls its session does not count as open: Python is the truth."""

    _watch_kept: _Watch | None = None
    _rest = 1

    def call_by_hand(self, name: str, arguments: tuple[Any, ...], explain: Any = None) -> Any:
        """As `call_once`, but where the objects hold so much that Python is quicker, just return NotImplemented."""
        if self._watch_kept:
            try:
                return self._version.methods[name](self._session, arguments)
            except Mismatch:  # raised before the method begins
                self._close()
            except BaseException as error:
                self._is_open = True
                failure = self._with_traceback(error)
                self.end()
                raise failure from error.__cause__
        if not self.is_worth_opening():
            return NotImplemented
        self._rest -= 1
        result = self.call_once(name, *arguments, explain=explain)
        if self._rest < 0 and not self._version.comparison and _can_be_watched(self._version.program):
            self._start_watching()
        return result

    def _start_watching(self) -> None:
        self._rest = REST
        if not self._use(self._version):
            return
        self._is_open, origins = False, list(self._origins())
        if any(type(origin) in STAND_INS and type(origin) not in _WATCHED_CONTAINERS for origin in origins):
            self._close()
            return
        self._watch_kept = _Watch(self._version.program, origins, self._memo, self._words[heap.ALLOCATED // 8] + ROOM)
        self._words[heap.WATCH // 8] = ctypes.addressof(self._watch_kept.table)

    def _origins(self) -> Iterator[Any]:
        """The Python objects that the session has loaded."""
        block = self._words[heap.NEWEST // 8]
        while block:
            if (origin := layouts.word(block + heap.ORIGIN)) and origin != id(self._outside):
                yield ctypes.cast(origin, ctypes.py_object).value
            block = layouts.word(block + heap.PREVIOUS)

    def _open(self, without: Any = ()) -> None:
        if self._watch_kept:
            self._close()
        super()._open(without)

    def _close(self) -> None:
        if self._watch_kept:
            calls = self._words[heap.VISIT // 8] // 2  # a call and its writing back are a visit each
            self._watch_kept, self._rest = None, 0 if calls >= WORTH_WATCHING else REST
            self._sessions += calls
        super()._close()

    def __del__(self) -> None:
        if self._watch_kept:
            self._close()
