"""The baseline that learns nothing."""

from typing import Any

import numpy as np

from agents.policies import restrict, uniform_index, uniform_legal
from rlglue import BaseAgent, SettingsError, compiled
from rlglue.settings import AgentSettings


class RandomAgentSettings(AgentSettings):
    takes_real_actions = True


@compiled(checked=False)
class RandomAgent(BaseAgent):
    """Takes every legal action with equal probability. A real-valued action is uniform over its range."""

    Settings = RandomAgentSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        settings = self.Settings.read(self, agent_info)
        spec = settings.environment(self)
        self.num_actions, self.legal = spec.num_actions, spec.legal_table()
        self.bounds = np.array((spec.action_low, spec.action_high)) if spec.action_low else None
        if self.bounds is not None and not np.isfinite(self.bounds).all():
            raise SettingsError("RandomAgent draws uniformly, and so needs a finite action_low and action_high.")
        self.rng = settings.new_generator()

    def agent_start(self, observation: Any) -> Any:
        return self.choose(observation)

    def agent_step(self, reward: float, observation: Any) -> Any:
        return self.choose(observation)

    def choose(self, observation: Any) -> Any:
        if self.bounds is not None:
            low, high = self.bounds[0], self.bounds[1]
            return low + (high - low) * self.rng.random(len(low))
        if self.legal is not None:
            q = restrict(np.zeros(self.num_actions), self.legal, observation)
            return uniform_legal(q, self.num_actions, self.rng)
        return uniform_index(self.rng, self.num_actions)
