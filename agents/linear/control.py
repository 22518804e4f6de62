"""Episodic semi-gradient control with linear action values: Sutton and Barto, 2nd edition, sections 10.1 and 12.7."""

import math
from typing import Any, Literal

import numpy as np
from pydantic import Field

from agents.features import FeatureSettings, make_features
from agents.features.vectors import scratch
from agents.linear.traces import Traces
from agents.policies import epsilon_greedy
from rlglue import BaseAgent, Diverged, Fixed
from rlglue.settings import DiscountSettings


class LinearSettings(DiscountSettings, FeatureSettings):
    alpha: float = Field(0.1, ge=0, description="Step size; with tiles it is divided by num_tilings.")
    alpha_decay: float = Field(1.0, gt=0, le=1, description="The step size is multiplied by this after each episode.")
    epsilon: float = Field(0.1, ge=0, le=1, description="Probability of a random action.")
    lambda_: float = Field(0.0, ge=0, le=1, description="Trace decay; 0 is the one-step method.")
    trace: Literal["replacing", "true_online"] = Field("replacing", description="Kind of trace, when lambda_ > 0.")
    trace_cutoff: float = Field(1e-4, ge=0, lt=1, description="Traces that decay below this are dropped.")
    # A little above zero, so that an untried action looks better than one that has led nowhere.
    initial_weights: float | tuple[float, float] = Field(
        0.01, description="Each weight's start: a number, or a range to draw from uniformly."
    )
    initial_value: float = Field(0.0, description="Added to every action value at the start, spread over its weights.")


class LinearControl(BaseAgent):
    """ε-greedy control with q(s, a) = w_a · x(s). A subclass says what the next state is worth.

    The next action is chosen before the weights change, as in Sarsa, so all subclasses coincide when ε = 0.
    """

    Settings = LinearSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        settings = self.Settings.read(self, agent_info)
        self.num_actions = Fixed(settings.environment(self).num_actions)
        self.features = make_features(settings, self)
        self.rng = np.random.default_rng(settings.seed)
        self.alpha = settings.alpha / self.features.step_divisor
        self.alpha_decay = settings.alpha_decay
        self.epsilon, self.gamma, self.lambda_ = settings.epsilon, settings.gamma, settings.lambda_
        self.true_online = settings.trace == "true_online"

        start = settings.initial_weights
        low, high = sorted(start) if isinstance(start, tuple) else (start, start)
        self.weights = self.rng.uniform(low, high, (self.features.size, self.num_actions))
        self.weights += settings.initial_value / self.features.total
        self.traces = Traces(self.features.size, self.num_actions, settings.trace_cutoff)

        self.x, self.next_x = self.features.new_vector(), self.features.new_vector()
        self.next_q = scratch(self.num_actions)
        self.action = 0
        self.old_q = 0.0

    def next_value(self, q: np.ndarray, action: int) -> float:
        """What S′ is worth, given its action values and the action A′ chosen there."""
        raise NotImplementedError

    def keeps_traces(self, q: np.ndarray, action: int) -> bool:
        """Whether what follows A′ may be credited to earlier steps."""
        return True

    def agent_start(self, observation: Any) -> int:
        self.traces.clear()
        self.old_q = 0.0
        self.action = self.choose(observation, self.x)
        return self.action

    def agent_step(self, reward: float, observation: Any) -> int:
        action = self.choose(observation, self.next_x)
        self.learn(reward + self.gamma * self.next_value(self.next_q, action))
        if self.lambda_ > 0:
            self.old_q = self.next_q[action]
            if not self.keeps_traces(self.next_q, action):
                self.traces.clear()
        self.x, self.next_x, self.action = self.next_x, self.x, action
        return action

    def agent_end(self, reward: float) -> None:
        self.learn(reward)
        self.alpha *= self.alpha_decay

    def agent_truncate(self) -> None:
        self.alpha *= self.alpha_decay

    def choose(self, observation: Any, x: Any) -> int:
        """Choose an action, and leave the observation's features in `x` and its action values in `next_q`."""
        self.features.encode(observation, x)
        x.dot_each(self.weights, self.num_actions, self.next_q)
        return epsilon_greedy(self.next_q, self.num_actions, self.epsilon, self.rng)

    def learn(self, target: float) -> None:
        """Move q(S, A) toward the target."""
        w, x, z, action, alpha = self.weights, self.x, self.traces, self.action, self.alpha
        q = x.dot(w, action)
        delta = target - q
        if not math.isfinite(alpha * delta):
            raise Diverged("The update is no longer finite. Try a smaller step size.")
        decay = self.gamma * self.lambda_
        if self.lambda_ == 0:  # w ← w + α δ x  (equation 10.2)
            x.add_to(w, action, alpha * delta)
        elif self.true_online:  # true online Sarsa(λ), section 12.7
            # z ← γλ z + (1 − α γλ z·x) x;  w ← w + α (δ + Q − Q_old) z − α (Q − Q_old) x
            z.decay(decay)
            z.add(x, action, 1 - alpha * z.dot(x, action))
            z.add_to(w, alpha * (delta + q - self.old_q))
            x.add_to(w, action, -alpha * (q - self.old_q))
        else:  # z ← max(γλ z, x);  w ← w + α δ z  (Sarsa(λ) with replacing traces, section 12.7)
            z.decay(decay)
            z.replace(x, action)
            z.add_to(w, alpha * delta)

    def action_values(self, observation: Any) -> np.ndarray:
        """q(s, ·)."""
        x, q = self.features.new_vector(), np.zeros(self.num_actions)
        self.features.encode(observation, x)
        x.dot_each(self.weights, self.num_actions, q)
        return q
