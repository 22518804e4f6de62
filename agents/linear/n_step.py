"""What the n-step control methods share: each update waits for n rewards. Sutton and Barto, 2nd edition, chapter 7."""

import copy
from collections import deque
from typing import Any, NamedTuple

from pydantic import Field

from agents.linear.control import ControlSettings, LinearControl
from rlglue.settings import DiscountSettings


class NStepSettings(DiscountSettings, ControlSettings):
    n: int = Field(4, ge=1, le=2**62, description="Rewards in each update, before it bootstraps.")


class Step(NamedTuple):
    """S_t, A_t and R_{t+1}."""

    state: Any
    action: int
    reward: float


class NStepControl(LinearControl):
    """ε-greedy control that moves each q(S, A) toward a return over n steps. A subclass writes `n_step_return`.

    The last steps of an episode have fewer than n rewards. After a cut-off they still bootstrap.

    Attributes:
        waiting: The steps whose values have not been updated yet, oldest first.
        state, action: Where they led, and what was chosen there.
    """

    Settings: type[NStepSettings] = NStepSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        super().agent_init(agent_info)
        self.n = self.Settings.read(self, agent_info).n
        self.waiting: deque[Step] = deque()

    def n_step_return(self, terminal: bool) -> float:
        """The target for the oldest step that waits. `terminal` says whether the newest ended the episode."""
        raise NotImplementedError

    def agent_start(self, observation: Any) -> int:
        self.waiting.clear()
        return self.choose(observation)

    def agent_step(self, reward: float, observation: Any) -> int:
        self.waiting.append(Step(self.state, self.action, reward))
        action = self.choose(observation)
        if len(self.waiting) == self.n:
            self.update_oldest(terminal=False)
        return action

    def agent_end(self, reward: float) -> None:
        self.waiting.append(Step(self.state, self.action, reward))
        self.finish_episode(terminal=True)

    def agent_truncate(self) -> None:
        self.finish_episode(terminal=False)

    def choose(self, observation: Any) -> int:
        self.state = copy.copy(observation)  # an environment might write into its array again
        self.action = self.policy.choose(self.values(observation))
        return self.action

    def update_oldest(self, terminal: bool) -> None:
        target = self.n_step_return(terminal)
        oldest = self.waiting.popleft()
        self.features.encode(oldest.state, self.x)
        self.delta = self.rule.update(self.weights, self.x, oldest.action, target, self.alpha)

    def finish_episode(self, terminal: bool) -> None:
        while self.waiting:
            self.update_oldest(terminal)
        self.alpha *= self.alpha_decay
