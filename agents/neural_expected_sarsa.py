"""The agent of the Coursera capstone, and its n-step variant."""

import copy
import math
from typing import Any

import numpy as np
from pydantic import Field

from agents.network import Adam, Network, Scaling, SemiGradient
from agents.network.scaling import require_finite
from agents.network.settings import NetworkConfig, OptimizerConfig
from agents.policies import Softmax
from agents.replay import Minibatch, NStepWindow, ReplayBuffer
from rlglue import BaseAgent, ContractError, Diverged, SettingsError, Spec, compiled
from rlglue.settings import DiscountSettings


class NeuralExpectedSarsaSettings(DiscountSettings):
    needs_discount = True

    network_config: NetworkConfig = Field(
        NetworkConfig.model_construct(), description="A dict of num_hidden_units and num_hidden_layers."
    )
    optimizer_config: OptimizerConfig = Field(
        OptimizerConfig.model_construct(), description="A dict of Adam's step_size, beta_m, beta_v and epsilon."
    )
    replay_buffer_size: int = Field(50_000, ge=2, description="Transitions remembered.")
    minibatch_sz: int = Field(8, ge=1, description="Transitions in each update.")
    num_replay_updates_per_step: int = Field(4, ge=0, le=10_000, description="Updates after each step.")
    tau: float = Field(0.03, gt=0, description="Temperature of the softmax policy; the capstone's is 0.001.")
    scale_beyond: float | None = Field(
        10.0, ge=0, description="An input whose bounds reach beyond ± this is scaled to [−1, 1]; None scales none."
    )
    n_step: int = Field(1, ge=1, le=10_000, description="Rewards observed before bootstrapping; 1 is the capstone's.")

    def environment(self, owner: object) -> Spec:
        """As in the course, `network_config` may give the numbers of inputs and of actions in place of a spec."""
        name, given = type(owner).__name__, self.network_config
        if self.spec is None and given.state_dim and (num_actions := given.num_actions or self.num_actions):
            return Spec(num_actions=num_actions, low=(-math.inf,) * given.state_dim, high=(math.inf,) * given.state_dim)
        spec = super().environment(owner)
        if not spec.low:
            raise SettingsError(f"{name} needs vector observations, and the environment's spec has no low and high.")
        for key, fact in (("state_dim", len(spec.low)), ("num_actions", spec.num_actions)):
            if getattr(given, key) not in (None, fact):
                raise SettingsError(f"{name} is given {key}={getattr(given, key)}, but the environment has {fact}.")
        return spec


