"""The maximisation-bias task: Sutton and Barto, 2nd edition, Example 6.7."""

import functools
from typing import Any

import numpy as np
from pydantic import Field

from environments.common import check_action
from rlglue import BaseEnvironment, Model, Spec, compiled
from rlglue.model import Outcome
from rlglue.settings import Settings

A, B = 0, 1
LEFT, RIGHT = 0, 1


class MaximisationBiasSettings(Settings):
    num_gambles: int = Field(10, ge=1, le=10_000, description="Number of actions in B.")
    mean: float = Field(-0.1, ge=-1e100, le=1e100, description="Mean reward of each action in B.")
    noise: float = Field(1.0, ge=0, le=1e100, description="Its standard deviation.")


@compiled(checked=False)
class MaximisationBias(BaseEnvironment):
    """A choice between nothing and many losing gambles, of which one is bound to look good by luck.

    Observation: 0 is state A, and 1 is state B.
    Actions: in A only 0 (left) and 1 (right) are legal. In B there are ten. The book says only "many".
    Dynamics: left leads from A to B. Every other action ends the episode.
    Reward: 0 in A. In B it is normal, with mean −0.1 and variance 1. There is no discount, so right is best.
    Start: A.
    End: after one step if the agent goes right, and after two if it goes left.
    """

    Settings = MaximisationBiasSettings

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        settings = self.Settings.read(self, env_info)
        self.num_gambles, self.mean, self.noise = settings.num_gambles, settings.mean, settings.noise
        self.spec = _spec(self.num_gambles)
        self.rng = settings.new_generator()
        self.state, self.has_ended = A, False

    def env_start(self) -> int:
        self.state, self.has_ended = A, False
        return A

    def env_step(self, action: int) -> tuple[float, int, bool]:
        check_action(action, 2 if self.state == A else self.num_gambles)
        if self.state == A and action == LEFT:
            self.state = B
            return 0.0, B, False
        self.has_ended = True
        reward = 0.0 if self.state == A else self.mean + self.noise * self.rng.standard_normal()
        return reward, self.state, True

    def model(self) -> Model:
        return _model(self.num_gambles, self.mean)

    def render(self) -> np.ndarray:
        """The present state as an RGB image."""
        from environments.maximisation_bias.picture import draw

        return draw(is_in_a=self.state == A, has_ended=self.has_ended, num_gambles=self.num_gambles)


@functools.lru_cache(8)
def _spec(num_gambles: int) -> Spec:
    actions = np.arange(max(num_gambles, 2))
    return Spec(num_actions=len(actions), num_states=2, discount=1, legal_actions=[actions < 2, actions < num_gambles])


@functools.lru_cache(8)
def _model(num_gambles: int, mean: float) -> Model:
    def outcomes(state: int, action: int) -> list[Outcome]:
        if state == A:
            return {LEFT: [(1.0, 0.0, B)], RIGHT: [(1.0, 0.0, Model.END)]}.get(action, [])
        return [(1.0, mean, Model.END)] if action < num_gambles else []

    return Model.from_outcomes(2, max(num_gambles, 2), outcomes, start=A)
