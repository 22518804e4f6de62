"""Make a call in both modes from the same state, and refuse the class if anything that they hold then differs."""

import io
import logging
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from types import FrameType
from typing import Any

import numpy as np

from rlglue.compiler.program import PLAIN_PYTHON
from rlglue.errors import CompileError
from rlglue.generators import generator_state, rewind
from rlglue.state import Snapshot

MAX_CALLS, MAX_SECONDS = 2000, 1.0
MIN_CALLS = 30  # a line that has run once may still go wrong with other values


@contextmanager
def unnoticed(*generators: Any) -> Iterator[None]:
    """Keep what is printed and warned meanwhile out of sight, and put the generators back afterwards."""
    states, level = list(map(generator_state, generators)), logging.root.manager.disable
    logging.disable()
    try:
        with (
            redirect_stdout(io.StringIO()),
            redirect_stderr(io.StringIO()),
            warnings.catch_warnings(action="ignore"),
            np.errstate(all="ignore"),
        ):
            yield
    finally:
        logging.disable(level)
        for generator, state in zip(generators, states, strict=True):
            rewind(generator, state)


class Comparison:
    """The comparisons of one program, which go on until each of the user's lines has run or the budget is spent.

    Args:
        lines: The user's lines, as (file, number).
        is_coarse: Whether the program computes in float32, or lets sums be regrouped.
    """

    def __init__(self, lines: set[tuple[str, int]], is_coarse: bool) -> None:
        self.tolerance = 1e-3 if is_coarse else 1e-10
        self.unseen, self.files = set(lines), {file for file, _ in lines}
        self.calls, self.seconds = 0, 0.0
        self.methods: list[str] = []
        self.refusal = ""

    @property
    def is_over(self) -> bool:
        return self.calls >= (MAX_CALLS if self.unseen else MIN_CALLS) or self.seconds > MAX_SECONDS

    def _trace(self, frame: FrameType, event: str, argument: Any) -> Any:
        if event == "call" and frame.f_code.co_name.startswith(("agent_", "env_")):
            self.methods.append(
                f"{type(frame.f_locals.get(frame.f_code.co_varnames[0])).__name__}.{frame.f_code.co_name}"
            )
        self.unseen.discard((frame.f_code.co_filename, frame.f_lineno))
        return self._trace if frame.f_code.co_filename in self.files and self.unseen else None

    def _in_python(self, call: Callable[[], Any]) -> Any:
        self.methods, tracer = [], sys.gettrace()
        sys.settrace(self._trace)
        try:
            return call()
        finally:
            sys.settrace(tracer)

    def compare(self, held: Any, in_python: Callable[[], Any], compiled: Callable[[], Any], explain: Any) -> bool:
        """Make the call both ways, and say if it went through. `explain` may raise a better error than Python's."""
        if self.refusal:
            raise CompileError(self.refusal)
        began, before = time.perf_counter(), Snapshot(held)
        before.restore(spare_sets=True)
        expected, error = _outcome(held, lambda: self._in_python(in_python))
        before.restore(spare_sets=True)
        found, other_error = _outcome(held, compiled)
        self.calls += 1
        self.seconds += time.perf_counter() - began
        if error is not None and explain:
            explain(error)
        if isinstance(other_error, CompileError):
            raise other_error
        if type(error) is not type(other_error):
            self._refuse("whether there is an error", error or "none", other_error or "none")
        if error is None and (difference := expected.difference(found, self.tolerance)):
            self._refuse(*difference)
        return error is None

    def _refuse(self, path: str, expected: Any, found: Any) -> None:
        role = "env_" if ".environment" in path else "agent_" if ".agent" in path else ""
        methods = [name for name in dict.fromkeys(self.methods) if f".{role}" in name] or self.methods or ["the call"]
        path = re.sub(
            r"^\[0\]\[\d+\]\.", "", re.sub(r"^\[0\]\[1\]", "the arguments", re.sub(r"^\[1\]", "the result", path))
        )
        self.refusal = (
            f"Cannot compile {' and '.join(methods)}: machine code and Python disagree about {path}.\n"
            f"Python gives {_shown(expected)}, and machine code {_shown(found)}. Try writing that part another way.\n"
            f"{PLAIN_PYTHON}"
        )
        raise CompileError(self.refusal)


def _outcome(held: Any, call: Callable[[], Any]) -> tuple[Snapshot, Exception | None]:
    try:
        return Snapshot((held, call())), None
    except Exception as error:
        return Snapshot(None), error


def _shown(value: Any) -> str:
    text = " ".join((value if isinstance(value, str) else repr(value)).split())
    return text if len(text) <= 100 else f"{text[:97]}..."
