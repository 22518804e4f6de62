"""Sensitivity curves, or parameter studies: the mean score against one setting, with a curve for each label."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from experiments.harness.analysis.curves import bounds_of
from experiments.harness.analysis.labels import by_condition, listed, numbered
from experiments.harness.analysis.scores import Score, ScoreLike, chosen_score
from experiments.harness.analysis.statistics import estimate
from experiments.harness.analysis.tables import settings_text, value_text
from experiments.harness.plotting.figures import (
    CUT,
    UNKNOWN,
    Bounds,
    leaves_range,
    legend_text,
    literal,
    possible_range,
    style_of,
)
from experiments.harness.plotting.panel import Panel
from experiments.harness.plotting.plots import plain_log_axis
from experiments.harness.search.spaces import are_numbers
from rlglue import SettingsError
from rlglue.errors import suggestion

MAX_LEVELS = 16  # a setting with more values than this was sampled, and is drawn as points
MAX_TICKS = 7
FAILED = "×: some run failed, so there is no mean"
Points = Sequence[tuple[Any, np.ndarray]]  # a setting's value, and the score of each run


def plot_sensitivity(
    *entries: Any,
    setting: str | None = None,
    by: str | None = None,
    score: ScoreLike = None,
    score_name: str | None = None,
    lower_is_better: bool = False,
    bounds: Bounds | None = None,
    log: bool = False,
    log_x: bool | None = None,
    title: str | None = None,
    ax: Any = None,
    path: str | Path | None = None,
) -> Any:
    """Several sensitivity curves on one pair of axes. A point where a run failed has no mean, and is marked ×.

    Args:
        entries: Sweeps, one by one or as a dict with their labels. In place of a sweep, that dict may hold a dict from
            each value of the setting to a result, or to the score of each run.
        setting: What goes along the x axis. A sweep's point is the best over its other settings.
        by: Give each value of this setting a curve of its own. The environment's settings always get that.
        score, score_name: By default what the sweeps were tuned on, or the results' own.
        lower_is_better: The direction of bare per-run scores. The × of a failure stands at the worse edge.
        bounds: The least and the most that the score can be.
        log, log_x: Logarithmic y and x axes. By default x is one if its values span a factor of ten.
        ax: Draw on these matplotlib axes, and not in a new figure.
    """
    given = _labelled(entries)
    sweeps = [entry.rows for entry in given.values() if hasattr(entry, "rows")]
    if sweeps:
        setting = _setting_of(sweeps, setting, by)
    results = [row.result for rows in sweeps for row in rows]
    results += [item for entry in given.values() if isinstance(entry, Mapping) for item in entry.values()]
    results = [result for result in results if hasattr(result, "description")]
    chosen = _score_of(sweeps, results, score)
    curves: dict[str, Points] = {}
    remarks = ["bars: 95% confidence intervals"]
    for label, entry in given.items():
        if isinstance(entry, Mapping):
            curves[label] = [(value, _scores_in(item, chosen)) for value, item in entry.items()]
            continue
        for within, points in sweep_curves(entry.rows, str(setting), by, None if score is None else chosen).items():
            curves[", ".join(filter(None, [label if len(given) > 1 or not within else "", within]))] = points
        remarks.append("on the selection seeds")
        if any(key not in (setting, by) and not key.startswith("env.") for key in varied_keys(entry.rows)):
            remarks.append("the best over the other settings")
    every_point = [scores for points in curves.values() for _, scores in points]
    if any(np.isnan(scores).any() for scores in every_point):
        remarks.append(FAILED)
    if log and any((scores <= 0).any() for scores in every_point):
        raise SettingsError("A log axis needs positive values, and the scores have others.")
    panel = Panel(ax)
    limits = bounds or (score_bounds(results, chosen) if chosen else UNKNOWN)
    seen = np.concatenate(every_point)
    if tuple(limits) == UNKNOWN and any(leaves_range(scores, seen) for scores in every_point):
        remarks.insert(1, CUT)
    lines = draw_all(
        panel.axes, curves, panel.position, limits, log_x, chosen.lower_is_better if chosen else lower_is_better
    )
    for line, points in zip(lines, curves.values(), strict=True):
        panel.note(line, [len(scores) for _, scores in points], remarks)
    y_label = literal(score_name or (chosen.heading if chosen else "score")) + (" (log scale)" if log else "")
    panel.axes.set(xlabel=literal(setting or "setting"), ylabel=y_label)
    if log:
        plain_log_axis(panel.axes)
    environments = " and ".join(dict.fromkeys(result.environment_name for result in results))
    return panel.finish(title, f"Sensitivity to {setting or 'a setting'}{environments and ' on '}{environments}", path)


def _labelled(entries: Sequence[Any]) -> dict[str, Any]:
    found = listed(entries)
    if not found or not all(getattr(entry, "rows", None) or (isinstance(entry, Mapping) and entry) for entry in found):
        raise SettingsError("Sensitivity curves need sweeps, or a dict such as {label: {value: result}}.")
    if len(entries) == 1 and isinstance(entries[0], Mapping):
        return {str(label): entry for label, entry in by_condition(entries[0]).items()}
    return by_condition(numbered([getattr(entry, "name", "curve") for entry in entries], entries))


def _setting_of(sweeps: Sequence[Sequence[Any]], setting: str | None, by: str | None) -> str:
    """The setting asked for, or else the first that every sweep varied."""
    keys = [list(dict.fromkeys(key for row in rows for key in row.settings)) for rows in sweeps]
    shared = [key for key in keys[0] if all(key in others for others in keys)]
    for key in filter(None, (setting, by)):
        if key not in shared:
            raise SettingsError(f"Not every sweep varied {key!r}.{suggestion(key, shared)}")
    choices = [key for key in [*varied_keys(sweeps[0]), *shared] if key in shared and key != by]
    if not (setting or choices):
        raise SettingsError("The sweeps have no setting in common to draw against.")
    return setting or min(choices, key=lambda key: key.startswith("env."))


def _score_of(sweeps: Sequence[Sequence[Any]], results: Sequence[Any], given: ScoreLike) -> Score | None:
    if given is not None or not sweeps:
        return chosen_score(given, results) if results else None
    if len({(rows[0].score.name, rows[0].score.heading) for rows in sweeps}) > 1:
        raise SettingsError("The sweeps were tuned on different scores. Say which to draw, as score= or --score.")
    return sweeps[0][0].score


def _scores_in(item: Any, score: Score | None) -> np.ndarray:
    scores = item.scores(score) if hasattr(item, "description") else np.asarray(item, float)
    if scores.ndim != 1 or not len(scores):
        raise SettingsError(f"Each point needs one score for each run, not an array of shape {scores.shape}.")
    return np.where(np.isfinite(scores), scores, np.nan)


def score_bounds(results: Sequence[Any], score: Score) -> Bounds:
    """The score's possible range, if all the results state the same."""
    stated = {bounds_of(result, score.measure or score.name) for result in results}
    return stated.pop() if len(stated) == 1 else UNKNOWN


