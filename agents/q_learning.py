"""Q-learning and Watkins's Q(λ): Sutton and Barto, 2nd edition, sections 6.5 and 12.10."""

from typing import Any

from agents.linear import LinearControl
from agents.policies import max_value
from rlglue import compiled


@compiled(checked=False)
class QLearning(LinearControl):
    """Semi-gradient Q-learning, with optional traces that an exploratory action cuts.

    w ← w + α [R + γ max_a q(S′, a) − q(S, A)] ∇q(S, A)
    """

    def agent_step(self, reward: float, observation: Any) -> int:
        q = self.values(observation)
        action = self.policy.choose(q)
        best = max_value(q, self.num_actions)
        target = reward + self.gamma * best  # equation 6.8
        self.delta = self.rule.update(self.weights, self.x, self.action, target, self.alpha)
        if q[action] < best:  # what follows says nothing about the greedy policy
            self.rule.clear()
        return self.advance(action)
