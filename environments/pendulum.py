"""The pendulum of the Alberta course's actor-critic assignment."""

import math
from typing import Any

import numpy as np
from pydantic import Field

from environments.common import check_action
from rlglue import BaseEnvironment, Spec, compiled
from rlglue.settings import Settings

TIME_STEP, GRAVITY, MAX_SPEED = 0.05, 4.9, 2 * math.pi
OBSERVATIONS: dict[str, Any] = {
    "low": (-math.pi, -MAX_SPEED),
    "high": (math.pi, MAX_SPEED),
    "names": ("angle", "speed"),
}
DISCRETE = Spec(num_actions=3, **OBSERVATIONS)
REAL = Spec(action_low=(-1.0,), action_high=(1.0,), scalar_action=True, **OBSERVATIONS)


class PendulumSettings(Settings):
    real_torque: bool = Field(False, description="Take any torque from −1 to 1, in place of three actions.")


@compiled(checked=False)
class Pendulum(BaseEnvironment):
    """Swing a pendulum up and balance it for ever, with a motor too weak to lift it directly.

    Observation: the angle β from upright, in [−π, π), and its speed ω in [−2π, 2π]. The angle wraps round.
    Actions: 0, 1, 2 are the torque u = −1, 0, +1. With `real_torque` the action is u itself, clipped to [−1, 1].
    Dynamics: ω ← ω + 0.05 (u + 4.9 sin β), then β ← β + 0.05 ω. If |ω| exceeds 2π, it is put back at the start.
    Reward: −|β|, in the state reached. It names no discount.
    Start: hanging at rest, β = −π and ω = 0.
    End: none.

    Namesakes: `TorquePendulum` is Gymnasium's task, with other physics, random starts and episodes of 200 steps.
    """

    Settings = PendulumSettings
    continuing = True

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        self.is_real = self.Settings.read(self, env_info).real_torque
        self.spec = REAL if self.is_real else DISCRETE
        self.angle, self.speed, self.torque = -math.pi, 0.0, 0.0

    def env_start(self) -> np.ndarray:
        self.angle, self.speed, self.torque = -math.pi, 0.0, 0.0
        return np.array((self.angle, self.speed))

    def env_step(self, action: Any) -> tuple[float, np.ndarray, bool]:
        if self.is_real:
            self.torque = min(max(float(action), -1.0), 1.0)
        else:
            check_action(action, 3)
            self.torque = float(action) - 1
        speed = self.speed + TIME_STEP * (self.torque + GRAVITY * math.sin(self.angle))
        angle = (self.angle + TIME_STEP * speed + math.pi) % (2 * math.pi) - math.pi
        if abs(speed) > MAX_SPEED:
            angle, speed = -math.pi, 0.0
        self.angle, self.speed = angle, speed
        return -abs(angle), np.array((angle, speed)), False

    def render(self) -> np.ndarray:
        """The present state and the latest torque as an RGB image."""
        from environments.torque_pendulum.picture import draw

        return draw(self.angle, self.torque)
