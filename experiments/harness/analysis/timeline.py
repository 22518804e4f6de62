"""When things happened in each run. Runs differ in their numbers of episodes or of steps, so their rows are padded."""

from typing import Any

import numpy as np


def times_taken(result: Any, measure: str) -> np.ndarray:
    """How many entries of each run's row of a measure are real."""
    values, every = result.measures[measure], period_of(result, measure)
    if every == "run":
        return np.full(result.runs, values.shape[1] if values.ndim > 1 else 1)
    counts = result.data["episodes"] if every == "episode" else result.total("steps") // every
    return np.minimum(counts, values.shape[1]).astype(int)


def period_of(result: Any, measure: str) -> Any:
    """A measure's `every`. A trial's arrays, and those derived from a result, come once a run."""
    return result.description["measures"][measure]["every"] if f"measure.{measure}" in result.data else "run"


def is_real(counts: np.ndarray, width: int) -> np.ndarray:
    """Shape (runs, width): whether an entry is among the first `counts` of its row."""
    return np.arange(width) < counts[:, None]


def last_of(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The last real entry of each row, or NaN if it has none."""
    if not values.shape[1]:
        return np.full(len(values), np.nan)
    return np.where(counts > 0, values[np.arange(len(values)), counts - 1], np.nan)


def whole_episodes(result: Any, name: str) -> np.ndarray:
    """Each episode's "returns" or "steps", with a fair value for the one that the end of `total_steps` cut short.

    The episode before stands in for that stump, unless the stump is already as long. So a stump neither bends the end
    of a curve, nor hides an agent that got stuck.
    """
    steps, values = result.column("steps"), result.column(name).astype(float)
    values[steps == 0] = np.nan
    if result.description["total_steps"]:
        runs = np.flatnonzero((result.data["episodes"] > 1) & ~result.diverged & ~result.exhausted)
        last = result.data["episodes"][runs] - 1
        is_stump = result.column("cut_off")[runs, last] & (steps[runs, last] < steps[runs, last - 1])
        values[runs, last] = values[runs, last - is_stump]
    return values
