"""The Dyna mazes: Sutton and Barto, 2nd edition, Examples 8.1 to 8.3 (9.1 to 9.3 in the 1st)."""

import functools
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from environments.common import check_action
from environments.maze.grid import Grid
from environments.maze.maps import MOVES, NO_WAY, moves_among, read_map
from rlglue import BaseEnvironment, Model, Spec, compiled
from rlglue.settings import Settings


class MazeSettings(Settings):
    layout: str | Path = Field("dyna", description="dyna, blocking, shortcut, the path of a text map, or its text.")


@compiled(checked=False)
class Maze(BaseEnvironment):
    """A grid with walls, which may change at given steps of the run.

    Observation: the cell, row × columns + column from the top left. Walls are numbered too, since they may open.
    Actions: 0, 1, 2, 3 are up, right, down, left.
    Dynamics: deterministic. A move into a wall or off the grid leaves the agent in place.
    Reward: 1 on entering a goal, otherwise 0. The discount is the book's 0.95.
    Start: the cell S.
    End: a cell G is entered. There is no step cap.
    Changes: a change after n steps holds from transition n + 1 of the run, also in mid-episode. An agent on whose
        cell a wall appears may walk out but not back in. One that is walled off from every goal is cut off.

    | layout   | shortest path | change            |
    | dyna     | 14            | none              |
    | blocking | 10, then 16   | after 1,000 steps |
    | shortcut | 16, then 10   | after 3,000 steps |

    Namesakes: Zhang's replication of the book changes the walls only between episodes, and so a little late.
    """

    Settings = MazeSettings

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        settings = self.Settings.read(self, env_info)
        self.walls, self.changes, self.starts, self.moves, self.distances = read_map(settings.layout)
        self.spec = Spec(num_actions=len(MOVES), num_states=self.walls[0].size, discount=0.95)
        self.clock = self.stage = 0
        self.cell = int(self.starts[0])

    def env_start(self) -> int:
        self.cell = int(self.starts[self.stage])
        return self.cell

    def env_step(self, action: int) -> tuple[float, int, bool]:
        check_action(action, 4)
        self.cell = int(self.moves[self.stage, self.cell, int(action)])
        terminal = bool(self.distances[self.stage, self.cell] == 0)
        self.clock += 1
        if self.stage < len(self.changes) and self.clock == self.changes[self.stage]:
            self.stage += 1
        if not terminal and self.distances[self.stage, self.cell] == NO_WAY:
            self.truncated = True
        return 1.0 if terminal else 0.0, self.cell, terminal

    @property
    def shortest_path(self) -> int:
        """The fewest steps from the start to a goal, as the walls stand now."""
        return int(self.distances[self.stage, self.starts[self.stage]])

    def grid(self) -> Grid:
        """The rules, as the walls stand now."""
        walls, goals = self.walls[self.stage], self.distances[self.stage] == 0
        return _grid(walls.shape, walls.tobytes(), goals.tobytes(), int(self.starts[self.stage]))

    def model(self) -> Model:
        """The dynamics, as the walls stand now."""
        return self.grid().model

    def render(self, agent: Any = None) -> np.ndarray:
        """The present state as an RGB image. Given an agent with `action_values`, also its values and greedy policy."""
        return self.grid().draw(self.cell, agent)


@functools.lru_cache(8)
def _grid(shape: tuple[int, int], walls: bytes, goals: bytes, start: int) -> Grid:
    """The arrays come as bytes, so that mazes that are alike find the same grid in the cache."""
    is_wall, is_goal = np.frombuffer(walls, bool).reshape(shape), np.frombuffer(goals, bool)
    moves = moves_among(is_wall)[..., None]
    return Grid(is_wall, is_goal, np.array([start]), moves, rewards=is_goal[moves] * 1.0)
