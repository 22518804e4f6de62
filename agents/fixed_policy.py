"""A policy that learns nothing, as an agent."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pydantic import Field

from agents.policies import greedy, restrict
from rlglue import BaseAgent, Diverged, SettingsError
from rlglue.settings import AgentSettings


class FixedPolicySettings(AgentSettings):
    takes_real_actions = True

    rule: Callable[[Any], Any] | None = Field(None, description="A function from an observation to an action.")
    greedy_in: Any = Field(None, description="Or a trained agent, whose greedy policy to follow.")


class FixedPolicy(BaseAgent):
    """Follows a rule, or the greedy policy of a trained agent, which stays as it is.

    With neither it takes the first legal action, or the real-valued one that is nearest to 0.
    """

    Settings = FixedPolicySettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        settings = self.Settings.read(self, agent_info)
        self.rule, self.trained = settings.rule, settings.greedy_in
        self.has_values = hasattr(self.trained, "action_values")
        if self.trained is not None and (self.rule or not (self.has_values or hasattr(self.trained, "greedy_action"))):
            raise SettingsError(
                "FixedPolicy takes either a rule, or as greedy_in an agent with action_values or greedy_action."
            )
        self.legal: np.ndarray | None = None
        self.idle: Any = 0
        if settings.spec is not None:
            spec = settings.environment(self)
            self.legal = spec.legal_table()
            if spec.action_low and self.has_values:
                raise SettingsError("FixedPolicy: action_values need discrete actions, and these are real numbers.")
            if spec.action_low:
                self.idle = np.clip(0.0, spec.action_low, spec.action_high)
        self.rng = settings.new_generator()

    def agent_start(self, observation: Any) -> Any:
        if self.rule:
            return self.rule(observation)
        if self.trained is None:
            return self.idle if self.legal is None else int(self.legal[int(observation)].argmax())
        if not self.has_values:
            return self.trained.greedy_action(observation)
        q = restrict(np.array(self.trained.action_values(observation), float), self.legal, observation)
        if np.isnan(q).any():
            raise Diverged("The action values are no longer finite.")
        return greedy(q, len(q), self.rng)

    def agent_step(self, reward: float, observation: Any) -> Any:
        return self.agent_start(observation)


def greedy_policy(trained: Any, seed: int = 0) -> FixedPolicy:
    """An initialised agent that follows the greedy policy of `trained`. It breaks ties of values at random."""
    policy = FixedPolicy()
    policy.agent_init({"greedy_in": trained, "seed": seed})
    return policy
