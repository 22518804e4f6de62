"""The figures of the maze study."""

import numpy as np
from scipy.stats import binomtest

from agents import DynaQ
from environments import Maze
from experiments.dyna.causes import AFTER_OPENING, OPENINGS
from experiments.dyna.design import KAPPAS, PLANNING_STEPS, STARTS, Contest, Learning, Start, change_step
from experiments.harness.plotting.figures import COLOURS, Figure, draw_curve, new_figure
from experiments.harness.plotting.grids import draw_grid
from experiments.harness.plotting.plots import plain_log_axis
from experiments.harness.plotting.sweep_plots import draw_sensitivity

_BAND = "band: pointwise 95% confidence interval"
_KEY = "One run. Number and shade: a cell's highest action value. Arrows: its best actions. Empty: all values still 0."
_SMALL = 0.005  # a smaller value is shown as its nearest power of ten


def learning_curves(static: dict[Start, dict[int, Learning]]) -> Figure:
    """Example 9.1, from one and from zero."""
    note = f"Mean of {len(static[STARTS[0]][0].steps):,} runs; {_BAND}"
    figure, panels = new_figure("Dyna-Q on the Dyna maze", note, 1, len(static), (10, 4.6), sharey=True)
    for axes, (start, curves) in zip(panels, static.items(), strict=True):
        for position, (n, curve) in enumerate(curves.items()):
            draw_curve(axes, np.arange(1, curve.steps.shape[1] + 1), curve.steps, f"N = {n}", position)
        axes.set(title=start.label, xlabel="Episode")
    panels[0].set_ylabel("Steps per episode (log scale)")
    plain_log_axis(panels[0])
    figure.legend_below()
    return figure


def cumulative_rewards(layout: str, contests: dict[Start, Contest]) -> Figure:
    """Example 9.2 or 9.3."""
    title = f"The {layout} maze, with the best κ of each Dyna-Q+"
    note = f"Mean of {contests[STARTS[0]].plain[0].runs} runs on fresh seeds; {_BAND}"
    figure, panels = new_figure(title, note, 1, len(contests), (12, 4.8), sharey=True)
    for axes, (start, contest) in zip(panels, contests.items(), strict=True):
        curves = {}
        for n in reversed(PLANNING_STEPS):
            curves[f"Dyna-Q, N = {n}"] = contest.plain[n]
            if n in contest.plus:
                curves[f"Dyna-Q+, N = {n}"] = contest.plus[n].result
        for position, (label, result) in enumerate(curves.items()):
            draw_curve(axes, result.curve_steps, result.cumulative_reward, label, position)
            axes.lines[-1].set_linestyle("--" if "+" in label else "-")  # the two may coincide
        axes.axvline(change_step(layout), color="0.4", linestyle=":", label="the walls change")
        axes.set(title=start.label, xlabel="Step")
    panels[0].set_ylabel("Cumulative reward (goals so far)")
    figure.legend_below(6)
    return figure


def sensitivity(changing: dict[str, dict[Start, Contest]]) -> Figure:
    """The preliminary evaluation of κ."""
    runs = changing["shortcut"][STARTS[0]].plus[PLANNING_STEPS[-1]].rows[0].result.runs
    note = f"Mean of {runs} runs on the selection seeds, with 95% confidence intervals"
    figure, grid = new_figure("Choosing κ for Dyna-Q+", note, len(changing), len(STARTS), (12, 7), sharey="row")
    for panels, (layout, contests) in zip(grid, changing.items(), strict=True):
        for axes, (start, contest) in zip(panels, contests.items(), strict=True):
            for position, (n, found) in enumerate(contest.plus.items()):
                draw_sensitivity(axes, found.rows, "kappa", position, f"N = {n}")
            axes.set(title=f"{layout.capitalize()}. {start.label}", xlabel="Weight of the bonus, κ", ylabel="Goals")
            axes.set_xticks(KAPPAS["kappa"], map(str, KAPPAS["kappa"]), fontsize=9)
            axes.set_xticks([], minor=True)
    figure.legend_below()
    return figure


def openings(found: dict[str, dict[int, np.ndarray]]) -> Figure:
    """The share of plain Dyna-Q's runs that end on the shortcut."""
    runs = len(next(iter(found.values()))[OPENINGS[0]])
    note = f"{runs} runs a point, each judged {AFTER_OPENING:,} steps after the opening; bars: exact 95% intervals"
    figure, axes = new_figure("When does plain Dyna-Q find the shortcut?", note)
    for colour, (label, by_step) in zip(COLOURS, found.items(), strict=False):
        tests = [binomtest(int(uses.sum()), runs) for uses in by_step.values()]
        shares, intervals = np.array([test.statistic for test in tests]), [test.proportion_ci() for test in tests]
        bars = np.abs(np.transpose(intervals) - shares)
        axes.errorbar(OPENINGS, 100 * shares, 100 * bars, fmt="o-", color=colour, capsize=2, label=label)
    axes.axvline(change_step("shortcut"), color="0.4", linestyle=":", label="the book's opening")
    axes.set(xscale="log", xlabel="Step at which the shortcut opens (log scale)", ylabel="Runs that use it (%)")
    axes.set_xticks(OPENINGS, [f"{step:,}" for step in OPENINGS])
    axes.set_xticks([], minor=True)
    axes.grid(alpha=0.25)
    figure.legend_below(2)
    return figure


def policies(title: str, trained: dict[str, tuple[DynaQ, Maze]], rows: int, size: tuple[float, float]) -> Figure:
    """Each agent's values and greedy actions on its maze, as in the book's Figure 8.3."""
    figure, panels = new_figure(title, _KEY, rows, len(trained) // rows, size)
    for axes, (label, (agent, maze)) in zip(panels.flat, trained.items(), strict=True):
        q, grid = agent.q[: agent.terminal], maze.grid()
        values = q.max(axis=1)
        is_greedy = q == values[:, None]
        arrows = is_greedy & ~is_greedy.all(axis=1, keepdims=True)
        draw_grid(axes, grid, np.where(values >= _SMALL, values, np.nan), arrows, digits=2, limits=(0, 1), font_size=8)
        for cell in np.flatnonzero((values > 0) & (values < _SMALL)):
            row, column = np.unravel_index(cell, grid.walls.shape)
            power = f"$10^{{{np.log10(values[cell]):.0f}}}$"
            axes.text(column, row + 0.31, power, ha="center", va="center", fontsize=8)
        for row, column in np.argwhere(grid.goals.reshape(grid.walls.shape)):
            axes.text(column, row, "G", ha="center", va="center", weight="bold")
        axes.set_title(label, fontsize=10)
    return figure
