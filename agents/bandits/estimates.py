"""Estimates of the arms' values: Sutton and Barto, 2nd edition, sections 2.4 to 2.6."""

import math

import numpy as np
from pydantic import Field

from agents.bandits.arms import BanditAgentSettings
from rlglue import Diverged, compiled


class EstimateSettings(BanditAgentSettings):
    alpha: float | None = Field(None, ge=0, le=1, description="A constant step size; by default sample averages.")


@compiled(checked=False)
class Estimates:
    """An average of each arm's rewards. With a constant step size, recent rewards count for more.

    Attributes:
        q: Q(a), the estimates.
        counts: N(a), how often each arm has been pulled.
    """

    def __init__(self, num_arms: int, alpha: float | None, initial_value: float = 0.0) -> None:
        self.q, self.counts = np.full(num_arms, initial_value), np.zeros(num_arms)
        self.alpha = alpha

    def update(self, arm: int, reward: float) -> float:
        """Q(A) ← Q(A) + α δ, where δ = R − Q(A), and α is 1 / N(A) or constant (equations 2.3, 2.5). Returns δ."""
        self.counts[arm] += 1
        step_size = 1 / self.counts[arm] if self.alpha is None else self.alpha
        delta = float(reward - self.q[arm])
        if not math.isfinite(delta):
            raise Diverged("The estimate of an arm's value is no longer finite.")
        self.q[arm] += step_size * delta
        return delta
