"""REINFORCE: Williams (1992), as in Sutton and Barto, 2nd edition, sections 13.3 and 13.4."""

import copy
import math
from typing import Any

import numpy as np
from pydantic import Field

from agents.policy_gradient import PolicyGradient, PolicyGradientSettings
from rlglue import compiled

GAIN, MEMORY = 2.0, 0.9  # of the step size that adapts


class ReinforceSettings(PolicyGradientSettings):
    usual_critic_alpha = 0.05  # returns are noisier than TD targets

    alpha: float | None = Field(
        None, ge=0, description="Step size of the policy, divided by num_tilings; by default it adapts to the errors."
    )
    critic_alpha: float | None = Field(None, ge=0, description="Step size of the values, likewise; by default 0.05.")
    baseline: bool = Field(True, description="Judge a return against the state's learned value, and not against 0.")
    horizon: int = Field(1000, ge=1, le=10**6, description="Learn after so many steps, even if the episode goes on.")


@compiled(checked=False)
class Reinforce(PolicyGradient):
    """Monte Carlo policy gradient. After an episode, each of its steps in turn makes these updates from its return G:

    δ = G − b(S);  θ ← θ + α δ I ∇ ln π(A | S);  w ← w + α_w [G − v(S)] ∇v(S)   (equations 13.8 and 13.11)

    The baseline b is v, or without `baseline` 0. The values are learned either way, because a cut-off is no
    termination: v of the last state stands in for the rewards that were never seen.

    Returns differ in size from task to task by factors of thousands, and no one α suits them all. So unless `alpha` is
    given, α is divided by the root of the recent episodes' mean Σ δ², whenever that is above 1.

    Departures from the book: I is 1 unless `discount_updates` makes it γ^t. An episode that is longer than `horizon`
    is learned from in pieces, each as if cut off, so that a task need not end.

    Attributes:
        observations, actions, rewards: The steps that wait for their update. The latest has no reward yet.
    """

    Settings = ReinforceSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        settings = self.Settings.read(self, agent_info)
        self.set_up(settings)
        self.has_baseline, self.horizon = settings.baseline, settings.horizon
        self.observations: list[Any] = []
        self.actions: list[Any] = []
        self.rewards: list[float] = []
        self.weight = 1.0
        self.adapts, self.gain = settings.alpha is None, GAIN * self.alpha
        self.squares = self.episodes = 0.0  # both fade by MEMORY

    def agent_start(self, observation: Any) -> Any:
        self.forget()
        self.weight = 1.0
        return self.act(observation)

    def agent_step(self, reward: float, observation: Any) -> Any:
        self.rewards.append(float(reward))
        if len(self.rewards) == self.horizon:
            self.learn(self.state_value(observation))
        return self.act(observation)

    def agent_end(self, reward: float) -> None:
        self.rewards.append(float(reward))
        self.learn(0.0)  # a terminal state is worth 0

    def agent_truncate(self) -> None:
        if self.rewards:
            self.learn(self.state_value(self.observations[-1]))

    def learn(self, last_value: float) -> None:
        """Learn from the waiting steps, which led to a state of this value."""
        returns = np.full(len(self.rewards) + 1, last_value)
        for t in range(len(self.rewards) - 1, -1, -1):
            returns[t] = self.rewards[t] + self.gamma * returns[t + 1]
        if self.adapts:
            self.adapt(returns)
        for t in range(len(self.rewards)):
            self.update(self.observations[t], self.actions[t], float(returns[t]))
        self.forget()

    def update(self, observation: Any, action: Any, total: float) -> None:
        self.features.encode(observation, self.x)
        error = total - self.value(self.x)
        self.delta = error if self.has_baseline else total
        slopes = self.policy.slopes(self.actor.outputs(self.x), observation, action)
        self.actor.ascend(self.x, slopes, self.alpha * self.delta, self.weight)
        self.critic.ascend(self.x, self.value_slope, self.critic_alpha * error)
        self.weight *= self.fade

    def adapt(self, returns: np.ndarray) -> None:
        """Set α for the episode that has these returns."""
        self.squares, self.episodes = MEMORY * self.squares, MEMORY * self.episodes + 1
        for t in range(len(self.rewards)):
            error = float(returns[t]) - (self.state_value(self.observations[t]) if self.has_baseline else 0.0)
            self.squares += error * error
        self.alpha = self.gain / math.sqrt(max(1.0, self.squares / self.episodes))

    def act(self, observation: Any) -> Any:
        self.features.encode(observation, self.x)
        action = self.policy.draw(self.actor.outputs(self.x), observation)
        self.observations.append(copy.copy(observation))
        self.actions.append(copy.copy(action))
        return action

    def forget(self) -> None:
        self.observations.clear()
        self.actions.clear()
        self.rewards.clear()
