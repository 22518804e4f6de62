"""Sensitivity curves and heat maps of a sweep."""

from pathlib import Path
from typing import Any

import numpy as np

from experiments.harness.analysis.statistics import number
from experiments.harness.analysis.tables import value_text
from experiments.harness.plotting.figures import COLOURS, Figure, literal, new_figure
from experiments.harness.search.screening import Row
from experiments.harness.search.spaces import are_numbers

MAX_LEVELS = 16  # a setting with more values than this was sampled, and is drawn as points


def plot_sweep(tried: list[Row], path: str | Path | None = None, title: str | None = None) -> Figure:
    """A panel for each varied setting, and a heat map of the first two that lie on a grid.

    Each point or cell is the best over the other settings.
    """
    keys = list({key: None for row in tried for key in row.settings})
    keys = [key for key in keys if len(_levels(tried, key)) > 1] or keys[:1]
    on_grid = [key for key in keys if len(_levels(tried, key)) <= MAX_LEVELS][:2]
    panels = len(keys) + 1 if len(on_grid) == 2 else len(keys)
    columns, first = min(panels, 3), tried[0].result
    rows = -(-panels // columns)
    failed = sum(bool(row.failures) for row in tried)
    note = f"Mean of {first.runs} runs on the selection seeds, with 95% confidence intervals"
    if len(keys) > 1:
        note += "; the best over the other settings"
    if failed:
        note += f"; {failed} of {len(tried)} settings failed (×)"
    title = title or f"Sensitivity of {first.name} on {first.environment_name}"
    figure, grid = new_figure(title, note, rows, columns, (max(7.0, 4.4 * columns), 1 + 3.5 * rows), squeeze=False)
    for axes, key in zip(grid.flat, keys, strict=False):
        draw_sensitivity(axes, tried, key)
    if len(on_grid) == 2:
        draw_heat_map(grid.flat[len(keys)], tried, *on_grid)
    for axes in grid.flat[panels:]:
        axes.remove()
    return figure.save(path)


def _levels(rows: list[Row], key: str) -> list[Any]:
    values = list({value_text(row.settings.get(key)): row.settings.get(key) for row in rows}.values())
    return sorted(values) if are_numbers(values) else values


def _best(rows: list[Row], fixed: dict[str, Any]) -> Row | None:
    """The best row with these values. It is a failed one only if all failed."""
    matching = [row for row in rows if all(row.settings.get(key) == value for key, value in fixed.items())]
    return max(matching, key=lambda row: row.merit, default=None)


def draw_sensitivity(axes: Any, tried: list[Row], key: str, position: int = 0, label: str | None = None) -> None:
    """Draw the score against one setting."""
    levels = _levels(tried, key)
    mean, _, low, high = np.array([_best(tried, {key: level}).estimate for level in levels]).T  # type: ignore[union-attr]
    is_numeric = are_numbers(levels)
    x = np.array(levels if is_numeric else range(len(levels)))
    style = "o-" if is_numeric and len(levels) <= MAX_LEVELS else "o"
    colour = COLOURS[position % len(COLOURS)]
    bars = {"capsize": 2} if len(levels) <= MAX_LEVELS else {"elinewidth": 0.6, "ecolor": (colour, 0.3)}
    axes.errorbar(x, mean, [mean - low, high - mean], fmt=style, color=colour, markersize=4, label=label, **bars)
    failed = x[np.isnan(mean)]
    axes.plot(failed, np.full(len(failed), 0.03), "x", color=colour, transform=axes.get_xaxis_transform())
    if is_numeric and x[0] > 0 and x[-1] / x[0] >= 10:
        axes.set_xscale("log")
    if len(levels) <= 7 or not is_numeric:
        axes.set_xticks(x, [_tick(level) for level in levels], rotation=90 if len(levels) > 4 and not is_numeric else 0)
        axes.set_xticks([], minor=True)
    axes.margins(x=0.05 if is_numeric else 0.5 / len(levels))
    axes.set(xlabel=literal(key), ylabel=literal(tried[0].score.label))
    axes.grid(visible=True, alpha=0.25)


def _tick(level: Any) -> str:
    return f"{level:.3g}" if isinstance(level, float) else literal(value_text(level))


def draw_heat_map(axes: Any, tried: list[Row], across: str, up: str) -> None:
    """Draw the mean score over two settings."""
    columns, rows = _levels(tried, across), _levels(tried, up)
    cells = [[_best(tried, {across: column, up: row}) for column in columns] for row in rows]
    means = np.array([[cell.scores.mean() if cell else np.nan for cell in line] for line in cells])
    image = axes.imshow(means, origin="lower", aspect="auto")
    for (row, column), mean in np.ndenumerate(means):
        if (cell := cells[row][column]) and np.isnan(mean):
            axes.text(column, row, "×", ha="center", va="center")
        elif cell and len(columns) <= 5:
            colour = "black" if image.norm(mean) > 0.6 else "white"
            text = number(mean, cell.estimate.standard_error * 10)
            axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=7)
    axes.set_xticks(range(len(columns)), map(_tick, columns), rotation=45 if len(columns) > 5 else 0)
    axes.set_yticks(range(len(rows)), map(_tick, rows))
    axes.set(xlabel=literal(across), ylabel=literal(up))
    axes.figure.colorbar(image, ax=axes, label=literal(tried[0].score.label))
