"""Sarsa: Sutton and Barto, 2nd edition, sections 6.4 and 10.1."""

import numpy as np

from agents.linear import LinearControl
from rlglue import compiled


@compiled(checked=False)
class Sarsa(LinearControl):
    """Semi-gradient Sarsa, with optional traces.

    δ = R + γ q(S′, A′) − q(S, A)   (equation 10.2)
    """

    def next_value(self, q: np.ndarray, action: int) -> float:
        return q[action]
