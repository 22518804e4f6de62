"""Action probabilities and errors over time."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from environments.prediction.reconstruction import PROBLEMS
from experiments.harness.analysis.statistics import estimate
from experiments.harness.plotting.figures import COLOURS, Figure, draw_curve, new_figure
from experiments.harness.plotting.plots import plain_log_axis
from experiments.intrinsic.design import LEARNERS, UNIFORM
from experiments.intrinsic.outcomes import Group, Groups, Outcome, ranking

MOST_COLUMNS = 5
DASHED = len(COLOURS)  # added to a curve's style number, so that one beneath it still shows


def _note(outcome: Outcome, more: str = "") -> str:
    switch = " Dotted: the switch." if len(outcome.phases) > 1 else ""
    return f"Reconstruction. Mean of {len(outcome.errors)} runs; band: pointwise 95% interval.{more}{switch}"


def _panels(title: str, note: str, count: int, y_label: str) -> tuple[Figure, Sequence[Axes]]:
    columns = min(count, MOST_COLUMNS)
    rows = math.ceil(count / columns)
    size = (max(2.3 * columns, 7.5), 1.8 * rows + 1.6)
    figure, grid = new_figure(title, note, rows, columns, size, sharex=True, sharey=True, squeeze=False)
    for axes in grid[:, 0]:
        axes.set_ylabel(y_label)
    for axes in grid.flat[count - columns : count]:
        axes.set_xlabel("Step")
        axes.tick_params(labelbottom=True)
    for axes in grid.flat[count:]:
        axes.remove()
    return figure, grid.flat[:count]


def _time_axis(axes: Axes, outcome: Outcome, title: str) -> None:
    if len(outcome.phases) > 1:
        axes.axvline(outcome.switch_step, color="0.4", linestyle=":", linewidth=1)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set_title(title, fontsize=10)


def _draw_probabilities(axes: Axes, outcome: Outcome, title: str) -> None:
    runs, _, actions = outcome.probabilities.shape
    curves = np.concatenate([np.full((runs, 1, actions), 1 / actions), outcome.probabilities], axis=1)
    names = [" → ".join(kinds) for kinds in zip(*outcome.phases, strict=True)]
    for action, name in enumerate(names):
        style = action + DASHED if name in names[:action] else action
        draw_curve(axes, [0, *outcome.steps], curves[..., action], f"{action}: {name}", style)
    axes.set_ylim(-0.03, 1.03)
    _time_axis(axes, outcome, title)


def probability_figure(group: Group) -> Figure:
    """The probability of each action over time, one panel a reward."""
    problem, learner, _ = group[UNIFORM].condition
    title = f"{PROBLEMS[problem].title}, {LEARNERS[learner]}: where each reward sends the samples"
    figure, panels = _panels(title, _note(group[UNIFORM]), len(group), "Probability")
    for axes, outcome in zip(panels, group.values(), strict=True):
        _draw_probabilities(axes, outcome, outcome.condition.title)
    figure.legend_below(4)
    return figure


def error_figure(by_learner: Mapping[str, Group]) -> Figure:
    """The error over time under each learner, one panel a reward, each beside uniform behaviour."""
    first = next(iter(by_learner.values()))
    rewards, uniform = list(first), first[UNIFORM]
    title = f"{PROBLEMS[uniform.condition.problem].title}: prediction error"
    note = _note(uniform, f" Each point covers {uniform.steps[0]:,} steps.")
    figure, panels = _panels(title, note, len(rewards), "RMSE (log scale)")
    for axes, reward in zip(panels, rewards, strict=True):
        for position, (learner, group) in enumerate(by_learner.items()):
            draw_curve(axes, uniform.steps, group[reward].error_curves, f"{LEARNERS[learner]}, this reward", position)
            label = f"{LEARNERS[learner]}, uniform behaviour"
            paler = DASHED + 5 - position
            draw_curve(axes, uniform.steps, group[UNIFORM].error_curves, label, paler)
    plain_log_axis(min(panels, key=lambda axes: axes.dataLim.ymin))
    for axes, reward in zip(panels, rewards, strict=True):
        _time_axis(axes, uniform, first[reward].condition.title)
    figure.legend_below(2)
    return figure


def reward_figure(groups: Groups, reward: str) -> Figure:
    """One reward's action probabilities on every problem, under each learner."""
    problems = list(dict.fromkeys(problem for problem, _ in groups))
    first = max((group[reward] for group in groups.values()), key=lambda outcome: len(outcome.phases))
    title = f"{first.condition.title}: where the samples go, at the settings of lowest error"
    shape = (len(LEARNERS), len(problems))
    figure, grid = new_figure(title, _note(first), *shape, (3.8 * shape[1], 6.8), sharey=True, squeeze=False)
    for column, problem in zip(grid.T, problems, strict=True):
        for axes, (learner, name) in zip(column, LEARNERS.items(), strict=True):
            _draw_probabilities(axes, groups[problem, learner][reward], f"{PROBLEMS[problem].title}, {name}")
        column[-1].set_xlabel("Step")
        column[-1].legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2, frameon=False, fontsize=8)
    for axes in grid[:, 0]:
        axes.set_ylabel("Probability")
    return figure


def ranking_figure(groups: Groups) -> Figure:
    """Every reward's RMSE over the whole run, against uniform behaviour under the same learner."""
    problems = list(dict.fromkeys(problem for problem, _ in groups))
    first = groups[problems[0], "autostep"]
    rewards, runs = ranking(first)[::-1], len(first[UNIFORM].errors)
    note = f"Reconstruction. Mean of {runs} runs; bar: 95% interval. Dashed: uniform behaviour."
    size = (2 + 3 * len(problems), 2.2 + 0.25 * len(rewards))
    figure, grid = new_figure(
        "Prediction error of each reward", note, 1, len(problems), size, sharey=True, squeeze=False
    )
    for axes, problem in zip(grid.flat, problems, strict=True):
        for colour, (learner, name) in zip(COLOURS, LEARNERS.items(), strict=False):
            group = groups[problem, learner]
            found = estimate(np.transpose([group[reward].errors for reward in rewards]))
            titles = [group[reward].condition.title for reward in rewards]
            axes.plot(found.mean, titles, "o", color=colour, ms=4, label=name)
            axes.hlines(range(len(rewards)), found.low, found.high, color=colour)
            axes.axvline(group[UNIFORM].errors.mean(), color=colour, linestyle="--", linewidth=1)
        axes.set_title(PROBLEMS[problem].title, fontsize=10)
        axes.set_xlabel("RMSE over the whole run")
        axes.grid(visible=True, alpha=0.25)
    figure.legend_below()
    return figure


def all_figures(groups: Groups) -> Iterator[tuple[str, Figure]]:
    """The report's figures, each with its name."""
    yield "weight_change", reward_figure(groups, "weight_change")
    yield "ranking", ranking_figure(groups)
    for (problem, learner), group in groups.items():
        yield f"{problem}_{learner}", probability_figure(group)
    for problem in PROBLEMS:
        yield f"{problem}_error", error_figure({learner: groups[problem, learner] for learner in LEARNERS})
