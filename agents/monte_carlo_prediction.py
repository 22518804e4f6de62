"""Monte Carlo prediction: Sutton and Barto, 2nd edition, sections 5.1, 5.5, 5.6 and 9.3.

G is the return that followed a visit, and W the product of the importance ratios from there on. On-policy W = 1, and
the ordinary and the weighted estimates are the same.
"""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from agents.divergence import finite
from agents.features import BinaryVector, FeatureVector, Table
from agents.prediction import EpisodePrediction, PredictionSettings
from rlglue import compiled

GRADIENT_ALPHA = 0.01


class MonteCarloSettings(PredictionSettings):
    alpha: float | None = Field(
        None,
        ge=0,
        description="A constant step size; with tiles it is divided by num_tilings. By default sample averages, "
        f"or {GRADIENT_ALPHA} where a state has several features.",
    )
    visits: Literal["first", "every"] | None = Field(
        None, description="Which visits to a state count. By default the first for a table of averages, else every."
    )
    sampling: Literal["weighted", "ordinary"] = Field("weighted", description="Off-policy: the importance sampling.")


@compiled(checked=False)
class MonteCarloPrediction(EpisodePrediction):
    """Moves each state's value toward the return that followed it. With features it is gradient Monte Carlo."""

    Settings = MonteCarloSettings

    def prepare(self, settings: Any) -> None:
        super().prepare(settings)
        has_one_feature = isinstance(self.x, BinaryVector) and self.x.count == 1
        is_average, is_weighted = settings.alpha is None and has_one_feature, settings.sampling == "weighted"
        self.rule: Average | Gradient
        if is_average:
            self.rule = (WeightedAverage if is_weighted else Average)(self.features.size)
        else:
            alpha = GRADIENT_ALPHA if settings.alpha is None else settings.alpha
            self.rule = (WeightedGradient if is_weighted else Gradient)(alpha / self.features.step_divisor)
        visits = settings.visits or ("first" if is_average and isinstance(self.features, Table) else "every")
        num_states = settings.environment(self).num_states  # among vectors, every visit counts as a first
        self.visits = FirstVisits(num_states) if visits == "first" and num_states else None

    def learn(self, last_value: float) -> None:
        steps, g, w = self.steps, last_value, 1.0
        for t in range(steps.last - 1, -1, -1):  # G and W take the places of R and ρ
            g, w = steps.rewards[t] + self.gamma * g, steps.rhos[t] * w
            steps.rewards[t], steps.rhos[t] = g, w
        if self.visits is not None:
            self.visits.episode += 1
        for t in range(steps.last):
            if self.visits is None or self.visits.is_first(steps.states[t]):
                self.features.encode(steps.states[t], self.x)
                self.rule.update(self.weights, self.x, steps.rewards[t], steps.rhos[t])


@compiled(checked=False)
class Average:
    def __init__(self, size: int) -> None:
        self.totals = np.zeros(size)

    def update(self, values: np.ndarray, x: FeatureVector, g: float, w: float) -> None:
        """N ← N + 1;  V ← V + (W G − V) / N   (equation 5.5)"""
        state = x.indices[0]
        self.totals[state] += 1
        values[state] += finite(1 / self.totals[state] * (w * g - values[state]))


@compiled(checked=False)
class WeightedAverage(Average):
    def update(self, values: np.ndarray, x: FeatureVector, g: float, w: float) -> None:
        """C ← C + W;  V ← V + W / C (G − V)   (equation 5.8)"""
        if w > 0:
            state = x.indices[0]
            self.totals[state] += w
            values[state] += finite(w / self.totals[state] * (g - values[state]))


@compiled(checked=False)
class Gradient:
    def __init__(self, alpha: float) -> None:
        self.alpha = alpha

    def update(self, weights: np.ndarray, x: FeatureVector, g: float, w: float) -> None:
        """weights ← weights + α [W G − v(S)] x   (on-policy, equations 6.1 and 9.7)"""
        x.add_to_vector(weights, finite(self.alpha * (w * g - x.dot_vector(weights))))


@compiled(checked=False)
class WeightedGradient(Gradient):
    def update(self, weights: np.ndarray, x: FeatureVector, g: float, w: float) -> None:
        """weights ← weights + α W [G − v(S)] x"""
        x.add_to_vector(weights, finite(self.alpha * w * (g - x.dot_vector(weights))))


@compiled(checked=False)
class FirstVisits:
    """Remembers the latest episode in which each state was counted."""

    def __init__(self, num_states: int) -> None:
        self.counted_in, self.episode = np.zeros(num_states, np.int64), 0

    def is_first(self, state: Any) -> bool:
        """Whether the state is new to this episode. From now on it is not."""
        is_new = self.counted_in[state] != self.episode
        self.counted_in[state] = self.episode
        return bool(is_new)
