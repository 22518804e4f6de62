"""The figure of a sweep under several conditions."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from experiments.harness.analysis.tables import settings_text
from experiments.harness.plan import without_prefix
from experiments.harness.plotting.figures import Figure, literal, new_figure
from experiments.harness.plotting.sensitivity import (
    FAILED,
    draw_all,
    levels_of,
    score_bounds,
    sweep_curves,
    varied_keys,
)


def plot_conditions(sweeps: Mapping[str, Any], path: str | Path | None = None, title: str | None = None) -> Figure:
    """The winners' fresh scores against the environment's setting, then a panel for each of the agent's settings."""
    first = next(iter(sweeps.values()))
    tried = [row for found in sweeps.values() for row in found.rows]
    fresh = [found.fresh for found in sweeps.values() if found.fresh]
    keys = varied_keys(tried)
    notes = [f"Mean of {fresh[0].result.runs} runs on fresh seeds"] if fresh else []
    if keys:
        notes.append(f"sensitivity: {tried[0].result.runs} runs on the selection seeds, the best over other settings")
    notes += ["95% confidence intervals", *([FAILED] if any(row.failures for row in tried + fresh) else [])]
    columns = min(1 + len(keys), 3)
    rows = -(-(1 + len(keys)) // columns)
    title = title or f"{first.name} on {first.first.result.environment_name} under {len(sweeps)} conditions"
    size = (max(7.0, 4.8 * columns), 1.4 + 3.5 * rows)
    figure, grid = new_figure(title, "; ".join(notes), rows, columns, size, squeeze=False)
    bounds = score_bounds([row.result for row in tried + fresh], first.score)

    across, curves = _winners_curves(sweeps)
    draw_all(grid.flat[0], curves, len(sweeps) if keys else 0, bounds, lower_is_better=first.score.lower_is_better)
    grid.flat[0].set(xlabel=literal(across), title="Each condition's winner" if tried else "")
    for axes, key in zip(grid.flat[1:], keys, strict=False):
        points = {label: sweep_curves(found.rows, key)[""] for label, found in sweeps.items() if found.rows}
        draw_all(axes, points, 0, bounds, lower_is_better=first.score.lower_is_better)
        axes.set(xlabel=literal(key), title="Sensitivity")
    for axes in grid.flat[: 1 + len(keys)]:
        axes.set_ylabel(literal(first.score.heading))
    for axes in grid.flat[1 + len(keys) :]:
        axes.remove()
    figure.legend_below(columns=5)
    return figure.save(path)


def _winners_curves(sweeps: Mapping[str, Any]) -> tuple[str, dict[str, list[tuple[Any, np.ndarray]]]]:
    """The key with the most values, and a curve against it for each combination of the others."""
    conditions = [found.condition for found in sweeps.values()]
    keys = dict.fromkeys(key for condition in conditions for key in condition)
    across = max(keys, key=lambda key: len(levels_of([condition.get(key) for condition in conditions])))
    curves: dict[str, list[tuple[Any, np.ndarray]]] = {}
    for found in sweeps.values():
        others = without_prefix({key: value for key, value in found.condition.items() if key != across})
        label = f"fresh seeds, {settings_text(others)}" if others else "fresh seeds"
        scores = found.fresh.scores if found.fresh else np.array([np.nan])
        curves.setdefault(label, []).append((found.condition.get(across), scores))
    return across, curves
