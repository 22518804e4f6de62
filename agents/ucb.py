"""Upper-confidence-bound action selection: Sutton and Barto, 2nd edition, section 2.7."""

import math
from typing import Any

import numpy as np
from pydantic import Field

from agents.bandits import Arms, Estimates, EstimateSettings
from agents.policies import greedy
from rlglue import BaseAgent, compiled


class UCBSettings(EstimateSettings):
    c: float = Field(1.0, ge=0, description="Weight of the uncertainty. About the rewards' standard deviation suits.")


@compiled(checked=False)
class UCB(BaseAgent):
    """Pulls the arm that could plausibly be the best, given how seldom it has been tried. It ignores observations.

    A = argmax_a [Q(a) + c √(ln t / N(a))], with untried arms first: equation 2.10

    Attributes:
        time: t, the number of the pull that is chosen next, from 1.
        delta: The latest R − Q(A).
    """

    Settings = UCBSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        settings = self.Settings.read(self, agent_info)
        self.arms = Arms(settings, self)
        self.estimates = Estimates(self.arms.count, settings.alpha)
        self.c, self.rng = settings.c, settings.new_generator()
        self.bounds = np.zeros(self.arms.count)
        self.time, self.action, self.delta = 1, 0, 0.0

    def agent_start(self, observation: Any) -> int:
        return self.choose(observation)

    def agent_step(self, reward: float, observation: Any) -> int:
        self.learn(reward)
        return self.choose(observation)

    def agent_end(self, reward: float) -> None:
        self.learn(reward)

    def learn(self, reward: float) -> None:
        self.delta = self.estimates.update(self.action, reward)
        self.time += 1

    def choose(self, observation: Any) -> int:
        q, counts, log_time = self.estimates.q, self.estimates.counts, math.log(self.time)
        for arm in range(self.arms.count):
            self.bounds[arm] = q[arm] + self.c * math.sqrt(log_time / counts[arm]) if counts[arm] else math.inf
        self.action = greedy(self.arms.among_legal(self.bounds, observation), self.arms.count, self.rng)
        return self.action

    def action_values(self, observation: Any) -> np.ndarray:
        """Q, without the bonus, and with −∞ for illegal actions."""
        return self.arms.among_legal(self.estimates.q.copy(), observation)
