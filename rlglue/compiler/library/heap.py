"""Memory, and errors. A session's blocks count their references, and whatever is left goes when the session closes."""

from typing import Any

import numpy as np

from rlglue.compiler.kinds import Address
from rlglue.compiler.primitives import assume, c, cast, fail, handle, null, peek, poke, session
from rlglue.compiler.registry import optimised

# A block's header, after its count. ORIGIN is the Python object that it stands for, if it has one.
SIZE, DESTRUCTOR, ORIGIN, PREVIOUS, NEXT, HEADER = range(8, 56, 8)
VISITED, TWIN, WRITER, FIELDS = range(HEADER, HEADER + 32, 8)  # in a record. WRITER writes it back to its origin.
LASTING = 2**60  # the count of what was loaded from Python, so that it needs no counting
GRAIN, LARGEST_KEPT = 32, 1024  # freed blocks up to this size are kept for reuse, in a bin for each multiple of GRAIN

# A session, after the address of its table of constants. The first two outlast it: the dict from the ids of loaded
# objects to their blocks, and the effort that the user's statements would have cost Python.
MEMO, EFFORT, IS_LOADING, OUTSIDE, VISIT, LOADED, DEPTH, NEWEST = range(8, 72, 8)
ALLOCATED, NESTING, POSTPONED, DYING, DOOMED, WATCH, FAILURES, PLACES = range(72, 136, 8)
MAX_PLACES, MAX_DEPTH, MAX_NESTING = 16, 1000, 100
BINS = PLACES + 8 * MAX_PLACES
SIZES = BINS + 8 * (LARGEST_KEPT // GRAIN + 1)  # two bytes each: 1 more than the size, or 0 if unset, or VARIES
MAX_SIZES, LARGEST_SIZE, VARIES = 256, 2**15 - 2, -1
SESSION_SIZE = SIZES + 2 * MAX_SIZES


@optimised("alwaysinline")
def retain(block: Any) -> None:
    if block:
        count = peek(block, int, "count")
        assume(count > 0)
        poke(block, count + 1, "count")


@optimised("alwaysinline")
def release(block: Any) -> None:
    if block:
        count = peek(block, int, "count")
        poke(block, count - 1, "count")
        if count == 1:
            destroy(block)


def allocate(payload: Any) -> Any:
    """A block with a count of one."""
    size = (payload + HEADER + GRAIN - 1) & -GRAIN
    bin_ = session() + BINS + (size >> 2)
    block = peek(bin_, Address) if size <= LARGEST_KEPT else null()
    if block:
        poke(bin_, peek(block + DESTRUCTOR, Address))
    else:
        block = _new_block(size)
    poke(block, 1, "count")
    poke(block + DESTRUCTOR, null())
    return block


@optimised("noinline")
def _new_block(size: Any) -> Any:
    block = c("malloc", Address, size)
    if not block:
        raise MemoryError
    newest = peek(session() + NEWEST, Address)
    add_to(ALLOCATED, size)
    poke(block + SIZE, size)
    poke(block + ORIGIN, null())
    poke(block + PREVIOUS, newest)
    poke(block + NEXT, null())
    if newest:
        poke(newest + NEXT, block)
    poke(session() + NEWEST, block)
    return block


@optimised("noinline")  # also so that no access to the block is moved past its reuse
def destroy(block: Any) -> None:
    if not peek(block + DESTRUCTOR, Address):
        _free(block)
    else:
        _destroy_record(block)


@optimised("noinline")  # so that freeing an array need not save registers
def _destroy_record(block: Any) -> None:
    if peek(session() + DYING, int) > MAX_NESTING:  # a long chain of objects would overflow the stack
        poke(block, peek(session() + DOOMED, Address))
        poke(session() + DOOMED, block)
    else:
        while block:
            depth = add_to(DYING, 1)
            c(peek(block + DESTRUCTOR, Address), None, session(), block)
            poke(session() + DYING, depth - 1)
            _free(block)
            if block := peek(session() + DOOMED, Address) if depth == 1 else null():
                poke(session() + DOOMED, peek(block, Address))
                poke(block, 0)


@optimised("alwaysinline")
def _free(block: Any) -> None:
    size = peek(block + SIZE, int)
    if size > LARGEST_KEPT or peek(block + ORIGIN, Address):
        _discard(block)
    else:
        bin_ = session() + BINS + (size >> 2)
        poke(block + DESTRUCTOR, peek(bin_, Address))
        poke(bin_, block)


@optimised("noinline")
def _discard(block: Any) -> None:
    """A size of 0 says that a NumPy array has taken over the block, and will free it."""
    previous, following, origin = peek(block + PREVIOUS, Address), peek(block + NEXT, Address), origin_of(block)
    if previous:
        poke(previous + NEXT, following)
    poke(following + PREVIOUS if following else session() + NEWEST, previous)
    is_record = bool(origin) and bool(peek(block + DESTRUCTOR, Address))
    add_to(ALLOCATED, -peek(block + SIZE, int))
    if peek(block + SIZE, int):
        c("free", None, block)
    if origin:
        lock = c("PyGILState_Ensure", np.int32)
        if is_record and c("PyDict_Size", int, peek(session() + MEMO, Address)) and recall(origin) == block:
            key = c("PyLong_FromVoidPtr", Address, origin)
            c("PyDict_DelItem", np.int32, peek(session() + MEMO, Address), key)
            c("Py_DecRef", None, key)
        c("Py_DecRef", None, origin)
        c("PyGILState_Release", None, lock)


def close() -> None:
    c("PyDict_Clear", None, peek(session() + MEMO, Address))
    while block := peek(session() + NEWEST, Address):
        _discard(block)
    c("memset", Address, session() + IS_LOADING, np.int32(0), SESSION_SIZE - IS_LOADING)


@optimised("noinline")
def nested(function: Any, block: Any) -> None:
    """Call a function on a record now, or if that would nest too deeply leave it to `catch_up`."""
    if peek(session() + NESTING, int) > MAX_NESTING:
        note = allocate(24) + HEADER
        poke(note, peek(session() + POSTPONED, Address))
        poke(note + 8, function)
        poke(note + 16, block)
        poke(session() + POSTPONED, note)
        return
    add_to(NESTING, 1)
    has_succeeded = c(function, bool, session(), block)
    add_to(NESTING, -1)
    if not has_succeeded:
        fail()


def catch_up() -> None:
    while note := peek(session() + POSTPONED, Address):
        poke(session() + POSTPONED, peek(note, Address))
        nested(peek(note + 8, Address), peek(note + 16, Address))
        release(note + -HEADER)


def write_back() -> None:
    """Update every Python object that has a record, even one that the program itself can no longer reach."""
    add_to(VISIT, 1)
    block = peek(session() + NEWEST, Address)
    while block:
        if origin_of(block) and peek(block + DESTRUCTOR, Address) and peek(block + WRITER, Address):
            nested(peek(block + WRITER, Address), block)
        block = peek(block + PREVIOUS, Address)
    catch_up()


def origin_of(block: Any) -> Any:
    return peek(block + ORIGIN, Address)


def outside() -> Any:
    return peek(session() + OUTSIDE, Address, "constant")


def add_to(counter: Any, amount: Any) -> Any:
    """Raise one of the session's counters, and return it."""
    poke(session() + counter, peek(session() + counter, int) + amount)
    return peek(session() + counter, int)


@optimised("noinline")
def note_size(slot: Any, size: Any) -> None:
    """A size counts only if all the objects that share its slot agree on it."""
    place = session() + SIZES + 2 * slot
    before = cast(peek(place, np.int16), int)
    is_steady = 0 <= size <= LARGEST_SIZE and (before == 0 or before == size + 1)
    poke(place, cast(size + 1 if is_steady else VARIES, np.int16))


@optimised("noinline")
def adopt(block: Any, origin: Any) -> Any:
    """Let a block stand for a Python object."""
    c("Py_IncRef", None, origin)
    poke(block + ORIGIN, origin)
    if peek(session() + IS_LOADING, int):
        poke(block, LASTING, "count")
    return block


@optimised("noinline")
def recall(origin: Any) -> Any:
    """The record that stands for a Python object, or null."""
    key = c("PyLong_FromVoidPtr", Address, origin)
    known = c("PyDict_GetItem", Address, peek(session() + MEMO, Address), key)
    c("Py_DecRef", None, key)
    return c("PyLong_AsVoidPtr", Address, known) if known else null()


@optimised("noinline")
def remember(block: Any, writer: Any) -> None:
    """Note that a record stands for its origin, unless that is known."""
    if not peek(block + WRITER, Address):
        poke(block + WRITER, writer)
        key, value = c("PyLong_FromVoidPtr", Address, origin_of(block)), c("PyLong_FromVoidPtr", Address, block)
        c("PyDict_SetItem", np.int32, peek(session() + MEMO, Address), key, value)
        c("Py_DecRef", None, key)
        c("Py_DecRef", None, value)


@optimised("noinline cold")
def set_error(cls: Any, arguments: Any) -> None:
    lock = c("PyGILState_Ensure", np.int32)
    c("PyErr_SetObject", None, cls, arguments)
    c("PyGILState_Release", None, lock)


@optimised("noinline cold")
def set_error_from(cls: Any, arguments: Any) -> None:
    lock = c("PyGILState_Ensure", np.int32)
    add_to(VISIT, 1)
    boxed = box(arguments)
    c("PyErr_SetObject", None, cls, boxed)
    c("Py_DecRef", None, boxed)
    c("PyGILState_Release", None, lock)


def box(value: Any) -> Any:
    """A new reference to the value as a Python object. `marshalling` writes the code."""


@optimised("noinline cold")
def note_place(number: Any) -> None:
    """Add a line to the traceback of the error under way."""
    count = peek(session() + FAILURES, int)
    if count < MAX_PLACES:
        poke(session() + PLACES + 8 * count, number)
        add_to(FAILURES, 1)


@optimised("noinline cold")
def catch(classes: Any, never: Any, depth: Any) -> Any:
    """Clear the error under way if it is one of these, and say so."""
    lock = c("PyGILState_Ensure", np.int32)
    is_caught = c("PyErr_ExceptionMatches", np.int32, classes) != 0 and not c("PyErr_ExceptionMatches", np.int32, never)
    if is_caught:
        c("PyErr_Clear", None)
        poke(session() + FAILURES, 0)
        poke(session() + DEPTH, depth)
    c("PyGILState_Release", None, lock)
    return cast(is_caught, bool)


def descend() -> None:
    if add_to(DEPTH, 1) > MAX_DEPTH:
        raise RecursionError("maximum recursion depth exceeded")


@optimised("noinline cold")
def hear_signals() -> None:
    """Let Ctrl-C and other threads through. Handing the lock over is what lets those run."""
    lock = c("PyGILState_Ensure", np.int32)
    c("PyEval_RestoreThread", None, c("PyEval_SaveThread", Address))
    is_interrupted = c("PyErr_CheckSignals", np.int32)
    c("PyGILState_Release", None, lock)
    if is_interrupted:
        fail()


def none() -> Any:
    c("Py_IncRef", None, handle(None))
    return handle(None)
