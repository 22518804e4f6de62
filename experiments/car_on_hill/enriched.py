"""Part 4: why trees on random episodes fall short of the paper's score on the grid."""

from typing import Any

import numpy as np

from experiments import Result
from experiments.car_on_hill.optimum import Optimum
from experiments.car_on_hill.runs import ADDITIONS
from experiments.harness.analysis.statistics import estimate
from experiments.harness.plotting.figures import COLOURS, Figure, new_figure
from experiments.harness.study import Study

PUBLISHED = 0.29  # Extra-Trees in table 3 of Ernst, Geurts and Wehenkel (2005)
LABELS = ("nothing", "wins", "losses by speeding left", "losses by speeding right")


def section(study: Study, result: Result, optimum: Optimum) -> dict[str, Any]:
    measures, can_win = result.measures, optimum.grid > 0
    columns = {
        "held": measures["held"],
        "returns": measures["returns"],
        "lost": (measures["lost"] * can_win).sum(axis=2),
        "too_fast_right": (measures["too_fast_right"] * can_win).sum(axis=2),
    }
    additions = {
        kind: {"label": LABELS[i]} | {name: column[:, i] for name, column in columns.items()}
        for i, kind in enumerate(ADDITIONS)
    }
    figure = _figure(measures["returns"], result.settings["extra"], optimum.grid.mean())
    study.figure("enriched.png", figure.compact_png(), "The trees' return after each kind of addition")
    study.summary["enriched"] = {kind: estimate(own["returns"])._asdict() for kind, own in additions.items()}
    return {"additions": additions, "enriched": result.settings, "published": PUBLISHED}


def _figure(returns: np.ndarray, extra: int, best: float) -> Figure:
    note = f"Extra-Trees on {len(returns)} sets of episodes; bar: 95% confidence interval of the mean"
    figure, axes = new_figure("Which transitions do random episodes lack?", note)
    places, (mean, _, low, high) = np.arange(len(LABELS)), estimate(returns)
    dots = axes.plot(places - 0.1, returns.T, "o", color=COLOURS[0], alpha=0.5, markersize=5)
    dots[0].set_label("One set of episodes")
    axes.errorbar(places + 0.1, mean, np.abs([mean - low, high - mean]), fmt="s", color="black", label="Mean")
    axes.axhline(PUBLISHED, color=COLOURS[1], linestyle=":", label=f"Ernst et al., {PUBLISHED}")
    axes.axhline(best, color="grey", linestyle="--", linewidth=1, label=f"Exact optimum, {best:.3f}")
    axes.set_xticks(places, [label.replace(" by ", " by\n") for label in LABELS])
    axes.set(xlabel=f"What is added to the episodes ({extra} transitions)", ylabel="Return on the grid")
    figure.legend_below(2)
    return figure
