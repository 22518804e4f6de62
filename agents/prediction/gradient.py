"""What the gradient-TD methods share: Sutton and Barto, 2nd edition, section 11.7."""

from typing import Any

import numpy as np
from pydantic import Field

from agents.divergence import finite
from agents.prediction.linear import LinearPrediction, PredictionSettings


class GradientTDSettings(PredictionSettings):
    alpha: float = Field(0.01, ge=0, description="Step size of the weights; with tiles it is divided by num_tilings.")
    beta: float = Field(0.05, ge=0, description="Step size of the second weights v, divided likewise.")


class GradientTD(LinearPrediction):
    """Learns a second set of weights v, such that x·v is the expected TD error. A subclass writes `learn`."""

    Settings = GradientTDSettings

    def prepare(self, settings: GradientTDSettings) -> None:
        self.alpha, self.beta = settings.alpha / self.features.step_divisor, settings.beta / self.features.step_divisor
        self.v = np.zeros(self.features.size)

    def agent_step(self, reward: float, observation: Any) -> int:
        self.delta = finite(reward + self.gamma * self.value(observation) - self.x.dot_vector(self.weights))
        self.learn(self.gamma)
        return self.advance(observation)

    def agent_end(self, reward: float) -> None:
        self.delta = finite(reward - self.x.dot_vector(self.weights))
        self.learn(0.0)  # a terminal state has no features

    def learn(self, gamma: float) -> None:
        """Update w and v from `delta`, `rho`, `x` and `next_x`, which is discounted by this much."""
        raise NotImplementedError
