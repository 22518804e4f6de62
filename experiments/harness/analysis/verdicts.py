"""The one place where a difference becomes better, worse or unclear."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from experiments.harness.analysis.ranks import RankTest, rank_test
from experiments.harness.analysis.statistics import Estimate, difference, estimate, number

RULE = 2.5  # the Mountain Car assignment's: a gap above this many of the larger standard error


@dataclass(frozen=True)
class Contrast:
    """One result less another.

    Attributes:
        difference: Its interval is corrected for the other contrasts of the comparison.
        paired: Whether the two shared their seeds, run for run.
        standard_errors: The gap in units of the larger of the two standard errors.
        level: That of the interval.
        ranks: Where a run failed, and there is no difference of means, the test that decides in its place.
    """

    first: str
    second: str
    difference: Estimate
    paired: bool
    standard_errors: float
    level: float
    lower_is_better: bool = False
    ranks: RankTest | None = None

    @classmethod
    def between(
        cls, scores: Mapping[str, Any], *, paired: bool = True, level: float = 0.95, lower_is_better: bool = False
    ) -> Contrast:
        """The contrast of two labelled sets of scores, one number for each run, with NaN for a failed one."""
        (first, ours), (second, theirs) = ((label, np.asarray(values, float)) for label, values in scores.items())
        gap = difference(ours, theirs, paired, level)
        larger = np.maximum(estimate(ours).standard_error, estimate(theirs).standard_error)
        ranks = rank_test(ours, theirs, paired, -1 if lower_is_better else 1) if np.isnan(gap.mean) else None
        return cls(
            first, second, gap, paired, abs(gap.mean) / larger if larger > 0 else np.nan, level, lower_is_better, ranks
        )

    def reversed(self) -> Contrast:
        """The second less the first."""
        mean, error, low, high = self.difference
        ranks = self.ranks and RankTest(1 - self.ranks.superiority, self.ranks.p_value, not self.ranks.first_leads)
        return replace(
            self, first=self.second, second=self.first, difference=Estimate(-mean, error, -high, -low), ranks=ranks
        )

    @property
    def outcome(self) -> Literal["better", "worse", "unclear"]:
        """How the first did. It is clear if the interval excludes zero, or the test of ranks is significant."""
        if self.ranks:
            is_clear, first_leads = self.ranks.p_value < 1 - self.level, self.ranks.first_leads
        else:
            is_clear = self.difference.low > 0 or self.difference.high < 0
            first_leads = (self.difference.mean > 0) != self.lower_is_better
        if not is_clear:
            return "unclear"
        return "better" if first_leads else "worse"

    @property
    def winner(self) -> str | None:
        """The label of the better one, or None if that is unclear."""
        return {"better": self.first, "worse": self.second, "unclear": None}[self.outcome]

    @property
    def phrase(self) -> str:
        """What stands between the two in a sentence, such as "better by 0.12 (interval 0.05 to 0.19) than"."""
        gap = self.difference
        if self.ranks:
            evidence = f"by ranks (p = {self.ranks.p_value:.2g})"
        elif self.outcome == "unclear":
            evidence = f"({number(gap.mean, gap.standard_error)}, interval {gap.interval})"
        else:
            size, low, high = (number(abs(end), gap.standard_error) for end in (gap.mean, *sorted(gap[2:], key=abs)))
            evidence = f"by {size} (interval {low} to {high})"
        if self.outcome == "unclear":
            return f"not clearly different {evidence} from"
        return f"{self.outcome} {evidence} than"

    @property
    def sentence(self) -> str:
        """The outcome and its evidence, as a whole sentence."""
        return f"{self.first} is {self.phrase} {self.second}."

    @property
    def passes_rule(self) -> bool:
        """Whether the gap is significant by the assignment's rule."""
        return bool(self.standard_errors > RULE)

    @property
    def verdict(self) -> str:
        """The outcome in a few words, for a table."""
        verdict = "no clear difference" if self.winner is None else f"{self.winner} is better"
        if self.ranks:
            return f"{verdict} by ranks (p = {self.ranks.p_value:.2g})"
        return "no verdict" if np.isnan(self.difference.low) else verdict
