"""Q-learning with a neural network: the semi-gradient rule of Sutton and Barto, 2nd edition, equation 16.3."""

import math
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from agents.network import SGD, Adam, Network, Scaling, SemiGradient, TargetNetwork
from agents.network.training import decayed
from agents.policies import epsilon_greedy, max_value
from agents.replay import Minibatch, ReplayBuffer
from rlglue import BaseAgent, ContractError, Diverged, SettingsError, compiled
from rlglue.settings import DiscountSettings


class ParametricQSettings(DiscountSettings):
    needs_discount = True

    alpha: float = Field(0.001, ge=0, description="Step size.")
    alpha_halved_at: int | None = Field(
        None, ge=1, le=10**15, description="With this T, the step size after t transitions is alpha / (1 + (t/T)²)."
    )
    epsilon: float = Field(0.1, ge=0, le=1, description="Probability of a random action.")
    hidden_units: tuple[Annotated[int, Field(ge=1)], ...] = Field((32, 32, 32), description="Hidden widths.")
    optimizer: Literal["sgd", "adam"] = Field("adam", description="What follows the direction δ ∇q.")
    normalise: Literal["none", "update", "gradient"] = Field(
        "none", description="Divide δ ∇q by its own Euclidean norm (update), or by that of ∇q (gradient)."
    )
    error_clip: float | None = Field(None, gt=0, description="Clip δ to ± this (Huber's loss).")
    replay_size: int = Field(50_000, ge=1, description="How many of the latest transitions are kept; 1 is no replay.")
    batch_size: int = Field(16, ge=1, le=2**16, description="Transitions in each update.")
    replay_steps: int = Field(1, ge=1, le=10_000, description="Updates after each transition.")
    target_period: int = Field(
        1, ge=1, le=10**15, description="Updates between copies to the target network; 1 is none."
    )


@compiled(checked=False)
class ParametricQLearning(BaseAgent):
    """w ← w + α δ ∇q(S, A), with δ = R + γ max_a q(S′, a) − q(S, A), and one network output for each action.

    By default Adam follows the mean direction of a replayed minibatch. The plain online algorithm, which often
    diverges, is optimizer="sgd" with replay_size=1 and batch_size=1. With a target network the maximum is taken under
    older weights. Each entry of an observation is scaled to [−1, 1] by the environment's bounds, if they are finite.

    Attributes:
        delta: The mean TD error of the latest minibatch. `deltas` holds one for each of its transitions.
    """

    Settings = ParametricQSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        settings = self.Settings.read(self, agent_info)
        spec = settings.environment(self)
        if not spec.low:
            raise SettingsError("ParametricQLearning needs vector observations, but the states are discrete.")
        if settings.normalise == "gradient" and settings.batch_size > 1:
            raise SettingsError("ParametricQLearning: normalise='gradient' needs batch_size=1, to have a single ∇q.")
        self.num_actions, width = spec.num_actions, len(spec.low)
        self.scaling = Scaling(spec.low, spec.high)
        self.rng = settings.new_generator()
        self.alpha, self.halved_at = settings.alpha, float(settings.alpha_halved_at or math.inf)
        self.epsilon, self.gamma, self.replay_steps = settings.epsilon, settings.gamma, settings.replay_steps

        sizes = (width, *settings.hidden_units, self.num_actions)
        self.network = Network(sizes, self.rng, settings.batch_size)
        self.network.weights[-1][:] = 0  # start from q = 0: the maximum would feed on random values
        self.target = TargetNetwork(self.network, Network(sizes, self.rng, settings.batch_size), settings.target_period)
        self.optimizer = Adam(self.network.size, self.alpha) if settings.optimizer == "adam" else SGD(self.alpha)
        self.rule = SemiGradient(
            self.network, self.optimizer, clip=settings.error_clip or math.inf, normalise=settings.normalise
        )
        self.buffer, self.batch = ReplayBuffer(settings.replay_size, width), Minibatch(settings.batch_size, width)
        self.deltas, self.delta = np.zeros(settings.batch_size), 0.0
        self.state, self.next_state = np.zeros(width), np.zeros(width)
        self.action = 0

    def agent_start(self, observation: Any) -> int:
        self.scaling.apply(observation, self.state)
        q = self.network.evaluate(self.state)
        if not math.isfinite(q.sum()):
            raise Diverged("The action values are no longer finite. Try a smaller step size.")
        self.action = epsilon_greedy(q, self.num_actions, self.epsilon, self.rng)
        return self.action

    def agent_step(self, reward: float, observation: Any) -> int:
        self.scaling.apply(observation, self.next_state)
        self.learn(reward, self.gamma)
        return self.agent_start(observation)

    def agent_end(self, reward: float) -> None:
        self.learn(reward, 0.0)

    def learn_from(
        self, states: np.ndarray, actions: np.ndarray, rewards: np.ndarray, next_states: np.ndarray, ends: np.ndarray
    ) -> None:
        """Learn from recorded transitions in their order, as if it had made them. `ends` marks the terminal ones."""
        if not len(states) == len(actions) == len(rewards) == len(next_states) == len(ends):
            raise ContractError("The five arrays of transitions must have one length.")
        for row in range(len(states)):
            if not 0 <= actions[row] < self.num_actions or actions[row] % 1:
                raise ContractError(f"The transitions' actions must be the indices 0 to {self.num_actions - 1}.")
            self.scaling.apply(states[row], self.state)
            self.scaling.apply(states[row] if ends[row] else next_states[row], self.next_state)
            self.action = int(actions[row])
            self.learn(rewards[row], 0.0 if ends[row] else self.gamma)

    def learn(self, reward: float, discount: float) -> None:
        """Take in the transition from `state` by `action` to `next_state`."""
        self.optimizer.step_size = decayed(self.alpha, self.halved_at, self.buffer.added)
        self.buffer.add(self.state, self.action, reward, discount, self.next_state)
        for _ in range(self.replay_steps):
            self.buffer.sample(self.rng, self.batch)
            self.update(self.batch)
        self.delta = float(self.deltas.sum()) / len(self.deltas)

    def update(self, batch: Minibatch) -> None:
        """One step along the minibatch's mean of δ ∇q(S, A)   (equation 16.3)"""
        next_q, q = self.target.forward(batch.next_states), self.network.forward(batch.states)
        for row in range(len(q)):
            target = batch.rewards[row] + batch.discounts[row] * max_value(next_q[row], self.num_actions)
            self.deltas[row] = np.float64(target) - q[row, batch.actions[row]]
            if not math.isfinite(self.deltas[row]):
                raise Diverged("The update is no longer finite. Try a smaller step size.")
        self.rule.step(batch.states, batch.actions, self.deltas)

    def values(self, states: Any) -> np.ndarray:
        """q(s, a), with a row for each state."""
        return self.network.predict_from_python(self.scaling.of(np.asarray(states))).astype(float)

    def action_values(self, observation: Any) -> np.ndarray:
        """q(s, ·)."""
        return self.values([observation])[0]
