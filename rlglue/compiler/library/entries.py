"""What surrounds each call from Python."""

from typing import Any

import numpy as np

from rlglue.compiler.kinds import Address
from rlglue.compiler.library import heap
from rlglue.compiler.primitives import c, fail, null, peek, poke, session
from rlglue.compiler.registry import optimised

# The table of a watch, which `by_hand` makes. After these come pairs of an address and the word that it held, and then
# pairs of a Python function and the object that it returned.
CHANGES, CHANGES_SEEN, LIMIT, WORDS, GUARDS, PAIRS = range(0, 48, 8)


def begin_loading() -> None:
    poke(session() + heap.IS_LOADING, 1)


def end_loading(outside: Any) -> Any:
    heap.catch_up()
    poke(session() + heap.IS_LOADING, 0)
    poke(session() + heap.OUTSIDE, outside)
    return c("PyLong_FromLongLong", Address, heap.add_to(heap.LOADED, 0))


def begin_call(frees_lock: Any) -> Any:
    heap.catch_up()
    poke(session() + heap.IS_LOADING, 0)
    poke(session() + heap.DEPTH, 0)
    return c("PyEval_SaveThread", Address) if frees_lock else null()


def end_call(thread: Any) -> None:
    if thread:
        c("PyEval_RestoreThread", None, thread)
    heap.add_to(heap.VISIT, 1)


def store() -> Any:
    was_collecting = c("PyGC_Disable", np.int32)  # it would go through all the new objects again and again
    heap.write_back()
    if was_collecting:
        c("PyGC_Enable", np.int32)
    return null() if c("PyErr_Occurred", Address) else heap.none()


@optimised("noinline")
def is_undisturbed() -> Any:
    """Whether the session may go on, which with a watch means that Python has changed nothing since the last call."""
    watch = peek(session() + heap.WATCH, Address)
    if not watch:
        return True
    if not (_has_seen_all(watch) and _words_hold(watch)):
        return False
    guard = watch + PAIRS + 16 * peek(watch + WORDS, int)
    for _ in range(peek(watch + GUARDS, int)):
        found = c("PyObject_CallNoArgs", Address, peek(guard, Address))
        c("Py_DecRef", None, found)
        if found != peek(guard + 8, Address):
            c("PyErr_Clear", None)
            return False
        guard += 16
    return peek(session() + heap.ALLOCATED, int) < peek(watch + LIMIT, int)


@optimised("noinline")
def store_if_watched() -> None:
    """Write back, which is no disturbance unless it leaves Python with something that the watch does not describe."""
    if watch := peek(session() + heap.WATCH, Address):
        was_quiet = _has_seen_all(watch)
        heap.write_back()
        changes = peek(peek(watch + CHANGES, Address), int)
        poke(watch + CHANGES_SEEN, changes if was_quiet and _words_hold(watch) else -1)
        if c("PyErr_Occurred", Address):
            fail()


def _has_seen_all(watch: Any) -> Any:
    return peek(peek(watch + CHANGES, Address), int) == peek(watch + CHANGES_SEEN, int)


@optimised("noinline")
def _words_hold(watch: Any) -> Any:
    for distance in range(PAIRS, PAIRS + 16 * peek(watch + WORDS, int), 16):
        if peek(peek(watch + distance, Address), int) != peek(watch + distance + 8, int):
            return False
    return True
