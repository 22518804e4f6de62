"""Optimal policies with dynamic programming: the parking world."""

import numpy as np

from agents import policy_evaluation, policy_iteration, value_iteration
from environments import ParkingWorld
from experiments import Study
from experiments.harness.gallery import Anchor, Exhibit
from experiments.harness.plotting.figures import COLOURS, new_figure
from experiments.harness.plotting.grids import EXACT

OCCUPIED = np.arange(11)
ONE_PRICE = np.full(11, 1)
SHOWN = (0, 9, 10)


def figure_parking_world(study: Study) -> Exhibit:
    """The price of parking."""
    uniform = np.full((11, 4), 1 / 4)
    rough = {"theta": 0.1, "compiled": study.compiled}  # the notebook's stopping rule
    found = {  # the solution, the notebook's answers, and exact values from an independent program
        "always price 1, θ = 0.1": (policy_evaluation(ParkingWorld, ONE_PRICE, **rough), (80.04, 93.78, 87.77), None),
        "always price 1": (
            policy_evaluation(ParkingWorld, ONE_PRICE, compiled=study.compiled),
            None,
            (80.5708, 94.2610, 88.2463),
        ),
        "policy iteration, θ = 0.1": (policy_iteration(ParkingWorld, uniform, **rough), (81.60, 95.25, 89.45), None),
        "value iteration": (value_iteration(ParkingWorld, compiled=study.compiled), None, (82.0930, 95.6843, 89.8765)),
    }
    figure, (left, right) = new_figure("The parking world, γ = 0.9", EXACT, 1, 2, (10, 4.8))
    anchors = []
    for position, (name, (solution, printed, exact)) in enumerate(found.items()):
        left.plot(OCCUPIED, solution.values, ".--" if printed else ".-", color=COLOURS[position // 2], label=name)
        for k, state in enumerate(SHOWN):
            anchors.append(
                Anchor(f"v({state}), {name}", solution.values[state], printed and printed[k], exact and exact[k])
            )
    best = found["value iteration"][0].policy
    right.plot(OCCUPIED, best, "o", color=COLOURS[1])
    left.set(title="Values", xlabel="Occupied spaces", ylabel="Value")
    right.set(title="The optimal policy", xlabel="Occupied spaces", ylabel="Price", yticks=range(4))
    figure.legend_below(4)
    prices = "0 0 0 0 0 0 0 0 0 3 3"
    return Exhibit(figure, [*anchors, Anchor("optimal prices", " ".join(map(str, best)), prices, prices)])
