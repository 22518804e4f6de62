"""The book's first two gridworlds: Sutton and Barto, 2nd edition, Examples 3.5 and 4.1."""

import functools
from typing import Any, Literal

import numpy as np
from pydantic import Field

from environments.maze.grid import Grid, GridEnvironment, open_moves
from rlglue import compiled
from rlglue.settings import Settings

JUMPS = (("A", 1, 21, 10.0), ("B", 3, 13, 5.0))  # name, from, to, reward


class GridworldSettings(Settings):
    layout: Literal["5x5", "4x4"] = Field("5x5", description="5x5 is Example 3.5, and 4x4 is Example 4.1.")


@compiled(checked=False)
class Gridworld(GridEnvironment):
    """Two small grids, on which values can be checked by hand.

    Observation: the cell, row × columns + column from the top left.
    Actions: 0, 1, 2, 3 are up, right, down, left.
    Dynamics: deterministic. A move off the grid leaves the agent in place.
    Start: any cell that is not terminal, all equally likely. The book names none.

    5x5: every action in A (row 0, column 1) pays 10 and leads to A′ (row 4, column 1). In B (row 0, column 3) it pays 5
        and leads to B′ (row 2, column 3). Any other move off the grid pays −1, and the rest pay 0. The discount is 0.9.
        The task never ends, so run it with `total_steps`.
    4x4: every step pays −1, with no discount, until the top left or the bottom right corner is entered.
    """

    Settings = GridworldSettings

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        settings = self.Settings.read(self, env_info)
        self.continuing = settings.layout == "5x5"
        self.lay_out(discount=0.9 if self.continuing else 1.0, seed=settings.seed)

    def grid(self) -> Grid:
        return _five_by_five() if self.continuing else _four_by_four()


@functools.cache
def _five_by_five() -> Grid:
    cells = np.arange(25)
    moves = open_moves((5, 5))[..., None]
    rewards = np.where(moves == cells[:, None, None], -1.0, 0.0)
    labels = []
    for name, source, target, reward in JUMPS:
        moves[source], rewards[source] = target, reward
        labels += [(source, name), (target, f"{name}'")]
    return Grid(np.zeros((5, 5), bool), np.zeros(25, bool), cells, moves, rewards, labels=tuple(labels))


@functools.cache
def _four_by_four() -> Grid:
    corners = np.isin(np.arange(16), (0, 15))
    moves = open_moves((4, 4))[..., None]
    return Grid(np.zeros((4, 4), bool), corners, np.flatnonzero(~corners), moves, np.full(moves.shape, -1.0))
