"""Learning curves."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from experiments.harness.analysis.curves import Curves, bounds_of, curves_of, default_measure, drawable
from experiments.harness.analysis.labels import labelled
from experiments.harness.analysis.scores import ScoreLike, remembered_score, score_of
from experiments.harness.plotting.figures import CUT, UNKNOWN, draw_curve, leaves_range, literal
from experiments.harness.plotting.panel import Panel
from rlglue import SettingsError

MAX_POINTS = 2000  # longer curves are averaged over blocks of episodes
_BANDS = {"mean": "pointwise 95% confidence interval", "runs": "middle 90% of single runs"}
_LABELS = {
    "returns": "Return per episode",
    "steps": "Steps per episode",
    "cumulative_reward": "Cumulative reward",
    "reward_rate": "Reward per step",
}
_BEHIND = {"mean_return": "returns", "final_return": "returns", "reward_rate": "reward_rate", "steps": "steps"}


def plot(
    *entries: Any,
    measure: str | None = None,
    x: str | None = None,
    score: ScoreLike = None,
    band: str = "mean",
    log: bool = False,
    log_x: bool = False,
    smooth: int = 1,
    title: str | None = None,
    ax: Any = None,
    path: str | Path | None = None,
) -> Any:
    """The mean learning curves of results or sweeps, given one by one or as a dict with their labels.

    A curve goes on to the end of the longest run. It is faint where a shorter run has ended and keeps its last value.
    It ends where a run failed, so that run is neither dropped nor averaged in.

    Args:
        measure: "returns", "steps", "reward_rate", "cumulative_reward" or one of the experiment's own measures. The
            default is what the score is made from. With no score it is returns, or with `total_steps` and no `x` the
            cumulative reward.
        x: "episodes" or "steps". Against steps, each step has the return of the episode that it belongs to.
        score: Draw what this score is made from, in place of the results' own.
        band: "mean" for the confidence interval of the mean, "runs" for the spread of single runs.
        log, log_x: Use a logarithmic y axis, or x axis.
        smooth: Average each run over this many trailing points first.
        ax: Draw on these matplotlib axes, and not in a new figure.
    """
    results = labelled(entries)
    if band not in _BANDS or smooth < 1 or not results:
        raise SettingsError('A plot needs a result, a band of "mean" or "runs", and smoothing of at least 1.')
    if measure is None:
        measure, x = _behind_score(list(results.values()), score, x)
    curves = {label: curves_of(result, measure, x, log_x) for label, result in results.items()}
    if len({found.unit for found in curves.values()}) > 1:
        curves = {label: curves_of(result, measure, "steps", log_x) for label, result in results.items()}
    if log and any((found.values <= 0).any() for found in curves.values()):
        raise SettingsError(f"A log axis needs positive values, and {measure} has others.")
    panel = Panel(ax)
    for label, result in results.items():
        found, remarks = curves[label], [f"band: {_BANDS[band]}"]
        if smooth > 1:
            remarks.append(f"trailing mean of {smooth}")
        if (found.x > found.first_end).any():
            remarks.append("faint: runs that have ended keep their last value")
        name = f"{label} ({result.failures})" if result.failures else label
        points = _points(found, smooth, log_x)
        if band == "mean" and bounds_of(result, measure) == UNKNOWN and leaves_range(points[1]):
            remarks.insert(1, CUT)
        line = draw_curve(panel.axes, *points, name, panel.position, band, bounds_of(result, measure), found.first_end)
        panel.note(line, [result.runs], remarks)
    _label_axes(
        panel.axes, "Episode" if found.unit == "episodes" else "Step", _LABELS.get(measure, measure), log, log_x
    )
    environments = " and ".join({result.environment_name: None for result in results.values()})
    subject = next(iter(results)) if len(results) == 1 and ax is None else "Learning"
    return panel.finish(title, f"{subject} on {environments}", path)


def _behind_score(results: list[Any], given: ScoreLike, x: str | None) -> tuple[str, str | None]:
    """The quantity that the score summarises, and what to draw it against."""
    first = results[0]
    if given is not None:
        score = score_of(given)
    elif len({result.remembered.score for result in results if result.remembered}) == 1:
        score = remembered_score(results) or first.score
    else:
        return default_measure(first, x), x
    by_step = x or ("steps" if first.description["total_steps"] else None)
    if score.measure and (given is not None or score.measure in drawable(first)):
        return score.measure, x
    if score.name in _BEHIND:
        return _BEHIND[score.name], by_step
    return default_measure(first, x), x


def _points(curves: Curves, smooth: int, log_x: bool) -> tuple[np.ndarray, np.ndarray]:
    """About `MAX_POINTS` at most. The value before learning is mixed with no other, and a log axis has no 0."""
    start = int(len(curves.x) > 0 and curves.x[0] == 0)
    x, values = curves.x[start:], trailing_mean(curves.values[:, start:], smooth)
    if len(x) > MAX_POINTS:
        if log_x:
            starts = np.unique(np.geomspace(1, len(x), MAX_POINTS).astype(int)) - 1
        else:
            starts = np.arange(0, len(x), -(-len(x) // MAX_POINTS))
        x, values = (np.add.reduceat(row, starts, axis=-1) / np.diff(starts, append=len(x)) for row in (x, values))
    if start and not log_x:
        return np.append(0, x), np.column_stack([curves.values[:, 0], values])
    return x, values


def _label_axes(axes: Any, x_label: str, y_label: str, log: bool, log_x: bool) -> None:
    axes.set_xlabel(x_label + (" (log scale)" if log_x else ""))
    axes.set_ylabel(literal(y_label) + (" (log scale)" if log else ""))
    if log_x:
        axes.set_xscale("log")
    elif axes.get_xscale() == "linear":
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=(1, 2, 5, 10)))
    if log:
        plain_log_axis(axes)


def plain_log_axis(axes: Any) -> None:
    """A logarithmic y axis labelled 100, 200, 500, ..., and not stretched by a band that nears zero."""
    axes.set_yscale("log")
    curves = [np.asarray(line.get_ydata(), float) for line in axes.lines if line.get_transform() == axes.transData]
    lowest = min((np.nanmin(curve, initial=np.inf) for curve in curves), default=np.inf)
    if 0 < lowest < np.inf:
        axes.set_ylim(bottom=max(axes.get_ylim()[0], lowest / 2))
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())


def trailing_mean(values: np.ndarray, window: int) -> np.ndarray:
    """Along the last axis, the mean of each point and up to `window` − 1 before it."""
    if window == 1:
        return values
    is_gap = ~np.isfinite(values)  # a gap spoils the windows that hold it, and no later one
    sums, gaps = both = np.cumsum([np.where(is_gap, 0, values), is_gap], axis=-1, dtype=float)
    both[..., window:] -= both[..., :-window].copy()
    return np.where(gaps > 0, np.nan, sums) / np.minimum(np.arange(1, values.shape[-1] + 1), window)
