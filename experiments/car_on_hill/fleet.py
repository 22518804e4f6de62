"""Many cars driven side by side. Each moves exactly as `CarOnHill` does, and a Q function is asked once for all."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from environments.car_on_hill import FORCE, GAMMA, SUBSTEPS, reward_at, substep
from experiments.harness.evaluation import Transitions, horizon_for
from rlglue import Diverged, compiled, kernel
from rlglue.pairing import callable_side

TOLERANCE = 0.01
HORIZON = horizon_for(GAMMA, TOLERANCE)


class Endings(NamedTuple):
    """Each car's discounted return, and its last state."""

    returns: np.ndarray
    states: np.ndarray


@compiled(checked=False)
class _Physics:
    @kernel()
    def drive(self, p: np.ndarray, s: np.ndarray, u: np.ndarray, rewards: np.ndarray) -> None:
        """One transition of many cars, in place. With the cars in the inner loop, it vectorises."""
        for _ in range(SUBSTEPS):
            for car in range(len(p)):
                p[car], s[car] = substep(p[car], s[car], u[car])
        for car in range(len(p)):
            rewards[car] = reward_at(p[car], s[car])


class Fleet:
    """It is always compiled: as plain Python the search for the optimum would take hours."""

    def __init__(self) -> None:
        self.physics = callable_side(_Physics(), ("drive",), compiled=True)

    def step(self, states: np.ndarray, actions: np.ndarray) -> Transitions:
        """One transition from each of some live states."""
        after, rewards = states.T.copy(), np.zeros(len(states))
        self.physics.drive(after[0], after[1], FORCE * (2 * actions - 1), rewards)
        return Transitions(states, actions, rewards, after.T.copy(), rewards != 0)

    def play(
        self, q: Callable[[np.ndarray], np.ndarray], starts: Sequence[tuple[float, float]], rng: np.random.Generator
    ) -> Endings:
        """Follow the greedy policy of `q(states)` from each start, up to `HORIZON`. Ties are broken at random."""
        states, cars, returns = np.array(starts, float), np.arange(len(starts)), np.zeros(len(starts))
        for time in range(HORIZON):
            if not np.isfinite(values := q(states[cars])).all():
                raise Diverged("The action values are no longer finite.")
            left, right = values.T
            made = self.step(states[cars], np.where(left == right, rng.integers(2, size=len(cars)), right > left))
            states[cars], returns[cars] = made.next_states, GAMMA**time * made.rewards  # only the last reward is not 0
            cars = cars[~made.terminal]
            if not len(cars):
                break
        return Endings(returns, states)
