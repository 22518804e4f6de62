"""Ways to choose an action from action values."""

from agents.policies.greedy import (
    EpsilonGreedy,
    epsilon_greedy,
    expected_value,
    greedy,
    max_value,
    uniform_index,
    uniform_legal,
)
from agents.policies.legal import ILLEGAL, restrict
from agents.policies.softmax import Softmax

__all__ = [
    "ILLEGAL",
    "EpsilonGreedy",
    "Softmax",
    "epsilon_greedy",
    "expected_value",
    "greedy",
    "max_value",
    "restrict",
    "uniform_index",
    "uniform_legal",
]
