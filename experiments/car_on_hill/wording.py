"""Phrases that follow from the numbers."""

from typing import Any

import numpy as np

from experiments.harness.analysis.statistics import difference, estimate


def mean_text(scores: Any) -> str:
    """The mean over runs with its standard error, or how many runs have no score."""
    if failed := np.isnan(scores).sum():
        return f"{failed} of {len(scores)} diverged"
    found = estimate(scores)
    return f"{found.mean:z.3f} ± {found.standard_error:.3f}"


def against(first: Any, second: Any) -> str:
    """Such as "better than", with the evidence, for two learners whose run i had the same seeds."""
    gap = difference(first, second, paired=True)
    if np.isnan(gap.mean):
        return "not comparable, since a run diverged, with"
    if not (gap.low > 0 or gap.high < 0):
        return f"not clearly different ({gap.mean:+z.3f}, interval {gap.low:+z.3f} to {gap.high:+z.3f}) from"
    low, high = sorted((abs(gap.low), abs(gap.high)))
    return f"{'better' if gap.mean > 0 else 'worse'} by {abs(gap.mean):.3f} (interval {low:.3f} to {high:.3f}) than"


def span(values: Any) -> str:
    """The range of some counts."""
    low, high = np.min(values), np.max(values)
    return f"{low:,.0f}" if low == high else f"{low:,.0f} to {high:,.0f}"
