"""What the linear control agents share, such as Sarsa and Q-learning."""

from agents.linear.control import ControlSettings, LinearControl, LinearSettings
from agents.linear.n_step import NStepControl, NStepSettings

__all__ = ["ControlSettings", "LinearControl", "LinearSettings", "NStepControl", "NStepSettings"]
