"""Chapter 13: policy gradient methods."""

import math
from dataclasses import replace

import numpy as np
from scipy.stats import binom

from agents import Reinforce
from environments import ShortCorridor
from experiments import Experiment, Result, Study
from experiments.harness.analysis.statistics import estimate
from experiments.harness.gallery import Anchor, Exhibit
from experiments.harness.plotting.figures import COLOURS, Figure, draw_curve, new_figure

BEST_CHANCE, CAP = 2 - math.sqrt(2), 1000


def starting_at(chance: float) -> dict[str, tuple[float, float]]:
    """The setting with which the softmax first chooses right with this chance."""
    return {"initial_preferences": (0.0, math.log(chance / (1 - chance)))}


# A policy that has become almost deterministic never arrives, so episodes are cut off.
START = starting_at(0.05) | {"critic_alpha": 2**-6}
CORRIDOR = Experiment(ShortCorridor, Reinforce, agent_info=START, runs=100, episodes=1000, max_steps=CAP)


def start_value(chance: float) -> float:
    """The exact value of the start, when right is chosen with this chance in every cell."""
    corridor = ShortCorridor()
    corridor.env_init({"shows_cell": True})
    return corridor.model().state_values([[1 - chance, chance]] * 4)[0]


def example_13_1(study: Study) -> Exhibit:
    """Example 13.1: the short corridor with switched actions."""
    marked = {"ε-greedy left": 0.05, "the best policy": BEST_CHANCE, "ε-greedy right": 0.95}
    printed = {"ε-greedy left": (-82, -82.11), "the best policy": (-11.6, -11.6569), "ε-greedy right": (-44, -44.21)}
    note = f"Line: exact. Points: mean of {CORRIDOR.runs} runs of 100 episodes, with a 95% confidence interval"
    figure, axes = new_figure("Example 13.1: the short corridor with switched actions", note)
    chances = np.linspace(0.04, 0.98, study.pick(95, 5))
    axes.plot(chances, [start_value(chance) for chance in chances], color="black", lw=1.4, label="value of the start")
    anchors = []
    for colour, (name, chance) in zip(COLOURS, marked.items(), strict=False):
        fixed = replace(CORRIDOR, episodes=100).varied(starting_at(chance) | {"alpha": 0.0})
        found = estimate(study.results([fixed])[0].returns.mean(axis=1))
        axes.errorbar(chance, found.mean, (found.high - found.low) / 2, fmt="o", color=colour, capsize=4, label=name)
        anchors += [Anchor(f"{name}, exact", start_value(chance), *printed[name]), Anchor(f"{name}, sampled", found)]
    axes.set(xlabel="Probability of choosing right", ylabel="Value of the start", xlim=(0, 1), ylim=(-100, 0))
    axes.grid(alpha=0.25)
    figure.legend_below(columns=2)
    return Exhibit(figure, anchors)


def figure_13_1(study: Study) -> Exhibit:
    """Figure 13.1: REINFORCE on the short corridor."""
    known = {12: (-41, -11.7, "4.3%"), 13: (-12.5, -12.2, "0.4%"), 14: (-14.5, -14.7, "0%")}
    plans = {f"13.1-alpha-{power}": CORRIDOR.varied({"alpha": 2**-power, "baseline": False}) for power in known}
    results = dict(zip(("α = 2⁻¹²", "α = 2⁻¹³", "α = 2⁻¹⁴"), study.run_all(plans, arrays=[]).values(), strict=True))
    anchors = []
    for (name, result), values in zip(results.items(), known.values(), strict=True):
        anchors += _ends(name, result, *values)
    return Exhibit(_curves("Figure 13.1: REINFORCE on the short corridor", results), anchors)


def figure_13_2(study: Study) -> Exhibit:
    """Figure 13.2: REINFORCE with a baseline."""
    plain, based = study.results(
        [CORRIDOR.varied({"alpha": 2**-13, "baseline": False}), CORRIDOR.varied({"alpha": 2**-9})]
    )
    study.keep("13.2-baseline", based, arrays=[])
    results = {"with baseline, α = 2⁻⁹ and 2⁻⁶": based, "without, α = 2⁻¹³": plain}
    anchors = [
        Anchor(
            f"episodes 91 to 110, {name}", estimate(result.returns[:, :110][:, -20:].mean(axis=1)), None, independent
        )
        for name, result, independent in (("with baseline", based, -12.2), ("without", plain, -31.1))
    ]
    anchors += _ends("with baseline", based, None, -12.1, "0.3%")
    return Exhibit(_curves("Figure 13.2: REINFORCE with a baseline", results), anchors)


def _ends(name: str, result: Result, printed: float | None, independent: float, independent_lost: str) -> list[Anchor]:
    """The last 20 episodes. The independent program leaves out the lost runs, so that mean is given too."""
    last, is_lost = result.returns[:, -20:].mean(axis=1), result.cut_off[:, -20:].any(axis=1)
    return [
        Anchor(f"last 20 episodes, {name}", estimate(last), printed),
        Anchor(f"runs lost, {name}", f"{is_lost.mean():.0%}", None, independent_lost),
        Anchor(f"last 20 episodes of the other runs, {name}", estimate(last[~is_lost]), None, independent),
    ]


def _curves(title: str, results: dict[str, Result]) -> Figure:
    """The mean, which a few lost runs can ruin, beside the median, which they cannot."""
    runs, episodes = next(iter(results.values())).returns.shape
    note = f"{runs} runs, each averaged over blocks of 10 episodes; bands: pointwise 95% confidence intervals"
    figure, (means, medians) = new_figure(title, note, columns=2, size=(11, 4.8), sharey=True)
    starts = np.arange(0, episodes, 10)
    sizes = np.diff(starts, append=episodes)
    middles, rank = starts + (sizes + 1) / 2, max(int(binom.ppf(0.025, runs, 0.5)), 1)
    for position, (label, result) in enumerate(results.items()):
        blocks = np.sort(np.add.reduceat(result.returns, starts, axis=1) / sizes, axis=0)
        draw_curve(means, middles, blocks, label, position)
        medians.plot(middles, np.median(blocks, axis=0), color=COLOURS[position], lw=1.4)
        medians.fill_between(middles, blocks[rank - 1], blocks[-rank], color=COLOURS[position], alpha=0.2, linewidth=0)
    for axes, name in ((means, "Mean of the runs"), (medians, "Median of the runs")):
        axes.axhline(start_value(BEST_CHANCE), color="black", ls="--", lw=1, label="the best policy")
        axes.set(title=name, xlabel="Episode", ylim=(-110, -5))
        axes.grid(visible=True, alpha=0.25)
    means.set_ylabel("Return per episode")
    figure.legend_below(columns=4)
    return figure
