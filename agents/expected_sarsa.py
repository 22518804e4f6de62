"""Expected Sarsa: Sutton and Barto, 2nd edition, sections 6.6 and 10.1."""

import numpy as np

from agents.linear import LinearControl
from agents.policies import expected_value
from rlglue import compiled


@compiled(checked=False)
class ExpectedSarsa(LinearControl):
    """Semi-gradient Expected Sarsa, with optional traces.

    δ = R + γ Σ_a π(a | S′) q(S′, a) − q(S, A), where π is the ε-greedy policy   (equation 6.9)
    """

    def next_value(self, q: np.ndarray, action: int) -> float:
        return expected_value(q, self.num_actions, self.epsilon)
