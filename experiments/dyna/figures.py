"""The figures of the maze study."""

import numpy as np

from experiments.dyna.design import PLANNING_STEPS, STARTS, Contest, Learning, Start, change_step
from experiments.harness.plotting.figures import Figure, draw_curve, new_figure
from experiments.harness.plotting.plots import plain_log_axis
from experiments.harness.plotting.sweep_plots import draw_sensitivity

_BAND = "band: pointwise 95% confidence interval"
_KEY = "Run 0. Shade and number: a cell's highest action value. Arrows: greedy actions, unless all tie. Dot: the agent."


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
    panels[0].set_ylabel("Cumulative reward")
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
            axes.set(title=f"{layout.capitalize()}. {start.label}", xlabel="κ")
    figure.legend_below()
    return figure


def policies(title: str, pictures: dict[str, np.ndarray], rows: int, size: tuple[float, float]) -> Figure:
    """Pictures of mazes under their labels, as in the book's Figure 8.3."""
    figure, grid = new_figure(title, _KEY, rows, len(pictures) // rows, size)
    for axes, (label, picture) in zip(grid.flat, pictures.items(), strict=True):
        axes.imshow(picture)
        axes.set_title(label, fontsize=10)
        axes.set_axis_off()
    return figure
