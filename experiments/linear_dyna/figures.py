"""The figures of the linear Dyna study. Each has a panel for each set of features."""

import numpy as np

from experiments import Result
from experiments.harness.plotting.figures import Figure, draw_curve, new_figure
from experiments.harness.plotting.plots import plain_log_axis
from experiments.harness.plotting.sweep_plots import draw_sensitivity
from experiments.linear_dyna.design import EPISODES, MAX_STEPS
from experiments.linear_dyna.findings import Findings, Performance

_SIZE = (11.5, 5.2)


def planning_steps(findings: list[Findings]) -> Figure:
    """The best p against p = 0, at the untuned step size."""
    groups = {}
    for found in findings:
        chosen = f"α = {found.features.alpha:g}, best p = {found.planning.settings['planning_steps']}"
        groups[f"{found.features.label}\n{chosen}"] = found.untuned.results
    return _curves("Linear Dyna on Mountain Car, before tuning α", groups)


def against_episodes(findings: list[Findings]) -> Figure:
    """The tuned methods, episode by episode."""
    return _curves("Mountain Car, each method tuned alike", {found.features.label: found.winners for found in findings})


def against_computation(findings: list[Findings]) -> Figure:
    """The same curves, with each episode placed at the mean processor time spent by its end."""
    groups = {found.features.label: found.winners for found in findings}
    return _curves("Mountain Car against computation", groups, by_time=True)


def step_sizes(findings: list[Findings]) -> Figure:
    """The tuning."""
    runs = findings[0].planning.rows[0].result.runs
    note = (
        f"Mean of {runs} runs on the selection seeds, with 95% confidence intervals cut to the possible range; "
        "the best over any other setting; × where every such setting had a diverged run"
    )
    figure, panels = new_figure("Choosing α on Mountain Car", note, 1, len(findings), _SIZE, sharey=True)
    for axes, found in zip(panels, findings, strict=True):
        for position, (name, sweep) in enumerate(found.tuned.items()):
            draw_sensitivity(axes, sweep.rows, "alpha", position, name)
        axes.set_xticks(found.features.alphas, [f"{alpha:g}" for alpha in found.features.alphas], fontsize=8)
        axes.set(xlabel="α", ylim=(-1.08 * EPISODES * MAX_STEPS, 0))
        axes.set_title(found.features.label, fontsize=10)
    figure.legend_below(4)
    return figure


def _curves(title: str, groups: dict[str, dict[str, Result]], *, by_time: bool = False) -> Figure:
    """Steps per episode, with a panel for each labelled group of results."""
    shown = [result for results in groups.values() for result in results.values()]
    note = (
        f"Mean of {shown[0].runs} runs on fresh seeds; band: pointwise 95% confidence interval; "
        f"episodes are cut off at {MAX_STEPS:,} steps"
    )
    if any(result.failures for result in shown):
        note += "; a curve ends where one of its runs diverged"
    figure, panels = new_figure(title, note, 1, len(groups), _SIZE, sharey=True)
    names = list({name: None for results in groups.values() for name in results})
    for axes, (label, results) in zip(panels, groups.items(), strict=True):
        for name, result in results.items():
            x = np.arange(1, result.steps.shape[1] + 1)
            if by_time:
                x = result.steps.mean(axis=0).cumsum() * Performance(result).seconds_per_step
            draw_curve(axes, x, result.steps, name, names.index(name))
        axes.set_title(label, fontsize=10)
        axes.set(
            xlabel="Processor seconds (log scale)" if by_time else "Episode", xscale="log" if by_time else "linear"
        )
    panels[0].set_ylabel("Steps per episode (log scale)")
    plain_log_axis(panels[0])
    figure.legend_below(4)
    return figure
