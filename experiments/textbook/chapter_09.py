"""Chapter 9: on-policy prediction with approximation."""

from dataclasses import replace
from typing import Any

import numpy as np

from agents import TD, MonteCarloPrediction
from environments import RandomWalk
from experiments import RMSVE, Experiment, Study, Trial, plot
from experiments.harness.analysis.statistics import estimate
from experiments.harness.gallery import Anchor, Exhibit
from experiments.harness.plotting.figures import draw_curve, new_figure
from experiments.textbook.walk_sweeps import WALK, draw_curves, error_curve
from experiments.textbook.walk_values import VALUES, draw_values, model_of

LONG_WALK = {"states": 1000, "jump": 100}
CURVES = Experiment(
    RandomWalk, MonteCarloPrediction, env_info=LONG_WALK, runs=30, episodes=5000, measures={"RMSVE": RMSVE()}
)
GROUPS = replace(
    CURVES,
    agent_info={"features": "aggregation", "num_groups": 10},
    runs=10,
    episodes=100_000,
    measures={"RMSVE": RMSVE(every="run"), "values": VALUES},
)
BAND = "band: pointwise 95% confidence interval"


def figure_9_1(study: Study) -> Exhibit:
    """Figure 9.1: gradient Monte Carlo with state aggregation."""
    result = study.run("9.1", GROUPS.varied({"alpha": 2e-5}), arrays=["RMSVE"])
    title = "Figure 9.1: gradient Monte Carlo with ten groups, on the 1,000-state walk"
    figure, (above, below) = new_figure(
        title, f"Mean of {result.runs} runs; {BAND}", 2, size=(7.5, 5.6), sharex=True, height_ratios=(3, 1)
    )
    draw_values(above, GROUPS, {"Monte Carlo estimate": result})
    mu = model_of(GROUPS).state_distribution()
    below.fill_between(np.arange(1, 1001), mu, color="0.6")
    below.set(xlabel="State", ylabel="Share of time, μ")
    above.label_outer()
    figure.legend_below()
    anchors = [
        Anchor("μ of the start state", mu[499], 0.0137, 0.013692),
        Anchor("μ of its neighbour", mu[498], 0.0017, 0.001726),
        Anchor("value of the last group", estimate(result.measures["values"][:, -1]), independent=0.823),
        Anchor("RMSVE", estimate(result.measures["RMSVE"]), independent="0.0544 in the limit"),
    ]
    return Exhibit(figure, anchors)


def figure_9_2(study: Study) -> Exhibit:
    """Figure 9.2: TD with state aggregation."""
    result = study.run("9.2", replace(GROUPS, agent=TD).varied({"alpha": 2e-4}), arrays=["RMSVE"])
    early = replace(WALK, env_info=LONG_WALK, agent_info={"features": "aggregation", "num_groups": 20})
    curves = {f"n = {2**power}": error_curve(study, early, {"n": 2**power}) for power in range(10)}
    note = f"Mean of {result.runs} runs on the left, and of 100 on the right; {BAND}"
    figure, (left, right) = new_figure("Figure 9.2: TD on the 1,000-state walk", note, 1, 2, size=(11, 5.4))
    draw_values(left, GROUPS, {"TD estimate": result}, first_style=10)
    draw_curves(right, curves)
    left.set_title("One-step TD with 10 groups, after 100,000 episodes", fontsize=10)
    right.set_title("n-step TD with 20 groups", fontsize=10)
    figure.legend_below(columns=6)
    values = result.measures["values"]
    independent = {"n = 1": "0.353 at 0.8", "n = 4": "0.289 at 0.4", "n = 32": "0.378 at 0.08"}
    anchors = [
        Anchor("value of the first group", estimate(values[:, 0]), independent="-0.6932 in the limit"),
        Anchor("value of the last group", estimate(values[:, -1]), independent="0.7305 in the limit"),
        Anchor("RMSVE", estimate(result.measures["RMSVE"]), independent="0.1167 in the limit"),
        *(curves[label].anchor(label, found) for label, found in independent.items()),
    ]
    return Exhibit(figure, anchors)


