"""The softmax policy: Sutton and Barto, 2nd edition, equations 2.11 and 13.2.

`count` is the length of `q`. Passed as a `Fixed`, it lets the loops unroll.
"""

import math

import numpy as np

from agents.policies.greedy import max_value

_UNDERFLOW = -700.0  # below this, exp is next to nothing and slow to say so


def softmax(q: np.ndarray, count: int, tau: float, probabilities: np.ndarray) -> None:
    """Write π(a) ∝ exp((q(a) − max_b q(b)) / τ) into `probabilities`. Subtracting the maximum rules out overflow."""
    best, total = np.float64(max_value(q, count)), 0.0
    for action in range(count):
        exponent = (np.float64(q[action]) - best) / tau
        weight = 1.0 if exponent == 0 else 0.0 if exponent < _UNDERFLOW else math.exp(exponent)
        probabilities[action] = weight
        total += weight
    for action in range(count):
        probabilities[action] /= total


def sample(probabilities: np.ndarray, count: int, rng: np.random.Generator) -> int:
    """An index drawn with the given probabilities, from one random number. Rounding never picks an impossible one."""
    remaining, chosen = rng.random(), 0
    for index in range(count):
        if probabilities[index] > 0:
            chosen = index
            remaining -= probabilities[index]
            if remaining < 0:
                break
    return chosen
