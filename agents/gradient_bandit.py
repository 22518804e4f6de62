"""The gradient bandit: Sutton and Barto, 2nd edition, section 2.8."""

import math
from typing import Any

import numpy as np
from pydantic import Field

from agents.bandits import Arms, BanditAgentSettings
from agents.policies.softmax import sample, softmax
from rlglue import BaseAgent, Diverged, compiled


class GradientBanditSettings(BanditAgentSettings):
    alpha: float = Field(2**-8, gt=0, description="Step size of the preferences.")
    use_baseline: bool = Field(True, description="Judge a reward against the average reward, and not against 0.")
    skip_first_reward: bool = Field(False, description="The first reward only sets that average, which else is 0.")
    baseline_rate: float = Field(1e-3, ge=0, le=1, description="Rate of the average reward; 0 is the plain mean.")
    unbiased_baseline: bool = Field(True, description="Correct that average for starting at 0 (exercise 2.7).")


@compiled(checked=False)
class GradientBandit(BaseAgent):
    """Learns a preference H for each action, and acts by their softmax π. It ignores observations.

    H(a) ← H(a) + α (R − R̄)(1{a = A} − π(a)) for every a: equation 2.12. R̄ averages the rewards before R, from 0.

    Attributes:
        probabilities: π, from which the latest action was drawn.
    """

    Settings = GradientBanditSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        settings = self.Settings.read(self, agent_info)
        self.arms = Arms(settings, self)
        self.num_actions = self.arms.count
        self.rng = settings.new_generator()
        self.alpha, self.baseline_decay = settings.alpha, 1 - settings.baseline_rate
        self.preferences = np.zeros(self.num_actions)
        self.probabilities = np.full(self.num_actions, 1 / self.num_actions)
        self.baseline, self.action = 0.0, 0
        self.uses_baseline = settings.use_baseline
        self.awaits_baseline = settings.use_baseline and settings.skip_first_reward
        # R̄ moves by 1 / the discounted count of rewards. Started at its limit, the count gives a constant rate.
        is_plain = settings.baseline_rate > 0 and not settings.unbiased_baseline
        self.reward_count = 1 / settings.baseline_rate if is_plain else 0.0

    def agent_start(self, observation: Any) -> int:
        return self.choose(observation)

    def agent_step(self, reward: float, observation: Any) -> int:
        self.learn(reward)
        return self.choose(observation)

    def agent_end(self, reward: float) -> None:
        self.learn(reward)

    def choose(self, observation: Any) -> int:
        softmax(self.arms.among_legal(self.preferences, observation), self.num_actions, 1.0, self.probabilities)
        self.action = sample(self.probabilities, self.num_actions, self.rng)
        return self.action

    def learn(self, reward: float) -> None:
        if self.awaits_baseline:
            self.baseline, self.awaits_baseline = float(reward), False
        advantage = reward - self.baseline
        step = self.alpha * advantage
        for action in range(self.num_actions):
            self.preferences[action] -= step * self.probabilities[action]
        self.preferences[self.action] += step
        if not math.isfinite(self.preferences[self.action]):
            raise Diverged("A preference of the gradient bandit is not finite.")
        if self.uses_baseline:
            self.reward_count = self.baseline_decay * self.reward_count + 1
            self.baseline += advantage / self.reward_count
