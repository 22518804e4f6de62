"""Temporal-difference prediction: Sutton and Barto, 2nd edition, chapters 6, 7, 9 and 12.

Each way of sharing out an error is a class. In all of them δ = R + γ v(S′) − v(S), and on-policy ρ = 1.
"""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from agents.divergence import finite
from agents.features import FeatureVector, check_replacing
from agents.linear.traces import Traces
from agents.prediction import LinearPrediction, PredictionSettings, Steps
from rlglue import compiled


class TDSettings(PredictionSettings):
    alpha: float = Field(0.1, ge=0, description="Step size; with tiles it is divided by num_tilings.")
    alpha_decay: float = Field(1.0, gt=0, le=1, description="The step size is multiplied by this after each episode.")
    n: int = Field(1, ge=1, le=2**14, description="Rewards in the target before it bootstraps.")
    lambda_: float = Field(0.0, ge=0, le=1, description="Trace decay; 0 is the method without traces.")
    trace: Literal["accumulating", "replacing", "true_online"] = Field(
        "accumulating", description="Kind of trace, when lambda_ > 0."
    )
    trace_cutoff: float = Field(1e-4, ge=0, lt=1, description="Traces that decay below this are dropped.")

    @model_validator(mode="after")
    def _one_way_to_look_ahead(self) -> Self:
        if self.n > 1 and self.lambda_ > 0:
            raise ValueError("give n above 1 or lambda_ above 0, not both")
        return self


@compiled(checked=False)
class TD(LinearPrediction):
    """Semi-gradient TD: one-step, n-step, TD(λ) or true online TD(λ). With a table it is the tabular method.

    Off-policy it converges with a table, but with other features it may diverge (section 11.2).
    """

    Settings = TDSettings

    def prepare(self, settings: TDSettings) -> None:
        self.alpha, self.alpha_decay = settings.alpha / self.features.step_divisor, settings.alpha_decay
        self.rule = _new_rule(settings, self)

    def agent_start(self, observation: Any) -> int:
        action = super().agent_start(observation)
        self.rule.begin(self, observation)
        return action

    def agent_step(self, reward: float, observation: Any) -> int:
        self.learn(reward, self.value(observation))
        action = self.advance(observation)
        self.rule.visit(self, observation)
        return action

    def agent_end(self, reward: float) -> None:
        self.learn(reward, 0.0)  # a terminal state is worth 0
        self.rule.finish(self, 0.0)
        self.alpha *= self.alpha_decay

    def agent_truncate(self) -> None:
        self.rule.finish(self, self.x.dot_vector(self.weights))
        self.alpha *= self.alpha_decay

    def learn(self, reward: float, next_value: float) -> None:
        self.delta = finite(reward + self.gamma * next_value - self.x.dot_vector(self.weights))
        self.rule.update(self, reward, next_value)


@compiled(checked=False)
class OneStep:
    """TD(0). The other rules replace what they need of it."""

    def update(self, td: TD, reward: float, next_value: float) -> None:
        """w ← w + α ρ δ x   (equations 6.2 and 11.2)"""
        td.x.add_to_vector(td.weights, finite(td.alpha * td.rho * td.delta))

    def begin(self, td: TD, observation: Any) -> None:
        """An episode starts in this state."""

    def visit(self, td: TD, observation: Any) -> None:
        """The episode goes on from this state."""

    def finish(self, td: TD, last_value: float) -> None:
        """The episode is over, in a state of this value."""


