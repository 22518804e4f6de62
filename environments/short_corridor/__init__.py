"""The short corridor with switched actions: Sutton and Barto, 2nd edition, Example 13.1."""

import functools
from typing import Any

import numpy as np
from pydantic import Field

from environments.common import check_action
from rlglue import BaseEnvironment, Model, SettingsError, Spec, compiled
from rlglue.settings import Settings

SWITCHED, GOAL = 1, 3
HIDDEN, VISIBLE = (Spec(num_actions=2, num_states=count, discount=1) for count in (1, GOAL + 1))


class ShortCorridorSettings(Settings):
    shows_cell: bool = Field(False, description="Let the agent see its cell, which makes the task an easy one.")


@compiled(checked=False)
class ShortCorridor(BaseEnvironment):
    """Three cells that look alike lead to a goal, and in the middle one the actions are switched.

    A policy can only be one chance p of choosing right. The start is worth (2p − 4) / (p (1 − p)), which is highest at
    p = 2 − √2. A deterministic policy never arrives, so cut episodes off with `max_steps`.

    Observation: always 0. With `shows_cell` it is the cell: 0, 1, 2, or 3 for the goal.
    Actions: 0 is left and 1 is right. In cell 1 each moves the other way. Left in cell 0 stays there.
    Reward: −1 on every step, the last included. There is no discount.
    Start: cell 0.
    End: the goal is reached.
    """

    Settings = ShortCorridorSettings

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        self.shows_cell = self.Settings.read(self, env_info).shows_cell
        self.spec = VISIBLE if self.shows_cell else HIDDEN
        self.cell = 0

    def env_start(self) -> int:
        self.cell = 0
        return 0

    def env_step(self, action: int) -> tuple[float, int, bool]:
        check_action(action, 2)
        self.cell = _next_cell(self.cell, action)
        return -1.0, self.cell if self.shows_cell else 0, self.cell == GOAL

    def model(self) -> Model:
        """The dynamics of the cells. A model's states are the observations, so it needs `shows_cell`."""
        if not self.shows_cell:
            raise SettingsError("ShortCorridor hides its states, so it has a model only with shows_cell=True.")
        return _model()

    def render(self) -> np.ndarray:
        """The present state as an RGB image."""
        from environments.short_corridor.picture import draw

        return draw(self.cell, SWITCHED, GOAL)


def _next_cell(cell: int, action: int) -> int:
    moves_right = (action == 1) != (cell == SWITCHED)
    return cell + 1 if moves_right else max(cell - 1, 0)


@functools.cache
def _model() -> Model:
    def outcomes(cell: int, action: int) -> list[tuple[float, float, int]]:
        reached = _next_cell(cell, action)
        return [] if cell == GOAL else [(1.0, -1.0, Model.END if reached == GOAL else reached)]

    return Model.from_outcomes(GOAL + 1, 2, outcomes, start=0)