def levels_of(values: Sequence[Any]) -> list[Any]:
    """The distinct values, in order of size if they are numbers."""
    distinct = list({value_text(value): value for value in values}.values())
    return sorted(distinct) if are_numbers(distinct) else distinct


def varied_keys(rows: Sequence[Any]) -> list[str]:
    keys = dict.fromkeys(key for row in rows for key in row.settings)
    return [key for key in keys if len(levels_of([row.settings.get(key) for row in rows])) > 1]


def sweep_curves(rows: Sequence[Any], key: str, by: str | None = None, score: Score | None = None) -> dict[str, Points]:
    """A sweep's best row at each value of a setting. Conditions are never ranked together: each has its own curve."""
    apart = [other for other in varied_keys(rows) if other != key and (other == by or other.startswith("env."))]
    best: dict[str, dict[str, tuple[float, Any, np.ndarray]]] = {}
    for row in rows:
        scores, value = row.scores if score is None else row.result.scores(score), row.settings.get(key)
        merit = -np.inf if np.isnan(scores).any() else (score or row.score).sign * scores.mean()
        curve = best.setdefault(settings_text({name: row.settings.get(name) for name in apart}) if apart else "", {})
        if value_text(value) not in curve or merit > curve[value_text(value)][0]:
            curve[value_text(value)] = merit, value, scores
    return {label: [point[1:] for point in curve.values()] for label, curve in best.items()}


