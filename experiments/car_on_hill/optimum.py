"""The exact optimal return, by breadth-first search of every sequence of actions."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from environments.car_on_hill import GAMMA
from experiments.car_on_hill.fleet import Fleet
from experiments.car_on_hill.runs import assignment_starts, grid_starts
from experiments.harness.seeding import Seeds
from rlglue import SettingsError

BLOCK = 2048  # cars driven side by side
MAX_DEPTH = 25


class Optimum(NamedTuple):
    """J* of each of the assignment's starts, and of each state of the grid."""

    starts: np.ndarray
    grid: np.ndarray

    @property
    def quickest_win(self) -> int:
        """The fewest transitions that win from any of the assignment's starts."""
        return 1 + round(math.log(self.starts.max(), GAMMA))


def optimal_returns(starts: Sequence[tuple[float, float]]) -> np.ndarray:
    """J* of each start. The earliest win is optimal, or where none is possible the latest loss."""
    fleet = Fleet()

    def search(start: tuple[float, float]) -> float:
        states = np.array([start], float)
        for depth in range(MAX_DEPTH):
            # Any win at this depth is an earliest one, so those nearest the top go first.
            states, alive = states[np.argsort(-states[:, 0])], []
            for first in range(0, len(states), BLOCK):
                for action in (1, 0):
                    cars = states[first : first + BLOCK]
                    made = fleet.step(cars, np.full(len(cars), action))
                    if (made.rewards > 0).any():
                        return GAMMA**depth
                    alive.append(made.next_states[~made.terminal])
            states = np.concatenate(alive)
            if not states.size:
                return -(GAMMA**depth)
        raise SettingsError(f"The search from {start} found no end within {MAX_DEPTH} transitions.")

    return np.array([search(start) for start in starts])


def search_all(seeds: Seeds, starts: int, grid: int) -> dict[str, np.ndarray]:
    """A trial that draws nothing."""
    return {"starts": optimal_returns(assignment_starts(starts)), "grid": optimal_returns(grid_starts(grid))}
