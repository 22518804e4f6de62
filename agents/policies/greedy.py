"""Greedy and ε-greedy choice: Sutton and Barto, 2nd edition, section 2.2.

`count` is the length of `q`. Passed as a `Fixed`, it lets the loops unroll.
"""

import numpy as np

from rlglue import Fixed, compiled


def uniform_index(rng: np.random.Generator, count: int) -> int:
    """One of 0 to count − 1. Compiled, this is ten times as fast as `rng.integers`."""
    return int(rng.random() * count)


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
        chosen = -1
        for _ in range(uniform_index(rng, ties) + 1):
            chosen += 1
            while q[chosen] != best:
                chosen += 1
    return chosen


def epsilon_greedy(q: np.ndarray, count: int, epsilon: float, rng: np.random.Generator) -> int:
    """With probability ε any action, otherwise a greedy one."""
    if epsilon > 0 and rng.random() < epsilon:
        return uniform_index(rng, count)
    return greedy(q, count, rng)


def expected_value(q: np.ndarray, count: int, epsilon: float) -> float:
    """Σ_a π(a) q(a) under the ε-greedy policy: (1 − ε) max_a q(a) + ε mean_a q(a)."""
    best = max_value(q, count)
    if epsilon == 0:
        return best
    total = 0.0
    for action in range(count):
        total += q[action]
    return (1 - epsilon) * best + epsilon * total / count


@compiled(checked=False)
class EpsilonGreedy:
    """The ε-greedy policy as an object, which holds its ε and its generator."""

    def __init__(self, num_actions: int, epsilon: float, rng: np.random.Generator) -> None:
        self.num_actions, self.epsilon, self.rng = Fixed(num_actions), epsilon, rng

    def choose(self, q: np.ndarray) -> int:
        """Draw an action, given the action values."""
        return epsilon_greedy(q, self.num_actions, self.epsilon, self.rng)

    def expectation(self, q: np.ndarray) -> float:
        """Σ_a π(a) q(a)."""
        return expected_value(q, self.num_actions, self.epsilon)
