"""Swing a pendulum up with a real-valued torque: Gymnasium's Pendulum-v1."""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from environments.common.trigonometry import cos, sin
from rlglue import BaseEnvironment, Spec, compiled
from rlglue.settings import Settings

GRAVITY, TIME_STEP = 10.0, 0.05
MAX_SPIN, MAX_TORQUE = 8.0, 2.0
SPEC = Spec(
    action_low=(-MAX_TORQUE,),
    action_high=(MAX_TORQUE,),
    low=(-1.0, -1.0, -MAX_SPIN),
    high=(1.0, 1.0, MAX_SPIN),
    names=("cos θ", "sin θ", "ω"),
)
Spin = Annotated[float, Field(ge=-MAX_SPIN, le=MAX_SPIN)]


class TorquePendulumSettings(Settings):
    time_limit: int = Field(200, ge=1, le=2**62, description="An episode is cut off after this many steps.")
    start: tuple[float, Spin] | None = Field(None, description="A fixed start (θ, ω); else random.")


@compiled(checked=False)
class TorquePendulum(BaseEnvironment):
    """Swing a pendulum up and hold it there, with a motor too weak to lift it directly.

    Observation: cos θ, sin θ, and the angular velocity ω in [−8, 8]. θ is the angle from upright.
    Action: the torque u, as a number or an array of one. It is clipped to [−2, 2].
    Dynamics: ω ← clip(ω + 0.05 (15 sin θ + 3 u)), then θ ← θ + 0.05 ω.
    Reward: −(θ² + 0.1 ω² + 0.001 u²) in the state being left, with θ taken in [−π, π). It names no discount.
    Start: θ uniform on [−π, π), and ω on [−1, 1).
    End: none. After 200 steps the episode is cut off.

    Namesakes: with the same seed and actions, Gymnasium's Pendulum-v1 makes the same episodes, and rounds the
    observations to 32 bits. `Pendulum` is the course's task, which has three actions and no episodes.
    """

    Settings = TorquePendulumSettings

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        settings = self.Settings.read(self, env_info)
        self.spec = SPEC
        self.rng = settings.new_generator()
        self.time_limit, self.time = settings.time_limit, 0
        self.random_start = settings.start is None
        self.angle, self.spin = self.start = settings.start or (math.pi, 0.0)
        self.torque = 0.0

    def env_start(self) -> np.ndarray:
        self.time, self.torque = 0, 0.0
        self.angle, self.spin = self.start
        if self.random_start:
            self.angle, self.spin = self.rng.uniform(-math.pi, math.pi), self.rng.uniform(-1.0, 1.0)
        return self.observation()

    def env_step(self, action: float | np.ndarray) -> tuple[float, np.ndarray, bool]:
        asked = float(action[0] if isinstance(action, np.ndarray | list | tuple) else action)
        self.torque = torque = min(max(asked, -MAX_TORQUE), MAX_TORQUE)
        lean = (self.angle + math.pi) % (2 * math.pi) - math.pi
        cost = lean * lean + 0.1 * (self.spin * self.spin) + 0.001 * (torque * torque)
        spin = self.spin + (1.5 * GRAVITY * sin(self.angle) + 3 * torque) * TIME_STEP
        self.spin = min(max(spin, -MAX_SPIN), MAX_SPIN)
        self.angle += self.spin * TIME_STEP
        self.time += 1
        self.truncated = self.time >= self.time_limit
        return -cost, self.observation(), False

    def observation(self) -> np.ndarray:
        return np.array((cos(self.angle), sin(self.angle), self.spin))

    def render(self) -> np.ndarray:
        """The present state and the latest torque as an RGB image."""
        from environments.torque_pendulum.picture import draw

        return draw(self.angle, self.torque / MAX_TORQUE)