def draw_all(
    axes: Any,
    curves: Mapping[str, Points],
    position: int = 0,
    bounds: Bounds = UNKNOWN,
    log_x: bool | None = None,
    lower_is_better: bool = False,
) -> list[Any]:
    """Draw the curves in the styles from `position` on, and return their lines."""
    levels = levels_of([value for points in curves.values() for value, _ in points])
    is_numeric = are_numbers(levels) and bool(np.isfinite(levels).all())
    if log_x and not (is_numeric and levels[0] > 0):
        raise SettingsError("A log axis needs positive values, and the setting has others.")
    places = {value_text(level): level if is_numeric else at for at, level in enumerate(levels)}
    limits = possible_range(np.concatenate([scores for points in curves.values() for _, scores in points]), bounds)
    lines = []
    for at, (label, points) in enumerate(curves.items(), position):
        placed = {places[value_text(value)]: scores for value, scores in points}
        is_joined = are_numbers(levels) and _is_grid(placed)
        lines.append(draw_scores(axes, placed, label, at, limits, is_joined, lower_is_better))
    is_log = log_x or (log_x is None and is_numeric and levels[0] > 0 and levels[-1] / levels[0] >= 10)
    if is_log and axes.get_xscale() != "log":  # setting it again would drop an earlier curve's ticks
        axes.set_xscale("log")
    if (len(levels) <= MAX_TICKS and not position) or not is_numeric:
        rotation = 90 if len(levels) > 4 and not is_numeric else 0
        axes.set_xticks(list(places.values()), list(map(tick_text, levels)), rotation=rotation)
        axes.set_xticks([], minor=True)
    axes.margins(x=0.05 if is_numeric else 0.5 / len(levels))
    return lines


def _is_grid(placed: Mapping[float, Any]) -> bool:
    """Whether the values are few, or evenly spaced on a plain or a log axis. Random samples are neither."""
    x = np.sort(list(placed))
    gaps = [np.diff(x), *([np.diff(np.log(x))] if x[0] > 0 else [])]
    return len(x) <= MAX_LEVELS or any(gap.max() <= 10 * gap.min() for gap in gaps)


def draw_scores(
    axes: Any,
    scores: Mapping[float, Any],
    label: str,
    position: int = 0,
    bounds: Bounds = UNKNOWN,
    is_joined: bool = True,
    lower_is_better: bool = False,
) -> Any:
    """Draw one curve from each x's per-run scores, with 95% intervals, and return its line.

    Where a score is NaN the line has a gap, and a cross stands at the worse edge of the axes.
    """
    x = np.array(sorted(scores))
    runs = [_scores_in(scores[value], None) for value in sorted(scores)]
    mean, _, low, high = np.array([estimate(values) for values in runs]).T
    low, high = np.clip([low, high], *possible_range(np.concatenate(runs), bounds))
    colour, dash = style_of(position)
    size = 4 if len(x) <= MAX_LEVELS or not is_joined else 2
    style = {"linestyle": dash if is_joined else "", "marker": "o", "markersize": size, "color": colour}
    [line] = axes.plot(x, mean, label=legend_text(label), **style)
    bars = {"capsize": 2} if len(x) <= MAX_LEVELS else {"elinewidth": 0.6, "alpha": 0.4}
    axes.errorbar(x, mean, np.maximum([mean - low, high - mean], 0), fmt="none", color=colour, **bars)
    failed, height = x[np.isnan(mean)], 0.03 + 0.025 * (position % 8)
    height = 1 - height if lower_is_better else height
    axes.plot(failed, np.full(len(failed), height), "x", color=colour, transform=axes.get_xaxis_transform())
    axes.grid(visible=True, alpha=0.25)
    return line


def tick_text(level: Any) -> str:
    return f"{level:.3g}" if isinstance(level, float) else literal(value_text(level))
