"""Ways to choose an action from action values."""

from agents.policies.greedy import EpsilonGreedy, epsilon_greedy, expected_value, greedy, max_value, uniform_index
from agents.policies.softmax import Softmax

__all__ = ["EpsilonGreedy", "Softmax", "epsilon_greedy", "expected_value", "greedy", "max_value", "uniform_index"]
