"""The experiments of the maze study, and what is measured in them."""

import math
from typing import NamedTuple

import numpy as np

from agents import DynaQ
from environments import Maze
from environments.maze.maps import read_map
from experiments import Experiment, Result, Sweep, compare
from experiments.harness.analysis.comparison import Comparison
from experiments.harness.analysis.statistics import Estimate, corrected, estimate

BASE = {"epsilon": 0.1, "gamma": 0.95}
PLANNING_STEPS = (0, 5, 50)
KAPPAS = {"kappa": [0.0002, 0.0003, 0.0005, 0.001, 0.002]}
DYNA_MAZE = Experiment(Maze, DynaQ, agent_info=BASE, runs=500, episodes=50)
CHANGING_MAZES = {
    layout: Experiment(Maze, DynaQ, env_info={"layout": layout}, agent_info=BASE, runs=80, total_steps=steps)
    for layout, steps in (("blocking", 3000), ("shortcut", 6000))
}


class Start(NamedTuple):
    """An initial value, with the step size that goes with it."""

    key: str
    label: str
    initial_value: float
    alpha: float

    def on(self, maze: Experiment, planning_steps: int) -> Experiment:
        return maze.varied({"initial_value": self.initial_value, "alpha": self.alpha, "planning_steps": planning_steps})


STARTS = (
    Start("one", "From one, α = 0.1", 1.0, 0.1),  # the assignment
    Start("zero", "From zero, α = 0.1", 0.0, 0.1),  # the book's Dyna maze
    Start("zero-alpha1", "From zero, α = 1", 0.0, 1.0),  # the book gives no step size for the changing mazes
)


def change_step(layout: str) -> int:
    """The number of steps after which the walls move."""
    return int(read_map(layout).changes[0])


def shortest_paths(layout: str) -> list[int]:
    """Their lengths, before and after the walls move."""
    maze = read_map(layout)
    return [int(distances[start]) for distances, start in zip(maze.distances, maze.starts, strict=True)]


NEAR_OPTIMAL = 1.5 * shortest_paths("dyna")[0]  # exploration alone adds about a fifth
LAST_STEPS = 1000
MOST_GOALS_THE_LONG_WAY = math.ceil(LAST_STEPS / shortest_paths("shortcut")[0]) + 1  # the curve's points lie apart
CONTRASTS = len(STARTS) * len(PLANNING_STEPS[1:])  # on each changing maze


def late_goals(result: Result) -> np.ndarray:
    """The goals that each run reached in its last `LAST_STEPS` steps."""
    earlier = np.searchsorted(result.curve_steps, result.curve_steps[-1] - LAST_STEPS)
    return result.cumulative_reward[:, -1] - result.cumulative_reward[:, earlier]


def uses_shortcut(result: Result) -> np.ndarray:
    """Whether each run ended with more goals than the long way allows."""
    return late_goals(result) > MOST_GOALS_THE_LONG_WAY


class Learning(NamedTuple):
    """The steps that Dyna-Q took on the Dyna maze, shape (runs, episodes)."""

    steps: np.ndarray

    @property
    def total(self) -> Estimate:
        return estimate(self.steps.sum(axis=1))

    def in_episode(self, index: int) -> Estimate:
        return estimate(self.steps[:, index])

    @property
    def first_near_optimal(self) -> int | None:
        """The first episode whose mean is at most `NEAR_OPTIMAL`."""
        return next((episode for episode, mean in enumerate(self.steps.mean(axis=0), 1) if mean <= NEAR_OPTIMAL), None)


class Contest(NamedTuple):
    """Dyna-Q's results and Dyna-Q+'s sweeps on one maze, by the number of planning steps."""

    plain: dict[int, Result]
    plus: dict[int, Sweep]

    def comparison(self, n: int) -> Comparison:
        return compare({"Dyna-Q+": self.plus[n].result, "Dyna-Q": self.plain[n]}, level=corrected(0.95, CONTRASTS))

    def shortcut_users(self, n: int) -> dict[str, int]:
        """How many of each agent's runs end up using the shortcut."""
        results = {"Dyna-Q": self.plain[n], "Dyna-Q+": self.plus[n].result}
        return {name: int(uses_shortcut(result).sum()) for name, result in results.items()}
