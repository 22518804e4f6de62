"""The puddle world of Sutton (1996), one of the tasks of Figure 12.14 in the textbook."""

import math
from typing import Any

import numpy as np
from pydantic import Field

from environments.common import check_action, check_fixed_start
from rlglue import BaseEnvironment, Spec, compiled
from rlglue.settings import Settings

MOVES = ((0.0, 0.05), (0.05, 0.0), (0.0, -0.05), (-0.05, 0.0))
PUDDLES = ((0.1, 0.75, 0.45, 0.75), (0.45, 0.4, 0.45, 0.8))  # the ends of each centre line: left, bottom, right, top
RADIUS, PENALTY, GOAL = 0.1, 400.0, 1.9
SPEC = Spec(num_actions=4, low=(0.0, 0.0), high=(1.0, 1.0), names=("x", "y"), discount=1)


class PuddleWorldSettings(Settings):
    noise: float = Field(0.01, ge=0, le=1, description="Standard deviation of the noise on each axis.")
    start: tuple[float, float] | None = Field(None, description="A fixed start (x, y); else random.")


@compiled(checked=False)
class PuddleWorld(BaseEnvironment):
    """Walk to the top right corner of a square, and keep out of two puddles.

    Observation: x and y in [0, 1].
    Actions: 0, 1, 2, 3 are up, right, down, left.
    Dynamics: a move of 0.05, plus normal noise with a standard deviation of 0.01 on each axis. The edges block.
    Reward: −1 − 400 × the depth at the place reached. There is no discount. A puddle holds the points within 0.1 of a
        line, from (0.1, 0.75) to (0.45, 0.75) or from (0.45, 0.4) to (0.45, 0.8). Depth is the distance from the edge.
    Start: uniform outside the goal.
    End: x + y ≥ 1.9. There is no step cap.

    Assumptions: the goal and the start are the usual ones, and were not checked against the paper. Where the puddles
    overlap the deeper counts; some programs add the two.
    """

    Settings = PuddleWorldSettings

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        settings = self.Settings.read(self, env_info)
        self.spec = SPEC
        self.rng = settings.new_generator()
        self.noise = settings.noise
        self.random_start = settings.start is None
        self.x, self.y = self.start = settings.start or (0.0, 0.0)
        check_fixed_start(self, self.start)

    def env_start(self) -> np.ndarray:
        self.x, self.y = self.start
        while self.random_start:
            self.x, self.y = self.rng.random(), self.rng.random()
            if self.x + self.y < GOAL:
                break
        return np.array((self.x, self.y))

    def env_step(self, action: int) -> tuple[float, np.ndarray, bool]:
        check_action(action, 4)
        right, up = MOVES[int(action)]
        self.x = min(max(self.x + right + self.noise * self.rng.standard_normal(), 0.0), 1.0)
        self.y = min(max(self.y + up + self.noise * self.rng.standard_normal(), 0.0), 1.0)
        return -1 - PENALTY * depth(self.x, self.y), np.array((self.x, self.y)), self.x + self.y >= GOAL

    def render(self) -> np.ndarray:
        """The present state as an RGB image."""
        from environments.puddle_world.picture import draw

        return draw(complex(self.x, self.y), PUDDLES, RADIUS, GOAL)


def depth(x: float, y: float) -> float:
    """How far a point lies inside a puddle, or 0."""
    nearest = RADIUS
    for left, bottom, right, top in PUDDLES:
        across, up = x - min(max(x, left), right), y - min(max(y, bottom), top)
        nearest = min(nearest, math.sqrt(across * across + up * up))
    return RADIUS - nearest
