"""The off-line λ-return algorithm: Sutton and Barto, 2nd edition, section 12.1."""

import math
from typing import Any

from pydantic import Field

from agents.divergence import finite
from agents.prediction import EpisodePrediction, PredictionSettings
from rlglue import SettingsError, compiled

MAX_TERMS = 2**28  # in all the returns of an episode: some seconds of work


class LambdaReturnSettings(PredictionSettings):
    alpha: float = Field(0.1, ge=0, description="Step size; with tiles it is divided by num_tilings.")
    lambda_: float = Field(0.8, ge=0, le=1, description="0 gives the one-step target, and 1 the Monte Carlo return.")
    trace_cutoff: float = Field(1e-4, ge=0, lt=1, description="Later errors of less weight are left out.")


@compiled(checked=False)
class OfflineLambdaReturn(EpisodePrediction):
    """After each episode, moves the values of its states toward their λ-returns, in the order of time.

    w ← w + α [G^λ_t − v(S_t)] x(S_t)   (equation 12.4)

    Each return is formed from the weights as they then stand, which is the reading that gives the book's Figure 12.3.
    """

    Settings = LambdaReturnSettings

    def prepare(self, settings: Any) -> None:
        super().prepare(settings)
        self.alpha = settings.alpha / self.features.step_divisor
        self.lambda_, self.cutoff = settings.lambda_, settings.trace_cutoff
        decay = self.gamma * self.lambda_
        self.horizon = math.inf  # about how many terms a return can have
        if decay < 1 and self.cutoff:
            self.horizon = math.log(self.cutoff, max(decay, self.cutoff))

    def learn(self, last_value: float) -> None:
        if self.steps.last * min(self.steps.last, self.horizon) > MAX_TERMS:
            raise SettingsError(f"The λ-returns of {self.steps.last} steps would take too long. Use TD with lambda_.")
        for t in range(self.steps.last):
            error = self.error(t, last_value)
            self.features.encode(self.steps.states[t], self.x)
            self.x.add_to_vector(self.weights, finite(self.alpha * error))

    def error(self, t: int, last_value: float) -> float:
        """G^λ_t − v(S_t) = Σ_{k ≥ t} (γλ)^(k − t) ρ_t … ρ_k δ_k   (equation 12.24)"""
        steps, total, weight = self.steps, 0.0, 1.0
        value = self.value(steps.states[t])
        for k in range(t, steps.last):
            next_value = self.value(steps.states[k + 1]) if k + 1 < steps.last else last_value
            self.delta = float(steps.rewards[k] + self.gamma * next_value - value)
            weight *= steps.rhos[k]
            total += weight * self.delta
            value, weight = next_value, weight * self.gamma * self.lambda_
            if weight <= self.cutoff:
                break
        return total
