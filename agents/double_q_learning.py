"""Double Q-learning: Sutton and Barto, 2nd edition, section 6.7."""

from typing import Any

import numpy as np

from agents.linear import ControlSettings, LinearControl
from agents.policies import greedy
from rlglue import compiled
from rlglue.settings import DiscountSettings


class DoubleQSettings(DiscountSettings, ControlSettings):
    pass


@compiled(checked=False)
class DoubleQLearning(LinearControl):
    """Q-learning with two estimates. One picks the best next action and the other values it, so luck is not counted.

    w₁ ← w₁ + α [R + γ q₂(S′, argmax_a q₁(S′, a)) − q₁(S, A)] ∇q₁(S, A)   (equation 6.10)

    A coin decides on each step which estimate is q₁. The agent acts on their mean.

    Attributes:
        weights, other_weights: The two estimates, which change places when the coin says so.
    """

    Settings = DoubleQSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        super().agent_init(agent_info)
        self.other_weights = self.weights.copy()
        self.own_q, self.other_q = np.zeros(self.num_actions), np.zeros(self.num_actions)

    def agent_step(self, reward: float, observation: Any) -> int:
        self.toss_coin()
        action = self.policy.choose(self.values(observation))
        best = greedy(self.policy.restrict(self.own_q, observation), self.num_actions, self.rng)
        target = reward + self.gamma * self.other_q[best]
        self.delta = self.rule.update(self.weights, self.x, self.action, target, self.alpha)
        return self.advance(action)

    def agent_end(self, reward: float) -> None:
        self.toss_coin()
        super().agent_end(reward)

    def toss_coin(self) -> None:
        if self.rng.random() < 0.5:
            self.weights, self.other_weights = self.other_weights, self.weights

    def values(self, observation: Any) -> np.ndarray:
        """Take the observation as S′. Put both estimates of q(S′, ·) in `own_q` and `other_q`; return their mean."""
        self.features.encode(observation, self.next_x)
        self.next_x.dot_each(self.weights, self.num_actions, self.own_q)
        self.next_x.dot_each(self.other_weights, self.num_actions, self.other_q)
        for action in range(self.num_actions):
            self.next_q[action] = (self.own_q[action] + self.other_q[action]) / 2
        return self.policy.restrict(self.next_q, observation)

    def action_values(self, observation: Any) -> np.ndarray:
        """The mean of the two estimates, with −∞ for illegal actions."""
        x, other_q = self.features.new_vector(), np.zeros(self.num_actions)
        self.features.encode(observation, x)
        x.dot_each(self.other_weights, self.num_actions, other_q)
        return (super().action_values(observation) + other_q) / 2
