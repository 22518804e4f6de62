"""Actor-critic methods: Sutton and Barto, 2nd edition, sections 13.5 to 13.7."""

from typing import Any

import numpy as np
from pydantic import Field

from agents.policy_gradient import PolicyGradient, PolicyGradientSettings
from rlglue import SettingsError, compiled

_NOT_CONTINUING = (
    "ActorCritic: average_reward=True seeks the most reward a step in a task that never ends, and this one has "
    "episodes. Leave it out, or set join_episodes=True to treat each end as a step to the next start."
)


class ActorCriticSettings(PolicyGradientSettings):
    lambda_: float = Field(0.0, ge=0, le=1, description="Trace decay; 0 is the one-step method.")
    critic_lambda: float | None = Field(None, ge=0, le=1, description="The critic's trace decay; by default lambda_.")
    average_reward: bool = Field(False, description="Seek the most reward a step, with no discount.")
    beta: float = Field(0.01, ge=0, le=1, description="Average reward: its step size.")
    join_episodes: bool = Field(False, description="Average reward: let each end lead to the next episode's start.")


@compiled(checked=False)
class ActorCritic(PolicyGradient):
    """The critic learns state values by TD. The actor makes an action more probable when its TD error is positive.

    δ = R − R̄ + γ v(S′) − v(S);  R̄ ← R̄ + β δ;  w ← w + α_w δ ∇v(S);  θ ← θ + α δ I ∇ ln π(A | S)

    With a discount, β and R̄ are 0 (equation 13.14). With `average_reward`, γ is 1 (section 13.6). With `lambda_`, each
    gradient is replaced by its accumulating trace.

    Departure from the book: I is 1 unless `discount_updates` makes it γ^t. That is the true gradient of the start
    state's value, but late in a long episode it leaves almost nothing to learn from.

    Attributes:
        average_reward: R̄.
        slopes: Those of ln π(A | S), for the action whose outcome comes next.
        last_reward: With `join_episodes`, the reward that ended an episode, until the next one starts.
    """

    Settings = ActorCriticSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        settings = _with_one_goal(self.Settings.read(self, agent_info), agent_info)
        critic_lambda = settings.lambda_ if settings.critic_lambda is None else settings.critic_lambda
        self.set_up(settings, settings.gamma * settings.lambda_, settings.gamma * critic_lambda)
        self.is_continuing, self.joins_episodes = settings.average_reward, settings.join_episodes
        self.beta, self.average_reward = settings.beta, 0.0
        self.next_x = self.features.new_vector()
        self.slopes, self.weight = np.zeros(self.policy.num_outputs), 1.0
        self.last_reward: float | None = None

    def agent_start(self, observation: Any) -> Any:
        reward, self.last_reward = self.last_reward, None
        if reward is not None:
            return self.agent_step(reward, observation)
        self.actor.clear()
        self.critic.clear()
        self.weight = 1.0
        self.features.encode(observation, self.x)
        return self.act(observation)

    def agent_step(self, reward: float, observation: Any) -> Any:
        self.features.encode(observation, self.next_x)
        self.learn(reward, self.value(self.next_x))
        self.x, self.next_x = self.next_x, self.x
        return self.act(observation)

    def agent_end(self, reward: float) -> None:
        if self.joins_episodes:
            self.last_reward = reward
        elif self.is_continuing:
            raise SettingsError(_NOT_CONTINUING)
        else:
            self.learn(reward, 0.0)  # a terminal state is worth 0

    def learn(self, reward: float, next_value: float) -> None:
        self.delta = delta = float(reward) - self.average_reward + self.gamma * next_value - self.value(self.x)
        self.average_reward += self.beta * delta
        self.critic.ascend(self.x, self.value_slope, self.critic_alpha * delta)
        self.actor.ascend(self.x, self.slopes, self.alpha * delta, self.weight)
        self.weight *= self.fade

    def act(self, observation: Any) -> Any:
        outputs = self.actor.outputs(self.x)
        action = self.policy.draw(outputs, observation)
        self.slopes = self.policy.slopes(outputs, observation, action)
        return action


def _with_one_goal(settings: ActorCriticSettings, given: dict[str, Any]) -> ActorCriticSettings:
    """The settings with γ = 1 for the average reward, and otherwise β = 0. One that would do nothing is refused."""
    if not settings.average_reward:
        if unused := sorted(given.keys() & {"beta", "join_episodes"}):
            raise SettingsError(f"ActorCritic: only average_reward=True would use {', '.join(unused)}.")
        return settings.model_copy(update={"beta": 0.0})
    if "gamma" in given and settings.gamma != 1:
        raise SettingsError("ActorCritic: average_reward=True takes the place of a discount. Leave gamma out.")
    return settings.model_copy(update={"gamma": 1.0})
