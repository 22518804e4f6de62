"""The exact optimal return, by breadth-first search of every sequence of actions."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from environments.car_on_hill import FORCE, GAMMA, SUBSTEPS, reward_at, substep
from experiments.car_on_hill.runs import assignment_starts, grid_starts
from experiments.harness.seeding import Seeds
from rlglue import SettingsError, compiled, kernel
from rlglue.pairing import callable_side

BLOCK = 1024  # cars driven side by side
MAX_DEPTH = 25


class Optimum(NamedTuple):
    """J* of each of the assignment's starts, and of each state of the grid."""

    starts: np.ndarray
    grid: np.ndarray

    @property
    def quickest_win(self) -> int:
        """The fewest transitions that win from any of the assignment's starts."""
        return 1 + round(math.log(self.starts.max(), GAMMA))


@compiled(checked=False)
class _Fleet:
    @kernel()
    def drive(self, p: np.ndarray, s: np.ndarray, u: float, rewards: np.ndarray) -> None:
        """One transition of many cars, in place. With the cars in the inner loop, it vectorises."""
        for _ in range(SUBSTEPS):
            for car in range(len(p)):
                p[car], s[car] = substep(p[car], s[car], u)
        for car in range(len(p)):
            rewards[car] = reward_at(p[car], s[car])


def optimal_returns(starts: Sequence[tuple[float, float]], compiled: bool = True) -> np.ndarray:
    """J* of each start. The earliest win is optimal, or where none is possible the latest loss."""
    fleet = callable_side(_Fleet(), ("drive",), compiled)

    def search(start: tuple[float, float]) -> float:
        states = np.array(start, float)[:, None]
        for depth in range(MAX_DEPTH):
            # Any win at this depth is an earliest one, so those nearest the top go first.
            states, alive = states[:, np.argsort(-states[0])], []
            for first in range(0, states.shape[1], BLOCK):
                for force in (FORCE, -FORCE):
                    cars = states[:, first : first + BLOCK].copy()
                    rewards = np.zeros(cars.shape[1])
                    fleet.drive(cars[0], cars[1], force, rewards)
                    if (rewards > 0).any():
                        return GAMMA**depth
                    alive.append(cars[:, rewards == 0])
            states = np.hstack(alive)
            if not states.size:
                return -(GAMMA**depth)
        raise SettingsError(f"The search from {start} found no end within {MAX_DEPTH} transitions.")

    return np.array([search(start) for start in starts])


def search_all(seeds: Seeds, starts: int, grid: int) -> dict[str, np.ndarray]:
    """A trial that draws nothing. It is always compiled: as plain Python it would take hours."""
    return {"starts": optimal_returns(assignment_starts(starts)), "grid": optimal_returns(grid_starts(grid))}
