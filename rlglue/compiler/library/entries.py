"""What surrounds each call from Python."""

from typing import Any

import numpy as np

from rlglue.compiler.kinds import Address
from rlglue.compiler.library import heap
from rlglue.compiler.primitives import c, null, poke, session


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
