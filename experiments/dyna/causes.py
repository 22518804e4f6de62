"""Two results that the book does not prepare one for, each explained by changing one thing at a time."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from agents import DynaQPlus
from environments import Maze
from environments.maze.maps import LAYOUTS
from experiments import Measure, Result, Study
from experiments.dyna.design import CHANGING_MAZES, PLANNING_STEPS, STARTS, change_step, uses_shortcut
from experiments.harness.analysis.statistics import Estimate, estimate

FROM_ONE, FROM_ZERO = STARTS[:2]
FEW, MANY = PLANNING_STEPS[1:]
TINY_KAPPA = 1e-9
OPENINGS = (250, 500, 1000, 3000, 6000, 12_000)  # the steps at which the shortcut is made to open
AFTER_OPENING = 3000


def cell(agent: object, maze: Maze) -> int:
    return maze.cell


class Search(NamedTuple):
    """How an agent fared up to its first goal, and in all. A run that found no goal searched for its whole length."""

    median_steps: float
    blocked: Estimate  # the percentage of those moves that ran into a wall
    goals: Estimate

    @classmethod
    def of(cls, result: Result) -> Search:
        lengths, paths = result.steps[:, 0].astype(int), result.measures["cell"]
        blocked = [100 * np.mean(np.diff(path[:length]) == 0) for path, length in zip(paths, lengths, strict=True)]
        return cls(float(np.median(lengths)), estimate(np.array(blocked)), result.estimate())


def collapse(study: Study, layout: str, kappa: float) -> dict[str, Search]:
    """Why is Dyna-Q+ so poor from zero with little planning? Take its bonus away, shrink it, or learn faster."""
    plain = replace(FROM_ZERO.on(CHANGING_MAZES[layout], FEW), measures={"cell": Measure(cell, every=1)})
    plus = replace(plain, agent=DynaQPlus).varied({"kappa": kappa})
    variants = {
        "Dyna-Q": plain,
        "Dyna-Q+": plus,
        "Dyna-Q+ with no bonus": plus.varied({"kappa": 0.0}),
        "Dyna-Q+ with a tiny bonus": plus.varied({"kappa": TINY_KAPPA}),
        "Dyna-Q+ with α = 1": plus.varied({"alpha": 1.0}),
        f"Dyna-Q+ with N = {MANY}": plus.varied({"planning_steps": MANY}),
    }
    return dict(zip(variants, map(Search.of, study.results(list(variants.values()))), strict=True))


def late_openings(study: Study) -> dict[str, dict[int, np.ndarray]]:
    """Why does plain Dyna-Q find the shortcut? If that is leftover optimism, it will miss one that opens later.

    For each agent and opening, whether each run ends up using the shortcut.
    """
    maze, usual = CHANGING_MAZES["shortcut"], f"after {change_step('shortcut')}"
    layouts = {step: LAYOUTS["shortcut"].replace(usual, f"after {step}") for step in OPENINGS}
    mazes = [replace(maze, env_info={"layout": layouts[step]}, total_steps=step + AFTER_OPENING) for step in OPENINGS]
    found = {}
    for start, n in ((FROM_ONE, FEW), (FROM_ONE, MANY), (FROM_ZERO, FEW)):
        results = study.results([start.on(maze, n) for maze in mazes])
        found[f"From {start.key}, N = {n}"] = dict(zip(OPENINGS, map(uses_shortcut, results), strict=True))
    return found
