"""One least-mean-squares learner for each target."""

import math

import numpy as np

from environments.prediction.rewards import Update
from environments.prediction.settings import PredictionSettings
from rlglue import compiled


@compiled(checked=False)
class Learners:
    """Each learner has one weight w, which is its prediction, and a step size α: fixed, or adapted by Autostep."""

    def __init__(self, count: int, settings: PredictionSettings) -> None:
        self.is_introspective = settings.learner == "autostep"
        self.weights, self.errors = np.zeros(count), np.zeros(count)
        self.step_sizes = np.full(count, settings.initial_step_size if self.is_introspective else settings.step_size)
        self.traces, self.normalisers = np.zeros(count), np.full(count, settings.initial_normaliser)
        self.meta_step_size, self.max_step_size = settings.meta_step_size, settings.max_step_size
        self.normaliser_rate = 1 / settings.normaliser_time

    def learn(self, learner: int, sample: float) -> Update:
        """δ = y − w, then w ← w + α δ."""
        old_weight, old_alpha, old_error = self.weights[learner], self.step_sizes[learner], self.errors[learner]
        error = sample - old_weight
        alpha = self.autostep(learner, error) if self.is_introspective else old_alpha
        weight = old_weight + alpha * error
        self.weights[learner], self.errors[learner] = weight, error
        return Update(learner, sample, error, old_error, weight, old_weight, alpha, old_alpha)

    def autostep(self, learner: int, error: float) -> float:
        """The new α: Mahmood, Sutton, Degris and Pilarski (2012), Table 1, for a single feature that is always 1.

        g = δ h;  n ← max(|g|, n + (α/τ)(|g| − n));  α ← min(α exp(κ g/n), cap);  h ← (1 − α) h + α δ.
        """
        alpha, trace, normaliser = self.step_sizes[learner], self.traces[learner], self.normalisers[learner]
        gradient = error * trace
        normaliser = max(abs(gradient), normaliser + alpha * self.normaliser_rate * (abs(gradient) - normaliser))
        if normaliser > 0:
            alpha *= math.exp(self.meta_step_size * (gradient / normaliser))
        alpha = min(alpha, self.max_step_size)
        self.step_sizes[learner], self.normalisers[learner] = alpha, normaliser
        self.traces[learner] = (1 - alpha) * trace + alpha * error
        return alpha
