"""What the agents that estimate a given policy's state values share."""

from agents.prediction.actors import OffPolicySettings, PolicySettings, make_actor
from agents.prediction.episodic import EpisodePrediction
from agents.prediction.linear import LinearPrediction, PredictionSettings
from agents.prediction.steps import Steps

__all__ = [
    "EpisodePrediction",
    "LinearPrediction",
    "OffPolicySettings",
    "PolicySettings",
    "PredictionSettings",
    "Steps",
    "make_actor",
]
