"""Chapter 2: multi-armed bandits."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from agents import UCB, EpsilonGreedyBandit, GradientBandit
from environments import Bandit
from experiments import Experiment, Measure, Result, Study
from experiments.harness.analysis.statistics import Estimate, estimate
from experiments.harness.gallery import Anchor, Exhibit
from experiments.harness.plotting.figures import COLOURS, Figure, draw_curve, new_figure, runs_note

TESTBED = Experiment(Bandit, EpsilonGreedyBandit, runs=2000, total_steps=1000)
GRADIENT = replace(TESTBED, agent=GradientBandit, agent_info={"baseline_rate": 0, "skip_first_reward": True})
LABELS = {"reward": "Average reward", "optimal": "% optimal action"}
LAST = slice(-100, None)  # steps 901 to 1,000


def percent_optimal(agent: Any, bandit: Bandit) -> float:
    return 100.0 * bandit.was_optimal


def best_mean(agent: Any, bandit: Bandit) -> float:
    return bandit.best_mean


class Curves(NamedTuple):
    """A row for each run, and a column for each step."""

    reward: np.ndarray
    optimal: np.ndarray

    def mean(self, curve: str, steps: slice = LAST) -> Estimate:
        return estimate(getattr(self, curve)[:, steps].mean(axis=1))


def play(study: Study, plans: dict[str, Experiment]) -> list[Curves]:
    """Each experiment's reward, and whether its action was optimal, on every step."""

    def curves(result: Result) -> Curves:
        return Curves(np.diff(result.cumulative_reward, prepend=0), result.measures["optimal"])

    measures = {"optimal": Measure(percent_optimal, every=1)}
    return study.summaries([replace(plan, measures=measures) for plan in plans.values()], curves)


def draw(title: str, labels: Any, played: list[Curves], *panels: str) -> Figure:
    runs, steps = played[0].reward.shape
    size = (7.5, 2 + 2.6 * len(panels))
    figure, column = new_figure(title, runs_note(runs), len(panels), size=size, sharex=True, squeeze=False)
    for axes, panel in zip(column.flat, panels, strict=True):
        for position, (label, curves) in enumerate(zip(labels, played, strict=True)):
            draw_curve(axes, np.arange(1, steps + 1), getattr(curves, panel), label, position)
        axes.set(ylabel=LABELS[panel], ylim=(0, 100) if panel == "optimal" else None)
    axes.set(xlabel="Step")
    figure.legend_below(2 if len(played) == 4 else 3)
    return figure


def final(curve: str, labels: Any, played: list[Curves], printed: list[Any], independent: list[Any]) -> list[Anchor]:
    rows = zip(labels, played, printed, independent, strict=True)
    return [Anchor(f"{LABELS[curve]}, last 100 steps: {label}", ours.mean(curve), *rest) for label, ours, *rest in rows]


def figure_2_1(study: Study) -> Exhibit:
    """Figure 2.1: one problem of the ten-armed testbed."""
    bandit, pulls = Bandit(), study.pick(2000, 20)
    bandit.env_init({"seed": 0})
    rewards = [[bandit.env_step(arm)[0] for _ in range(pulls)] for arm in range(10)]
    figure, axes = new_figure("Figure 2.1: one problem of the ten-armed testbed", f"One run; {pulls:,} pulls an arm")
    axes.violinplot(rewards, range(10), showextrema=False)
    axes.plot(bandit.means, "_", color=COLOURS[1], markersize=26, markeredgewidth=2, label="true value, q*(a)")
    axes.axhline(0, color="0.5", linestyle="--", linewidth=0.8)
    axes.set(xlabel="Action", ylabel="Reward", xticks=range(10))
    figure.legend_below()
    [best] = study.results([replace(TESTBED, total_steps=1, measures={"best": Measure(best_mean, "run")})])
    return Exhibit(figure, [Anchor("value of the best arm, over runs", estimate(best.measures["best"]), 1.55, 1.53875)])


def figure_2_2(study: Study) -> Exhibit:
    """Figure 2.2: greedy and ε-greedy action selection."""
    plans = {f"ε = {epsilon}": TESTBED.varied({"epsilon": epsilon}) for epsilon in (0, 0.01, 0.1)}
    played = play(study, plans)
    figure = draw("Figure 2.2: ε-greedy with sample averages", plans, played, "reward", "optimal")
    anchors = final("reward", plans, played, [1.05, 1.31, 1.41], [1.04, 1.31, 1.38])
    return Exhibit(figure, anchors + final("optimal", plans, played, [36, 54, 82], [36, 59, 80]))


