"""Greedy and ε-greedy choice: Sutton and Barto, 2nd edition, section 2.2.

`count` is the length of `q`. Passed as a `Fixed`, it lets the loops unroll. An action whose value is −∞ is illegal.
"""

from typing import Any

import numpy as np

from agents.policies.legal import ILLEGAL, count_legal, legal_mean, nth_legal, restrict
from rlglue import Fixed, compiled


def uniform_index(rng: np.random.Generator, count: int) -> int:
    """One of 0 to count − 1. Compiled, this is ten times as fast as `rng.integers`."""
    return int(rng.random() * count)


def uniform_legal(q: np.ndarray, count: int, rng: np.random.Generator) -> int:
    """Any legal action, each with equal probability."""
    action = uniform_index(rng, count)
    if q[action] == ILLEGAL:  # only then is it worth counting the legal ones
        action = nth_legal(q, count, uniform_index(rng, count_legal(q, count)))
    return action


def max_value(q: np.ndarray, count: int) -> float:
    """max_a q(a)."""
    best = q[0]
    for action in range(1, count):
        if q[action] > best:
            best = q[action]
    return best


def greedy(q: np.ndarray, count: int, rng: np.random.Generator) -> int:
    """An action of the highest value, each with equal probability. It draws a random number only at a tie."""
    best = max_value(q, count)
    chosen = ties = 0
    for action in range(count):  # no branch here: the processor would guess it wrongly half the time
        is_best = int(q[action] == best)
        chosen += action * is_best
        ties += is_best
    if ties > 1:
        to_pass = uniform_index(rng, ties)
        for action in range(count):
            if q[action] == best:
                if to_pass == 0:
                    return action
                to_pass -= 1
    return chosen


def epsilon_greedy(q: np.ndarray, count: int, epsilon: float, rng: np.random.Generator) -> int:
    """With probability ε any legal action, otherwise a greedy one."""
    if epsilon > 0 and rng.random() < epsilon:
        return uniform_legal(q, count, rng)
    return greedy(q, count, rng)


def expected_value(q: np.ndarray, count: int, epsilon: float) -> float:
    """Σ_a π(a) q(a) under the ε-greedy policy: (1 − ε) max_a q(a) + ε mean_a q(a)."""
    best = max_value(q, count)
    if epsilon == 0:
        return best
    total = 0.0
    for action in range(count):
        total += q[action]
    if total == ILLEGAL:
        return (1 - epsilon) * best + epsilon * legal_mean(q, count)
    return (1 - epsilon) * best + epsilon * total / count


@compiled(checked=False)
class EpsilonGreedy:
    """The ε-greedy policy as an object, which holds its ε, its generator and the spec's `legal_table()`."""

    def __init__(
        self, num_actions: int, epsilon: float, rng: np.random.Generator, legal: np.ndarray | None = None
    ) -> None:
        self.num_actions, self.epsilon, self.rng = Fixed(num_actions), epsilon, rng
        self.legal = legal
        self.probabilities = np.zeros(num_actions)

    def restrict(self, q: np.ndarray, state: Any) -> np.ndarray:
        """Mark the state's illegal actions in `q`, so that the other methods leave them out. Returns `q`."""
        return restrict(q, self.legal, state)

    def choose(self, q: np.ndarray) -> int:
        """Draw an action, given the action values."""
        return epsilon_greedy(q, self.num_actions, self.epsilon, self.rng)

    def expectation(self, q: np.ndarray) -> float:
        """Σ_a π(a) q(a)."""
        return expected_value(q, self.num_actions, self.epsilon)

    def distribution(self, q: np.ndarray) -> np.ndarray:
        """π(a) for each action. The next call overwrites the array."""
        best, ties = max_value(q, self.num_actions), 0
        for action in range(self.num_actions):
            ties += int(q[action] == best)
        exploring = self.epsilon / max(1, count_legal(q, self.num_actions))
        for action in range(self.num_actions):
            exploiting = (1 - self.epsilon) / ties if q[action] == best else 0.0
            self.probabilities[action] = 0.0 if q[action] == ILLEGAL else exploring + exploiting
        return self.probabilities
