"""Prediction that waits for the end of the episode."""

from typing import Any

from agents.prediction.linear import LinearPrediction, PredictionSettings
from agents.prediction.steps import Steps


class EpisodePrediction(LinearPrediction):
    """Keeps the episode in `steps`. A subclass writes `learn`.

    After a cut-off, the last state's estimate stands in for the rewards that were never seen.
    """

    def prepare(self, settings: PredictionSettings) -> None:
        self.steps = Steps(settings.environment(self), settings.low)

    def agent_start(self, observation: Any) -> int:
        action, rho = self.actor.choose(observation)
        self.steps.begin(observation, rho)
        return action

    def agent_step(self, reward: float, observation: Any) -> int:
        action, rho = self.actor.choose(observation)
        self.steps.pay(reward)
        self.steps.visit(observation, rho)
        return action

    def agent_end(self, reward: float) -> None:
        self.steps.pay(reward)
        self.learn(0.0)

    def agent_truncate(self) -> None:
        self.learn(self.value(self.steps.states[self.steps.last]))

    def learn(self, last_value: float) -> None:
        """Learn from the episode, which ended in a state of this value."""
        raise NotImplementedError
