"""Course 3: the 500-state random walk, with state aggregation and with a network."""

from dataclasses import replace
from typing import Any

import numpy as np

from agents import TD, NeuralTD
from environments import RandomWalk
from experiments import RMSVE, Experiment, Result, Study
from experiments.harness.analysis.statistics import Estimate, estimate
from experiments.harness.gallery import Anchor, Exhibit
from experiments.harness.plotting.figures import draw_curve, new_figure
from experiments.textbook.walk_values import VALUES, draw_values

WALK = Experiment(
    RandomWalk,
    TD,
    env_info={"states": 500, "jump": 100, "steered": True},
    runs=50,
    episodes=2000,
    measures={"RMSVE": RMSVE(), "values": VALUES},
)
# The course's stored errors after 200 and 2,000 episodes, for each number of groups and each step size.
STORED = {
    10: {0.01: (0.240, 0.072), 0.05: (0.092, 0.090), 0.1: (0.116, 0.111)},
    100: {0.01: (0.373, 0.236), 0.05: (0.310, 0.041), 0.1: (0.239, 0.056)},
    500: {0.01: (0.386, 0.357), 0.05: (0.373, 0.237), 0.1: (0.358, 0.137)},
}


def error_after(result: Result, episodes: int) -> Estimate:
    return estimate(result.measures["RMSVE"][:, :episodes][:, -1])


def figure_walk_aggregation(study: Study) -> Exhibit:
    """Semi-gradient TD(0) with state aggregation."""
    note = "Mean of 50 runs of 2,000 episodes; band: pointwise 95% confidence interval"
    figure, panels = new_figure("TD(0) on the 500-state walk", note, 2, 3, size=(11, 7), sharey="row")
    anchors = []
    for (above, below), (groups, stored) in zip(panels.T, STORED.items(), strict=True):
        plans = [WALK.varied({"features": "aggregation", "num_groups": groups, "alpha": alpha}) for alpha in stored]
        results = dict(zip((f"α = {alpha}" for alpha in stored), study.results(plans), strict=True))
        study.keep(f"walk-groups-{groups}", results["α = 0.05"], arrays=[])
        draw_values(above, WALK, results)
        draw_errors(below, results)
        above.set_title(f"{groups} groups", fontsize=10)
        anchors += [
            Anchor(f"RMSVE after {episodes:,}: {groups} groups, {label}", error_after(result, episodes), error)
            for (label, result), errors in zip(results.items(), stored.values(), strict=True)
            for episodes, error in zip((200, 2000), errors, strict=True)
        ]
    figure.legend_below(columns=4)
    return Exhibit(figure, anchors)


def figure_walk_network(study: Study) -> Exhibit:
    """Semi-gradient TD(0) with a neural network."""
    short = replace(WALK, runs=20, episodes=1000)
    tiles = short.varied({"features": "tiles", "num_tilings": 50, "num_tiles": 5, "alpha": 0.1})
    kept = study.run_all({"walk-network": replace(short, agent=NeuralTD), "walk-tiles": tiles}, arrays=[])
    network, tiled = kept.values()
    results = {"Network": network, "Tile coding": tiled}
    note = f"Mean of {network.runs} runs of 1,000 episodes; band: pointwise 95% confidence interval"
    figure, (left, right) = new_figure("TD(0) on the 500-state walk", note, 1, 2, size=(10, 4.8))
    draw_values(left, WALK, results)
    draw_errors(right, results)
    figure.legend_below()
    anchors = [
        Anchor("the network's RMSVE at the start", estimate(network.initial["RMSVE"]), 0.42),
        Anchor("after 500 episodes", error_after(network, 500), 0.27),
        Anchor("after 1,000 episodes", error_after(network, 1000), 0.20),
        Anchor("tile coding after 100 episodes", error_after(tiled, 100), "near 0.10"),
    ]
    return Exhibit(figure, anchors)


def draw_errors(axes: Any, results: dict[str, Result]) -> None:
    for position, (label, result) in enumerate(results.items()):
        errors = np.column_stack([result.initial["RMSVE"], result.measures["RMSVE"]])
        draw_curve(axes, np.arange(errors.shape[1]), errors, label, position)
    axes.set(xlabel="Episode", ylabel="RMSVE", ylim=(0, 0.5))
