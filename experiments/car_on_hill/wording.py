"""Numbers as the report and the summary show them."""

import numpy as np

from experiments import Sweep
from experiments.harness.analysis.statistics import estimate
from experiments.harness.analysis.tables import settings_text
from experiments.harness.analysis.verdicts import Contrast


def mean_text(scores: np.ndarray) -> str:
    """The mean over runs with its standard error, or how many runs have no score."""
    if failed := np.isnan(scores).sum():
        return f"{failed} of {len(scores)} diverged"
    found = estimate(scores)
    return f"{found.mean:z.3f} ± {found.standard_error:.3f}"


def against(first: np.ndarray, second: np.ndarray) -> str:
    """Such as "better than", with the evidence, for two learners whose run i had the same seeds."""
    return Contrast.between({"first": first, "second": second}).phrase


def span(values: np.ndarray) -> str:
    """The range of some counts."""
    low, high = np.min(values), np.max(values)
    return f"{low:,.0f}" if low == high else f"{low:,.0f} to {high:,.0f}"


def selection_scores(sweep: Sweep) -> dict[str, np.ndarray]:
    """Each candidate's score on each selection seed."""
    return {settings_text(row.settings): row.scores for row in sweep.rows}
