"""What Sarsa, Expected Sarsa and Q-learning share."""

from agents.linear.control import LinearControl, LinearSettings

__all__ = ["LinearControl", "LinearSettings"]
