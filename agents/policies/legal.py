"""Legal actions. An action that may not be taken has the value −∞, and every policy here leaves such an action out."""

import math
from typing import Any

import numpy as np

from agents.features.table import state_index

ILLEGAL = -math.inf


def restrict(q: np.ndarray, legal: np.ndarray | None, state: Any) -> np.ndarray:
    """Set the values of the state's illegal actions to −∞, and return `q`. `legal` is the spec's `legal_table()`."""
    if legal is not None:
        allowed = legal[state_index(state, len(legal))]
        for action in range(len(allowed)):
            if not allowed[action]:
                q[action] = ILLEGAL
    return q


def count_legal(q: np.ndarray, count: int) -> int:
    """How many actions may be taken."""
    total = 0
    for action in range(count):
        total += int(q[action] != ILLEGAL)
    return total


def nth_legal(q: np.ndarray, count: int, n: int) -> int:
    """The legal action that has n legal ones before it. With none it is 0, which the glue will refuse."""
    for action in range(count):
        if q[action] != ILLEGAL:
            if n == 0:
                return action
            n -= 1
    return 0


def legal_mean(q: np.ndarray, count: int) -> float:
    """The mean value of the legal actions."""
    total = 0.0
    for action in range(count):
        if q[action] != ILLEGAL:
            total += q[action]
    return total / max(1, count_legal(q, count))
