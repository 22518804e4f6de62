"""Experience replay."""

from agents.replay.buffer import Minibatch, ReplayBuffer
from agents.replay.n_step import NStepWindow

__all__ = ["Minibatch", "NStepWindow", "ReplayBuffer"]
