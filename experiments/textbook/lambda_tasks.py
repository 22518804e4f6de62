"""Stand-ins for the four studies of Figure 12.14, whose settings the book does not give."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from agents import Sarsa
from environments import CartPole, PuddleWorld
from experiments import Experiment, Result, Study
from experiments.harness.analysis.scores import ScoreLike, lower_is_better
from experiments.harness.search.screening import ranked, screen
from experiments.textbook.chapter_10 import CAR, GREEDY
from experiments.textbook.walk_sweeps import WALK

LAMBDAS = (0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.95, 1)


class Task(NamedTuple):
    plan: Experiment
    score: ScoreLike
    label: str
    alphas: tuple[float, ...]
    selection_runs: int
    best_elsewhere: float | None = None  # the λ that an independent program found best


def cost(result: Result) -> np.ndarray:
    return -result.returns.mean(axis=1)


def failures(result: Result) -> np.ndarray:
    return ((result.steps > 0) & ~result.cut_off).sum(axis=1)


PUDDLES = Experiment(
    PuddleWorld,
    Sarsa,
    agent_info=GREEDY | {"num_tilings": 5, "num_tiles": 5, "trace": "clearing"},
    runs=100,
    episodes=40,
    max_steps=1000,
)
POLE = Experiment(
    CartPole, Sarsa, agent_info={"num_tilings": 2, "num_tiles": 4, "trace": "accumulating"}, total_steps=100_000
)
TASKS = {
    "Mountain Car": Task(
        replace(CAR, episodes=20), "steps", "Steps per episode, first 20", (0.2, 0.4, 0.7, 1.0, 1.3, 1.6, 1.9), 30
    ),
    "Random walk": Task(
        WALK.varied({"trace": "replacing"}),
        "auc:error",
        "RMS error, first 10 episodes",
        (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0),
        100,
        0.8,
    ),
    "Puddle world": Task(
        PUDDLES,
        lower_is_better(cost),
        "Cost per episode, first 40",
        (0.2, 0.35, 0.5, 0.7, 1.0, 1.3, 1.6, 1.9),
        50,
        0.9,
    ),
    "Cart and pole": Task(
        POLE, lower_is_better(failures), "Failures in 100,000 steps", (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 0.6), 10
    ),
}


def tuned_scores(study: Study, task: Task) -> tuple[dict[float, float], dict[float, np.ndarray]]:
    """For each λ: the best α on the selection seeds, and the scores that it then gets on fresh ones."""
    alphas, scores = {}, {}
    for lambda_ in study.pick(LAMBDAS, (0, 1)):
        settings = [{"lambda_": lambda_, "alpha": alpha} for alpha in study.pick(task.alphas, task.alphas[:1])]
        rows = screen(task.plan.varied, settings, task.selection_runs, task.score, lambda plans: _run(study, plans))
        winner = ranked(rows)[0].settings
        [fresh] = _run(study, [task.plan.varied(winner)])
        alphas[lambda_], scores[lambda_] = winner["alpha"], fresh.scores(task.score)
    return alphas, scores


def _run(study: Study, plans: Sequence[Experiment]) -> list[Result]:
    return study.summaries(plans, lambda result: result)
