"""The `rlglue` command. Each command imports what it needs when it runs, so that help is quick."""

import os
import re
import sys
import warnings
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from cyclopts import App, CycloptsError, Parameter, Token, UnusedCliTokensError, convert

from experiments.cli import benchmarking, listing, running, studying, trained, tuning, viewing
lazy from experiments.harness.execution.tracebacks import user_traceback
lazy from rlglue import RLGlueError


def _convert(kind: Any, tokens: Sequence[Token]) -> Any:
    """As cyclopts converts, but for its rounding of 1.5 to an integer."""
    value = convert(kind, tokens)
    if type(value) is int and re.search(r"^[-+\d_]*[.eE]", tokens[0].value) and Decimal(tokens[0].value) != value:
        raise ValueError("It must be a whole number.")
    return value


app = App(
    name="rlglue",
    help="Run, tune and compare reinforcement-learning agents.",
    help_format="plaintext",
    default_parameter=Parameter(negative=(), converter=_convert),
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)
app.command(listing.list_, name="list")
app.command(running.run)
app.command(tuning.sweep)
app.command(trained.evaluate)
app.command(trained.render)
app.command(trained.trace)
app.command(benchmarking.benchmark)
app.command(studying.study)
app.command(viewing.compare)
app.command(viewing.plot)
app.command(viewing.export)
app.command("experiments.cli.testbed:testbed", name="testbed", help="Score an agent on the thrust car's testbed.")
app.command("experiments.cli.checking:check", name="check", help="Look for faults in agents and environments.")
app.command("experiments.cli.checking:verify", name="verify", help="Confirm that stored results are real.")


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. Bad input exits with 2, an exception in the user's code with 1, and Ctrl-C with 130."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *rest, **more: print(f"Note: {message}", file=sys.stderr)
            status = app(arguments, exit_on_error=False, print_error=False)
    except KeyboardInterrupt as interrupt:
        print("\nInterrupted.", *getattr(interrupt, "__notes__", ()), file=sys.stderr, flush=True)
        sys.stdout.flush()
        os._exit(130)  # a thread may be deep in machine code, and would hold up an ordinary exit
    except BrokenPipeError:
        os._exit(141)
    except (Exception, SystemExit) as error:
        status = _report(error)
    if status:
        sys.exit(status)


def _report(error: BaseException) -> int:
    if isinstance(error, CycloptsError):
        hint = " A setting has no spaces, as in --set alpha=0.5." if isinstance(error, UnusedCliTokensError) else ""
        print(f"Error: {error}{hint}", file=sys.stderr)
        return 2
    if not isinstance(error, RLGlueError) and (text := user_traceback(error)):
        print(text, end="", file=sys.stderr)
        return 1
    if not isinstance(error, RLGlueError | OSError | MemoryError):
        raise error
    print(f"Error: {error or 'out of memory'}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
    return 2
