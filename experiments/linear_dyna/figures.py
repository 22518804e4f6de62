"""The figures of the linear Dyna study. Each has a panel for each set of features."""

from typing import Any

import numpy as np

from experiments.harness.plotting.figures import Figure, draw_curve, new_figure
from experiments.harness.plotting.plots import plain_log_axis
from experiments.harness.plotting.sweep_plots import draw_sensitivity
from experiments.harness.result import Result
from experiments.linear_dyna.design import EPISODES, MAX_STEPS, Findings

_SIZE = (11.5, 5.2)


def seconds_per_step(result: Result) -> float:
    """The processor time of a real step with its planning. The median over runs leaves out the one that compiles."""
    return float(np.median(result.seconds / np.nansum(result.steps, axis=1).clip(1)))


def planning_steps(findings: list[Findings]) -> Figure:
    """The best p against p = 0, at the untuned step size."""
    figure, panels = _curves("Linear Dyna on Mountain Car, before tuning α", [it.untuned for it in findings], False)
    for axes, it in zip(panels, findings, strict=True):
        chosen = f"α = {it.features.alpha:g}, best p = {it.planning.settings['planning_steps']}"
        axes.set_title(f"{it.features.label}\n{chosen}", fontsize=10)
    return figure


def against_episodes(findings: list[Findings]) -> Figure:
    """The tuned methods, episode by episode."""
    figure, panels = _curves("Mountain Car, each method tuned alike", [it.winners for it in findings], False)
    _name(panels, findings)
    return figure


def against_computation(findings: list[Findings]) -> Figure:
    """The same curves, with each episode placed at the mean processor time spent by its end."""
    figure, panels = _curves("Mountain Car against computation", [it.winners for it in findings], True)
    _name(panels, findings)
    return figure


def step_sizes(findings: list[Findings]) -> Figure:
    """The tuning."""
    runs = findings[0].planning.rows[0].result.runs
    note = (
        f"Mean of {runs} runs on the selection seeds, with 95% confidence intervals cut to the possible range; "
        "the best over any other setting; × where every such setting had a diverged run"
    )
    figure, panels = new_figure("Choosing α on Mountain Car", note, 1, len(findings), _SIZE, sharey=True)
    for axes, it in zip(panels, findings, strict=True):
        for position, (name, found) in enumerate(it.tuned.items()):
            draw_sensitivity(axes, found.rows, "alpha", position, name)
        axes.set_xticks(it.features.alphas, [f"{alpha:g}" for alpha in it.features.alphas], fontsize=8)
        axes.set(xlabel="α", ylim=(-1.08 * EPISODES * MAX_STEPS, 0))
    _name(panels, findings)
    figure.legend_below(4)
    return figure


def _curves(title: str, groups: list[dict[str, Result]], by_time: bool) -> tuple[Figure, Any]:
    note = (
        f"Mean of {next(iter(groups[0].values())).runs} runs on fresh seeds; band: pointwise 95% confidence interval; "
        f"episodes are cut off at {MAX_STEPS:,} steps"
    )
    if any(result.failures for results in groups for result in results.values()):
        note += "; a curve ends where one of its runs diverged"
    figure, panels = new_figure(title, note, 1, len(groups), _SIZE, sharey=True)
    names = list({name: None for results in groups for name in results})
    for axes, results in zip(panels, groups, strict=True):
        for name, result in results.items():
            x = np.arange(1, result.steps.shape[1] + 1)
            if by_time:
                x = result.steps.mean(axis=0).cumsum() * seconds_per_step(result)
            draw_curve(axes, x, result.steps, name, names.index(name))
        axes.set(xlabel="Processor seconds (log scale)", xscale="log") if by_time else axes.set(xlabel="Episode")
    panels[0].set_ylabel("Steps per episode (log scale)")
    plain_log_axis(panels[0])
    figure.legend_below(4)
    return figure, panels


def _name(panels: Any, findings: list[Findings]) -> None:
    for axes, it in zip(panels, findings, strict=True):
        axes.set_title(it.features.label, fontsize=10)
