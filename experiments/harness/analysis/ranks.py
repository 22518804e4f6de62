"""Statistics that need only the order of runs. A failed run, whose score is NaN, ranks below every other."""

from typing import NamedTuple

import numpy as np
lazy from scipy import stats

from experiments.harness.analysis.statistics import number


class Quartiles(NamedTuple):
    """Scores of actual runs, a quarter, half and three quarters of the way from worst to best. NaN is a failed run."""

    worse: float
    median: float
    better: float

    def __str__(self) -> str:
        if np.isnan(self.better):
            return "the median and both quartiles are failed runs"
        worse, median, better = ("a failed run" if np.isnan(value) else number(value) for value in self)
        return f"median {median}, quartiles {worse} and {better}"


class RankTest(NamedTuple):
    """Whether one result's runs tend to beat another's.

    Attributes:
        superiority: The chance that a run of the first beats a run of the second, with ties counted half.
        p_value: Two-sided.
        first_leads: The direction that the test points in.
    """

    superiority: float
    p_value: float
    first_leads: bool


def _merits(scores: np.ndarray, sign: int) -> np.ndarray:
    return np.where(np.isnan(scores), -np.inf, sign * scores)


def quartiles(scores: np.ndarray, sign: int = 1) -> Quartiles:
    """`sign` is −1 where lower scores are better."""
    merits = np.quantile(_merits(scores, sign), [0.25, 0.5, 0.75], method="inverted_cdf")
    return Quartiles(*np.where(np.isfinite(merits), sign * merits, np.nan).tolist())


def rank_test(first: np.ndarray, second: np.ndarray, paired: bool, sign: int = 1) -> RankTest:
    """Mann and Whitney's test. For runs that share their seeds, Wilcoxon's on the differences of joint ranks."""
    ours, theirs = np.split(stats.rankdata(_merits(np.concatenate([first, second]), sign)), [len(first)])
    superiority = float((ours.mean() - (len(ours) + 1) / 2) / len(theirs))
    if not (paired and len(ours) == len(theirs)):
        is_tied = np.ptp([*ours, *theirs]) == 0
        return RankTest(
            superiority, 1.0 if is_tied else float(stats.mannwhitneyu(ours, theirs).pvalue), superiority > 0.5
        )
    gaps = (ours - theirs)[ours != theirs]
    if not len(gaps):
        return RankTest(superiority, 1.0, False)
    # With ties SciPy would try every permutation of up to 13 pairs. The table for no ties is quick, and cautious.
    p_value = stats.wilcoxon(gaps, method="exact" if len(gaps) <= 50 else "approx").pvalue
    return RankTest(superiority, float(p_value), bool(np.sign(gaps) @ stats.rankdata(abs(gaps)) > 0))
