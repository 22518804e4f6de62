"""Part 5 and the bonus: parametric Q-learning, and return against the number of transitions."""

from itertools import permutations
from typing import Any

import numpy as np

from agents.parametric_q_learning import ParametricQSettings
from experiments import Result, Sweep
from experiments.car_on_hill.design import LEARNERS, MAPPED
from experiments.car_on_hill.maps import map_figure
from experiments.car_on_hill.optimum import Optimum
from experiments.car_on_hill.wording import against, mean_text, selection_scores
from experiments.harness.analysis.statistics import estimate
from experiments.harness.analysis.tables import Table
from experiments.harness.plotting.figures import Figure, draw_curve, new_figure
from experiments.harness.study import Study

PANELS = {
    "FQI and Q-learning": ("trees", "network", "replay", "online"),
    "Online variants": ("online", "acting", "update", "gradient"),
}
GOOD = 0.9  # of the optimum


def section(study: Study, results: dict[str, Result], sweeps: dict[str, Sweep], optimum: Optimum) -> dict[str, Any]:
    sizes, resolution = results["online"].settings["sizes"], results["online"].settings["resolution"]
    curves, best = {name: result.measures["returns"] for name, result in results.items()}, optimum.starts.mean()
    final = {name: curve[:, -1] for name, curve in curves.items()}
    settings = {name: LEARNERS[name].settings | (sweeps[name].settings if name in sweeps else {}) for name in results}
    study.figure("protocol.png", _protocol(sizes, curves, best), "Return against the number of transitions")
    maps = {LEARNERS[name].label: results[name].measures["map"][0] for name in MAPPED if np.isfinite(final[name][0])}
    if maps:
        note = f"The first run of each after {sizes[-1]:,} transitions, at resolution {resolution}"
        study.figure(
            "q_learning.png", map_figure("Parametric Q-learning", note, maps), "Q and policy maps of Q-learning"
        )
    study.summary["protocol"] = {"transitions": sizes} | {
        name: {"settings": settings[name], **estimate(curve)._asdict()} for name, curve in curves.items()
    }
    study.summary["search"] = {name: selection_scores(sweep) for name, sweep in sweeps.items()}
    rows = [[LEARNERS[name].label, len(curve), *map(mean_text, curve.T)] for name, curve in curves.items()]
    return {
        "optimum": optimum,
        "hidden_units": ParametricQSettings().hidden_units,
        "learners": LEARNERS,
        "learner_settings": settings,
        "sweeps": sweeps,
        "protocol_table": Table(["learner", "runs", *(f"{size:,}" for size in sizes)], rows),
        "final": final,
        "good": GOOD,
        "good_sizes": {name: np.array(sizes)[curve.mean(axis=0) >= GOOD * best] for name, curve in curves.items()},
        "against": {(first, second): against(final[first], final[second]) for first, second in permutations(final, 2)},
    }


def _protocol(sizes: list[int], curves: dict[str, np.ndarray], best: float) -> Figure:
    runs, tree_runs = len(curves["network"]), len(curves["trees"])
    note = f"Mean of {runs} runs ({tree_runs} for trees); band: pointwise 95% confidence interval"
    figure, panels = new_figure("Car on the hill: return against transitions", note, 1, 2, (11, 5.2))
    for axes, (title, names) in zip(panels, PANELS.items(), strict=True):
        for name in names:
            draw_curve(axes, sizes, curves[name], LEARNERS[name].label, list(LEARNERS).index(name))
        axes.axhline(best, color="grey", linestyle="--", linewidth=1, label=f"Exact optimum, {best:.3f}")
        axes.set(title=title, xlabel="One-step transitions (log scale)", xscale="log")
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axes.set_xticks([], minor=True)
        axes.set_ylim(max(axes.get_ylim()[0], -1), best + 0.05)  # a wide band may leave the possible returns
        axes.set_ylabel("Expected return of the greedy policy")
    figure.legend_below(4)
    return figure
