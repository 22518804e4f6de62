"""The exact optimal return, by breadth-first search of every sequence of actions."""

from collections.abc import Sequence

import numpy as np

from environments.car_on_hill import FORCE, GAMMA, SUBSTEPS, reward_at, substep
from rlglue import SettingsError, compiled, kernel
from rlglue.pairing import callable_side

BLOCK = 1024  # cars driven side by side
MAX_DEPTH = 25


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


def optimal_returns(starts: Sequence[tuple[float, float]], compiled: bool = True) -> dict[str, np.ndarray]:
    """J* of each start, under "returns". The earliest win is optimal, or where none is possible the latest loss."""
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

    return {"returns": np.array([search(start) for start in starts])}
