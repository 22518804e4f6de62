"""Randomly generated tasks: Sutton and Barto, 2nd edition, section 8.6."""

import functools
from typing import Any

import numpy as np
from pydantic import Field

from environments.common import check_action
from rlglue import BaseEnvironment, Model, SettingsError, Spec, compiled
from rlglue.settings import Settings

MAX_TRANSITIONS = 10**7


class RandomTaskSettings(Settings):
    num_states: int = Field(1000, ge=1, description="Number of states.")
    num_actions: int = Field(2, ge=1, description="Number of actions.")
    branching: int = Field(1, ge=1, description="b, the number of successors of each state and action.")
    termination: float = Field(0.1, gt=0, le=1, description="Probability that a step ends the episode.")
    task: int | None = Field(None, ge=0, description="Seed of one task for all runs; by default each draws its own.")


@compiled(checked=False)
class RandomTask(BaseEnvironment):
    """A problem with no structure, whose transitions and rewards are drawn at the start of a run.

    Observation: the state, from 0 to `num_states` − 1.
    Actions: `num_actions` of them.
    Dynamics: each state and action has `branching` successors, drawn from all states. They are equally likely.
    Reward: each of those transitions has a fixed reward, drawn from N(0, 1). The step that ends an episode pays 0.
        There is no discount.
    Start: state 0.
    End: on every step, with probability `termination`. The last observation repeats the state.
    """

    Settings = RandomTaskSettings

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        settings = self.Settings.read(self, env_info)
        shape = (settings.num_states, settings.num_actions, settings.branching)
        if settings.num_states * settings.num_actions * settings.branching > MAX_TRANSITIONS:
            raise SettingsError(f"RandomTask: num_states × num_actions × branching exceeds {MAX_TRANSITIONS:,}.")
        self.spec = Spec(num_actions=settings.num_actions, num_states=settings.num_states, discount=1.0)
        self.num_actions, self.branching = settings.num_actions, settings.branching
        self.termination = settings.termination
        self.rng = settings.new_generator()
        self.task = int(self.rng.integers(2**62)) if settings.task is None else settings.task
        self.successors, self.rewards = _transitions(self.task, shape)
        self.state = 0

    def env_start(self) -> int:
        self.state = 0
        return self.state

    def env_step(self, action: int) -> tuple[float, int, bool]:
        check_action(action, self.num_actions)
        if self.rng.random() < self.termination:
            return 0.0, self.state, True
        branch = int(self.rng.random() * self.branching)
        reward = float(self.rewards[self.state, int(action), branch])
        self.state = int(self.successors[self.state, int(action), branch])
        return reward, self.state, False

    def model(self) -> Model:
        return _model(self.task, self.successors.shape, self.termination)

    def render(self) -> np.ndarray:
        """All states as an RGB image, with the present one and its successors marked."""
        from environments.common.slots import draw_slots

        states = np.zeros(len(self.successors), int)
        states[self.successors[self.state]] = 2
        states[self.state] = 1
        return draw_slots({f"State {self.state} (blue), and its successors (orange)": states})


def _transitions(task: int, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(task)
    return rng.integers(shape[0], size=shape), rng.standard_normal(shape)


@functools.lru_cache(2)
def _model(task: int, shape: tuple[int, ...], termination: float) -> Model:
    successors, rewards = _transitions(task, shape)
    ending = ((0, 0), (0, 0), (0, 1))  # one more outcome
    return Model(
        probabilities=np.pad(np.full(shape, (1 - termination) / shape[2]), ending, constant_values=termination),
        rewards=np.pad(rewards, ending),
        next_states=np.pad(successors, ending, constant_values=Model.END),
        start=np.arange(shape[0]) == 0,
    )
