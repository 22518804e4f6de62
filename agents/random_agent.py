"""The baseline that learns nothing."""

from typing import Any

import numpy as np

from agents.policies import uniform_index
from rlglue import BaseAgent, compiled
from rlglue.settings import AgentSettings


@compiled(checked=False)
class RandomAgent(BaseAgent):
    """Takes every action with equal probability."""

    Settings = AgentSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        settings = self.Settings.read(self, agent_info)
        self.num_actions = settings.environment(self).num_actions
        self.rng = np.random.default_rng(settings.seed)

    def agent_start(self, observation: Any) -> int:
        return uniform_index(self.rng, self.num_actions)

    def agent_step(self, reward: float, observation: Any) -> int:
        return uniform_index(self.rng, self.num_actions)
