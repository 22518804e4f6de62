"""The steps of an episode that still wait for their update."""

from typing import Any

import numpy as np

from rlglue import SettingsError, Spec, compiled

MAX_NUMBERS = 2**24  # 128 MB, beyond which the arrays stop doubling


@compiled(checked=False)
class Steps:
    """S_t, ρ_t and R_{t+1}, for t from `first` up to `last`. The state at `last` has no reward yet."""

    def __init__(self, spec: Spec, low: tuple[float, ...] | None = None) -> None:
        capacity, dimensions = 256, len(low or spec.low)
        self.states: np.ndarray
        self.states = np.zeros(capacity, np.int64) if spec.num_states else np.zeros((capacity, dimensions))
        self.rhos, self.rewards = np.zeros(capacity), np.zeros(capacity)
        self.first = self.last = 0

    def begin(self, observation: Any, rho: float) -> None:
        """Forget all, and note the first state."""
        self.first = self.last = 0
        self.states[0], self.rhos[0] = observation, rho

    def pay(self, reward: float) -> None:
        """Note the latest state's reward. Unless that ends the episode, `visit` follows."""
        self.rewards[self.last] = reward
        self.last += 1
        if self.last == len(self.rewards):
            self.make_room()

    def visit(self, observation: Any, rho: float) -> None:
        """Note the next state."""
        self.states[self.last], self.rhos[self.last] = observation, rho

    def make_room(self) -> None:
        """Move the steps that wait to the front, or double the arrays if they fill more than half."""
        waiting = self.last - self.first
        if waiting <= self.first:
            self.states[:waiting] = self.states[self.first :]
            self.rhos[:waiting], self.rewards[:waiting] = self.rhos[self.first :], self.rewards[self.first :]
            self.first, self.last = 0, waiting
        elif self.states.size + 2 * len(self.rewards) > MAX_NUMBERS:
            raise SettingsError(f"This agent learns when an episode ends, but one has lasted {waiting} steps.")
        else:
            self.states = np.concatenate((self.states, self.states))
            self.rhos = np.concatenate((self.rhos, self.rhos))
            self.rewards = np.concatenate((self.rewards, self.rewards))
