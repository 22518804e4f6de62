"""The figures of the linear Dyna study."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from experiments import Result
from experiments.harness.plotting.figures import COLOURS, CUT, Figure, draw_curve, new_figure, runs_note
from experiments.harness.plotting.plots import plain_log_axis
from experiments.harness.plotting.sensitivity import draw_scores
from experiments.linear_dyna.design import ASSIGNED_ALPHA, DYNA, MAX_STEPS, NO_PLANNING
from experiments.linear_dyna.findings import Assigned, Tuned

BLACK = COLOURS.index("#000000")  # no planning, in every figure
DRAWN = {NO_PLANNING: BLACK, DYNA: 0, "Q-learning": 1}
TICKS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3)
BLOCK = 5  # episodes to a point


def _label(p: int) -> str:
    return f"p = {p}" if p else NO_PLANNING


def _note(runs: int) -> str:
    return f"{runs_note(runs)}, {CUT}; each point averages {BLOCK} episodes"


def _draw_episodes(axes: Axes, result: Result, label: str, position: int) -> None:
    blocks = np.array_split(np.arange(result.steps.shape[1]), max(result.steps.shape[1] // BLOCK, 1))
    means = np.transpose([result.steps[:, block].mean(axis=1) for block in blocks])
    draw_curve(axes, [block.mean() + 1 for block in blocks], means, label, position)
    axes.set_xlabel("Episode")


def planning_steps(assigned: Assigned) -> Figure:
    """Every p, at the assumed settings of the homework."""
    note = _note(assigned.by_p[0].result.runs)
    title = f"Most of the gain comes by p = 10 (wide Gaussians, α = {ASSIGNED_ALPHA})"
    figure, axes = new_figure(title, note, size=(11.5, 5.2))
    for position, (p, row) in enumerate(assigned.by_p.items()):
        _draw_episodes(axes, row.result, _label(p), position - 1 if p else BLACK)
    axes.set(ylabel="Steps per episode (fewer is better)", ylim=(0, 1.03 * MAX_STEPS))
    figure.legend_below(5)
    return figure


def step_sizes(findings: Sequence[Tuned]) -> Figure:
    """The map of α and p."""
    runs = findings[0].tried[DYNA][0].result.runs
    note = f"Mean of {runs} runs; bar: 95% interval, {CUT}; × at the top: some run diverged"
    figure, panels = new_figure("At which step sizes does planning help?", note, 1, 3, (11.5, 4.6), sharey=True)
    for axes, tuned in zip(panels, findings, strict=True):
        for position, p in enumerate([0, *tuned.features.planning_steps]):
            scores = {alpha: row.scores for alpha, row in tuned.by_alpha(p).items()}
            draw_scores(axes, scores, _label(p), position - 1 if p else BLACK, lower_is_better=True)
        ticks = [tick for tick in TICKS if min(tuned.features.alphas) <= tick <= max(tuned.features.alphas)]
        axes.set(xscale="log", xlabel="Step size α (log scale)")
        axes.set_xticks(ticks, [f"{alpha:g}" for alpha in ticks])
        axes.xaxis.set_minor_locator(NullLocator())
        axes.set_title(tuned.features.label, fontsize=10)
        axes.grid(visible=True, alpha=0.25)
    plain_log_axis(panels[-1])
    panels[0].set(ylabel="Steps per episode (log scale)", ylim=(None, 1.3 * MAX_STEPS))
    figure.legend_below(4)
    return figure


def against_episodes(findings: Sequence[Tuned]) -> Figure:
    """Three of the methods, each at its best settings."""
    note = _note(findings[0].methods[DYNA].result.runs)
    if any(tuned.methods[name].result.failures for tuned in findings for name in DRAWN):
        note += "; a curve ends where one of its runs diverged"
    figure, panels = new_figure("Mountain Car, each method at its best settings", note, 1, 3, (11.5, 4.6), sharey=True)
    for axes, tuned in zip(panels, findings, strict=True):
        for name, position in DRAWN.items():
            _draw_episodes(axes, tuned.methods[name].result, name, position)
        axes.set_title(tuned.features.label, fontsize=10)
    panels[0].set_ylabel("Steps per episode (log scale)")
    plain_log_axis(panels[-1])
    figure.legend_below()
    return figure
