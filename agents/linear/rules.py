"""How q(S, A) = w_A · x moves toward a target: one class for each kind of eligibility trace.

Sutton and Barto, 2nd edition, sections 10.1 and 12.7. In all of them `update` returns δ = target − q(S, A).
"""

import numpy as np

from agents.divergence import finite
from agents.features import FeatureVector
from agents.linear.traces import Traces
from rlglue import compiled


@compiled(checked=False)
class OneStep:
    """No trace: only the latest step gets credit."""

    def update(self, weights: np.ndarray, x: FeatureVector, action: int, target: float, alpha: float) -> float:
        """w ← w + α δ x   (equation 10.2)"""
        delta = target - x.dot(weights, action)
        x.add_to(weights, action, finite(alpha * delta))
        return float(delta)

    def advance(self, q: float) -> None:
        """Go on to the next state and action, whose value was `q` before the latest update."""

    def clear(self) -> None:
        """Give earlier steps no more credit."""


@compiled(checked=False)
class FadingTraces:
    """Earlier steps get credit too, which fades by `decay` = γλ on each step. A subclass writes `mark`."""

    def __init__(self, z: Traces, decay: float) -> None:
        self.z, self.decay = z, decay

    def update(self, weights: np.ndarray, x: FeatureVector, action: int, target: float, alpha: float) -> float:
        """z ← γλ z, with the present step marked;  w ← w + α δ z"""
        delta = target - x.dot(weights, action)
        self.z.decay(self.decay)
        self.mark(x, action)
        self.z.add_to(weights, finite(alpha * delta))
        return float(delta)

    def mark(self, x: FeatureVector, action: int) -> None:
        """Make the present state and action eligible."""
        raise NotImplementedError

    def advance(self, q: float) -> None:
        """These traces need no earlier value."""

    def clear(self) -> None:
        self.z.clear()


@compiled(checked=False)
class AccumulatingTraces(FadingTraces):
    """Each visit adds to a trace, so the traces grow large where the agent lingers."""

    def mark(self, x: FeatureVector, action: int) -> None:
        """z ← z + x   (equation 12.5)"""
        self.z.add(x, action, 1.0)


@compiled(checked=False)
class ReplacingTraces(FadingTraces):
    """A visit only renews a trace."""

    def mark(self, x: FeatureVector, action: int) -> None:
        """z ← max(z, x)   (equation 12.12)"""
        self.z.replace(x, action)


@compiled(checked=False)
class ClearingTraces(FadingTraces):
    """Replacing traces, in which a visit also ends the credit of the actions not taken (Figure 12.11)."""

    def mark(self, x: FeatureVector, action: int) -> None:
        self.z.clear_others(x, action)
        self.z.replace(x, action)


@compiled(checked=False)
class TrueOnlineTraces:
    """Dutch traces, with which the weights are exactly those of the online λ-return algorithm."""

    def __init__(self, z: Traces, decay: float) -> None:
        self.z, self.decay = z, decay
        self.old_q = 0.0

    def update(self, weights: np.ndarray, x: FeatureVector, action: int, target: float, alpha: float) -> float:
        """z ← γλ z + (1 − α γλ z·x) x;  w ← w + α (δ + Q − Q_old) z − α (Q − Q_old) x"""
        q = x.dot(weights, action)
        delta = target - q
        finite(alpha * delta)  # or else it raises
        self.z.decay(self.decay)
        self.z.add(x, action, 1 - alpha * self.z.dot(x, action))
        self.z.add_to(weights, alpha * (delta + q - self.old_q))
        x.add_to(weights, action, -alpha * (q - self.old_q))
        return float(delta)

    def advance(self, q: float) -> None:
        self.old_q = q

    def clear(self) -> None:
        self.z.clear()


Rule = OneStep | FadingTraces | TrueOnlineTraces
TRACE_RULES: dict[str, type[FadingTraces | TrueOnlineTraces]] = {
    "replacing": ReplacingTraces,
    "accumulating": AccumulatingTraces,
    "clearing": ClearingTraces,
    "true_online": TrueOnlineTraces,
}
