"""Differential semi-gradient Sarsa: Sutton and Barto, 2nd edition, section 10.3."""

from typing import Any

from pydantic import Field

from agents.linear import ControlSettings, LinearControl
from rlglue import SettingsError, compiled

_NOT_CONTINUING = (
    "DifferentialSarsa seeks the most reward a step in a task that never ends, and this one has episodes. Use Sarsa, "
    "or set join_episodes=True to treat each end as a step to the next start."
)


class DifferentialSarsaSettings(ControlSettings):
    beta: float = Field(0.01, ge=0, le=1, description="Step size of the average reward.")
    join_episodes: bool = Field(False, description="Also run where episodes end: each leads to the next one's start.")


@compiled(checked=False)
class DifferentialSarsa(LinearControl):
    """Sarsa for tasks that never end. A value says how much more than the average reward is still to come.

    δ = R − R̄ + q(S′, A′) − q(S, A);  R̄ ← R̄ + β δ;  w ← w + α δ ∇q(S, A)   (equations 10.11 and 10.12)

    Joining episodes suits a task that pays at its goal. Where every step pays the same, all policies earn the same
    average, and there is nothing to learn.

    Attributes:
        average_reward: R̄.
        last_reward: With `join_episodes`, the reward that ended an episode, until the next one starts.
    """

    Settings: type[DifferentialSarsaSettings] = DifferentialSarsaSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        super().agent_init(agent_info)
        settings = self.Settings.read(self, agent_info)
        self.beta, self.joins_episodes = settings.beta, settings.join_episodes
        if settings.environment(self).discount == 1 and not self.joins_episodes:  # only episodes have a plain total
            raise SettingsError(_NOT_CONTINUING)
        self.average_reward = 0.0
        self.last_reward: float | None = None

    def agent_step(self, reward: float, observation: Any) -> int:
        q = self.values(observation)
        action = self.policy.choose(q)
        target = reward - self.average_reward + q[action]
        self.delta = self.rule.update(self.weights, self.x, self.action, target, self.alpha)
        self.average_reward += self.beta * self.delta
        return self.advance(action)

    def agent_end(self, reward: float) -> None:
        if not self.joins_episodes:
            raise SettingsError(_NOT_CONTINUING)
        self.last_reward = reward

    def agent_start(self, observation: Any) -> int:
        reward, self.last_reward = self.last_reward, None
        if reward is None:
            return super().agent_start(observation)
        action = self.agent_step(reward, observation)
        self.alpha *= self.alpha_decay
        return action
