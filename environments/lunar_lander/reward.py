"""The reward function of the Coursera capstone's first assignment, and how the Box2D lander's state maps to it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

CRASH = -10_000.0
MAX_DESCENT, MAX_DRIFT, MAX_TILT = 3.0, 10.0, 5.0
ZONE_HALF_WIDTH = 10.0  # the course leaves it open; this is the Box2D pad's
FULL_TANK = 100.0
FUEL_USED = (0.0, 0.03, 0.3, 0.03)  # by each action: what the shaped reward charges for it


class LanderState(NamedTuple):
    """The assignment's observation. The angle is in degrees from upright, and the landing zone is at land_x, land_y."""

    vel_x: float
    vel_y: float
    angle: float
    pos_x: float
    pos_y: float
    land_x: float
    land_y: float
    fuel: float


def capstone_reward(state: LanderState) -> tuple[float, bool]:
    """(reward, terminal): the fuel left for a safe landing, −10,000 for a crash or an empty tank in flight, else 0."""
    if state.pos_y > state.land_y:
        return (CRASH, True) if state.fuel <= 0 else (0.0, False)
    crashed = (
        state.vel_y < -MAX_DESCENT
        or abs(state.vel_x) > MAX_DRIFT
        or MAX_TILT < state.angle % 360 < 360 - MAX_TILT
        or abs(state.pos_x - state.land_x) > ZONE_HALF_WIDTH
    )
    return (CRASH if crashed else max(float(state.fuel), 0.0)), True


def from_box2d(before: Sequence[float], after: Sequence[float], down: bool, fuel: float) -> LanderState:
    """The assignment's view of a step between two of Gymnasium's observations.

    Velocities are in metres a second, from before the step, since the ground has already slowed the lander after it.
    The screen is 0 to 100 wide. The terrain is uneven, so the height says only whether the lander is `down`.
    """
    angle, across = math.degrees(after[4]) % 360, 50 + 50 * after[0]
    return LanderState(5 * before[2], 7.5 * before[3], angle, across, 0.0 if down else 1.0, 50.0, 0.0, fuel)
