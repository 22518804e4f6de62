"""The deep Q-network of Mnih et al. (2015), with the double target of van Hasselt, Guez and Silver (2016)."""

import copy
import math
from typing import Any, Literal

import numpy as np
from pydantic import Field

from agents.network import Adam, Network, Scaling, SemiGradient, TargetNetwork
from agents.network.scaling import require_finite
from agents.network.settings import DeepSettings
from agents.network.training import decayed, require_bounded
from agents.policies import epsilon_greedy
from agents.replay import Minibatch, NStepWindow, ReplayBuffer
from rlglue import BaseAgent, compiled


class DQNSettings(DeepSettings):
    alpha: float = Field(0.001, ge=0, description="Adam's step size.")
    alpha_halved_at: int | None = Field(
        None, ge=1, le=10**15, description="With this T, the step size after t steps is alpha / (1 + (t/T)²)."
    )
    activation: Literal["relu", "tanh"] = Field("relu", description="That of the hidden layers.")
    epsilon_start: float = Field(1.0, ge=0, le=1, description="Probability of a random action at first.")
    epsilon: float = Field(0.05, ge=0, le=1, description="Probability of a random action in the end.")
    epsilon_steps: int = Field(10_000, ge=1, le=10**15, description="Steps from the one to the other, in a line.")
    replay_size: int = Field(100_000, ge=1, description="How many of the latest transitions are kept.")
    batch_size: int = Field(64, ge=1, le=2**16, description="Transitions in each update.")
    warm_up: int = Field(1000, ge=0, le=10**15, description="Steps before the first update.")
    update_period: int = Field(4, ge=1, le=10**15, description="Steps between updates.")
    target_period: int = Field(100, ge=1, le=10**15, description="Updates between copies to the target network.")
    double: bool = Field(True, description="The network chooses the next action, and the target network values it.")
    error_clip: float | None = Field(1.0, gt=0, description="Clip δ to ± this (Huber's loss); None is squared error.")
    n_step: int = Field(3, ge=1, le=10_000, description="Rewards observed before bootstrapping; 1 is the paper's.")


@compiled(checked=False)
class DQN(BaseAgent):
    """Q-learning with a network Q, replay, and a target network Q̄ that lags behind Q.

    Every few steps, Adam follows the mean of clip(δ) ∇Q(S, A) over a replayed minibatch, where

        δ = R + γ Q̄(S′, A*) − Q(S, A),   A* = argmax_a Q(S′, a), or without `double` argmax_a Q̄(S′, a).

    With n steps, R is the discounted sum of n rewards, S′ the state after them, and γ is γⁿ. The sum stops at
    termination, and bootstraps early at a cut-off. Each entry of an observation is scaled to [−1, 1] by the
    environment's bounds, if they are finite. docs/deep.md lists the departures from the papers.

    Attributes:
        delta: The mean TD error of the latest minibatch. `deltas` holds one for each of its transitions.
    """

    Settings = DQNSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        settings = self.Settings.read(self, agent_info)
        spec = settings.environment(self)
        self.num_actions, width, batch = spec.num_actions, len(spec.low), settings.batch_size
        self.rng = np.random.default_rng(settings.seed)
        self.alpha, self.halved_at = settings.alpha, float(settings.alpha_halved_at or math.inf)
        self.epsilon_start, self.epsilon_end = settings.epsilon_start, settings.epsilon
        self.epsilon_steps, self.double = settings.epsilon_steps, settings.double
        self.warm_up, self.update_period = settings.warm_up, settings.update_period

        sizes = (width, *settings.hidden_units, self.num_actions)
        self.network = Network(sizes, self.rng, batch, activation=settings.activation, tiled=True)
        self.network.weights[-1][:] = 0  # start from Q = 0: the maximum would feed on random values
        self.target = TargetNetwork(self.network, copy.copy(self.network), settings.target_period)
        self.optimizer = Adam(self.network.size, self.alpha)
        self.rule = SemiGradient(self.network, self.optimizer, clip=settings.error_clip or math.inf)
        self.scaling = Scaling(spec.low, spec.high)
        self.buffer, self.batch = ReplayBuffer(settings.replay_size, width), Minibatch(batch, width)
        self.window = NStepWindow(settings.n_step, settings.gamma, width)

        self.targets, self.deltas, self.delta = np.zeros(batch), np.zeros(batch), 0.0
        self.state, self.action, self.steps = np.zeros(width, np.float32), 0, 0

    def agent_start(self, observation: Any) -> int:
        self.agent_truncate()  # a hand-written loop may abandon an episode without a word
        self.see(observation)
        return self.choose()

    def agent_step(self, reward: float, observation: Any) -> int:
        self.window.push(self.state, self.action, reward)
        self.see(observation)
        self.window.release(self.buffer, self.state)
        self.learn()
        return self.choose()

    def agent_end(self, reward: float) -> None:
        self.window.push(self.state, self.action, reward)
        self.window.flush(self.buffer, self.state, terminal=True)
        self.learn()

    def agent_truncate(self) -> None:
        self.window.flush(self.buffer, self.state, terminal=False)

    def see(self, observation: Any) -> None:
        """Make the observation the present state."""
        self.scaling.apply(observation, self.state)
        require_finite(self.state)

    def choose(self) -> int:
        q = self.network.evaluate(self.state)
        require_bounded(q, "action values")
        self.action = epsilon_greedy(q, self.num_actions, self.exploration(), self.rng)
        return self.action

    def exploration(self) -> float:
        """The present ε."""
        remaining = max(1 - self.steps / self.epsilon_steps, 0.0)
        return self.epsilon_end + remaining * (self.epsilon_start - self.epsilon_end)

    def learn(self) -> None:
        """Count a step, and make an update if one is due."""
        self.steps += 1
        if self.steps >= self.warm_up and self.steps % self.update_period == 0 and self.buffer.size:
            self.optimizer.step_size = decayed(self.alpha, self.halved_at, self.steps)
            self.buffer.sample(self.rng, self.batch)
            self.update(self.batch)

    def update(self, batch: Minibatch) -> None:
        """One step down the minibatch's Huber loss."""
        next_q = self.target.forward(batch.next_states)
        choosing_q = self.network.forward(batch.next_states) if self.double else next_q
        for row in range(len(next_q)):
            best = choosing_q[row].argmax()
            self.targets[row] = batch.rewards[row] + batch.discounts[row] * next_q[row, best]
        q = self.network.forward(batch.states)
        for row in range(len(q)):
            self.deltas[row] = self.targets[row] - q[row, batch.actions[row]]
        require_bounded(self.deltas, "TD errors")
        self.rule.step(batch.states, batch.actions, self.deltas)
        self.delta = float(self.deltas.sum()) / len(self.deltas)

    def action_values(self, observation: Any) -> np.ndarray:
        """Q(s, ·)."""
        state = np.zeros(len(self.state))
        self.scaling.apply(observation, state)
        return self.network.evaluate(state).astype(np.float64)
