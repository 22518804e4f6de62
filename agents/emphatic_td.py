"""Emphatic TD: Sutton and Barto, 2nd edition, sections 11.8 and 12.11."""

from typing import Any

from pydantic import Field

from agents.divergence import finite
from agents.linear.traces import Traces
from agents.prediction import LinearPrediction, PredictionSettings
from rlglue import compiled

LARGEST_STEP = 0.2


class EmphaticSettings(PredictionSettings):
    alpha: float | None = Field(
        None,
        ge=0,
        description="Step size; with tiles it is divided by num_tilings. The emphasis can grow into the thousands, so "
        f"by default it is {LARGEST_STEP} over the largest ρ F so far.",
    )
    lambda_: float = Field(0.0, ge=0, le=1, description="Trace decay; 0 is the one-step method.")
    trace_cutoff: float = Field(1e-4, ge=0, lt=1, description="Traces that decay below this are dropped.")


@compiled(checked=False)
class EmphaticTD(LinearPrediction):
    """TD(λ), with each update weighted as if the states had been reached by the target policy.

    That makes the expected update stable off-policy, though its variance can be very large. Each state's interest is 1.

    F ← γ ρ_previous F + 1;  M = λ + (1 − λ) F;  z ← ρ (γλ z + M x);  w ← w + α δ z

    Attributes:
        follow_on: F, the discounted interest that has led to S.
    """

    Settings = EmphaticSettings

    def prepare(self, settings: EmphaticSettings) -> None:
        self.lambda_, self.follow_on = settings.lambda_, 1.0
        self.z = Traces(self.features.size, 1, settings.trace_cutoff)
        self.shrinks = settings.alpha is None
        self.first_alpha = (LARGEST_STEP if settings.alpha is None else settings.alpha) / self.features.step_divisor
        self.alpha = self.first_alpha

    def agent_start(self, observation: Any) -> int:
        self.z.clear()
        self.follow_on = 1.0
        return super().agent_start(observation)

    def agent_step(self, reward: float, observation: Any) -> int:
        self.learn(reward + self.gamma * self.value(observation))
        return self.advance(observation)

    def agent_end(self, reward: float) -> None:
        self.learn(reward)  # a terminal state is worth 0

    def learn(self, target: float) -> None:
        if self.shrinks:
            self.alpha = min(self.alpha, self.first_alpha / max(1.0, self.rho * self.follow_on))
        self.delta = finite(target - self.x.dot_vector(self.weights))
        emphasis = self.lambda_ + (1 - self.lambda_) * self.follow_on
        self.z.decay(self.rho * self.gamma * self.lambda_)
        self.z.add(self.x, 0, self.rho * emphasis)
        self.z.add_to(self.weights, finite(self.alpha * self.delta))
        self.follow_on = finite(self.gamma * self.rho * self.follow_on + 1)
