"""A first-in, first-out store of transitions, sampled uniformly with replacement (Lin, 1992)."""

import numpy as np

from agents.policies import uniform_index
from rlglue import ContractError, SettingsError, compiled

MAX_NUMBERS = 2**30  # four gigabytes


@compiled(checked=False)
class Minibatch:
    """Room for `size` transitions. The target of row i is rewards[i] + discounts[i] · v(next_states[i])."""

    def __init__(self, size: int, state_dim: int) -> None:
        self.states = np.zeros((size, state_dim), np.float32)
        self.actions = np.zeros(size, np.int64)
        self.rewards = np.zeros(size, np.float32)
        self.discounts = np.zeros(size, np.float32)
        self.next_states = np.zeros((size, state_dim), np.float32)


@compiled(checked=False)
class ReplayBuffer:
    """The latest `capacity` transitions, in float32. Termination is a discount of 0.

    Attributes:
        rows: One transition a row, so that a sample touches little memory: state, next state, action, reward, discount.
    """

    def __init__(self, capacity: int, state_dim: int) -> None:
        if min(capacity, state_dim) < 1 or capacity * (2 * state_dim + 3) > MAX_NUMBERS:
            raise SettingsError(f"A replay buffer cannot hold {capacity} transitions with states of {state_dim}.")
        self.state_dim = int(state_dim)
        self.rows = np.zeros((capacity, 2 * state_dim + 3), np.float32)
        self.added = 0

    @property
    def size(self) -> int:
        """The number of transitions held."""
        return min(self.added, len(self.rows))

    def add(self, state: np.ndarray, action: int, reward: float, discount: float, next_state: np.ndarray) -> None:
        """Store a copy of a transition, in place of the oldest once the buffer is full."""
        width = self.state_dim
        if len(state) != width or len(next_state) != width:
            raise ContractError(f"The buffer holds states of {width} entries, not {len(state)} and {len(next_state)}.")
        row = self.rows[self.added % len(self.rows)]
        for i in range(width):
            row[i], row[width + i] = state[i], next_state[i]
        row[2 * width], row[2 * width + 1], row[2 * width + 2] = action, reward, discount
        self.added += 1

    def sample(self, rng: np.random.Generator, batch: Minibatch) -> None:
        """Fill `batch` with independent, uniform draws."""
        width, size = self.state_dim, self.size
        if size == 0 or batch.states.shape[1] != width:
            raise ContractError(f"Sampling needs a transition in the buffer, and a minibatch for states of {width}.")
        for slot in range(len(batch.actions)):
            row = self.rows[uniform_index(rng, size)]
            following = row[width:]
            for i in range(width):
                batch.states[slot, i], batch.next_states[slot, i] = row[i], following[i]
            batch.actions[slot] = int(following[width])
            batch.rewards[slot], batch.discounts[slot] = following[width + 1], following[width + 2]
