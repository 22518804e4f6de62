"""The deep Q-network of Mnih et al. (2015), with the double target of van Hasselt, Guez and Silver (2016)."""

import copy
import math
from typing import Any, Literal

import numpy as np
from pydantic import Field

from agents.network import Adam, Network, SemiGradient, TargetNetwork
from agents.network.settings import DeepSettings
from agents.network.training import decayed, require_bounded
from agents.policies.persistent import PersistentEpsilonGreedy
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
    max_repeat: int = Field(20, ge=1, le=10**6, description="Longest run of one random action; 1 is plain ε-greedy.")
    replay_size: int = Field(100_000, ge=1, description="How many of the latest transitions are kept.")
    batch_size: int = Field(64, ge=1, le=2**16, description="Transitions in each update.")
    warm_up: int = Field(1000, ge=0, le=10**15, description="Steps before the first update.")
    update_period: int = Field(4, ge=1, le=10**15, description="Steps between updates.")
    target_period: int = Field(250, ge=1, le=10**15, description="Updates between copies to the target network.")
    double: bool = Field(True, description="The network chooses the next action, and the target network values it.")
    error_clip: float | None = Field(100.0, gt=0, description="Clip δ to ± this (Huber's loss); None is squared error.")
    n_step: int = Field(5, ge=1, le=10_000, description="Rewards observed before bootstrapping; 1 is the paper's.")


@compiled(checked=False)
class DQN(BaseAgent):
    """Q-learning with a network, replay, and a target network that lags behind.

    Call them Q and Q̄. Every few steps, Adam follows the mean of clip(δ) ∇Q(S, A) over a replayed minibatch, where

        δ = R + γ Q̄(S′, A*) − Q(S, A),   A* = argmax_a Q(S′, a), or without `double` argmax_a Q̄(S′, a).

    With n steps, R is the discounted sum of n rewards, S′ the state after them, and γ is γⁿ. The sum stops at
    termination, and bootstraps early at a cut-off.
    docs/deep.md lists the departures from the papers.

    Attributes:
        delta: The mean TD error of the latest minibatch. `deltas` holds one for each of its transitions.
    """

    Settings = DQNSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        settings = self.Settings.read(self, agent_info)
        spec = settings.environment(self)
        self.num_actions, width, batch = spec.num_actions, len(spec.low), settings.batch_size
        self.rng = settings.new_generator()
        self.alpha, self.halved_at = settings.alpha, float(settings.alpha_halved_at or math.inf)
        self.policy = PersistentEpsilonGreedy(
            settings.epsilon_start, settings.epsilon, settings.epsilon_steps, settings.max_repeat, self.rng
        )
        self.warm_up, self.update_period, self.double = settings.warm_up, settings.update_period, settings.double

        sizes = (width, *settings.hidden_units, self.num_actions)
        self.network = Network(sizes, self.rng, batch, activation=settings.activation, tiled=True)
        self.target = TargetNetwork(self.network, copy.copy(self.network), settings.target_period)
        self.optimizer = Adam(self.network.size, self.alpha)
        self.rule = SemiGradient(self.network, self.optimizer, clip=settings.error_clip or math.inf)
        self.scaling = settings.scaling(spec)
        self.buffer, self.batch = ReplayBuffer(settings.replay_size, width), Minibatch(batch, width)
        self.window = NStepWindow(settings.n_step, settings.gamma, width)

        self.targets, self.deltas, self.delta = np.zeros(batch), np.zeros(batch), 0.0
        self.state, self.action, self.steps = np.zeros(width, np.float32), 0, 0

    def agent_start(self, observation: Any) -> int:
        self.agent_truncate()  # a hand-written loop may abandon an episode without a word
        self.policy.start_episode()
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
        self.scaling.observe(observation)
        for i in range(len(self.state)):
            self.state[i] = observation[i]

    def choose(self) -> int:
        q = self.values(self.state)
        require_bounded(q, "action values")
        self.action = self.policy.choose(q, self.steps)
        return self.action

    def learn(self) -> None:
        """Count a step, and make an update if one is due."""
        self.steps += 1
        if self.steps >= self.warm_up and self.steps % self.update_period == 0 and self.buffer.size:
            self.optimizer.step_size = decayed(self.alpha, self.halved_at, self.steps)
            self.buffer.sample(self.rng, self.batch)
            for states in (self.batch.states, self.batch.next_states):  # only now, since the scaling may change
                for row in range(len(states)):
                    self.scaling.apply(states[row], states[row])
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

    def values(self, observation: Any) -> np.ndarray:
        """Q(s, ·). The next use of the network overwrites it."""
        self.scaling.apply(observation, self.network.row[0])
        return self.network.forward(self.network.row)[0]

    def action_values(self, observation: Any) -> np.ndarray:
        """Q(s, ·), as a new array. The scaling stays as it is."""
        return self.values(observation).astype(np.float64)
