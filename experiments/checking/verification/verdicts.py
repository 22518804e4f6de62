"""What `verify` concluded."""

from collections import Counter
from dataclasses import dataclass, field

MISMATCH, NOT_RERUN, MATCH = "mismatch", "not rerun", "match"
_WORST_FIRST = (MISMATCH, "code changed", "versions changed", "processor changed", NOT_RERUN, MATCH)
_MOST_LINES = 8


@dataclass
class Verdict:
    """One result, sweep or study. Its status is the worst that any comparison had."""

    folder: str
    status: str = MATCH
    lines: list[str] = field(default_factory=list)

    def add(self, status: str, *lines: str) -> None:
        self.status = min(self.status, status, key=_WORST_FIRST.index)
        hidden = len(lines) - _MOST_LINES
        self.lines += [*lines[: _MOST_LINES - 1], f"and {hidden} more", lines[-1]] if hidden > 1 else lines

    def compare(self, edits: list[str], otherwise: str) -> None:
        self.add(MISMATCH, *edits) if edits else self.add(MATCH, otherwise)


@dataclass(repr=False)
class Verification:
    """The verdicts on a folder. It is true only if all are matches, so a test can `assert verify(folder)`."""

    verdicts: list[Verdict] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def status(self) -> str:
        """The worst of "mismatch", "code changed", "versions changed", "processor changed", "not rerun" and "match"."""
        return min((verdict.status for verdict in self.verdicts), key=_WORST_FIRST.index)

    def __bool__(self) -> bool:
        return self.status == MATCH

    def __repr__(self) -> str:
        blocks = [
            "\n  ".join([f"{verdict.folder}: {verdict.status.upper()}", *verdict.lines]) for verdict in self.verdicts
        ]
        counts = Counter(verdict.status for verdict in self.verdicts)
        tally = ", ".join(f"{counts[status]} {status}" for status in _WORST_FIRST if counts[status])
        conclusion = {MATCH: "Verified", MISMATCH: "Does not match"}.get(self.status, "Not confirmed")
        return "\n".join([*blocks, *(f"Note: {note}" for note in self.notes), f"{conclusion}: {tally}."])
