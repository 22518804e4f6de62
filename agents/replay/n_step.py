"""Turn one-step transitions into n-step ones: Sutton and Barto, 2nd edition, equation 7.7."""

import numpy as np

from agents.replay.buffer import ReplayBuffer
from rlglue import compiled


@compiled(checked=False)
class NStepWindow:
    """Holds the latest steps of an episode until each has its n rewards, then stores it in a replay buffer as

    (S_t, A_t, R_{t+1} + γ R_{t+2} + … + γ^(k−1) R_{t+k}, γ^k, S_{t+k}), where k is n, or less at an episode's end.
    """

    def __init__(self, n: int, gamma: float, state_dim: int) -> None:
        self.n, self.gamma = n, gamma
        self.states = np.zeros((n, state_dim), np.float32)
        self.actions: np.ndarray = np.zeros(n, np.int64)
        self.rewards = np.zeros(n)
        self.oldest = self.waiting = 0

    def push(self, state: np.ndarray, action: int, reward: float) -> None:
        """Note a step. Call `release` or `flush` before the next."""
        slot = (self.oldest + self.waiting) % self.n
        for i in range(self.states.shape[1]):
            self.states[slot, i] = state[i]
        self.actions[slot], self.rewards[slot] = action, reward
        self.waiting += 1

    def release(self, buffer: ReplayBuffer, latest: np.ndarray) -> None:
        """Store the step that has its n rewards, if one has. `latest` is the state that they led to."""
        if self.waiting == self.n:
            self.store_oldest(buffer, latest, terminal=False)

    def flush(self, buffer: ReplayBuffer, latest: np.ndarray, *, terminal: bool) -> None:
        """Store every step, as the episode is over. After a cut-off they still bootstrap from `latest`."""
        while self.waiting:
            self.store_oldest(buffer, latest, terminal=terminal)

    def store_oldest(self, buffer: ReplayBuffer, latest: np.ndarray, *, terminal: bool) -> None:
        total, discount, first = 0.0, 1.0, self.oldest
        for k in range(self.waiting):
            total += discount * self.rewards[(first + k) % self.n]
            discount *= self.gamma
        buffer.add(self.states[first], self.actions[first], total, 0.0 if terminal else discount, latest)
        self.oldest, self.waiting = (first + 1) % self.n, self.waiting - 1
