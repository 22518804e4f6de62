"""Car on the hill: Ernst, Geurts and Wehenkel (2005), "Tree-Based Batch Mode Reinforcement Learning", appendix C.2."""

import math
from typing import Any, Literal

import numpy as np
from pydantic import Field

from environments.car_on_hill.ground import EDGE, MAX_SPEED
from environments.common import check_action, check_fixed_start
from rlglue import BaseEnvironment, Spec, compiled
from rlglue.settings import Settings

FORCE, GRAVITY = 4.0, 9.81
SUBSTEPS, SUBSTEP = 100, 0.001
GAMMA = 0.95
SPEC = Spec(num_actions=2, low=(-EDGE, -MAX_SPEED), high=(EDGE, MAX_SPEED), names=("position", "speed"), discount=GAMMA)


def substep(p: float, s: float, u: float) -> tuple[float, float]:
    """One explicit Euler step of ṗ = s, ṡ = (u − g H′ − s² H′ H″) / (1 + H′²), for a car of mass 1."""
    if p < 0:
        slope, bend = 2 * p + 1, 2.0
    else:
        z = 1 + 5 * p * p
        slope = 1 / (z * math.sqrt(z))
        bend = -15 * p * slope / z
    return p + SUBSTEP * s, s + SUBSTEP * (u - GRAVITY * slope - s * s * slope * bend) / (1 + slope * slope)


def reward_at(p: float, s: float) -> float:
    """The reward for arriving in a state. It is zero exactly where the episode goes on."""
    if p < -EDGE or abs(s) > MAX_SPEED:
        return -1.0
    return 1.0 if p > EDGE else 0.0


class CarOnHillSettings(Settings):
    start: tuple[float, float] | Literal["anywhere"] | None = Field(
        None, description='A fixed start (position, speed), or "anywhere" for any state with equal density.'
    )


@compiled(checked=False)
class CarOnHill(BaseEnvironment):
    """A weak car must reach the top of a hill, without leaving by the other side or going too fast.

    Observation: position p in [−1, 1] and speed s in [−3, 3]. The terminal observation lies beyond these.
    Actions: 0 and 1 are the force u = −4 and +4.
    Dynamics: 100 Euler steps of 0.001 s (`substep`) on the ground H, `ground.hill`. Bounds are tested after the last.
    Reward: −1 if p < −1 or |s| > 3, else +1 if p > 1, else 0. The problem's discount is 0.95.
    Start: p uniform on [−0.1, 0.1), s = 0.
    End: any reward but 0. That state is absorbing: further steps stay there and pay 0. There is no step cap.

    Namesakes: the paper starts at (−0.5, 0). So does MushroomRL's, which also integrates with `odeint` and stops
    after 100 steps.
    """

    Settings = CarOnHillSettings

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        settings = self.Settings.read(self, env_info)
        self.spec = SPEC
        self.rng = settings.new_generator()
        self.centre, self.reach = (0.0, 0.0), (0.1, 0.0)  # the box that starts are drawn from
        if isinstance(settings.start, tuple):
            check_fixed_start(self, settings.start)
            self.centre, self.reach = settings.start, (0.0, 0.0)
        elif settings.start == "anywhere":
            self.reach = (EDGE, MAX_SPEED)
        self.position, self.speed = self.centre

    def env_start(self) -> np.ndarray:
        self.position = self.centre[0] + self.reach[0] * (2 * self.rng.random() - 1)
        self.speed = self.centre[1] + self.reach[1] * (2 * self.rng.random() - 1)
        return np.array((self.position, self.speed))

    def env_step(self, action: int) -> tuple[float, np.ndarray, bool]:
        check_action(action, 2)
        p, s, reward = self.position, self.speed, 0.0
        if reward_at(p, s) == 0:
            for _ in range(SUBSTEPS):
                p, s = substep(p, s, FORCE * (2 * action - 1))
            self.position, self.speed, reward = p, s, reward_at(p, s)
        return reward, np.array((p, s)), reward_at(p, s) != 0

    def render(self) -> np.ndarray:
        """The present state as an RGB image."""
        from environments.car_on_hill.picture import draw

        return draw(self.position, self.speed)
