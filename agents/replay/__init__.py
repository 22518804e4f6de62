"""Experience that is kept to be learned from again."""

from agents.replay.buffer import Minibatch, ReplayBuffer
from agents.replay.n_step import NStepWindow
from agents.replay.rollout import Rollout, RolloutBatch

__all__ = ["Minibatch", "NStepWindow", "ReplayBuffer", "Rollout", "RolloutBatch"]
