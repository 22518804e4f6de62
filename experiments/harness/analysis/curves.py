"""A result's learning curves as arrays: a row for each run, on one x axis, over the whole of every run."""

from typing import Any, NamedTuple

import numpy as np

from experiments.harness.analysis.timeline import is_real, last_of, period_of, times_taken, whole_episodes
from experiments.harness.record import CURVE_POINTS, FINISHED, curve_steps
from rlglue import SettingsError

BY_EPISODE = ("returns", "steps", "reward_rate")


class Curves(NamedTuple):
    """A run that finished before the longest keeps its last value. One that failed is NaN from there on.

    Attributes:
        unit: What x counts: "episodes" or "steps".
        values: Shape (runs, len(x)).
        first_end: The x at which the shortest finished run ended.
    """

    unit: str
    x: np.ndarray
    values: np.ndarray
    first_end: float


def default_measure(result: Any, unit: str | None) -> str:
    """The returns. With `total_steps` the cumulative reward, or against steps the rate if no episode ever ended."""
    if not result.description["total_steps"]:
        return "returns"
    if unit is None:
        return "cumulative_reward"
    return "reward_rate" if unit == "steps" and result.data["episodes"].max() <= 1 else "returns"


def drawable(result: Any) -> list[str]:
    """The experiment's own measures that are one number, taken repeatedly."""
    return [name for name, values in result.measures.items() if period_of(result, name) != "run" and values.ndim == 2]


def bounds_of(result: Any, measure: str | None) -> tuple[Any, Any]:
    """The least and the most that a quantity can be, as far as the experiment says."""
    if measure in result.description["measures"]:
        return tuple(result.description["measures"][measure].get("bounds", (None, None)))
    if measure == "steps" and result.has_episodes:
        limits = (result.description[key] for key in ("max_steps", "total_steps", "step_budget"))
        return 1, min(filter(None, limits), default=None)
    return None, None


def curves_of(result: Any, measure: str, unit: str | None = None, is_log: bool = False) -> Curves:
    """One quantity against "episodes" or "steps", by default whichever it was recorded by.

    Args:
        is_log: Space the points for a logarithmic axis, where there is a choice.
    """
    if unit not in (None, "episodes", "steps"):
        raise SettingsError(f'A curve is drawn against "episodes" or "steps", not {unit!r}.')
    total_steps = result.description["total_steps"]
    own = drawable(result)
    if measure in own and measure not in ("returns", "steps"):
        return _of_measure(result, measure, unit, is_log)
    if total_steps and measure in ("cumulative_reward", "reward_rate") and unit != "episodes":
        x, values = result.curve_steps, result.cumulative_reward
        if measure == "reward_rate":
            values = np.diff(values, prepend=0) / np.diff(x, prepend=0)
        return Curves("steps", x, values, total_steps)
    if measure == "cumulative_reward" and total_steps:
        return _by_count(result, "episodes", result.column("returns").cumsum(axis=1), result.data["episodes"])
    if measure not in BY_EPISODE:
        known = [*BY_EPISODE, *own, *(["cumulative_reward"] if total_steps else [])]
        raise SettingsError(f"{result.name} has no curve of single numbers called {measure!r}. Try {', '.join(known)}.")
    if measure == "reward_rate":
        values = whole_episodes(result, "returns") / whole_episodes(result, "steps")
    else:
        values = whole_episodes(result, measure)
    if unit == "steps":
        return _spread_over_steps(result, values, is_log)
    missing = max(0, (result.description["episodes"] or 0) - values.shape[1])
    values = np.pad(values, [(0, 0), (0, missing)], constant_values=np.nan)
    return _by_count(result, "episodes", values, result.data["episodes"])


def _of_measure(result: Any, name: str, unit: str | None, is_log: bool) -> Curves:
    values, every, counts = result.measures[name], period_of(result, name), times_taken(result, name)
    if every != "episode" and unit == "episodes":
        raise SettingsError(f"{name} was taken every {every:,} steps, so it is drawn against steps.")
    initial = result.initial.get(name)
    if every == "episode" and unit == "steps":
        return _latest_by_step(result, values, counts, initial, is_log)
    if initial is not None:
        values, counts = np.column_stack([initial, values]), counts + 1
    unit, period = ("episodes", 1) if every == "episode" else ("steps", every)
    return _by_count(result, unit, values, counts, period, first=1 if initial is None else 0)


def _is_finished(result: Any) -> np.ndarray:
    return result.data["status"] == FINISHED


def _first_end(result: Any, ends: np.ndarray) -> float:
    return float(np.min(ends[_is_finished(result)].astype(float), initial=np.inf))


def _by_count(result: Any, unit: str, values: np.ndarray, counts: Any, period: int = 1, first: int = 1) -> Curves:
    """Entry k of every run lies at the same x."""
    after = np.where(_is_finished(result), last_of(values, counts), np.nan)
    values = np.where(is_real(counts, values.shape[1]), values, after[:, None])
    x = period * (first + np.arange(values.shape[1]))
    return Curves(unit, x, values, _first_end(result, period * (first + counts - 1)))


def _marks(result: Any, is_log: bool) -> np.ndarray:
    """Step counts up to the end of the longest run."""
    longest = result.description["total_steps"] or max(int(result.total("steps").max()), 1)
    return np.unique(np.geomspace(1, longest, CURVE_POINTS).round()) if is_log else curve_steps(longest)


def _spread_over_steps(result: Any, values: np.ndarray, is_log: bool) -> Curves:
    """Each step has the value of the episode that it belongs to, and a point is the mean since the last."""
    marks, steps = _marks(result, is_log), result.column("steps")
    edges, rows = np.append(0, marks), np.full((result.runs, len(marks)), np.nan)
    for run, (count, is_finished) in enumerate(zip(result.data["episodes"], _is_finished(result), strict=True)):
        if count:
            own, lengths = values[run, :count], steps[run, :count].copy()
            if is_finished:
                lengths[-1] += marks[-1] - lengths.sum()
            area = np.interp(
                edges, np.append(0, lengths.cumsum()), np.append(0, (own * lengths).cumsum()), right=np.nan
            )
            rows[run] = np.clip(np.diff(area) / np.diff(edges), own.min(), own.max())  # against rounding
    return Curves("steps", marks, rows, _first_end(result, result.total("steps")))


def _latest_by_step(result: Any, values: np.ndarray, counts: np.ndarray, initial: Any, is_log: bool) -> Curves:
    """A measure that is taken after each episode keeps its value until the next one ends."""
    marks, totals = _marks(result, is_log), result.total("steps")
    if initial is None:
        initial = np.full(result.runs, np.nan)
    else:
        marks = np.append(0, marks)
    ends, values = result.column("steps").cumsum(axis=1), np.column_stack([initial, values])
    rows = np.array([values[run, ends[run, :count].searchsorted(marks, "right")] for run, count in enumerate(counts)])
    rows[~_is_finished(result)[:, None] & (marks > totals[:, None])] = np.nan
    return Curves("steps", marks, rows, _first_end(result, totals))
