"""Q-learning and Watkins's Q(λ): Sutton and Barto, 2nd edition, sections 6.5 and 12.10."""

import numpy as np

from agents.linear import LinearControl
from agents.policies import max_value
from rlglue import compiled


@compiled(checked=False)
class QLearning(LinearControl):
    """Semi-gradient Q-learning, with optional traces that an exploratory action cuts.

    δ = R + γ max_a q(S′, a) − q(S, A)   (equation 6.8)
    """

    def next_value(self, q: np.ndarray, action: int) -> float:
        return max_value(q, self.num_actions)

    def keeps_traces(self, q: np.ndarray, action: int) -> bool:
        return q[action] == max_value(q, self.num_actions)
