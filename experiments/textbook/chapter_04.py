"""Chapter 4: dynamic programming."""

from itertools import pairwise

import numpy as np
from matplotlib import colormaps

from agents import policy_evaluation, policy_iteration, value_iteration
from environments import CarRental, Gambler, Gridworld
from experiments import Study
from experiments.harness.gallery import Anchor, Exhibit
from experiments.harness.plotting.figures import COLOURS, new_figure
from experiments.harness.plotting.grids import EXACT, draw_grid


def figure_4_1(study: Study) -> Exhibit:
    """Figure 4.1: iterative policy evaluation on a small gridworld."""
    world = Gridworld()
    world.env_init({"layout": "4x4"})
    stages = {
        k: policy_evaluation(world, sweeps=k, in_place=False, compiled=study.compiled) for k in (0, 1, 2, 3, 10, None)
    }
    title = "Figure 4.1: the values of the random policy after k sweeps with two arrays"
    figure, panels = new_figure(title, EXACT, 2, len(stages), (13, 5.2))
    for (above, below), (k, stage) in zip(panels.T, stages.items(), strict=True):
        draw_grid(above, world.grid(), stage.values, limits=(-22, 0))
        draw_grid(below, world.grid(), actions=stage.greedy)
        above.set_title("k = ∞" if k is None else f"k = {k}")
    panels[0, 0].set_ylabel("Values (green: terminal)")
    panels[1, 0].set_ylabel("Greedy actions")
    optimal = value_iteration(world, compiled=study.compiled).greedy
    first_optimal = next(k for k, stage in stages.items() if not (stage.greedy & ~optimal).any())
    anchors = [
        Anchor("beside the corner, k = 3", stages[3].values[1], -2.4, -2.4375),
        Anchor("beside the corner, k = 10", stages[10].values[1], -6.1, -6.1380),
        Anchor("beside the corner, in the limit", stages[None].values[1], -14, -14),
        Anchor("the top right corner, in the limit", stages[None].values[3], -22, -22),
        Anchor("first k at which every greedy action is optimal", str(first_optimal), 3, 3),
    ]
    return Exhibit(figure, anchors)


def figure_4_2(study: Study) -> Exhibit:
    """Figure 4.2: policy iteration on Jack's car rental."""
    cars, stay = study.pick(20, 5), 5  # action 5 moves no car
    shape = (cars + 1, cars + 1)
    best = policy_iteration(
        CarRental, np.full(shape, stay).ravel(), env_info={"max_cars": cars}, compiled=study.compiled
    )
    figure, panels = new_figure("Figure 4.2: policy iteration on Jack's car rental", EXACT, 2, 3, (11.5, 7.6))
    for k, (axes, policy) in enumerate(zip(panels.flat[:5], best.policies, strict=False)):
        shades = colormaps["RdBu_r"].resampled(11)
        moves = axes.imshow(policy.reshape(shape) - stay, origin="lower", cmap=shades, vmin=-5.5, vmax=5.5)
        axes.set_title(f"Policy {k}")
    figure.colorbar(moves, ax=panels[0, 2], ticks=range(-5, 6), label="Cars moved from the first site to the second")
    figure.colorbar(panels[1, 2].imshow(best.values.reshape(shape), origin="lower"), label="Value")
    panels[1, 2].set_title("The last policy's values")
    for axes in panels.flat:
        ticks = range(0, cars + 1, 5)
        axes.set(xlabel="Cars at the second site", ylabel="Cars at the first site", xticks=ticks, yticks=ticks)
    changes = ", ".join(str(np.count_nonzero(old != new)) for old, new in pairwise(best.policies))
    anchors = [
        Anchor("improvements", len(best.policies) - 1, 4, 4),
        Anchor("states that each changes", changes, None, "318, 272, 79, 8"),
        Anchor("value with no cars", best.values[0], 420, 421.414),
        Anchor("value with both sites full", best.values[-1], 612, 636.990),
    ]
    return Exhibit(figure, anchors, {"highest": best.values[-1]})


def figure_4_3(study: Study) -> Exhibit:
    """Figure 4.3: value iteration on the gambler's problem."""
    history = value_iteration(Gambler, sweeps=32, history=True, compiled=study.compiled).history
    best, capital = value_iteration(Gambler, compiled=study.compiled), np.arange(1, 100)
    title = "Figure 4.3: the gambler's problem, with heads 40% of the time"
    figure, (above, below) = new_figure(title, EXACT, 2, 1, (7.5, 7.6), sharex=True)
    for colour, sweep in zip(COLOURS, (1, 2, 3, 32), strict=False):
        above.plot(capital, history[sweep, capital], color=colour, label=f"sweep {sweep}")
    above.plot(capital, best.values[capital], ":", color="black", label="the limit")
    below.bar(capital, best.policy[capital], color=COLOURS[5], label="smallest optimal stake")
    below.plot(*np.nonzero(best.greedy), ".", color="black", markersize=3, label="every optimal stake")
    above.set_ylabel("Estimated chance of winning")
    below.set(xlabel="Capital", ylabel="Stake")
    figure.legend_below(4)
    independent = {1: 0.002066, 25: 0.16, 50: 0.4, 51: 0.403098, 99: 0.964333}
    anchors = [Anchor(f"v({state})", best.values[state], None, value) for state, value in independent.items()]
    stakes = ", ".join(map(str, best.policy[[25, 50, 51, 75]]))
    return Exhibit(figure, [*anchors, Anchor("stakes at 25, 50, 51, 75", stakes, "25, 50, 1, 25", "25, 50, 1, 25")])
