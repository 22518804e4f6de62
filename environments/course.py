"""Two of our problems as the course's notebooks number them, and with their settings. `--assignment` uses these."""

from typing import Any

import numpy as np

from rlglue import BaseEnvironment, Spec, compiled

_HEADINGS = ((-1, 0), (0, -1), (1, 0), (0, 1))


@compiled
class CourseCliff(BaseEnvironment):
    """`CliffWalking`, with the settings grid_height and grid_width. Actions 0, 1, 2, 3 are up, left, down, right."""

    def env_init(self, env_info: dict[str, Any]) -> None:
        self.height, self.width = env_info.get("grid_height", 4), env_info.get("grid_width", 12)
        self.spec = Spec(num_actions=4, num_states=self.height * self.width, discount=1)
        self.cell = self.start = (self.height - 1) * self.width

    def env_start(self) -> int:
        self.cell = self.start
        return self.cell

    def env_step(self, action: int) -> tuple[float, int, bool]:
        down, right = _HEADINGS[action]
        row = min(max(self.cell // self.width + down, 0), self.height - 1)
        column = min(max(self.cell % self.width + right, 0), self.width - 1)
        self.cell, goal = row * self.width + column, self.start + self.width - 1
        if self.start < self.cell < goal:
            return -100.0, self.env_start(), False
        return -1.0, self.cell, self.cell == goal


@compiled
class CourseWalk(BaseEnvironment):
    """The steered `RandomWalk` with jumps of up to 100. Its states count from 1, which no spec can say."""

    def env_init(self, env_info: dict[str, Any]) -> None:
        self.left = env_info.get("left_terminal_state", 0)
        self.right = env_info.get("right_terminal_state", env_info.get("num_states", 500) + 1)
        self.state = self.start = env_info.get("start_state", (self.left + self.right) // 2)
        self.rng = np.random.default_rng(env_info.get("seed"))

    def env_start(self) -> int:
        self.state = self.start
        return self.state

    def env_step(self, action: int) -> tuple[float, int, bool]:
        if action not in (0, 1):
            raise ValueError("The walk's actions are 0 and 1.")
        jump = (2 * int(action) - 1) * int(self.rng.integers(1, 101))
        self.state = min(max(self.state + jump, self.left), self.right)
        reward = float(self.state == self.right) - float(self.state == self.left)
        return reward, self.state, reward != 0
