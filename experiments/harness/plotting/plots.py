"""Learning curves."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from experiments.harness.analysis.labels import labelled
from experiments.harness.plotting.figures import Figure, draw_curve, literal, new_figure
from rlglue import SettingsError

MAX_POINTS = 2000  # longer curves are averaged over blocks of episodes
_BANDS = {"mean": "pointwise 95% confidence interval", "runs": "middle 90% of single runs"}
_LABELS = {"returns": "Return per episode", "steps": "Steps per episode", "cumulative_reward": "Cumulative reward"}


def plot(
    *entries: Any,
    measure: str | None = None,
    band: str = "mean",
    log: bool = False,
    smooth: int = 1,
    title: str | None = None,
    path: str | Path | None = None,
) -> Figure:
    """The mean learning curves of results or sweeps, given one by one or as a dict with their labels.

    A curve ends where one of its runs does, so a diverged run is neither dropped nor averaged in.

    Args:
        measure: "returns", "steps", "cumulative_reward" or one of the experiment's own measures. The default is
            returns, or with `total_steps` the cumulative reward.
        band: "mean" for the confidence interval of the mean, "runs" for the spread of single runs.
        log: Use a logarithmic y axis.
        smooth: Average each run over this many trailing points first.
    """
    results = labelled(entries)
    if band not in _BANDS or smooth < 1 or not results:
        raise SettingsError('A plot needs a result, a band of "mean" or "runs", and smoothing of at least 1.')
    first = next(iter(results.values())).description
    measure = measure or ("cumulative_reward" if first["total_steps"] else "returns")
    counts = " or ".join(map(str, sorted({result.runs for result in results.values()})))
    note = f"Mean of {counts} runs; band: {_BANDS[band]}"
    if smooth > 1:
        note += f"; trailing mean of {smooth}"
    environments = " and ".join({result.environment_name: None for result in results.values()})
    figure, axes = new_figure(
        title or f"{next(iter(results)) if len(results) == 1 else 'Learning'} on {environments}", note
    )
    for position, (label, result) in enumerate(results.items()):
        x, values, x_label = _series(result, measure)
        if log and (values <= 0).any():
            raise SettingsError(f"A log axis needs positive values, and {measure} has others.")
        if result.failures:
            label += f" ({result.failures})"
        draw_curve(axes, _thinned(x), _thinned(trailing_mean(values, smooth)), label, position, band)
    axes.set(xlabel=x_label, ylabel=literal(_LABELS.get(measure, measure)) + (" (log scale)" if log else ""))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=(1, 2, 5, 10)))
    if log:
        plain_log_axis(axes)
    figure.legend_below()
    return figure.save(path)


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
    sums = np.cumsum(values, axis=-1, dtype=float)
    sums[..., window:] -= sums[..., :-window].copy()
    return sums / np.minimum(np.arange(1, values.shape[-1] + 1), window)


def _thinned(values: np.ndarray) -> np.ndarray:
    length = values.shape[-1]
    starts = np.arange(0, length, max(1, -(-length // MAX_POINTS)))
    return np.add.reduceat(values, starts, axis=-1) / np.diff(starts, append=length) if length > MAX_POINTS else values


def _series(result: Any, measure: str) -> tuple[np.ndarray, np.ndarray, str]:
    """The x values, a row of y values for each run, and the x label."""
    if measure in ("returns", "steps"):
        values = getattr(result, measure)
        if result.description["total_steps"]:  # the end of the run cut the last episode short
            values, last = values.astype(float), (np.arange(result.runs), result.data["episodes"] - 1)
            values[last] = np.where(result.cut_off[last], np.nan, values[last])
        return np.arange(1, values.shape[1] + 1), values, "Episode"
    if measure == "cumulative_reward" and result.description["total_steps"]:
        return result.curve_steps, result.cumulative_reward, "Step"
    curves = [name for name, taken in result.description["measures"].items() if taken["every"] != "run"]
    if measure not in curves or result.measures[measure].ndim != 2:
        known = ["returns", "steps", *curves]
        if result.description["total_steps"]:
            known.append("cumulative_reward")
        raise SettingsError(f"{result.name} has no curve of single numbers called {measure!r}. Try {', '.join(known)}.")
    values, every = result.measures[measure], result.description["measures"][measure]["every"]
    count = np.arange(1, values.shape[1] + 1)
    return (count, values, "Episode") if every == "episode" else (count * every, values, "Step")
