"""Greedy and ε-greedy choice: Sutton and Barto, 2nd edition, section 2.2.

`count` is the length of `q`. Passed as a `Fixed`, it lets the loops unroll.
"""

import numpy as np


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


def greedy(q: np.ndarray, count: int, rng: np.random.Generator, likely: int = -1) -> int:
    """An action of the highest value, each with equal probability. It draws a random number only at a tie.

    `likely` changes no result. Where actions tend to repeat, pass the last: the processor then guesses it and starts
    on the next step without waiting for `q`.
    """
    if likely >= 0:
        as_good = 0
        for action in range(count):
            as_good += q[action] >= q[likely]
        if as_good == 1:
            return likely
    chosen, best, ties = 0, q[0], 1
    for action in range(1, count):
        if q[action] > best:
            chosen, best, ties = action, q[action], 1
        elif q[action] == best:
            ties += 1
    if ties > 1:
        for _ in range(uniform_index(rng, ties)):
            chosen += 1
            while q[chosen] != best:
                chosen += 1
    return chosen


def epsilon_greedy(q: np.ndarray, count: int, epsilon: float, rng: np.random.Generator, likely: int = -1) -> int:
    """With probability ε any action, otherwise a greedy one."""
    if epsilon > 0 and rng.random() < epsilon:
        return uniform_index(rng, count)
    return greedy(q, count, rng, likely)


def expected_value(q: np.ndarray, count: int, epsilon: float) -> float:
    """Σ_a π(a) q(a) under the ε-greedy policy: (1 − ε) max_a q(a) + ε mean_a q(a)."""
    best = max_value(q, count)
    if epsilon == 0:
        return best
    total = 0.0
    for action in range(count):
        total += q[action]
    return (1 - epsilon) * best + epsilon * total / count
