"""Mountain Car: Sutton and Barto, 2nd edition, Example 10.1."""

from typing import Any

import numpy as np
from pydantic import Field

from environments.common import check_action, check_fixed_start
from environments.common.trigonometry import cos
from rlglue import BaseEnvironment, Spec, compiled
from rlglue.settings import Settings

LEFT, GOAL, MAX_SPEED = -1.2, 0.5, 0.07
SPEC = Spec(num_actions=3, low=(LEFT, -MAX_SPEED), high=(GOAL, MAX_SPEED), names=("position", "velocity"), discount=1)


class MountainCarSettings(Settings):
    start: tuple[float, float] | None = Field(None, description="A fixed start (position, velocity); else random.")


@compiled(checked=False)
class MountainCar(BaseEnvironment):
    """An underpowered car must swing to and fro to climb out of a valley.

    Observation: position x in [−1.2, 0.5] and velocity v in [−0.07, 0.07].
    Actions: 0, 1, 2 are the throttle A = −1, 0, +1.
    Dynamics: v ← clip(v + 0.001 A − 0.0025 cos 3x), then x ← clip(x + v). The left wall stops the car.
    Reward: −1 on every step, the last included. There is no discount.
    Start: x uniform on [−0.6, −0.4), v = 0.
    End: x reaches 0.5. There is no step cap.

    Namesakes: the Coursera notebook pays 0 on the last step. Gymnasium's stops after 200 steps; its x runs to 0.6.
    """

    Settings = MountainCarSettings

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        settings = self.Settings.read(self, env_info)
        self.spec = SPEC
        self.rng = settings.new_generator()
        self.random_start = settings.start is None
        self.start = settings.start or (-0.5, 0.0)
        check_fixed_start(self, self.start)
        self.position, self.velocity = self.start

    def env_start(self) -> np.ndarray:
        self.position, self.velocity = (-0.6 + 0.2 * self.rng.random(), 0.0) if self.random_start else self.start
        return np.array((self.position, self.velocity))

    def env_step(self, action: int) -> tuple[float, np.ndarray, bool]:
        check_action(action, 3)
        velocity = self.velocity + 0.001 * (action - 1) - 0.0025 * cos(3 * self.position)
        velocity = min(max(velocity, -MAX_SPEED), MAX_SPEED)
        position = self.position + velocity
        if position < LEFT:
            position, velocity = LEFT, 0.0
        terminal = position >= GOAL
        if terminal:
            position = GOAL
        self.position, self.velocity = position, velocity
        return -1.0, np.array((position, velocity)), terminal

    def render(self) -> np.ndarray:
        """The present state as an RGB image."""
        from environments.mountain_car.picture import draw

        return draw(self.position, LEFT, GOAL)
