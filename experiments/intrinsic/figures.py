"""Where each reward sends the samples, and what that does to the error."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, NullFormatter, StrMethodFormatter

from environments.prediction.reconstruction import PROBLEMS, RANGES
from experiments.harness.analysis.statistics import estimate
from experiments.harness.plotting.figures import COLOURS, Figure, draw_curve, new_figure, runs_note
from experiments.harness.plotting.plots import plain_log_axis
from experiments.harness.plotting.sensitivity import draw_scores
from experiments.intrinsic import calibration
from experiments.intrinsic.design import LEARNERS, UNIFORM
from experiments.intrinsic.findings import Findings
from experiments.intrinsic.outcomes import Group, Groups, Outcome, ranking

SHOWN = ("weight_change", "bayesian_surprise", "expected_error", "squared_error")  # the rewards that get curves
BLACK = COLOURS.index("#000000")
ByLearner = Mapping[str, Group]


def _uniform(by_learner: ByLearner) -> Outcome:
    return by_learner["autostep"][UNIFORM]


def _title(outcome: Outcome) -> str:
    return PROBLEMS[outcome.condition.problem].title


def _note(outcome: Outcome) -> str:
    return runs_note(len(outcome.errors)) + ("; dotted: the switch" if len(outcome.phases) > 1 else "")


def _time_axis(axes: Axes, outcome: Outcome, title: str) -> None:
    if len(outcome.phases) > 1:
        axes.axvline(outcome.switch_step, color="0.4", linestyle=":", linewidth=1)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set_title(title, fontsize=10)
    axes.set_xlabel("Step")


def _draw_probabilities(axes: Axes, outcome: Outcome, title: str) -> None:
    runs, _, actions = outcome.probabilities.shape
    curves = np.concatenate([np.full((runs, 1, actions), 1 / actions), outcome.probabilities], axis=1)
    for position, (name, members) in enumerate(outcome.families.items()):
        draw_curve(axes, [0, *outcome.steps], curves[..., members].sum(axis=-1), name, position, bounds=(0, 1))
    axes.set(ylim=(-0.03, 1.03), ylabel="Probability of being sampled")
    _time_axis(axes, outcome, title)
    axes.label_outer()


def weight_change_figure(by_learner: ByLearner) -> Figure:
    """The paper's main result, in experiment 1, with the published end points."""
    title = "Rewarded for changing its predictions, the agent avoids noise only if the learners adapt"
    figure, panels = new_figure(title, _note(_uniform(by_learner)), 1, 2, (9, 4.4), sharey=True)
    for axes, (learner, group) in zip(panels, by_learner.items(), strict=True):
        outcome = group["weight_change"]
        _draw_probabilities(axes, outcome, f"Learners with {LEARNERS[learner]}")
        published = np.multiply(calibration.PUBLISHED["weight_change", learner], (1, 2, 1))  # two distractors
        axes.scatter([outcome.steps[-1]] * 3, published, c=COLOURS[:3], marker="D", edgecolors="black", zorder=3)
    panels[-1].plot([], [], "D", color="white", markeredgecolor="black", label="published")
    figure.legend_below(4)
    return figure


def probability_figure(by_learner: ByLearner) -> Figure:
    """Where a few rewards send the samples over time: a column for each, and a row for each learner."""
    uniform, rewards = _uniform(by_learner), [reward for reward in SHOWN if reward in by_learner["autostep"]]
    title = f"{_title(uniform)}: where the samples go"
    figure, grid = new_figure(title, _note(uniform), 2, len(rewards), (11, 6.2), sharex=True, sharey=True)
    for row, (learner, group) in zip(grid, by_learner.items(), strict=True):
        for axes, reward in zip(row, rewards, strict=True):
            _draw_probabilities(axes, group[reward], f"{group[reward].condition.title}\nwith {LEARNERS[learner]}")
    figure.legend_below(5)
    return figure


def share_figure(by_learner: ByLearner) -> Figure:
    """Where every reward sends the samples at the end."""
    uniform, rewards = _uniform(by_learner), [*ranking(by_learner["autostep"]), UNIFORM]
    outcomes = [[group[reward] for reward in rewards] for group in by_learner.values()]
    shares = estimate(np.transpose([[outcome.family_shares() for outcome in row] for row in outcomes], (2, 0, 1, 3)))
    widest = np.max([shares.high - shares.mean, shares.mean - shares.low])
    note = f"Mean of {len(uniform.errors)} runs; every 95% interval is within ± {widest:.2f}"
    title = f"{_title(uniform)}: where each reward sends the samples at the end"
    figure, panels = new_figure(title, note, 1, 2, (10, 2.2 + 0.22 * len(rewards)), sharex=True, sharey=True)
    titles = [outcome.condition.title for outcome in outcomes[0]]
    for axes, learner, means in zip(panels, by_learner, shares.mean, strict=True):
        for name, colour, width, end in zip(uniform.families, COLOURS, means.T, means.cumsum(axis=1).T, strict=False):
            axes.barh(titles, width, left=end - width, color=colour, label=name)
        axes.set(xlabel="Probability of being sampled", xlim=(0, 1))
        axes.set_title(f"Learners with {LEARNERS[learner]}", fontsize=10)
    panels[0].invert_yaxis()
    figure.legend_below(5)
    return figure


