"""One step of Gymnasium's LunarLander-v3 without the overhead, which costs as much as Box2D itself.

The world, its bodies, the contacts and the generator are Gymnasium's own. The engine, observation and reward formulas
are those of its `LunarLander.step`, in the same order of operations, so the results agree to the last bit.
"""

import math
from typing import Any

import numpy as np

MATCHES_VERSION = "1.4.0"  # of Gymnasium; with any other, its own step runs
_HALF_WIDTH, _HALF_HEIGHT = 600 / 30 / 2, 400 / 30 / 2


def quick_step(game: Any, action: int) -> tuple[np.ndarray, float, bool]:
    """(observation, shaped reward, terminated), for the unwrapped environment with discrete actions and no wind."""
    hull, random = game.lander, game.np_random.random
    along, across = (2 * random() - 1) / 30, (2 * random() - 1) / 30  # the jet's scatter, drawn even if none fires
    cost = 0.0
    if action:
        angle, position = hull.angle, hull.position
        sin, cos = math.sin(angle), math.cos(angle)
        if action == 2:
            reach, cost = 4 / 30 + 2 * along, 0.3
            dx, dy = sin * reach - cos * across, -cos * reach - sin * across
            hull.ApplyLinearImpulse((-dx * 13, -dy * 13), (position.x + dx, position.y + dy), True)
        else:
            reach, cost = 3 * across + (action - 2) * 12 / 30, 0.03
            dx, dy = sin * along - cos * reach, -cos * along - sin * reach
            nozzle = (position.x + dx - sin * 17 / 30, position.y + dy + cos * 14 / 30)
            hull.ApplyLinearImpulse((-dx * 0.6, -dy * 0.6), nozzle, True)
    game.world.Step(1 / 50, 180, 60)

    position, velocity, angle = hull.position, hull.linearVelocity, hull.angle
    x, y = (position.x - _HALF_WIDTH) / _HALF_WIDTH, (position.y - (game.helipad_y + 18 / 30)) / _HALF_HEIGHT
    u, v = velocity.x * _HALF_WIDTH / 50, velocity.y * _HALF_HEIGHT / 50
    first, second = game.legs[0].ground_contact, game.legs[1].ground_contact
    observation = np.array((x, y, u, v, angle, 20 * hull.angularVelocity / 50, first, second), np.float32)

    potential = -100 * math.sqrt(x * x + y * y) - 100 * math.sqrt(u * u + v * v) - 100 * abs(angle)
    potential = potential + 10 * first + 10 * second
    reward, game.prev_shaping = float(potential - game.prev_shaping - cost), potential
    if not hull.awake:
        return observation, 100.0, True
    if game.game_over or abs(x) >= 1:
        return observation, -100.0, True
    return observation, reward, False
