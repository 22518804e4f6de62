"""The acrobot: Sutton and Barto, 1st edition, section 11.3, in the form of Gymnasium's Acrobot-v1."""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from environments.common import check_action
from environments.common.trigonometry import cos, sin
from rlglue import BaseEnvironment, Spec, compiled
from rlglue.settings import Settings

GRAVITY, TIME_STEP = 9.8, 0.2
MAX_SPIN_1, MAX_SPIN_2 = 4 * math.pi, 9 * math.pi
SPEC = Spec(
    num_actions=3,
    low=(-1.0, -1.0, -1.0, -1.0, -MAX_SPIN_1, -MAX_SPIN_2),
    high=(1.0, 1.0, 1.0, 1.0, MAX_SPIN_1, MAX_SPIN_2),
    names=("cos θ1", "sin θ1", "cos θ2", "sin θ2", "ω1", "ω2"),
)
State = tuple[float, float, float, float]  # θ1, θ2, ω1, ω2
Angle = Annotated[float, Field(ge=-math.pi, le=math.pi)]
Spin1 = Annotated[float, Field(ge=-MAX_SPIN_1, le=MAX_SPIN_1)]
Spin2 = Annotated[float, Field(ge=-MAX_SPIN_2, le=MAX_SPIN_2)]


class AcrobotSettings(Settings):
    time_limit: int = Field(500, ge=1, le=2**62, description="An episode is cut off after this many steps.")
    start: tuple[Angle, Angle, Spin1, Spin2] | None = Field(None, description="A fixed (θ1, θ2, ω1, ω2); else random.")


@compiled(checked=False)
class Acrobot(BaseEnvironment):
    """Two links hang from a bar. Swing the tip above the bar, with a weak motor at the joint between the links.

    Observation: cos θ1, sin θ1, cos θ2, sin θ2, and the angular velocities ω1 in ±4π and ω2 in ±9π. θ1 is the first
        link's angle from straight down, and θ2 the second's from the first.
    Actions: 0, 1, 2 are the torque −1, 0, +1.
    Dynamics: one Runge-Kutta step of 0.2 s through `rates`. Then the angular velocities are clipped.
    Reward: −1 on every step but the last, which pays 0. It names no discount.
    Start: θ1, θ2, ω1 and ω2 each uniform on [−0.1, 0.1), rounded to 32 bits as in Gymnasium.
    End: the tip is more than a link's length above the bar. After 500 steps the episode is cut off.

    Namesakes: with the same seed and actions, Gymnasium's Acrobot-v1 makes the same steps, and rounds the observations
    to 32 bits. The motion is chaotic, so the last bits of rounding can grow over a long episode. The book's acrobot
    starts at rest, observes the angles themselves, and makes four steps of 0.05 s.
    """

    Settings = AcrobotSettings

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        settings = self.Settings.read(self, env_info)
        self.spec = SPEC
        self.rng = settings.new_generator()
        self.time_limit, self.time = settings.time_limit, 0
        self.random_start = settings.start is None
        self.state = self.start = settings.start or (0.0, 0.0, 0.0, 0.0)

    def env_start(self) -> np.ndarray:
        self.time = 0
        self.state = (self.nudge(), self.nudge(), self.nudge(), self.nudge()) if self.random_start else self.start
        return self.observation()

    def nudge(self) -> float:
        return float(np.float32(self.rng.uniform(-0.1, 0.1)))

    def env_step(self, action: int) -> tuple[float, np.ndarray, bool]:
        check_action(action, 3)
        angle_1, angle_2, spin_1, spin_2 = runge_kutta_step(self.state, float(action) - 1)
        spin_1, spin_2 = min(max(spin_1, -MAX_SPIN_1), MAX_SPIN_1), min(max(spin_2, -MAX_SPIN_2), MAX_SPIN_2)
        self.state = (angle_1, angle_2, spin_1, spin_2)
        self.time += 1
        terminal = -cos(angle_1) - cos(angle_1 + angle_2) > 1
        self.truncated = self.time >= self.time_limit and not terminal
        return 0.0 if terminal else -1.0, self.observation(), terminal

    def observation(self) -> np.ndarray:
        angle_1, angle_2, spin_1, spin_2 = self.state
        return np.array((cos(angle_1), sin(angle_1), cos(angle_2), sin(angle_2), spin_1, spin_2))

    def render(self) -> np.ndarray:
        """The present state as an RGB image."""
        from environments.acrobot.picture import draw

        return draw(self.state[0], self.state[1])


def rates(state: State, torque: float) -> State:
    """The state's derivative. Each link has length 1, mass 1 and moment of inertia 1, with its centre halfway."""
    angle_1, angle_2, spin_1, spin_2 = state
    sin_2, cos_2 = sin(angle_2), cos(angle_2)
    d1, d2 = 3.5 + cos_2, 1.25 + 0.5 * cos_2
    phi2 = 0.5 * GRAVITY * sin(angle_1 + angle_2)
    phi1 = -(0.5 * spin_2 + spin_1) * spin_2 * sin_2 + 1.5 * GRAVITY * sin(angle_1) + phi2
    spin_rate_2 = (torque + d2 / d1 * phi1 - 0.5 * spin_1 * spin_1 * sin_2 - phi2) / (1.25 - d2 * d2 / d1)
    return spin_1, spin_2, -(d2 * spin_rate_2 + phi1) / d1, spin_rate_2


def runge_kutta_step(state: State, torque: float) -> State:
    """The classical method of fourth order: state + Δt (k1 + 2 k2 + 2 k3 + k4) / 6."""
    k1 = rates(state, torque)
    k2 = rates(_plus(state, TIME_STEP / 2, k1), torque)
    k3 = rates(_plus(state, TIME_STEP / 2, k2), torque)
    k4 = rates(_plus(state, TIME_STEP, k3), torque)
    return _plus(state, TIME_STEP / 6, _plus(_plus(k1, 1.0, k4), 2.0, _plus(k2, 1.0, k3)))


def _plus(a: State, factor: float, b: State) -> State:
    """a + factor · b."""
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2], a[3] + factor * b[3]
