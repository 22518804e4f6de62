"""A policy that learns nothing, as an agent."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pydantic import Field

from agents.policies import greedy
from rlglue import BaseAgent, Diverged, SettingsError
from rlglue.settings import AgentSettings


class FixedPolicySettings(AgentSettings):
    rule: Callable[[Any], Any] | None = Field(None, description="A function from an observation to an action.")
    greedy_in: Any = Field(None, description="Or a trained agent, on whose action_values to act greedily.")


class FixedPolicy(BaseAgent):
    """Follows a rule, or the values of a trained agent, which stays as it is. With neither it takes action 0."""

    Settings = FixedPolicySettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        settings = self.Settings.read(self, agent_info)
        self.rule, self.trained = settings.rule, settings.greedy_in
        if self.trained is not None and (self.rule or not hasattr(self.trained, "action_values")):
            raise SettingsError("FixedPolicy takes either a rule, or as greedy_in an agent with action_values.")
        self.rng = np.random.default_rng(settings.seed)

    def agent_start(self, observation: Any) -> int:
        if self.trained is None:
            return self.rule(observation) if self.rule else 0
        q = self.trained.action_values(observation)
        if np.isnan(q).any():
            raise Diverged("The action values are no longer finite.")
        return greedy(q, len(q), self.rng)

    def agent_step(self, reward: float, observation: Any) -> int:
        return self.agent_start(observation)


def greedy_policy(trained: Any, seed: int = 0) -> FixedPolicy:
    """An initialised agent that is greedy in `trained.action_values`, and breaks ties at random."""
    policy = FixedPolicy()
    policy.agent_init({"greedy_in": trained, "seed": seed})
    return policy
