"""Numbers as the report and the summary show them."""

import numpy as np

from experiments.harness.analysis.statistics import estimate
from experiments.harness.analysis.tables import settings_text
from experiments.harness.analysis.verdicts import Contrast
from experiments.harness.search.screening import Row

NEGLIGIBLE = 0.005  # about 1% of the optimum, and a quarter of what one wasted transition costs


def mean_text(scores: np.ndarray) -> str:
    """The mean over runs with its standard error, or how many runs have no score."""
    if failed := np.isnan(scores).sum():
        return f"{failed} of {len(scores)} diverged"
    found = estimate(scores)
    return f"{found.mean:z.3f} ± {found.standard_error:.3f}"


def gain(first: np.ndarray, second: np.ndarray) -> str:
    """Such as "+0.116 (0.051 to 0.197), better", for two learners whose run i had the same seeds."""
    contrast = Contrast.between({"first": first, "second": second})
    mean, _, low, high = contrast.difference
    if np.isnan(mean):
        return f"{contrast.outcome}, by ranks"
    verdict = "negligible" if max(-low, high) < NEGLIGIBLE else contrast.outcome
    return f"{mean:+z.3f} ({low:z.3f} to {high:z.3f}), {verdict}"


def span(values: np.ndarray, form: str = ",.0f") -> str:
    """The range of some numbers, which by default are counts."""
    low, high = format(np.min(values), form), format(np.max(values), form)
    return low if low == high else f"{low} to {high}"


def rough(value: float) -> str:
    """Two significant digits, written out."""
    return f"{float(f'{value:.2g}'):,.10g}"


def selection_scores(searches: dict[str, list[Row]]) -> dict[str, dict[str, np.ndarray]]:
    """In each search, each candidate's score on each selection seed."""
    return {name: {settings_text(row.settings): row.scores for row in rows} for name, rows in searches.items()}
