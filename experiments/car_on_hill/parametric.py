"""Part 5 and the bonus: parametric Q-learning, and return against the number of transitions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from agents.parametric_q_learning import ParametricQSettings
from experiments import Result
from experiments.car_on_hill.design import HALVINGS, MAPPED, winner
from experiments.car_on_hill.maps import map_figure
from experiments.car_on_hill.optimum import Optimum
from experiments.car_on_hill.wording import mean_text, selection_scores
from experiments.harness.analysis.statistics import estimate
from experiments.harness.analysis.tables import Table
from experiments.harness.plotting.figures import COLOURS, Figure, draw_curve, new_figure, runs_note
from experiments.harness.search.screening import Row
from experiments.harness.study import Study

LABELS = {  # in the order of their colours
    "trees": "FQI with trees",
    "network": "FQI with a network",
    "online": "Online Q-learning",
    "replay": "Q-learning with replay",
    "gradient": "Normalised gradient",
    "update": "Normalised update",
    "constant": "Online, constant step size",
    "acting": "Online, own episodes",
}
COMPARED, NORMALISED = ("trees", "network", "replay", "online"), ("online", "gradient", "update")
GOOD = 0.35  # the return that counts as having learned


def section(
    study: Study, results: dict[str, Result], searches: dict[str, list[Row]], optimum: Optimum
) -> dict[str, Any]:
    curves = {
        name: dict(zip(results[name].settings["sizes"], results[name].measures["returns"].T, strict=True))
        for name in LABELS
    }
    final, best = {name: curve[max(curve)] for name, curve in curves.items()}, optimum.starts.mean()
    study.figure("protocol.png", _protocol(results, best).compact_png(), "Return against the number of transitions")
    study.figure("normalised.png", _normalised(results, best).compact_png(), "The normalised rules and the plain one")
    if mapped := [name for name in MAPPED if np.isfinite(final[name][0])]:
        maps = {
            f"{LABELS[name]}\n{max(curves[name]):,} transitions, return {final[name][0]:z.3f}": (
                results[name].measures["map"][0]
            )
            for name in mapped
        }
        note = f"The first run of each, at resolution {results['online'].settings['resolution']}"
        figure = map_figure("What Q-learning learns, without and with replay", note, maps)
        study.figure("q_learning.png", figure.compact_png(), "Q and policy maps of Q-learning")
    study.summary["protocol"] = {
        name: {"settings": result.settings, **estimate(result.measures["returns"])._asdict()}
        for name, result in results.items()
    }
    study.summary["search"] = selection_scores(searches)
    rows = [
        [f"{size:,}", *(mean_text(curves[name][size]) if size in curves[name] else "" for name in COMPARED)]
        for size in curves["online"]
    ]
    return {
        "optimum": optimum,
        "hidden_units": ParametricQSettings().hidden_units,
        "labels": LABELS,
        "learners": results,
        "curves": curves,
        "final": final,
        "protocol_table": Table(["transitions", *(LABELS[name] for name in COMPARED)], rows),
        "good": GOOD,
        "needs": {name: [size for size in curve if curve[size].mean() >= GOOD] for name, curve in curves.items()},
        "halvings": HALVINGS,
        "step_searches": searches,
        "chosen": {name: winner(rows) for name, rows in searches.items()},
    }


def _protocol(results: dict[str, Result], best: float) -> Figure:
    runs, tree_runs = results["network"].runs, results["trees"].runs
    note = f"Mean of {runs} runs ({tree_runs} for trees); band: pointwise 95% confidence interval"
    figure, axes = new_figure("How many transitions does each learner need?", note, size=(8, 5.4))
    _draw_returns(axes, results, COMPARED, best)
    figure.legend_below()
    return figure


def _normalised(results: dict[str, Result], best: float) -> Figure:
    title, note = "Does normalising help online Q-learning?", runs_note(results["online"].runs)
    figure, (left, right) = new_figure(title, note, 1, 2, (11, 5))
    _draw_returns(left, results, NORMALISED, best)
    sizes = results["online"].settings["sizes"]
    for name in NORMALISED:
        largest, colour = results[name].measures["largest"], COLOURS[list(LABELS).index(name)]
        right.plot(sizes, np.median(largest, axis=0), color=colour, lw=1.4)
        right.fill_between(sizes, largest.min(axis=0), largest.max(axis=0), color=colour, alpha=0.2, linewidth=0)
    right.axhline(1, color="black", linestyle=":", linewidth=1, label="Largest true |Q|, 1")
    right.set(title="The values (median, and range of the runs)", ylabel="Largest |Q| (log scale)", yscale="log")
    right.grid(visible=True, alpha=0.25)
    left.set_title("The policy")
    _transitions_axis(right, sizes)
    figure.legend_below(5)
    return figure


def _draw_returns(axes: Any, results: dict[str, Result], names: Sequence[str], best: float) -> None:
    for name in names:
        sizes, returns = results[name].settings["sizes"], results[name].measures["returns"]
        draw_curve(axes, sizes, returns, LABELS[name], list(LABELS).index(name), bounds=(-1, best))
    axes.axhline(best, color="grey", linestyle="--", linewidth=1, label=f"Exact optimum, {best:.3f}")
    axes.set_ylabel("Expected return of the greedy policy")
    _transitions_axis(axes, results["online"].settings["sizes"])


def _transitions_axis(axes: Any, sizes: Sequence[int]) -> None:
    axes.set(xlabel="One-step transitions (thousands, log scale)", xscale="log")
    axes.set_xticks(sizes, [f"{size / 1000:g}" for size in sizes])
    axes.set_xticks([], minor=True)
