"""Sutton and Barto's Figures 10.2 and 12.10 (2nd edition)."""

from dataclasses import replace

import numpy as np

from agents import Sarsa
from environments import MountainCar
from experiments import Experiment, Result, Study, Table, plot
from experiments.harness.analysis.statistics import estimate
from experiments.harness.plotting.figures import draw_curve, new_figure

DURATION = "10 s"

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
    study.quick_size(episodes=BOOK.episodes)
    curves = study.run_all({f"alpha-{alpha}": figure_10_2(alpha) for alpha in READ_FROM_FIGURE})
    labelled = {f"α = {alpha}/8": result for alpha, result in zip(READ_FROM_FIGURE, curves.values(), strict=True)}
    title = "Figure 10.2: Sarsa on Mountain Car"
    study.figure("figure-10.2.png", plot(labelled, measure="steps", log=True, title=title), title)
    rows = [
        [
            label,
            *(
                f"{estimate(result.steps[:, episode - 1])} ({book})"
                for episode, book in zip(EPISODES_SHOWN, read, strict=True)
            ),
        ]
        for (label, result), read in zip(labelled.items(), READ_FROM_FIGURE.values(), strict=True)
    ]

    grid = {f"lambda-{decay:g}-alpha-{alpha:g}": figure_12_10(alpha, decay) for decay in LAMBDAS for alpha in ALPHAS}
    points = study.run_all(grid, arrays=[])
    steps = np.reshape([mean_steps(result) for result in points.values()], (len(LAMBDAS), len(ALPHAS), -1))
    title = "Figure 12.10: Sarsa(λ) with replacing traces on Mountain Car"
    figure, axes = new_figure(title, f"Mean of {steps.shape[2]} runs; band: pointwise 95% confidence interval")
    for position, decay in enumerate(LAMBDAS):
        draw_curve(axes, ALPHAS, steps[position].T, f"λ = {decay:g}", position)
    axes.set(xlabel="α × number of tilings (8)", ylabel="Steps per episode, mean of the first 50")
    figure.legend_below(4)
    study.figure("figure-12.10.png", figure, title)
    study.summary["figure_12_10"] = {"lambda": LAMBDAS, "alpha": ALPHAS, "mean_steps": steps.mean(axis=2)}

    row, column = np.unravel_index(np.nanargmin(steps.mean(axis=2)), steps.shape[:2])
    by_alpha = [[alpha, *map(estimate, steps[:, position])] for position, alpha in enumerate(ALPHAS)]
    study.report(
        book=study.sized(BOOK),
        cut_off=np.concatenate([result.cut_off.ravel() for result in (curves | points).values()]),
        one_step=Table(["", *(f"episode {episode}" for episode in EPISODES_SHOWN)], rows),
        traces=Table(["α × 8", *(f"λ = {decay:g}" for decay in LAMBDAS)], by_alpha),
        lowest={"lambda": LAMBDAS[row], "alpha": ALPHAS[column]},
    )


def mean_steps(result: Result) -> np.ndarray:
    """Each run's mean episode length."""
    return result.steps.mean(axis=1)
