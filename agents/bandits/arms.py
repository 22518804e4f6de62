"""A bandit agent's view of its environment: some actions, and no states to tell apart."""

from typing import Any

import numpy as np
from pydantic import Field

from agents.policies import restrict
from rlglue import Fixed, SettingsError, compiled
from rlglue.settings import AgentSettings

MAX_ACTIONS = 2**20


class BanditAgentSettings(AgentSettings):
    ignore_observations: bool = Field(False, description="Also run where there are several states, blind to them.")


@compiled(checked=False)
class Arms:
    """The actions of a bandit. Any other environment is refused, unless the agent is told to ignore observations."""

    def __init__(self, settings: BanditAgentSettings, agent: object) -> None:
        spec, name = settings.environment(agent), type(agent).__name__
        is_bandit = not spec.low and spec.num_states in (None, 1)
        if not (is_bandit or settings.ignore_observations):
            raise SettingsError(
                f"{name} cannot tell states apart, and this environment has several. "
                "Set ignore_observations=True to run it all the same."
            )
        if spec.num_actions > MAX_ACTIONS:
            raise SettingsError(f"{name}: {spec.num_actions:,} actions exceed {MAX_ACTIONS:,}.")
        self.count, self.legal = Fixed(spec.num_actions), spec.legal_table()

    def among_legal(self, values: np.ndarray, observation: Any) -> np.ndarray:
        """The values, or where some actions may be illegal, a copy in which those are −∞."""
        return values if self.legal is None else restrict(values.copy(), self.legal, observation)
