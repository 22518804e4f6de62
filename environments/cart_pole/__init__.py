"""The cart and pole of Barto, Sutton and Anderson (1983), in the form of Gymnasium's CartPole-v1."""

import math
from typing import Any

import numpy as np
from pydantic import Field

from environments.common import check_action, check_fixed_start
from rlglue import BaseEnvironment, Spec, compiled
from rlglue.settings import Settings

GRAVITY, FORCE, TIME_STEP = 9.8, 10.0, 0.02
POLE_MASS, TOTAL_MASS, HALF_LENGTH = 0.1, 1.1, 0.5
EDGE, MAX_ANGLE = 2.4, math.radians(12)
SPEC = Spec(
    num_actions=2,
    low=(-EDGE, -3.0, -MAX_ANGLE, -3.5),
    high=(EDGE, 3.0, MAX_ANGLE, 3.5),
    names=("position", "velocity", "angle", "angular velocity"),
)


class CartPoleSettings(Settings):
    time_limit: int = Field(500, ge=1, le=2**62, description="An episode is cut off after this many steps.")
    start: tuple[float, float, float, float] | None = Field(None, description="A fixed first observation; else random.")


@compiled(checked=False)
class CartPole(BaseEnvironment):
    """Push a cart left and right to keep a pole balanced on it.

    Observation: the cart's position x and velocity, and the pole's angle θ from upright and angular velocity ω.
        The velocities have no limit. Their nominal ranges, ±3 and ±3.5, are seldom left before the episode ends.
    Actions: 0, 1 are the force F = −10, +10.
    Dynamics: Euler steps of 0.02 s, for a pole of mass m = 0.1 and half length l = 0.5, and a total mass M = 1.1:
        p = (F + m l ω² sin θ) / M,  θ″ = (g sin θ − p cos θ) / (l (4/3 − m cos² θ / M)),  x″ = p − m l θ″ cos θ / M.
    Reward: 1 on every step, the last included. It names no discount.
    Start: each entry uniform on [−0.05, 0.05).
    End: |x| > 2.4 or |θ| > 12°. After 500 steps the episode is cut off.

    Namesakes: with the same seed and actions, Gymnasium's CartPole-v1 makes the same episodes, and rounds the
    observations to 32 bits. The original of 1983 has friction, and pays −1 for a failure and nothing else.
    """

    Settings = CartPoleSettings

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        settings = self.Settings.read(self, env_info)
        self.spec = SPEC
        self.rng = settings.new_generator()
        self.time_limit, self.time = settings.time_limit, 0
        self.random_start = settings.start is None
        self.state = self.start = settings.start or (0.0, 0.0, 0.0, 0.0)
        check_fixed_start(self, self.start)

    def env_start(self) -> np.ndarray:
        self.time = 0
        self.state = (self.nudge(), self.nudge(), self.nudge(), self.nudge()) if self.random_start else self.start
        return np.array(self.state)

    def nudge(self) -> float:
        return self.rng.uniform(-0.05, 0.05)

    def env_step(self, action: int) -> tuple[float, np.ndarray, bool]:
        check_action(action, 2)
        x, velocity, angle, spin = self.state
        sin, cos = math.sin(angle), math.cos(angle)
        push = (FORCE * (2.0 * action - 1) + POLE_MASS * HALF_LENGTH * (spin * spin) * sin) / TOTAL_MASS
        spin_rate = (GRAVITY * sin - cos * push) / (HALF_LENGTH * (4 / 3 - POLE_MASS * (cos * cos) / TOTAL_MASS))
        acceleration = push - POLE_MASS * HALF_LENGTH * spin_rate * cos / TOTAL_MASS
        x, velocity = x + TIME_STEP * velocity, velocity + TIME_STEP * acceleration
        angle, spin = angle + TIME_STEP * spin, spin + TIME_STEP * spin_rate
        self.state = (x, velocity, angle, spin)
        self.time += 1
        terminal = bool(abs(x) > EDGE or abs(angle) > MAX_ANGLE)
        self.truncated = self.time >= self.time_limit and not terminal
        return 1.0, np.array(self.state), terminal

    def render(self) -> np.ndarray:
        """The present state as an RGB image."""
        from environments.cart_pole.picture import draw

        return draw(self.state[0], self.state[2], EDGE)
