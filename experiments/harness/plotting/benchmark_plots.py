"""A benchmark's figure."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from experiments.harness.analysis.statistics import Estimate
from experiments.harness.plotting.figures import Figure, legend_text, literal, new_figure, style_of

THRESHOLDS = 201


def plot_benchmark(found: Any, path: str | Path | None = None, title: str | None = None) -> Figure:
    """The IQMs, the performance profiles, and with several agents the probabilities of improvement."""
    chances = found.improvements()
    names = ", ".join(found.environments) if len(found.environments) <= 5 else f"{len(found.environments)} environments"
    note = f"{found.runs} fresh runs on each; 95% stratified bootstrap intervals. {found.effort}"
    if failed := sum(int(np.isnan(scores).sum()) for scores in found.scores.values()):
        note += f" {failed} failed runs count as the worst."
    columns, height = 3 if chances else 2, max(4.4, 1.6 + 0.3 * max(len(found.agents), len(chances)))
    figure, panels = new_figure(title or f"Benchmark on {names}", note, 1, columns, (4.4 * columns, height))
    styles = {agent: style_of(position) for position, agent in enumerate(found.agents)}

    _draw_intervals(panels[0], found.ranking, [styles[agent][0] for agent in found.ranking])
    panels[0].set(title="Interquartile mean", xlabel="Normalised score", ylabel="Agent")

    scores = np.array(list(found.normalised.values()))
    thresholds = np.linspace(min(scores.min(), 0), max(scores.max(), 1), THRESHOLDS)
    for agent, (colour, dash) in styles.items():
        share = found.profile(agent, thresholds)
        panels[1].plot(thresholds, share.mean, dash, color=colour, lw=1.4, label=legend_text(agent))
        panels[1].fill_between(thresholds, share.low, share.high, color=colour, alpha=0.2, linewidth=0)
    panels[1].set(title="Performance profile", xlabel="Normalised score τ", ylabel="Share of runs above τ")
    panels[1].set_ylim(-0.02, 1.02)
    panels[1].grid(visible=True, alpha=0.25)

    if chances:
        pairs = {f"{first}\nover {second}": chance for (first, second), chance in chances.items()}
        _draw_intervals(panels[2], pairs, [styles[first][0] for first, _ in chances])
        panels[2].axvline(0.5, color="black", lw=0.8, linestyle="--")
        panels[2].set(title="Probability of improvement", xlabel="Chance that a run is better", xlim=(-0.02, 1.02))
        panels[2].set_ylabel("Pair (the intervals hold together)")
    figure.legend_below(columns=6)
    return figure.save(path)


def _draw_intervals(axes: Any, estimates: Mapping[str, Estimate], colours: list[str]) -> None:
    for row, (found, colour) in enumerate(zip(estimates.values(), colours, strict=True)):
        reach = [[found.mean - found.low], [found.high - found.mean]]
        axes.errorbar(found.mean, row, xerr=np.maximum(reach, 0), fmt="o", color=colour, capsize=4)
    axes.set_yticks(range(len(estimates)), map(literal, estimates))
    axes.set_ylim(len(estimates) - 0.5, -0.5)
    axes.grid(visible=True, axis="x", alpha=0.25)