def figure_2_3(study: Study) -> Exhibit:
    """Figure 2.3: optimistic initial values."""
    plans = {
        "greedy from Q = 5": TESTBED.varied({"alpha": 0.1, "epsilon": 0, "initial_value": 5}),
        "ε = 0.1 from Q = 0": TESTBED.varied({"alpha": 0.1, "epsilon": 0.1}),
    }
    played = play(study, plans)
    figure = draw("Figure 2.3: optimistic initial values, with α = 0.1", plans, played, "optimal")
    spike = Anchor("% optimal action, step 11: greedy from Q = 5", played[0].mean("optimal", slice(10, 11)), None, 43)
    return Exhibit(figure, [*final("optimal", plans, played, [86, 74], [86, 76]), spike])


def figure_2_4(study: Study) -> Exhibit:
    """Figure 2.4: upper confidence bounds."""
    plans = {
        "UCB, c = 2": replace(TESTBED, agent=UCB, agent_info={"c": 2}),
        "ε = 0.1": TESTBED.varied({"epsilon": 0.1}),
    }
    played = play(study, plans)
    figure = draw("Figure 2.4: upper confidence bounds against ε-greedy", plans, played, "reward")
    spike = Anchor("Average reward, step 11: UCB", played[0].mean("reward", slice(10, 11)), None, 1.09)
    return Exhibit(figure, [*final("reward", plans, played, [1.47, 1.36], [1.48, 1.38]), spike])


def figure_2_5(study: Study) -> Exhibit:
    """Figure 2.5: the gradient bandit and its baseline."""
    raised = replace(GRADIENT, env_info={"offset": 4})
    plans = {
        f"α = {alpha}, {word} baseline": raised.varied({"alpha": alpha, "use_baseline": word == "with"})
        for word in ("with", "without")
        for alpha in (0.1, 0.4)
    }
    played = play(study, plans)
    figure = draw("Figure 2.5: the gradient bandit, where rewards are near +4", plans, played, "optimal")
    return Exhibit(figure, final("optimal", plans, played, [85, 74, 48, 28], [85, 72, 50, 27]))


# Each method's experiment, the setting that is varied, and its powers of two.
METHODS = {
    "ε-greedy (ε)": (TESTBED, "epsilon", range(-7, -1)),
    "gradient bandit (α)": (GRADIENT, "alpha", range(-5, 3)),
    "UCB (c)": (replace(TESTBED, agent=UCB), "c", range(-4, 3)),
    "optimistic greedy (Q₀)": (TESTBED.varied({"alpha": 0.1, "epsilon": 0}), "initial_value", range(-2, 3)),
}


def figure_2_6(study: Study) -> Exhibit:
    """Figure 2.6: a parameter study."""
    peaks = [(-4, 1.315, 1.32), (-2, 1.38, 1.42), (0, 1.465, 1.49), (0, 1.435, 1.45)]  # power, printed, independent
    figure, axes = new_figure("Figure 2.6: a parameter study", runs_note(study.sized(TESTBED).runs))
    anchors = []
    for position, (label, (plan, setting, powers)) in enumerate(METHODS.items()):
        plans = [plan.varied({setting: 2.0**power}) for power in powers]
        rewards = np.array(study.summaries(plans, lambda result: result.scores() / result.total("steps")))
        draw_curve(axes, powers, rewards.T, label, position)
        power, *others = peaks[position]
        anchors.append(Anchor(f"{label} at {_fraction(power)}", estimate(rewards[powers.index(power)]), *others))
    axes.set_xticks(range(-7, 3), map(_fraction, range(-7, 3)))
    axes.set(xlabel="ε, α, c or Q₀", ylabel="Average reward over the first 1,000 steps", ylim=(1, 1.55))
    figure.legend_below(2)
    study.run("2.6-ucb", replace(TESTBED, agent=UCB, agent_info={"c": 1.0}, runs=200), arrays=[])
    return Exhibit(figure, anchors)


def _fraction(power: int) -> str:
    return str(2**power) if power >= 0 else f"1/{2**-power}"
