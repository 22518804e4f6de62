"""Dyna-Q+: Sutton and Barto, 2nd edition, section 8.3."""

import math
from typing import Any

import numpy as np
from pydantic import Field

from agents.dyna_q import DynaQ, DynaQSettings
from agents.policies import ILLEGAL
from rlglue import compiled


class DynaQPlusSettings(DynaQSettings):
    kappa: float = Field(0.0005, ge=0, description="Weight of the planning bonus for actions long untried.")


@compiled(checked=False)
class DynaQPlus(DynaQ):
    """Dyna-Q that plans with the reward R + κ √τ, where the pair was last really tried τ steps ago.

    As in the book's footnote, planning also tries legal actions never taken in a visited state, modelled as staying
    there with reward 0. Their τ counts from the start of the run. The clock runs on across episodes.
    """

    Settings = DynaQPlusSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        settings = self.Settings.read(self, agent_info)
        self.set_up(settings)
        self.kappa = settings.kappa
        self.clock = 0
        self.last_tried = np.zeros((self.num_states, self.num_actions), np.int64)

    def remember(self, state: int, action: int, reward: float, next_state: int) -> None:
        if not self.model.known[state, action]:  # the first visit
            for untried in range(self.num_actions):
                if self.q[state, untried] != ILLEGAL:
                    self.model.store(state, untried, 0.0, state)
        self.model.store(state, action, reward, next_state)
        self.clock += 1
        self.last_tried[state, action] = self.clock

    def planning_reward(self, state: int, action: int) -> float:
        return self.model.rewards[state, action] + self.kappa * math.sqrt(self.clock - self.last_tried[state, action])
