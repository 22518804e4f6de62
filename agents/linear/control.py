"""Episodic semi-gradient control with linear action values: Sutton and Barto, 2nd edition, sections 10.1 and 12.7."""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from agents.features import Features, FeatureSettings, check_replacing, constant_weights, make_features
from agents.features.vectors import scratch
from agents.linear.rules import TRACE_RULES, OneStep, Rule
from agents.linear.traces import Traces
from agents.policies import EpsilonGreedy
from rlglue import BaseAgent, Fixed
from rlglue.settings import DiscountSettings


class ControlSettings(FeatureSettings):
    alpha: float = Field(0.1, ge=0, description="Step size; with tiles it is divided by num_tilings.")
    alpha_decay: float = Field(1.0, gt=0, le=1, description="The step size is multiplied by this after each episode.")
    epsilon: float = Field(0.1, ge=0, le=1, description="Probability of a random action.")
    # A little above zero, so that an untried action looks better than one that has led nowhere.
    initial_weights: float | tuple[float, float] = Field(
        0.01, description="Each weight's start: a number, or a range to draw from uniformly."
    )
    initial_value: float = Field(0.0, description="Added to every action value at the start, spread over its weights.")


class LinearSettings(DiscountSettings, ControlSettings):
    lambda_: float = Field(0.0, ge=0, le=1, description="Trace decay; 0 is the one-step method.")
    trace: Literal["replacing", "accumulating", "clearing", "true_online"] = Field(
        "replacing", description="Kind of trace, when lambda_ > 0; clearing replaces, and clears the other actions'."
    )
    trace_cutoff: float = Field(1e-4, ge=0, lt=1, description="Traces that decay below this are dropped.")


class LinearControl(BaseAgent):
    """ε-greedy control with q(s, a) = w_a · x(s). A subclass writes `agent_step`.

    The next action is chosen before the weights change, as in Sarsa, so all subclasses coincide when ε = 0.

    Attributes:
        x, action: The features of S, and A: the pair whose value is updated next.
        next_x, next_q: The features and action values of S′.
        rule: Moves q(S, A) toward a target, with the kind of trace that the settings ask for.
        delta: The latest TD error.
    """

    Settings: type[ControlSettings] = LinearSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        settings = self.Settings.read(self, agent_info)
        spec = settings.environment(self)
        self.num_actions = Fixed(spec.num_actions)
        self.features = make_features(settings, self)
        self.rng = settings.new_generator()
        self.policy = EpsilonGreedy(self.num_actions, settings.epsilon, self.rng, spec.legal_table())
        self.rule = _new_rule(settings, self.features, self.num_actions)
        self.alpha = settings.alpha / self.features.step_divisor
        self.alpha_decay = settings.alpha_decay
        self.gamma = settings.gamma if isinstance(settings, DiscountSettings) else 1.0

        start = settings.initial_weights
        low, high = sorted(start) if isinstance(start, tuple) else (start, start)
        self.weights = self.rng.uniform(low, high, (self.features.size, self.num_actions))
        self.weights += constant_weights(self.features, settings.initial_value)[:, None]

        self.x, self.next_x = self.features.new_vector(), self.features.new_vector()
        self.next_q = scratch(self.num_actions)
        self.action, self.delta = 0, 0.0

    def agent_start(self, observation: Any) -> int:
        self.rule.clear()
        action = self.advance(self.policy.choose(self.values(observation)))
        self.rule.advance(0.0)  # the book starts each episode with Q_old = 0
        return action

    def agent_end(self, reward: float) -> None:
        target = reward  # a terminal state is worth 0
        self.delta = self.rule.update(self.weights, self.x, self.action, target, self.alpha)
        self.alpha *= self.alpha_decay

    def agent_truncate(self) -> None:
        self.alpha *= self.alpha_decay

    def values(self, observation: Any) -> np.ndarray:
        """Take the observation as S′, and return q(S′, ·), −∞ where illegal. The next call overwrites the array."""
        self.features.encode(observation, self.next_x)
        self.next_x.dot_each(self.weights, self.num_actions, self.next_q)
        return self.policy.restrict(self.next_q, observation)

    def advance(self, action: int) -> int:
        """S ← S′ and A ← A′. Returns the action."""
        self.rule.advance(self.next_q[action])
        self.x, self.next_x = self.next_x, self.x
        self.action = action
        return action

    def action_values(self, observation: Any) -> np.ndarray:
        """q(s, ·), with −∞ for illegal actions. It has no effect on the episode under way."""
        x, q = self.features.new_vector(), np.zeros(self.num_actions)
        self.features.encode(observation, x)
        x.dot_each(self.weights, self.num_actions, q)
        return self.policy.restrict(q, observation)

    @property
    def epsilon(self) -> float:
        """The policy's ε, which a subclass may change as it goes."""
        return self.policy.epsilon

    @epsilon.setter
    def epsilon(self, epsilon: float) -> None:
        self.policy.epsilon = epsilon


def _new_rule(settings: ControlSettings, features: Features, num_actions: int) -> Rule:
    if not isinstance(settings, LinearSettings) or settings.lambda_ == 0:
        return OneStep()
    if settings.trace in ("replacing", "clearing"):
        check_replacing(features)
    z, decay = Traces(features.size, num_actions, settings.trace_cutoff), settings.gamma * settings.lambda_
    return TRACE_RULES[settings.trace](z, decay)
