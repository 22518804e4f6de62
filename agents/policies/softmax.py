"""The softmax policy: Sutton and Barto, 2nd edition, equations 2.11 and 13.2.

`count` is the length of `q`. Passed as a `Fixed`, it lets the loops unroll. An action whose value is −∞ is illegal.
"""

import math
from typing import Any

import numpy as np

from agents.policies.greedy import max_value
from agents.policies.legal import ILLEGAL, restrict
from rlglue import compiled

_UNDERFLOW = -700.0  # below this, exp is next to nothing and slow to say so


def softmax(q: np.ndarray, count: int, tau: float, probabilities: np.ndarray) -> None:
    """Write π(a) ∝ exp((q(a) − max_b q(b)) / τ) into `probabilities`. Subtracting the maximum rules out overflow."""
    best, total = np.float64(max_value(q, count)), 0.0
    for action in range(count):
        exponent = (np.float64(q[action]) - best) / tau
        if exponent == 0:
            weight = 1.0
        elif exponent < _UNDERFLOW:
            weight = 0.0
        else:
            weight = math.exp(exponent)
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


@compiled(checked=False)
class Softmax:
    """The softmax policy as an object, which holds its temperature, its generator and the spec's `legal_table()`."""

    def __init__(self, num_actions: int, tau: float, rng: np.random.Generator, legal: np.ndarray | None = None) -> None:
        self.num_actions, self.tau, self.rng = num_actions, tau, rng
        self.legal = legal
        self.probabilities = np.zeros(num_actions)

    def restrict(self, q: np.ndarray, state: Any) -> np.ndarray:
        """Mark the state's illegal actions in `q`, so that the other methods leave them out. Returns `q`."""
        return restrict(q, self.legal, state)

    def choose(self, q: np.ndarray) -> int:
        """Draw an action, given the action values."""
        softmax(q, self.num_actions, self.tau, self.probabilities)
        return sample(self.probabilities, self.num_actions, self.rng)

    def expectation(self, q: np.ndarray) -> float:
        """Σ_a π(a) q(a)."""
        softmax(q, self.num_actions, self.tau, self.probabilities)
        total = 0.0
        for action in range(self.num_actions):
            if q[action] != ILLEGAL:
                total += self.probabilities[action] * q[action]
        return total

    def distribution(self, q: np.ndarray) -> np.ndarray:
        """π(a) for each action. The next call overwrites the array."""
        softmax(q, self.num_actions, self.tau, self.probabilities)
        return self.probabilities