def error_figure(by_learner: ByLearner) -> Figure:
    """The error over time of a few rewards and of uniform behaviour."""
    uniform = _uniform(by_learner)
    title = f"{_title(uniform)}: prediction error over time"
    figure, panels = new_figure(title, _note(uniform), 1, 2, (10, 4.4), sharey=True)
    for axes, (learner, group) in zip(panels, by_learner.items(), strict=True):
        for position, reward in (*enumerate(SHOWN), (BLACK, UNIFORM)):
            if outcome := group.get(reward):
                draw_curve(axes, outcome.steps, outcome.error_curves, outcome.condition.title, position)
        _time_axis(axes, uniform, f"Learners with {LEARNERS[learner]}")
    plain_log_axis(min(panels, key=lambda axes: axes.dataLim.ymin))
    panels[0].set_ylabel("Error (log scale)")
    figure.legend_below(5)
    return figure


def ranking_figure(groups: Groups) -> Figure:
    """Every reward's error as a multiple of uniform behaviour's with the same kind of learner."""
    first = groups[calibration.PROBLEM, "autostep"]
    rewards = ranking(first)[::-1]
    note = f"Mean of {len(first[UNIFORM].errors)} runs; bar: 95% interval. Left of the line is better than uniform"
    size = (11, 2.2 + 0.25 * len(rewards))
    figure, panels = new_figure("Which rewards lower the error?", note, 1, 3, size, sharex=True, sharey=True)
    for axes, problem in zip(panels, PROBLEMS, strict=True):
        for colour, offset, (learner, name) in zip(COLOURS, (0.15, -0.15), LEARNERS.items(), strict=False):
            group, heights = groups[problem, learner], np.arange(len(rewards)) + offset
            ratios = np.transpose([group[reward].errors for reward in rewards]) / group[UNIFORM].errors.mean()
            found = estimate(ratios)
            axes.plot(found.mean, heights, "o", color=colour, ms=4, label=f"Learners with {name}")
            axes.hlines(heights, np.maximum(found.low, ratios.min(axis=0)), found.high, color=colour)
        axes.axvline(1, color="black", linewidth=1)
        axes.set(xscale="log", xlabel="Error ÷ uniform's error (log scale)")
        axes.set_title(PROBLEMS[problem].title, fontsize=10)
        axes.grid(visible=True, alpha=0.25)
    panels[0].set_yticks(range(len(rewards)), [first[reward].condition.title for reward in rewards])
    low, high = panels[0].get_xlim()
    panels[0].set_xticks([tick for tick in (0.5, 0.7, 1, 1.5, 2, 3, 5, 10, 20, 50, 100) if low <= tick <= high])
    panels[0].xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    figure.legend_below()
    return figure


def bandit_step_figure(groups: Groups, by_problem: Mapping[str, Sequence[Outcome]]) -> Figure:
    """Weight Change with Autostep, at each step size of the bandit."""
    title = "Weight Change with Autostep: a bandit that commits fast pays for it when the world changes"
    note = f"Mean of {len(by_problem['switched'][0].errors)} runs; bar: 95% interval; shaded: the range searched"
    figure, (left, right) = new_figure(title, note, 1, 2, (9.5, 4.4), sharex=True)
    for position, (problem, outcomes) in enumerate(by_problem.items()):
        uniform, label = groups[problem, "autostep"][UNIFORM].errors.mean(), PROBLEMS[problem].title
        by_power = {np.log2(outcome.settings["alpha"]): outcome for outcome in outcomes}
        on_drifters = {x: it.ends[:, -1, np.equal(it.phases[-1], "drifter")].sum(axis=1) for x, it in by_power.items()}
        draw_scores(left, on_drifters, label, position, bounds=(0, 1))
        draw_scores(right, {x: it.errors / uniform for x, it in by_power.items()}, label, position)
    right.axhline(1, color="black", linewidth=1)
    for axes, y_label in ((left, "Final probability of sampling a drifter"), (right, "Error ÷ uniform's error")):
        axes.set(xlabel="The bandit's step size", ylabel=y_label, xlim=axes.get_xlim())
        axes.xaxis.set_major_formatter("$2^{{{x:.0f}}}$")
        axes.axvspan(np.log2(min(RANGES["alpha"])), np.log2(max(RANGES["alpha"])), color="0.93", zorder=0)
    figure.legend_below()
    return figure


def all_figures(found: Findings) -> Iterator[tuple[str, Figure, str]]:
    """The report's figures, each with its name and caption."""
    for problem in PROBLEMS:
        by_learner = {learner: found.groups[problem, learner] for learner in LEARNERS}
        if problem == calibration.PROBLEM:
            yield "weight_change", weight_change_figure(by_learner), "Weight Change with each kind of learner"
        else:
            yield f"{problem}_samples", probability_figure(by_learner), "Where the samples go"
            yield f"{problem}_error", error_figure(by_learner), "The error over time"
        yield f"{problem}_shares", share_figure(by_learner), "Where each reward ends up"
    yield "ranking", ranking_figure(found.groups), "Each reward's error against uniform behaviour's"
    yield "bandit_step", bandit_step_figure(found.groups, found.bandit_steps), "The bandit's step size"