def figure_9_5(study: Study) -> Exhibit:
    """Figure 9.5: the Fourier basis against polynomials."""
    plans = {
        f"{kind.capitalize()}, order {order}": CURVES.varied({"features": kind, "order": order, "alpha": alpha})
        for kind, alpha in (("polynomial", 1e-4), ("fourier", 5e-5))
        for order in (5, 10, 20)
    }
    results = dict(zip(plans, study.results(list(plans.values())), strict=True))
    study.keep("9.5-fourier-5", results["Fourier, order 5"], arrays=[])
    figure = plot(results, measure="RMSVE", title="Figure 9.5: gradient Monte Carlo on the 1,000-state walk")
    figure.axes[0].set_ylim(bottom=0)
    found = {"Polynomial": (0.125, "0.12 to 0.13"), "Fourier": (0.06, "0.054 to 0.063")}
    anchors = [
        Anchor(f"last RMSVE: {label}", estimate(result.measures["RMSVE"][:, -1]), *found[label.partition(",")[0]])
        for label, result in results.items()
    ]
    return Exhibit(figure, anchors)


WIDTHS, SAMPLES = (0.2, 0.4, 1.0), (10, 40, 160, 640, 2560, 10_240)
INPUTS = np.linspace(0.005, 1.995, 200)


def pulse(inputs: np.ndarray) -> np.ndarray:
    return ((inputs > 0.5) & (inputs < 1.5)).astype(float)


def fit_pulse(seeds: Any, width: float, samples: tuple[int, ...]) -> dict[str, np.ndarray]:
    """Learn the pulse with 50 intervals as features, and return the fit after each number of samples."""
    lefts = np.linspace(0, 2 - width, 50)

    def features(inputs: np.ndarray) -> np.ndarray:
        return ((lefts <= inputs[:, None]) & (inputs[:, None] < lefts + width)).astype(float)

    inputs, weights, fits = np.random.default_rng(seeds).uniform(0, 2, max(samples)), np.zeros(50), []
    rows = features(inputs)
    alphas = 0.2 / rows.sum(axis=1)
    for count, (x, target, alpha) in enumerate(zip(rows, pulse(inputs), alphas, strict=True), start=1):
        weights += alpha * (target - weights @ x) * x
        if count in samples:
            fits.append(features(INPUTS) @ weights)
    return {"fits": np.array(fits), "errors": np.sqrt(((fits - pulse(INPUTS)) ** 2).mean(axis=1))}


def figure_9_8(study: Study) -> Exhibit:
    """Figure 9.8: the width of features, and how far they generalise."""
    samples = study.pick(SAMPLES, SAMPLES[:2])
    results = study.results([Trial(fit_pulse, {"width": width, "samples": samples}, runs=20) for width in WIDTHS])
    title, note = "Figure 9.8: learning a square pulse from 50 intervals", f"{results[0].runs} runs; {BAND}"
    figure, panels = new_figure(title, note, len(samples), len(WIDTHS), size=(8.5, 7.5), sharex=True, sharey=True)
    for column, (width, result) in enumerate(zip(WIDTHS, results, strict=True)):
        for row, count in enumerate(samples):
            axes, fits = panels[row, column], result.measures["fits"][:, row]
            axes.plot(INPUTS, pulse(INPUTS), color="0.5", linewidth=1, label="The pulse")
            draw_curve(axes, INPUTS, fits, "Mean of the runs")
            axes.plot(INPUTS, fits[0], color="#D55E00", linewidth=1, label="The first run")
            axes.set(xlabel="Input", ylabel=f"{count:,}")
            axes.label_outer()
        panels[0, column].set_title(f"Intervals {width:g} wide", fontsize=10)
    figure.supylabel("Value, after this many samples", fontsize=10)
    figure.legend_below()
    independent = {0: (0.59, 0.51, 0.39), -1: (0.121, 0.137, 0.084)}
    anchors = [
        Anchor(
            f"RMS error after {samples[row]:,}, width {width:g}", estimate(result.measures["errors"][:, row]), None, e
        )
        for row, errors in independent.items()
        for width, result, e in zip(WIDTHS, results, errors, strict=True)
    ]
    return Exhibit(figure, anchors)


def figure_9_10(study: Study) -> Exhibit:
    """Figure 9.10: one tiling against fifty."""
    tiles = CURVES.varied({"features": "tiles", "num_tiles": 5, "alpha": 1e-4})
    one, fifty = study.results([tiles.varied({"num_tilings": count}) for count in (1, 50)])
    study.keep("9.10-tilings-50", fifty, arrays=[])
    title = "Figure 9.10: tiles of 200 states, on the 1,000-state walk"
    figure = plot({"One tiling": one, "50 tilings": fifty}, measure="RMSVE", title=title)
    figure.axes[0].set_ylim(bottom=0)
    anchors = [
        Anchor("last RMSVE, one tiling", estimate(one.measures["RMSVE"][:, -1]), 0.117, 0.114),
        Anchor("last RMSVE, 50 tilings", estimate(fifty.measures["RMSVE"][:, -1]), 0.075, 0.070),
    ]
    return Exhibit(figure, anchors)
