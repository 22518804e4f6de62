"""The probes that agents and environments share: a run must depend on its seed, and on nothing else."""

from typing import Any, Protocol

from experiments.checking.inspection import generators_of, same, shown
from experiments.checking.report import Fault, Skip
from rlglue.fingerprint import Reach
from rlglue.generators import generator_state
from rlglue.marks import is_compiled, is_marked
from rlglue.platforms import obstacle

LAST_BITS = 1e-6  # sums and tanh round differently in machine code, and a run amplifies that


class Repeatable(Protocol):
    """A class under test. `compiled` says whether it may be compiled."""

    cls: type
    compiled: bool

    def begin(self, run: int = 0, *, reuse: Any = None, compiled: bool = False) -> Any:
        """An object initialised with that run's seeds: a new one, or `reuse`. It is the result's `instance`."""

    def record(self, player: Any) -> list[Any]:
        """Everything that the object does in a short, fixed script."""


def same_seed(subject: Repeatable) -> None:
    before = Reach(subject.cls).digest
    first, _, second = (subject.record(subject.begin(run)) for run in (0, 1, 0))
    if not same(first, second):
        if Reach(subject.cls).digest != before:
            raise Fault("shared-state", "A run changed data outside its object, and a new object then ran differently")
        raise Fault("not-reproducible", f"Two runs with the same seed differed: {_difference(first, second)}")


def other_seed(subject: Repeatable) -> None:
    records, ends, drawn = [], [], set()
    for run in (0, 1):
        player = subject.begin(run)
        generators = generators_of(player.instance)
        starts = list(map(generator_state, generators))
        records.append(subject.record(player))
        ends.append(list(map(generator_state, generators)))
        drawn |= {at for at, start in enumerate(starts) if not same(start, ends[-1][at])}
    if same(records[0], records[1]):
        if any(at in drawn and same(*pair) for at, pair in enumerate(zip(*ends, strict=False))):
            raise Fault("constant-seed", "With two different seeds it drew the very same random numbers")
        raise Skip("nothing that it did was random")


def fresh_start(subject: Repeatable) -> None:
    player = subject.begin()
    first = subject.record(player)
    second = subject.record(subject.begin(reuse=player.instance))
    if not same(first, second):
        if hasattr(subject.cls(), "arm_count"):
            raise Skip("the course's bandits count pulls from their constructor on, and so need a new object each run")
        raise Fault("stale-init", f"Initialised again with the same seed, it differed: {_difference(first, second)}")


def modes(subject: Repeatable) -> None:
    if not is_marked(subject.cls):
        raise Skip("it is not marked @compiled")
    if not (subject.compiled and is_compiled(subject.cls)):
        raise Skip(obstacle() or "compiling was turned off")
    plain, fast = (subject.record(subject.begin(compiled=compiled)) for compiled in (False, True))
    if not same(plain, fast, LAST_BITS):
        raise Fault("modes-disagree", f"Python and machine code differed: {_difference(plain, fast, LAST_BITS)}")


def _difference(first: list[Any], second: list[Any], tolerance: float = 0.0) -> str:
    for call, (one, other) in enumerate(zip(first, second, strict=False), 1):
        if not same(one, other, tolerance):
            return f"call {call} gave {shown(one)} and then {shown(other)}"
    return "one ended sooner"
