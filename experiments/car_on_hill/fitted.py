"""Part 4: fitted Q iteration with three regressors, two ways to collect transitions and two stopping rules."""

from typing import Any

import numpy as np

from agents.fitted_q_iteration import FittedQSettings
from experiments import Result
from experiments.car_on_hill.design import REGRESSORS, STRATEGIES, winner
from experiments.car_on_hill.maps import map_figure
from experiments.car_on_hill.optimum import Optimum
from experiments.car_on_hill.runs import EPISODES, RULES
from experiments.car_on_hill.wording import selection_scores
from experiments.harness.analysis.statistics import estimate
from experiments.harness.plotting.figures import COLOURS, Figure, new_figure
from experiments.harness.search.screening import Row
from experiments.harness.study import Study

Measures = dict[tuple[str, str], dict[str, np.ndarray]]  # by regressor and strategy, arrays with a row for each run


def section(
    study: Study, results: dict[tuple[str, str], Result], searches: dict[str, list[Row]], optimum: Optimum
) -> dict[str, Any]:
    measures, settings = {key: result.measures for key, result in results.items()}, results["trees", EPISODES].settings
    rules = FittedQSettings()
    for regressor, label in REGRESSORS.items():
        figure = _maps(measures, regressor, settings["resolution"])
        study.figure(f"fqi_{regressor}.png", figure.compact_png(), f"Q and policy maps: {label}")
    study.figure("fqi_changes.png", _changes(measures, rules).compact_png(), "The change in Q at each iteration")
    study.summary["optimum"] = {"starts": optimum.starts.mean(), "grid": optimum.grid.mean()}
    study.summary["fitted_q_iteration"] = {
        f"{regressor}, {strategy}, {rule}": {
            states: estimate(own[f"{rule}_{states}"])._asdict() for states in ("starts", "grid")
        }
        for (regressor, strategy), own in measures.items()
        for rule in RULES
    }
    study.summary["search_network"] = selection_scores(searches)
    trees = measures["trees", EPISODES]
    has_dip = ~np.isnan(trees["dip_n"])
    return {
        "optimum": optimum,
        "regressors": REGRESSORS,
        "rules": rules,
        "num_trees": settings["num_trees"],
        "fqi": measures,
        "network_searches": searches,
        "chosen_clips": {strategy: winner(searches[strategy]) for strategy in STRATEGIES},
        "dips": {"n": trees["dip_n"][has_dip], "returns": trees["dip_starts"][has_dip]},
    }


def _maps(measures: Measures, regressor: str, resolution: float) -> Figure:
    maps: dict[str, np.ndarray] = {}
    for strategy in STRATEGIES:
        own = measures[regressor, strategy]
        maps |= {f"{strategy}, {rule}, N = {own[f'{rule}_n'][0]}": own[f"{rule}_map"][0] for rule in RULES}
    note = f"The first run of each combination, at resolution {resolution}"
    return map_figure(f"Fitted Q iteration: {REGRESSORS[regressor]}", note, maps)


def _changes(measures: Measures, rules: FittedQSettings) -> Figure:
    note = "A line for each run; the plateau rule may fire below the dashed line and right of the dotted one"
    figure, panels = new_figure("The change in Q at each iteration", note, 1, 2, (10, 4.6), sharey=True)
    for (regressor, strategy), own in measures.items():
        axes, colour = panels[STRATEGIES.index(strategy)], COLOURS[list(REGRESSORS).index(regressor)]
        lines = axes.plot(np.arange(1, own["changes"].shape[1] + 1), own["changes"].T, color=colour, lw=0.8, alpha=0.7)
        lines[0].set_label(f"{REGRESSORS[regressor]}, {len(lines)} runs")
    for axes, strategy in zip(panels, STRATEGIES, strict=True):
        axes.axhline(rules.threshold, color="black", linestyle="--", linewidth=1)
        axes.axvline(rules.min_iterations, color="black", linestyle=":", linewidth=1)
        axes.set(title=f"Transitions: {strategy}", xlabel="Iteration N", yscale="log")
    panels[0].set_ylabel("Mean change in Q (log scale)")
    figure.legend_below()
    return figure
