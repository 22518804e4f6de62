"""Chapter 3: finite Markov decision processes."""

from agents import policy_evaluation, value_iteration
from environments import Gridworld
from experiments import Study
from experiments.harness.gallery import Anchor, Exhibit
from experiments.harness.plotting.figures import new_figure
from experiments.harness.plotting.grids import EXACT, draw_grid

CELLS = {"A": 1, "B": 3, "the centre": 12, "the bottom right corner": 24}


def _world() -> Gridworld:
    world = Gridworld()
    world.env_init({"layout": "5x5"})
    return world


def figure_3_2(study: Study) -> Exhibit:
    """Figure 3.2: the values of the random policy in the gridworld."""
    world = _world()
    values = policy_evaluation(world, compiled=study.compiled).values
    figure, axes = new_figure("Figure 3.2: the values of the random policy, γ = 0.9", EXACT, size=(6, 5.4))
    draw_grid(axes, world.grid(), values, font_size=12)
    axes.set_xlabel("A pays 10 and leads to A'. B pays 5 and leads to B'.")
    others = [(8.8, 8.7893), (5.3, 5.3224), (0.7, 0.6731), (-2.0, -1.9752)]
    anchors = [Anchor(f"v({name})", values[CELLS[name]], *other) for name, other in zip(CELLS, others, strict=True)]
    return Exhibit(figure, anchors)


def figure_3_5(study: Study) -> Exhibit:
    """Figure 3.5: the optimal values and policies of the gridworld."""
    world = _world()
    best = value_iteration(world, compiled=study.compiled)
    figure, (left, right) = new_figure("Figure 3.5: the gridworld solved, γ = 0.9", EXACT, 1, 2, (9, 5.2))
    draw_grid(left, world.grid(), best.values, font_size=12)
    draw_grid(right, world.grid(), actions=best.greedy, font_size=12)
    left.set_title("The optimal values")
    right.set_title("Every optimal action")
    others = [(24.4, 24.4194), (19.4, 19.4194), (17.8, 17.8018), (11.7, 11.6797)]
    anchors = [
        Anchor(f"v({name})", best.values[CELLS[name]], *other) for name, other in zip(CELLS, others, strict=True)
    ]
    return Exhibit(figure, anchors)
