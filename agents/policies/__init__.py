"""Ways to choose an action from action values."""

from agents.policies.greedy import epsilon_greedy, expected_value, greedy, max_value, uniform_index

__all__ = ["epsilon_greedy", "expected_value", "greedy", "max_value", "uniform_index"]
