"""Sarsa: Sutton and Barto, 2nd edition, sections 6.4 and 10.1."""

from typing import Any

from agents.linear import LinearControl
from rlglue import compiled


@compiled(checked=False)
class Sarsa(LinearControl):
    """Semi-gradient Sarsa, with optional traces.

    w ← w + α [R + γ q(S′, A′) − q(S, A)] ∇q(S, A)
    """

    def agent_step(self, reward: float, observation: Any) -> int:
        q = self.values(observation)
        action = self.policy.choose(q)
        target = reward + self.gamma * q[action]  # equation 10.2
        self.delta = self.rule.update(self.weights, self.x, self.action, target, self.alpha)
        return self.advance(action)
