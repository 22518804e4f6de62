"""Mountain Car: Sutton and Barto, 2nd edition, Example 10.1."""

import math

import numpy as np

LEFT, GOAL, MAX_SPEED = -1.2, 0.5, 0.07
THROTTLES = (-1, 0, 1)


class MountainCar:
    """A state is the array (position, velocity). Every step pays -1, the last one too."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def env_start(self) -> np.ndarray:
        self.position, self.velocity = self.rng.uniform(-0.6, -0.4), 0.0
        return np.array((self.position, self.velocity))

    def env_step(self, throttle: int) -> tuple[float, np.ndarray, bool]:
        """The reward, the next state, and whether the episode has ended."""
        velocity = self.velocity + 0.001 * throttle - 0.0025 * math.cos(3 * self.position)
        self.velocity = min(max(velocity, -MAX_SPEED), MAX_SPEED)
        self.position = min(self.position + self.velocity, GOAL)
        if self.position < LEFT:
            self.position, self.velocity = LEFT, 0.0
        return -1.0, np.array((self.position, self.velocity)), self.position >= GOAL
