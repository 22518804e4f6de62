"""ε-greedy choice with a falling ε, whose random actions may last: εz-greedy (Dabney, Ostrovski and Barreto, 2021)."""

import numpy as np

from agents.policies.greedy import greedy, uniform_legal
from rlglue import compiled


@compiled(checked=False)
class PersistentEpsilonGreedy:
    """With probability ε it draws a random action, and keeps to it for a while. Otherwise it is greedy.

    The action lasts at least k steps with probability 1/k, up to `max_repeat`; with 1 this is plain ε-greedy. Single
    random steps mostly cancel out, but a long push can carry a car up a hill. ε falls in a line from `start` to `end`.
    """

    def __init__(self, start: float, end: float, steps: int, max_repeat: int, rng: np.random.Generator) -> None:
        self.start, self.end, self.steps, self.max_repeat, self.rng = start, end, steps, max_repeat, rng
        self.action = self.repeats = 0

    def epsilon(self, time: int) -> float:
        """ε after this many steps."""
        return self.end + max(1 - time / self.steps, 0.0) * (self.start - self.end)

    def start_episode(self) -> None:
        self.repeats = 0

    def choose(self, q: np.ndarray, time: int) -> int:
        """Draw an action, given the action values."""
        if self.repeats:
            self.repeats -= 1
        elif self.rng.random() < self.epsilon(time):
            self.action = uniform_legal(q, len(q), self.rng)
            self.repeats = min(int(1 / (1 - self.rng.random())), self.max_repeat) - 1
        else:
            self.action = greedy(q, len(q), self.rng)
        return self.action
