"""The cliff: Sutton and Barto, 2nd edition, Example 6.6."""

import functools
from typing import Any

import numpy as np

from environments.maze.grid import Grid, GridEnvironment, open_moves
from rlglue import compiled
from rlglue.settings import Settings

SHAPE = (4, 12)
START, GOAL = 36, 47  # the ends of the bottom row


@compiled(checked=False)
class CliffWalking(GridEnvironment):
    """A grid of 4 × 12 whose shortest way runs along the edge of a cliff.

    Observation: the cell, row × 12 + column from the top left. The agent is never in the cliff's cells, 37 to 46.
    Actions: 0, 1, 2, 3 are up, right, down, left.
    Dynamics: deterministic. A move off the grid leaves the agent in place. One into the cliff leads back to the start,
        and the episode goes on.
    Reward: −100 for a step into the cliff, otherwise −1. There is no discount. The best return is −13.
    Start: the bottom left cell, 36.
    End: the bottom right cell, 47, is entered. There is no step cap.

    Namesakes: Gymnasium's CliffWalking is the same. The course's notebook swaps the actions left and right.
    """

    Settings = Settings

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        self.lay_out(discount=1.0, seed=self.Settings.read(self, env_info).seed)

    def grid(self) -> Grid:
        return _grid()


@functools.cache
def _grid() -> Grid:
    cells = np.arange(np.prod(SHAPE))
    cliff = (cells > START) & (cells < GOAL)
    moves = open_moves(SHAPE)[..., None]
    falls = cliff[moves]
    return Grid(
        walls=cliff.reshape(SHAPE),
        goals=cells == GOAL,
        starts=np.array([START]),
        moves=np.where(falls, START, moves),
        rewards=np.where(falls, -100.0, -1.0),
    )
