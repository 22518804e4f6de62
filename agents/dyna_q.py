"""Tabular Dyna-Q: Sutton and Barto, 2nd edition, section 8.2."""

from typing import Any

import numpy as np
from pydantic import Field

from agents.divergence import finite
from agents.features.table import state_index
from agents.planning import TableModel
from agents.policies import ILLEGAL, epsilon_greedy, max_value
from rlglue import BaseAgent, Fixed, SettingsError, compiled
from rlglue.settings import DiscountSettings

MAX_PAIRS = 2**26  # 2 GB of values and model


class DynaQSettings(DiscountSettings):
    alpha: float = Field(0.1, ge=0, description="Step size, of real and planning updates alike.")
    epsilon: float = Field(0.1, ge=0, le=1, description="Probability of a random action.")
    gamma: float = Field(0.95, ge=0, le=1, description=DiscountSettings.model_fields["gamma"].description)
    planning_steps: int = Field(5, ge=0, le=10**6, description="Planning updates after each real step.")
    initial_value: float = Field(1.0, description="Every action value's start. A terminal state is always worth 0.")


@compiled(checked=False)
class DynaQ(BaseAgent):
    """Q-learning from each real transition, and from `planning_steps` transitions that a learned model replays.

    The model keeps only the latest outcome of a pair, so it takes a stochastic environment for a deterministic one.
    Values start at 1 by default, as the Stuttgart exercise asks; the book starts them at 0.

    Attributes:
        q: The action values, with one more row, `terminal`, that stands for every terminal state and stays 0.
            An illegal action's value is −∞.
        delta: The TD error of the latest real transition.
    """

    Settings = DynaQSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        self.set_up(self.Settings.read(self, agent_info))

    def set_up(self, settings: DynaQSettings) -> None:
        """Start a run from validated settings."""
        spec, name = settings.environment(self), type(self).__name__
        if spec.num_states is None:
            raise SettingsError(f"{name} needs discrete states, but the environment has no num_states. Try LinearDyna.")
        if spec.num_states * spec.num_actions > MAX_PAIRS:
            raise SettingsError(
                f"{name}: {spec.num_states:,} states × {spec.num_actions} actions exceed {MAX_PAIRS:,}."
            )
        self.num_states = self.terminal = spec.num_states
        self.num_actions = Fixed(spec.num_actions)
        self.alpha, self.epsilon, self.gamma = settings.alpha, settings.epsilon, settings.gamma
        self.planning_steps = settings.planning_steps
        self.rng = settings.new_generator()
        self.planning_rng = self.rng.spawn(1)[0]  # so that the amount of planning does not shift the draws for acting
        self.q = np.full((self.num_states + 1, self.num_actions), settings.initial_value)
        self.q[self.terminal] = 0.0
        if (legal := spec.legal_table()) is not None:
            self.q[: self.terminal][~legal] = ILLEGAL
        self.model = TableModel(self.num_states, self.num_actions)
        self.state = self.action = 0
        self.delta = 0.0

    def agent_start(self, observation: int) -> int:
        return self.choose(state_index(observation, self.num_states))

    def agent_step(self, reward: float, observation: int) -> int:
        state = state_index(observation, self.num_states)
        self.learn(reward, state)
        return self.choose(state)

    def agent_end(self, reward: float) -> None:
        self.learn(reward, self.terminal)

    def choose(self, state: int) -> int:
        self.state = state
        self.action = epsilon_greedy(self.q[state], self.num_actions, self.epsilon, self.rng)
        return self.action

    def learn(self, reward: float, next_state: int) -> None:
        """Steps (d) to (f) of the book's box: direct learning, model learning and planning."""
        self.delta = self.update(self.state, self.action, reward, next_state)
        self.remember(self.state, self.action, reward, next_state)
        self.plan(self.planning_steps)

    def plan(self, steps: int) -> None:
        """Update from transitions that the model replays at random."""
        pairs = self.model.samples(self.planning_rng, steps)
        for k in range(steps):
            state, action = pairs[k, 0], pairs[k, 1]
            self.update(state, action, self.planning_reward(state, action), self.model.next_states[state, action])

    def update(self, state: int, action: int, reward: float, next_state: int) -> float:
        """Q(S, A) ← Q(S, A) + α δ, with δ = R + γ max_a Q(S′, a) − Q(S, A)   (equation 6.8). Returns δ."""
        q = self.q
        delta = reward + self.gamma * max_value(q[next_state], self.num_actions) - q[state, action]
        q[state, action] = finite(q[state, action] + self.alpha * delta)
        return float(delta)

    def remember(self, state: int, action: int, reward: float, next_state: int) -> None:
        """Put a real transition into the model."""
        self.model.store(state, action, reward, next_state)

    def planning_reward(self, state: int, action: int) -> float:
        """The reward of a replayed transition."""
        return self.model.rewards[state, action]

    def action_values(self, observation: int) -> np.ndarray:
        """Q(s, ·). An agent is never shown a terminal state, so the row of one keeps its start and is never used."""
        return self.q[state_index(observation, self.num_states)].copy()