@compiled(checked=False)
class NStep(OneStep):
    """A state is updated once n rewards have followed it, or the episode is over."""

    def __init__(self, n: int, steps: Steps, x: FeatureVector) -> None:
        self.n, self.steps, self.x = n, steps, x

    def update_oldest(self, td: TD, last_value: float) -> None:
        """G = R₁ + γ R₂ + … + γⁿ v(Sₙ);  w ← w + α ρ₀ … ρₙ₋₁ [G − v(S₀)] x(S₀)   (equations 7.9 and 9.15)"""
        steps, target, rho = self.steps, last_value, 1.0
        for t in range(steps.last - 1, steps.first - 1, -1):
            target = steps.rewards[t] + td.gamma * target
            rho *= steps.rhos[t]
        td.features.encode(steps.states[steps.first], self.x)
        self.x.add_to_vector(td.weights, finite(td.alpha * rho * (target - self.x.dot_vector(td.weights))))
        steps.first += 1

    def update(self, td: TD, reward: float, next_value: float) -> None:
        self.steps.pay(reward)
        if self.steps.last - self.steps.first == self.n:
            self.update_oldest(td, next_value)

    def begin(self, td: TD, observation: Any) -> None:
        self.steps.begin(observation, td.rho)

    def visit(self, td: TD, observation: Any) -> None:
        self.steps.visit(observation, td.rho)

    def finish(self, td: TD, last_value: float) -> None:
        while self.steps.first < self.steps.last:
            self.update_oldest(td, last_value)


@compiled(checked=False)
class AccumulatingTraces(OneStep):
    """TD(λ). Earlier states get credit too, which fades by γλ on each step."""

    def __init__(self, z: Traces, lambda_: float) -> None:
        self.z, self.lambda_ = z, lambda_

    def update(self, td: TD, reward: float, next_value: float) -> None:
        """z ← ρ (γλ z + x);  w ← w + α δ z   (equations 12.5, 12.7 and 12.25)"""
        self.z.decay(td.rho * td.gamma * self.lambda_)
        self.z.add(td.x, 0, td.rho)
        self.z.add_to(td.weights, finite(td.alpha * td.delta))

    def begin(self, td: TD, observation: Any) -> None:
        self.z.clear()


@compiled(checked=False)
class ReplacingTraces(AccumulatingTraces):
    """A second visit renews a trace, and does not add to it."""

    def update(self, td: TD, reward: float, next_value: float) -> None:
        """z ← ρ max(γλ z, x);  w ← w + α δ z   (equation 12.12)"""
        self.z.decay(td.gamma * self.lambda_)
        self.z.replace(td.x, 0)
        if td.rho != 1:
            self.z.decay(td.rho)
        self.z.add_to(td.weights, finite(td.alpha * td.delta))


@compiled(checked=False)
class DutchTraces(AccumulatingTraces):
    """True online TD(λ), whose weights are exactly those of the online λ-return algorithm (section 12.5).

    The ratios are placed as by van Hasselt, Mahmood and Sutton, UAI 2014.
    """

    def __init__(self, z: Traces, lambda_: float) -> None:
        super().__init__(z, lambda_)
        self.old_value = 0.0  # v(S) before the latest update; in an episode's first update it cancels

    def update(self, td: TD, reward: float, next_value: float) -> None:
        """z ← ρ [γλ z + (1 − α ρ γλ z·x) x];  w ← w + α (δ + V − V_old) z − α ρ (V − V_old) x"""
        shift = td.x.dot_vector(td.weights) - self.old_value
        self.z.decay(td.rho * td.gamma * self.lambda_)
        self.z.add(td.x, 0, td.rho * (1 - td.alpha * self.z.dot(td.x, 0)))
        self.z.add_to(td.weights, finite(td.alpha * (td.delta + shift)))
        td.x.add_to_vector(td.weights, -td.alpha * td.rho * shift)
        self.old_value = next_value


def _new_rule(settings: TDSettings, td: TD) -> OneStep:
    if settings.n > 1:
        return NStep(settings.n, Steps(settings.environment(td), settings.low), td.features.new_vector())
    if settings.lambda_ == 0:
        return OneStep()
    if settings.trace == "replacing":
        check_replacing(td.features)
    rules = {"accumulating": AccumulatingTraces, "replacing": ReplacingTraces, "true_online": DutchTraces}
    return rules[settings.trace](Traces(td.features.size, 1, settings.trace_cutoff), settings.lambda_)
