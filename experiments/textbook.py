"""Sutton and Barto's Figures 10.2 and 12.10 (2nd edition), from our Sarsa on our Mountain Car."""

from dataclasses import replace

import numpy as np

from agents import Sarsa
from environments import MountainCar
from experiments import Experiment, Result, plot
from experiments.harness.analysis.statistics import estimate
from experiments.harness.analysis.tables import Table
from experiments.harness.plotting.figures import draw_curve, new_figure
from experiments.harness.study import Study

# Eight tilings of 8 × 8, zero initial values and no exploration, as in Example 10.1. Without exploration a rare run
# rocks at the bottom of the valley for ever, all its values falling together, so episodes are cut off.
GREEDY = {"epsilon": 0.0, "gamma": 1.0, "initial_weights": 0.0}
BOOK = Experiment(MountainCar, Sarsa, agent_info=GREEDY, runs=100, episodes=500, max_steps=5000)
EPISODES_SHOWN = (50, 100, 200, 500)
READ_FROM_FIGURE = {0.1: (270, 210, 165, 135), 0.2: (210, 170, 140, 124), 0.5: (162, 142, 132, 116)}
LAMBDAS = (0.0, 0.68, 0.84, 0.92, 0.96, 0.98, 0.99)
ALPHAS = (0.4, 0.55, 0.7, 0.85, 1.0, 1.15, 1.3, 1.45, 1.6)


def figure_10_2(alpha: float) -> Experiment:
    """One-step Sarsa over 500 episodes."""
    return replace(BOOK, agent_info={**BOOK.agent_info, "alpha": alpha})


def figure_12_10(alpha: float, lambda_: float) -> Experiment:
    """Sarsa(λ) with replacing traces over the first 50 episodes."""
    return replace(BOOK, agent_info={**BOOK.agent_info, "alpha": alpha, "lambda_": lambda_}, episodes=50)


def study(study: Study) -> None:
    """Draw both figures, and set the first beside the values read from the book."""
    runs = 2 if study.quick else BOOK.runs
    curves = study.run_all({f"alpha-{alpha}": replace(figure_10_2(alpha), runs=runs) for alpha in READ_FROM_FIGURE})
    labelled = {f"α = {alpha}/8": result for alpha, result in zip(READ_FROM_FIGURE, curves.values(), strict=True)}
    study.write(
        "figure-10.2.png", plot(labelled, measure="steps", log=True, title="Figure 10.2: Sarsa on Mountain Car")
    )
    rows = [
        [
            label,
            *(f"{estimate(result.steps[:, at - 1])} ({book})" for at, book in zip(EPISODES_SHOWN, read, strict=True)),
        ]
        for (label, result), read in zip(labelled.items(), READ_FROM_FIGURE.values(), strict=True)
    ]

    points = study.results([replace(figure_12_10(a, decay), runs=runs) for decay in LAMBDAS for a in ALPHAS])
    steps = np.reshape([mean_steps(it) for it in points], (len(LAMBDAS), -1, runs))
    cut_off = np.concatenate([it.cut_off.ravel() for it in (*curves.values(), *points)])
    title = "Figure 12.10: Sarsa(λ) with replacing traces on Mountain Car"
    figure, axes = new_figure(title, f"Mean of {runs} runs; band: pointwise 95% confidence interval")
    for position, decay in enumerate(LAMBDAS):
        draw_curve(axes, ALPHAS, steps[position].T, f"λ = {decay:g}", position)
    axes.set(xlabel="α × number of tilings (8)", ylabel="Steps per episode, mean of the first 50")
    figure.legend_below(4)
    study.write("figure-12.10.png", figure)
    study.write("figure-12.10.npz", {"lambda": LAMBDAS, "alpha": ALPHAS, "mean_steps": steps})
    study.summary["figure_12_10"] = {"lambda": LAMBDAS, "alpha": ALPHAS, "mean_steps": steps.mean(axis=2)}
    row, column = np.unravel_index(np.nanargmin(steps.mean(axis=2)), steps.shape[:2])

    study.report(
        "Two figures of Sutton and Barto",
        f"Episodes are cut off at {BOOK.max_steps:,} steps, which happened in {cut_off.sum():,} of {cut_off.size:,}. "
        "Without that, a rare greedy run never leaves the bottom of the valley.",
        "## Figure 10.2",
        "![Figure 10.2](figure-10.2.png)",
        f"Steps ± s.e. over {runs} runs. In brackets, the value read from the book's figure, good to a few per cent. "
        "The book does not state ε; we use 0.",
        Table(["", *(f"episode {episode}" for episode in EPISODES_SHOWN)], rows).markdown(),
        "## Figure 12.10",
        "![Figure 12.10](figure-12.10.png)",
        f"The lowest point is at λ = {LAMBDAS[row]} and α = {ALPHAS[column]}/8. The values of λ, the 50 episodes and "
        "the 100 runs are assumptions, recalled from the book and not checked against it.",
        Table(
            ["α × 8", *(f"λ = {decay:g}" for decay in LAMBDAS)],
            [[alpha, *map(estimate, steps[:, position])] for position, alpha in enumerate(ALPHAS)],
        ).markdown(),
    )


def mean_steps(result: Result) -> np.ndarray:
    """Each run's mean episode length."""
    return result.steps.mean(axis=1)