@compiled(checked=False)
class NeuralExpectedSarsa(BaseAgent):
    """Expected Sarsa with a neural network, a softmax policy, Adam and experience replay.

    Each step chooses the next action, stores the transition, copies the network to Q̄, and makes several updates.
    The target is the n-step Expected Sarsa return (Sutton and Barto, 2nd edition, equations 7.7 and 7.8):

        G = R_{t+1} + … + γ^(n−1) R_{t+n} + γ^n Σ_a π̄(a | S_{t+n}) Q̄(S_{t+n}, a)

    A return stops at termination, and bootstraps early at a cut-off. Replayed returns are not corrected for being
    off-policy: the rewards are those that the policy of the time earned, and only the bootstrap is today's.

    Departures from the course: float32 arithmetic, one generator in place of three with the same seed, and a warmer
    default `tau`. At the course's, an agent whose rewards are all positive may never try a second action.

    Attributes:
        delta: The mean TD error of the latest minibatch. `deltas` holds one for each of its transitions.
    """

    Settings = NeuralExpectedSarsaSettings
    name = "expected_sarsa_agent"

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        settings = self.Settings.read(self, agent_info)
        spec = settings.environment(self)
        state_dim, self.num_actions = len(spec.low), spec.num_actions
        layers, batch = settings.network_config, settings.minibatch_sz
        if settings.replay_buffer_size <= batch:
            raise SettingsError(f"{type(self).__name__} never learns unless replay_buffer_size exceeds minibatch_sz.")
        self.rng = settings.new_generator()
        self.policy = Softmax(self.num_actions, settings.tau, self.rng)
        self.num_updates = settings.num_replay_updates_per_step

        sizes = (state_dim, *[layers.num_hidden_units] * layers.num_hidden_layers, self.num_actions)
        self.network = Network(sizes, self.rng if layers.seed is None else np.random.default_rng(layers.seed), batch)
        self.scaling = Scaling(
            spec.low, spec.high, math.inf if settings.scale_beyond is None else settings.scale_beyond
        )
        self.frozen = copy.copy(self.network)
        self.optimizer = Adam(self.network.size, **dict(settings.optimizer_config))
        self.rule = SemiGradient(self.network, self.optimizer)
        self.buffer = ReplayBuffer(settings.replay_buffer_size, state_dim)
        self.window = NStepWindow(settings.n_step, settings.gamma, state_dim)

        self.minibatch = Minibatch(batch, state_dim)
        self.deltas, self.delta = np.zeros(batch), 0.0
        self.state = np.zeros(state_dim, np.float32)
        self.action = 0
        self.sum_rewards = 0.0

    def agent_start(self, observation: Any) -> int:
        self.agent_truncate()  # a hand-written loop may abandon an episode without a word
        self.sum_rewards = 0.0
        self.action = self.policy.choose(self.values(observation))
        return self.action

    def agent_step(self, reward: float, observation: Any) -> int:
        self.sum_rewards += reward
        self.window.push(self.state, self.action, reward)
        self.action = self.policy.choose(self.values(observation))
        self.window.release(self.buffer, self.state)
        self.replay()
        return self.action

    def agent_end(self, reward: float) -> None:
        self.sum_rewards += reward
        self.window.push(self.state, self.action, reward)
        self.state[:] = 0
        self.window.flush(self.buffer, self.state, terminal=True)
        self.replay()

    def agent_truncate(self) -> None:
        self.window.flush(self.buffer, self.state, terminal=False)

    def replay(self) -> None:
        """Once the buffer holds more than a minibatch, set Q̄ ← Q and make several updates."""
        if self.buffer.size > len(self.deltas):
            self.frozen.copy_from(self.network)
            for _ in range(self.num_updates):
                self.buffer.sample(self.rng, self.minibatch)
                self.update(self.minibatch)
            self.delta = float(self.deltas.sum()) / len(self.deltas)

    def update(self, batch: Minibatch) -> None:
        """One step of Adam along the minibatch's mean of δ ∇Q(S, A), where δ = G − Q(S, A)."""
        next_q, q = self.frozen.forward(batch.next_states), self.network.forward(batch.states)
        for row in range(len(q)):
            target = batch.rewards[row] + batch.discounts[row] * self.policy.expectation(next_q[row])  # equation 7.7
            self.deltas[row] = target - q[row, batch.actions[row]]
            if not abs(self.deltas[row]) < 1e19:  # Adam would square it beyond float32
                raise Diverged("The update is no longer finite. Try a smaller step size.")
        self.rule.step(batch.states, batch.actions, self.deltas)

    def values(self, observation: Any) -> np.ndarray:
        """Make the observation the present state, and return Q(s, ·). The next use of the network overwrites it."""
        self.scaling.apply(observation, self.state)
        require_finite(self.state)
        q = self.network.evaluate(self.state)
        for value in q:
            if not math.isfinite(value):
                raise Diverged("The action values are no longer finite. Try a smaller step size.")
        return q

    def action_values(self, observation: Any) -> np.ndarray:
        """q(s, ·)."""
        state = np.zeros(len(self.state))
        self.scaling.apply(observation, state)
        return self.network.evaluate(state).astype(np.float64)

    def agent_message(self, message: Any) -> float:
        """As in the course, "get_sum_reward" asks for the rewards of the present episode."""
        if message != "get_sum_reward":
            raise ContractError(f'{type(self).__name__} answers only "get_sum_reward", not {message!r}.')
        return self.sum_rewards

    @property
    def tau(self) -> float:
        """The policy's temperature, which a subclass may change as it goes."""
        return self.policy.tau

    @tau.setter
    def tau(self, tau: float) -> None:
        self.policy.tau = tau
