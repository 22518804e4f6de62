"""The errors whose message is all that a user needs. The command line shows them without a traceback."""

from collections.abc import Iterable


class RLGlueError(Exception):
    """Bad input, with a message that names the cause."""


class SettingsError(RLGlueError, ValueError):
    """A setting is unknown or out of range, or an agent does not fit its environment."""


class ContractError(RLGlueError, ValueError):
    """An agent or environment returned or received something that the RL-Glue contract forbids."""


class CompileError(RLGlueError):
    """A `@compiled` class holds something that cannot become machine code."""


class Unforeseen(CompileError):
    """A function that compiled code left to Python returned a new kind of value. A second attempt will allow for it."""


class IntegerOverflow(CompileError, OverflowError):
    """Python would go on with a larger integer than machine code can hold."""

    def __str__(self) -> str:
        return "An integer has outgrown the 64 bits that it has in compiled code. Use a float, or compiled=False."


class Diverged(RLGlueError, ArithmeticError):
    """An update was not finite. An agent raises it; an experiment then marks the run as diverged."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return " Did you mean 'x'?" for the closest known word, or nothing when none is close."""
    from difflib import get_close_matches

    spellings = {name.lower(): name for name in known}
    close = get_close_matches(word.lower(), spellings, n=1)
    return f" Did you mean {spellings[close[0]]!r}?" if close else ""
