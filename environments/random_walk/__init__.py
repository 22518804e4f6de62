"""The random walks: Sutton and Barto, 2nd edition, Examples 6.2, 7.1 and 9.1."""

import functools
from typing import Any

import numpy as np
from pydantic import Field

from environments.common import check_action
from rlglue import BaseEnvironment, Model, SettingsError, Spec, compiled
from rlglue.settings import Settings

MAX_OUTCOMES = 2**23


class RandomWalkSettings(Settings):
    states: int = Field(19, ge=1, le=10**6, description="Number of states, not counting the two ends.")
    jump: int = Field(1, ge=1, le=10**6, description="The longest move.")
    left_reward: float = Field(-1.0, description="Reward for leaving at the left end.")
    right_reward: float = Field(1.0, description="Reward for leaving at the right end.")
    steered: bool = Field(False, description="Let the agent choose the direction: 0 is left and 1 is right.")


@compiled(checked=False)
class RandomWalk(BaseEnvironment):
    """States in a row, and a walker who moves at random until it leaves at one end.

    Observation: the state, from 0 at the left. The book counts from 1.
    Actions: only 0, since there is nothing to choose. With `steered`, 0 is left and 1 is right.
    Dynamics: left or right with equal chance, by 1 to `jump` states with equal chance.
    Reward: `left_reward` or `right_reward` on leaving, otherwise 0. There is no discount.
    Start: the middle state, or the left one of the middle two.
    End: a move goes past either end. There is no step cap.

    | Example 6.2      | states=5, left_reward=0             |
    | Example 7.1      | the defaults                        |
    | Example 9.1      | states=1000, jump=100               |
    | the course's     | states=500, jump=100, steered=True  |

    Under the uniform policy a steered walk has the same values as one that is not.
    """

    Settings = RandomWalkSettings

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        settings = self.Settings.read(self, env_info)
        self.states, self.jump, self.steered = settings.states, settings.jump, settings.steered
        self.left_reward, self.right_reward = settings.left_reward, settings.right_reward
        self.spec = _spec(self.states, self.steered)
        self.rng = settings.new_generator()
        self.state = self.start = (self.states - 1) // 2

    def env_start(self) -> int:
        self.state = self.start
        return self.state

    def env_step(self, action: int) -> tuple[float, int, bool]:
        check_action(action, 2 if self.steered else 1)
        if self.steered:
            move = (2 * int(action) - 1) * (1 + int(self.rng.random() * self.jump))
        else:
            move = int(self.rng.random() * (2 * self.jump)) - self.jump
            move += int(move >= 0)  # never 0
        reached = self.state + move
        self.state = min(max(reached, 0), self.states - 1)
        if reached == self.state:
            return 0.0, self.state, False
        return self.left_reward if reached < 0 else self.right_reward, self.state, True

    def model(self) -> Model:
        """The exact dynamics."""
        return _model(self.states, self.jump, self.steered, self.left_reward, self.right_reward, self.start)

    def render(self, agent: Any = None) -> np.ndarray:
        """The present state as an RGB image. Given an agent with `state_value`, also its values."""
        from environments.random_walk.picture import draw

        values = [agent.state_value(state) for state in range(self.states)] if hasattr(agent, "state_value") else []
        return draw(self.states, self.state, (self.left_reward, self.right_reward), values)


@functools.lru_cache(8)
def _spec(states: int, steered: bool) -> Spec:
    return Spec(num_actions=2 if steered else 1, num_states=states, discount=1)


@functools.lru_cache(8)
def _model(states: int, jump: int, steered: bool, left_reward: float, right_reward: float, start: int) -> Model:
    if 2 * states * jump > MAX_OUTCOMES:
        raise SettingsError(f"RandomWalk: a model of {states:,} states and jump={jump} exceeds {MAX_OUTCOMES:,} moves.")
    moves = np.r_[-jump:0, 1 : jump + 1].reshape(2 if steered else 1, -1)
    reached = np.arange(states)[:, None, None] + moves
    return Model(
        probabilities=np.full(reached.shape, 1 / moves.shape[1]),
        rewards=left_reward * (reached < 0) + right_reward * (reached >= states),
        next_states=np.where((reached < 0) | (reached >= states), Model.END, reached),
        start=np.arange(states) == start,
    )
