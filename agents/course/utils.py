"""The course has two modules of this name: Mountain Car's `argmax`, and the sensors of the lander's reward."""

from collections.abc import Sequence

import numpy as np

# The assignment has no physics. Its "action" is the number of a case, from 1: (velocity, angle, position, fuel).
_CASES = (
    ((12, 15), 0, (10, 100), 10),  # in flight
    ((10, 10), 15, (50, 0), 20),  # tilted
    ((0, 0), 0, (50, 0), 5),  # landed
    ((12, 15), 0, (50, 20), 0),  # out of fuel
    ((0, 0), 0, (2, 0), 10),  # off the zone
)


def argmax(q_values: Sequence[float]) -> int:
    """The index of a highest value. The global generator breaks ties."""
    top = -np.inf
    ties: list[int] = []
    for action in range(len(q_values)):
        if q_values[action] > top:
            top, ties = q_values[action], []
        if q_values[action] == top:
            ties.append(action)
    return np.random.choice(ties)


def get_velocity(action: int) -> tuple[int, int]:
    return _CASES[action - 1][0]


def get_angle(action: int) -> int:
    return _CASES[action - 1][1]


def get_position(action: int) -> tuple[int, int]:
    return _CASES[action - 1][2]


def get_fuel(action: int) -> int:
    return _CASES[action - 1][3]


def get_landing_zone() -> tuple[int, int]:
    return 50, 0
