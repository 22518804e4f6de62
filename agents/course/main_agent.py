"""The base class of the bandit assignment."""

from typing import Any

import numpy as np

from rlglue import BaseAgent


class Agent(BaseAgent):
    """Holds the estimates, and pulls a random arm first. The student writes `agent_step`."""

    def __init__(self) -> None:
        self.arm_count = [0.0] * 10  # the notebook's tests set the other attributes, and call no agent_init

    def agent_init(self, agent_info: dict[str, Any] | None = None) -> None:
        agent_info = {} if agent_info is None else agent_info
        self.num_actions = agent_info.get("num_actions", 2)
        self.initial_value = agent_info.get("initial_value", 0.0)
        self.step_size = agent_info.get("step_size", 0.1)
        self.epsilon = agent_info.get("epsilon", 0.0)
        self.q_values = np.full(self.num_actions, float(self.initial_value))
        self.arm_count = [0.0] * max(10, self.num_actions)
        self.last_action = 0

    def agent_start(self, observation: Any) -> int:
        self.last_action = np.random.choice(self.num_actions)
        return self.last_action
