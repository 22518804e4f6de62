"""What the probes found."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from experiments.checking.diagnoses import DIAGNOSES


class Fault(Exception):
    """Raised by a probe with a key of `DIAGNOSES` and a sentence on what happened."""

    def __init__(self, diagnosis: str, happened: str) -> None:
        why, fix = DIAGNOSES[diagnosis]
        super().__init__(f"{happened.rstrip('.')}. {why}. {fix}.")
        self.diagnosis = diagnosis


class Skip(Exception):
    """Raised by a probe that does not apply or cannot tell, with the reason."""


class Unconfirmed(Skip):
    """A skip for something that looks wrong, but may be meant. The class is then not "ok"."""


class Outcome(NamedTuple):
    """One probe's result. `text` is the finding, or the reason for skipping."""

    probe: str
    status: Literal["passed", "failed", "skipped"]
    text: str = ""
    diagnosis: str = ""


@dataclass(repr=False)
class Report:
    """The outcomes for one class. It is true when there is no finding, so a test can `assert check(MyAgent)`.

    Attributes:
        algorithm: What an agent's updates showed it to be, such as "Q-learning".
        unexamined: Why its learning rule could not be examined, if so.
    """

    name: str
    outcomes: list[Outcome] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    algorithm: str = ""
    unexamined: str = ""

    @property
    def status(self) -> Literal["ok", "findings", "unexamined"]:
        """An agent is "ok" only if its learning rule was examined."""
        return "findings" if self.findings else "unexamined" if self.unexamined else "ok"

    @property
    def findings(self) -> list[Outcome]:
        """The outcomes of the probes that failed."""
        return [outcome for outcome in self.outcomes if outcome.status == "failed"]

    @property
    def diagnoses(self) -> list[str]:
        """The name of each finding, such as "wrong-update", for a program to read."""
        return [finding.diagnosis for finding in self.findings]

    def probes(self, status: str) -> list[str]:
        """The names of the probes that "passed", "failed" or were "skipped"."""
        return [outcome.probe for outcome in self.outcomes if outcome.status == status]

    def __bool__(self) -> bool:
        return not self.findings

    def text(self, brief: bool = False) -> str:
        """The findings, and unless `brief` also what passed and why the rest was skipped."""
        counts = Counter(outcome.status for outcome in self.outcomes)
        lines = [f"{self.name}: {counts['failed']} failed, {counts['passed']} passed, {counts['skipped']} skipped"]
        if self.algorithm:
            lines.append(f"  This is {self.algorithm}.")
        if self.unexamined:
            lines.append(f"  UNEXAMINED Its learning rule could not be confirmed: {self.unexamined.rstrip('.')}.")
        lines += [f"  FAILED {finding.probe} [{finding.diagnosis}]: {finding.text}" for finding in self.findings]
        if not brief:
            if counts["passed"]:
                lines.append(f"  passed {', '.join(self.probes('passed'))}")
            reasons: dict[str, list[str]] = {}
            for outcome in self.outcomes:
                if outcome.status == "skipped" and outcome.text != self.unexamined:
                    reasons.setdefault(outcome.text, []).append(outcome.probe)
            lines += [f"  skipped {', '.join(probes)}: {reason}" for reason, probes in reasons.items()]
            lines += [f"  note: {note}" for note in self.notes]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return self.text()
