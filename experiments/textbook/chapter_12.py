"""Chapter 12: eligibility traces."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from agents import OfflineLambdaReturn
from experiments import Experiment, Study
from experiments.harness.analysis.statistics import estimate
from experiments.harness.gallery import Anchor, Exhibit
from experiments.harness.plotting.figures import new_figure
from experiments.harness.plotting.sensitivity import draw_scores, plot_sensitivity
from experiments.textbook.chapter_10 import CAR
from experiments.textbook.lambda_tasks import TASKS, tuned_scores
from experiments.textbook.walk_sweeps import NOTE, WALK, draw_curves, error_curve

WALK_LAMBDAS = (0, 0.4, 0.8, 0.9, 0.95, 0.975, 0.99, 1)


def _on_the_walk(study: Study, plan: Experiment, title: str, independent: Mapping[float, str]) -> Exhibit:
    curves = {f"λ = {lambda_}": error_curve(study, plan, {"lambda_": lambda_}) for lambda_ in WALK_LAMBDAS}
    figure, axes = new_figure(f"{title} on the 19-state random walk", NOTE, size=(7.5, 5.4))
    draw_curves(axes, curves)
    figure.legend_below(4)
    labelled = {f"λ = {lambda_}": found for lambda_, found in independent.items()}
    return Exhibit(figure, [curves[label].anchor(label, found) for label, found in labelled.items()])


def figure_12_3(study: Study) -> Exhibit:
    """Figure 12.3: the off-line λ-return algorithm."""
    independent = {0: "0.345 at 0.8", 0.4: "0.272 at 0.8", 0.8: "0.256 at 0.4", 0.95: "0.323 at 0.15"}
    plan = replace(WALK, agent=OfflineLambdaReturn)
    return _on_the_walk(study, plan, "Figure 12.3: the off-line λ-return algorithm", independent)


def figure_12_6(study: Study) -> Exhibit:
    """Figure 12.6: TD(λ)."""
    independent = {0.4: "0.273 at 0.7", 0.8: "0.262 at 0.3", 0.95: "0.335 at 0.1", 1: "0.501 at 0.01"}
    return _on_the_walk(study, WALK.varied({"trace": "accumulating"}), "Figure 12.6: TD(λ)", independent)


def figure_12_8(study: Study) -> Exhibit:
    """Figure 12.8: true online TD(λ)."""
    independent = {0.4: "0.273 at 0.7", 0.8: "0.254 at 0.4", 0.95: "0.315 at 0.15", 1: "0.487 at 0.02"}
    plan = WALK.varied({"trace": "true_online"})
    study.run("12.8-lambda-0.8", plan.varied({"lambda_": 0.8, "alpha": 0.4}))
    return _on_the_walk(study, plan, "Figure 12.8: true online TD(λ)", independent)


def _over_alphas(study: Study, plan: Experiment, alphas: tuple[float, ...]) -> dict[float, np.ndarray]:
    """For each step size, each run's mean steps per episode."""
    alphas = study.pick(alphas, alphas[:1])
    plans = [plan.varied({"alpha": alpha}) for alpha in alphas]
    return dict(zip(alphas, study.summaries(plans, lambda result: result.scores("steps")), strict=True))


def figure_12_10(study: Study) -> Exhibit:
    """Figure 12.10: Sarsa(λ) on Mountain Car."""
    printed = {0: 229, 0.68: 204, 0.84: 192, 0.92: 180, 0.96: 179, 0.98: 184, 0.99: 194}
    independent = {0: 228, 0.68: 203, 0.84: 192, 0.92: 183, 0.96: 177, 0.98: 185, 0.99: 193}
    plan, alphas = replace(CAR, episodes=50), (0.4, 0.55, 0.7, 0.85, 1.0, 1.15, 1.3, 1.45, 1.6)
    curves = {f"λ = {decay}": _over_alphas(study, plan.varied({"lambda_": decay}), alphas) for decay in printed}
    study.run("12.10-lambda-0.92", plan.varied({"lambda_": 0.92, "alpha": 1.0}), arrays=[])
    title, y_label = "Figure 12.10: Sarsa(λ) with replacing traces on Mountain Car", "Steps per episode, first 50"
    figure = plot_sensitivity(curves, setting="α × number of tilings (8)", score_name=y_label, title=title)
    anchors = [
        Anchor(f"fewest steps, {label}", estimate(min(curve.values(), key=np.mean)), printed[decay], independent[decay])
        for decay, (label, curve) in zip(printed, curves.items(), strict=True)
    ]
    return Exhibit(figure, anchors)


def figure_12_11(study: Study) -> Exhibit:
    """Figure 12.11: four kinds of trace on Mountain Car."""
    known = {
        "true_online": (-231, -296),
        "replacing": (-303, -368),
        "clearing": (-359, -449),
        "accumulating": (-250, -329),
    }
    plan = replace(CAR, episodes=20).varied({"lambda_": 0.9})
    alphas = (0.4, 0.2, 0.3, 0.5, 0.6, 0.8, 1.0, 1.2, 1.4, 1.6, 1.8, 2.0)
    steps = {trace: _over_alphas(study, plan.varied({"trace": trace}), alphas) for trace in known}
    curves = {trace.replace("_", " "): {alpha: -runs for alpha, runs in steps[trace].items()} for trace in known}
    title, y_label = "Figure 12.11: Sarsa(0.9) on Mountain Car", "Reward per episode, first 20"
    figure = plot_sensitivity(curves, setting="α × number of tilings (8)", score_name=y_label, log_x=False, title=title)
    figure.axes[0].set_ylim(-700, -200)
    anchors = [
        Anchor(f"{label}, α = 0.4/8", estimate(curve[0.4]), *others)
        for (label, curve), others in zip(curves.items(), known.values(), strict=True)
    ]
    return Exhibit(figure, anchors)


def figure_12_14(study: Study) -> Exhibit:
    """Figure 12.14: the effect of λ on four problems."""
    note = "Lower is better. Each λ has its own α, tuned on other seeds; bars: 95% confidence intervals"
    figure, grid = new_figure("Figure 12.14: the effect of λ", note, 2, 2, (9, 7))
    anchors, rows = [], []
    for position, (axes, (name, task)) in enumerate(zip(grid.flat, TASKS.items(), strict=True)):
        alphas, scores = tuned_scores(study, task)
        draw_scores(axes, scores, name, position)
        axes.set(title=f"{name}, {study.sized(task.plan).runs} runs", xlabel="λ", ylabel=task.label)
        best = min(scores, key=lambda lambda_: scores[lambda_].mean())
        anchors.append(Anchor(f"{name}: best λ", best, "between 0 and 1", task.best_elsewhere))
        anchors += [Anchor(f"{name}: at λ = {at:g}", estimate(scores[at])) for at in sorted({0, best, 1})]
        rows.append({"name": name, "alphas": alphas})
    return Exhibit(figure, anchors, {"tuned": rows})
