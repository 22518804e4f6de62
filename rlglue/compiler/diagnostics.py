"""Short errors with the user's own line, in place of Numba's pages."""

import linecache
import re
import traceback
from typing import Any

import numpy as np
from numba.core.typing.npydecl import NumpyRulesInplaceArrayOperator

from rlglue.errors import CompileError

DEFERRED = "<format in Python>"  # starts the template of a message whose values follow as exception arguments

RECURSION = "A compiled function may call itself, but not through another or as a method. Use a loop."
_HINTS = {
    "compiler re-entrant": RECURSION,
    "attribute 'choice'": "Generator.choice does not compile. Use options[int(self.rng.random() * len(options))].",
    "Unknown attribute 'append'": "Only a list made inside the method can grow. Use an array and a count.",
    "list(undefined)": "An empty list has no type. To break ties, use agents.policies.greedy(q, len(q), self.rng).",
    "use of yield": "Write a list comprehension or a loop.",
    "readonly array": "Compiled code cannot change a global or read-only array. Keep a copy in an attribute.",
    "STORE_GLOBAL": "Compiled code cannot assign to a global. Keep the value in an attribute.",
    "IMPORT_NAME": "Move the import to the top of the file.",
}


def compile_error(function: str, file: str, line: int, reason: str) -> CompileError:
    """The error for one line that cannot be compiled."""
    return CompileError(
        f"Cannot compile {function} ({file}, line {line}):\n    {linecache.getline(file, line).strip()}\n{reason}\n"
        "Without @compiled, or with compiled=False, the class runs as plain Python."
    )


def from_numba(error: Any, function: Any) -> CompileError:
    """Boil one of Numba's errors down to its first statement and the line in `function` that it concerns."""
    file, text = function.__code__.co_filename, re.sub(r"\x1b\[[\d;]*m", "", str(error))
    places = [f'File "[^"]*{re.escape(file.rpartition("/")[2])}", line (\\d+)', re.escape(file) + r" \((\d+)\)"]
    found = re.search("|".join(places), text)
    line = int(found[1] or found[2]) if found else function.__code__.co_firstlineno
    lines = [
        part.strip(" >")
        for part in text.splitlines()
        if part.strip() and not part.startswith(("Failed in ", "- Resolution"))
    ]
    reason = lines[0]
    if reason.startswith("No implementation of function"):
        reason = f"Numba has no {lines[1]}."
    if misfit := re.search(r'Cannot bind .* due to "TypeError: (.*)"', text):
        reason = f"The arguments do not fit the function: {misfit[1]}."
    reason = next((f"{reason[:200]}\n{hint}" for clue, hint in _HINTS.items() if clue in text), reason[:400])
    return compile_error(function.__qualname__.rpartition("_")[0], file, line, re.sub(r"#\w+", "", reason))


def from_crash(error: Exception, function: Any) -> CompileError:
    """The same for a fault of Numba's own. The line is the last that Numba was working on."""
    code, held = function.__code__, [frame.f_locals for frame, _ in traceback.walk_tb(error.__traceback__)]
    places = [getattr(it.get("self"), "loc", None) for it in held]
    lines = [it.line for it in places if it and it.filename == code.co_filename]
    reason = f"Numba fails here with {type(error).__name__}: {str(error)[:200]}"
    if any(isinstance(it.get("self"), NumpyRulesInplaceArrayOperator) for it in held):
        reason = "The result does not fit the array's type. If it holds integers, create it with floats."
    return compile_error(
        function.__qualname__.rpartition("_")[0], code.co_filename, [code.co_firstlineno, *lines][-1], reason
    )


def finish_message(error: BaseException) -> None:
    """Format a message that compiled code raised as a template and its values."""
    error.args = tuple(it.copy() if isinstance(it, np.ndarray) else it for it in error.args)  # it may be only lent
    if error.args and isinstance(error.args[0], str) and error.args[0].startswith(DEFERRED):
        error.args = (error.args[0].removeprefix(DEFERRED).format(*error.args[1:]),)
