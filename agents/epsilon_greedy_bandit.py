"""The simple bandit algorithm: Sutton and Barto, 2nd edition, sections 2.2 to 2.6."""

from typing import Any

import numpy as np
from pydantic import Field

from agents.bandits import Arms, Estimates, EstimateSettings
from agents.policies import epsilon_greedy
from rlglue import BaseAgent, compiled


class EpsilonGreedyBanditSettings(EstimateSettings):
    epsilon: float = Field(0.1, ge=0, le=1, description="Probability of a random action.")
    initial_value: float = Field(0.0, description="Every estimate's start. A high one makes it explore.")


@compiled(checked=False)
class EpsilonGreedyBandit(BaseAgent):
    """Pulls the arm that has paid best so far, or with probability ε any arm. It ignores observations.

    Q(A) ← Q(A) + α [R − Q(A)], where α is 1 / N(A) or a constant: equations 2.3 and 2.5

    Attributes:
        delta: The latest R − Q(A).
    """

    Settings = EpsilonGreedyBanditSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        settings = self.Settings.read(self, agent_info)
        self.arms = Arms(settings, self)
        self.estimates = Estimates(self.arms.count, settings.alpha, settings.initial_value)
        self.epsilon, self.rng = settings.epsilon, settings.new_generator()
        self.action, self.delta = 0, 0.0

    def agent_start(self, observation: Any) -> int:
        return self.choose(observation)

    def agent_step(self, reward: float, observation: Any) -> int:
        self.delta = self.estimates.update(self.action, reward)
        return self.choose(observation)

    def agent_end(self, reward: float) -> None:
        self.delta = self.estimates.update(self.action, reward)

    def choose(self, observation: Any) -> int:
        q = self.arms.among_legal(self.estimates.q, observation)
        self.action = epsilon_greedy(q, self.arms.count, self.epsilon, self.rng)
        return self.action

    def action_values(self, observation: Any) -> np.ndarray:
        """Q, with −∞ for illegal actions."""
        return self.arms.among_legal(self.estimates.q.copy(), observation)
