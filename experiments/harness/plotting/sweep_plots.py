"""Sensitivity curves and heat maps of a sweep."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from experiments.harness.analysis.statistics import number
from experiments.harness.analysis.tables import value_text
from experiments.harness.plotting.figures import literal, new_figure
from experiments.harness.plotting.sensitivity import (
    MAX_LEVELS,
    draw_all,
    levels_of,
    plot_sensitivity,
    score_bounds,
    sweep_curves,
    tick_text,
    varied_keys,
)
from experiments.harness.search.screening import Row


def plot_sweep(tried: list[Row], path: str | Path | None = None, title: str | None = None, **options: Any) -> Any:
    """A panel for each varied setting, and a heat map of the first two that lie on a grid.

    Each point or cell is the best over the agent's other settings. With any of `plot_sensitivity`'s options, such as
    `setting`, `by` or `ax`, there is only that function's one panel.
    """
    if options:
        return plot_sensitivity(SimpleNamespace(rows=tried), path=path, title=title, **options)
    keys = varied_keys(tried) or [key for row in tried for key in row.settings][:1]
    on_grid = [key for key in keys if len(_levels(tried, key)) <= MAX_LEVELS][:2]
    if any(key.startswith("env.") and key not in on_grid for key in keys):
        on_grid = []  # a cell would be the best of several conditions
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
    if any(axes.get_legend_handles_labels()[1] for axes in figure.axes):
        figure.legend_below()
    return figure.save(path)


def _levels(rows: list[Row], key: str) -> list[Any]:
    return levels_of([row.settings.get(key) for row in rows])


def _best(rows: list[Row], fixed: dict[str, Any]) -> Row | None:
    """The best row with these values. It is a failed one only if all failed."""
    wanted = list(map(value_text, fixed.values()))  # as `levels_of` tells values apart; arrays have no plain ==
    matching = [row for row in rows if [value_text(row.settings.get(key)) for key in fixed] == wanted]
    return max(matching, key=lambda row: row.merit, default=None)


def draw_sensitivity(axes: Any, tried: list[Row], key: str, position: int = 0, label: str | None = None) -> None:
    """Draw the score against one setting."""
    curves = {", ".join(filter(None, [label, within])): points for within, points in sweep_curves(tried, key).items()}
    score = tried[0].score
    bounds = score_bounds([row.result for row in tried], score)
    draw_all(axes, curves, position, bounds, lower_is_better=score.lower_is_better)
    axes.set(xlabel=literal(key), ylabel=literal(score.heading))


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
    axes.set_xticks(range(len(columns)), map(tick_text, columns), rotation=45 if len(columns) > 5 else 0)
    axes.set_yticks(range(len(rows)), map(tick_text, rows))
    axes.set(xlabel=literal(across), ylabel=literal(up))
    axes.figure.colorbar(image, ax=axes, label=literal(tried[0].score.heading))
