"""Experience replay."""

from agents.replay.buffer import Minibatch, ReplayBuffer

__all__ = ["Minibatch", "ReplayBuffer"]
