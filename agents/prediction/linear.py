"""Prediction with linear state values: Sutton and Barto, 2nd edition, section 9.4."""

from typing import Any

import numpy as np
from pydantic import Field

from agents.features import FeatureSettings, Matrix, constant_weights, make_features
from agents.prediction.actors import OffPolicySettings, make_actor
from rlglue import BaseAgent, SettingsError


class PredictionSettings(OffPolicySettings, FeatureSettings):
    initial_value: float = Field(0.0, description="Added to every state's value at the start, spread over its weights.")
    initial_weights: float | tuple[float, ...] = Field(0.0, description="The first weights: one number, or one each.")


class LinearPrediction(BaseAgent):
    """Follows `behaviour`, and estimates the values of `policy` as v(s) = w · x(s). A subclass writes the learning.

    Attributes:
        x, rho: The features of S, and the importance ratio of the action taken there.
        next_x: The features of S′.
        delta: The latest TD error.
    """

    Settings: type[PredictionSettings] = PredictionSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        settings = self.Settings.read(self, agent_info)
        self.features = make_features(settings, self)
        self.rng = settings.new_generator()
        self.actor = make_actor(settings, self, self.rng)
        self.gamma = settings.gamma
        if isinstance(settings.initial_weights, tuple) and len(settings.initial_weights) != self.features.size:
            raise SettingsError(f"{type(self).__name__}: initial_weights needs one number, or {self.features.size}.")
        self.weights = constant_weights(self.features, settings.initial_value) + settings.initial_weights
        self.x, self.next_x, self.asked_x = (self.features.new_vector() for _ in range(3))
        self.rho, self.delta = 1.0, 0.0
        self.prepare(settings)

    def prepare(self, settings: Any) -> None:
        """Set up what the subclass adds, from its validated settings."""

    def agent_start(self, observation: Any) -> int:
        self.value(observation)
        return self.advance(observation)

    def value(self, observation: Any) -> float:
        """Take the observation as S′, and return v(S′)."""
        self.features.encode(observation, self.next_x)
        return self.next_x.dot_vector(self.weights)

    def advance(self, observation: Any) -> int:
        """S ← S′. Returns the action to take there."""
        self.x, self.next_x = self.next_x, self.x
        action, self.rho = self.actor.choose(observation)
        return action

    def state_value(self, observation: Any) -> float:
        """v(s), with no effect on the episode under way."""
        self.features.encode(observation, self.asked_x)
        return self.asked_x.dot_vector(self.weights)

    def dense_features(self) -> np.ndarray | None:
        """The matrix X for which the states' values are X w, if there is one at hand. It speeds up `RMSVE`."""
        is_linear = type(self).state_value is LinearPrediction.state_value
        return self.features.matrix if is_linear and isinstance(self.features, Matrix) else None
