"""Expected Sarsa: Sutton and Barto, 2nd edition, sections 6.6 and 10.1."""

from typing import Any

from agents.linear import LinearControl
from rlglue import compiled


@compiled(checked=False)
class ExpectedSarsa(LinearControl):
    """Semi-gradient Expected Sarsa, with optional traces.

    w ← w + α [R + γ Σ_a π(a | S′) q(S′, a) − q(S, A)] ∇q(S, A), where π is the ε-greedy policy
    """

    def agent_step(self, reward: float, observation: Any) -> int:
        q = self.values(observation)
        action = self.policy.choose(q)
        target = reward + self.gamma * self.policy.expectation(q)  # equation 6.9
        self.delta = self.rule.update(self.weights, self.x, self.action, target, self.alpha)
        return self.advance(action)
