"""Machine code with a session's sizes compiled in, so that loops unroll, and branches and checks go.

A variant is compiled only once the general code has run with those sizes for long enough to repay that. From then on it
is in the cache, for any job. It does the same arithmetic on the same memory, so a run can change over midway.
"""

import ctypes
import functools
import threading
from typing import Any

from rlglue.compiler.library import heap
from rlglue.compiler.machine import Machine, is_cached
from rlglue.compiler.program import Program
from rlglue.compiler.sizes import with_sizes

PATIENCE = 5.0  # seconds. Compiling takes about half a second, and then saves about a tenth of the time.


class Variant:
    """A program's methods for one set of sizes. At first they are the general ones.

    Attributes:
        seconds: The time that they have taken, by the wall clock, which is much the quickest to read.
    """

    def __init__(self, program: Program, general: Machine, sizes: bytes) -> None:
        self._program, self._sizes, self._key = program, sizes, general.key + sizes
        self.methods, self.seconds = self._methods_of(general), 0.0
        self._is_cached, self._turn = is_cached(self._key), threading.Lock()

    def specialise_if_due(self) -> None:
        is_due = self._is_cached or self.seconds >= PATIENCE
        if is_due and self._turn.acquire(blocking=False):  # only once, and other threads go on meanwhile
            text = with_sizes(self._program.text_of_methods, self._sizes)
            self.methods = self._methods_of(Machine(text, self._program.declarations, b"", self._key))

    def _methods_of(self, machine: Machine) -> dict[str, Any]:
        return {name: machine.function(f"call.{name}") for name in self._program.method_names}


def for_session(program: Program, general: Machine, session: int) -> Variant | None:
    """The variant for the sizes that a session has just loaded, if the program can have any."""
    if not program.can_vary:
        return None
    return _variant(program, general, ctypes.string_at(session + heap.SIZES, 2 * heap.MAX_SIZES))


_variant = functools.lru_cache(256)(Variant)
