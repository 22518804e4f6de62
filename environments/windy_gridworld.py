"""The windy gridworld: Sutton and Barto, 2nd edition, Example 6.5, with Exercises 6.9 and 6.10."""

import functools
from typing import Any

import numpy as np
from pydantic import Field

from environments.maze.grid import Grid, GridEnvironment, open_moves
from environments.maze.maps import MOVES
from rlglue import compiled
from rlglue.settings import Settings

SHAPE = (7, 10)
START, GOAL = 30, 37
WIND = (0, 0, 0, 1, 1, 1, 2, 2, 1, 0)  # upward, in each column
DIAGONALS = ((-1, 1), (1, 1), (1, -1), (-1, -1))


class WindyGridworldSettings(Settings):
    kings_moves: bool = Field(False, description="Add the four diagonal moves (Exercise 6.9).")
    can_stay: bool = Field(False, description="Add a last action that leaves all to the wind (Exercise 6.9).")
    stochastic_wind: bool = Field(False, description="Let the wind vary by a cell either way (Exercise 6.10).")


@compiled(checked=False)
class WindyGridworld(GridEnvironment):
    """A grid of 7 × 10 with a wind that blows upward through its middle.

    Observation: the cell, row × 10 + column from the top left.
    Actions: 0, 1, 2, 3 are up, right, down, left. With `kings_moves`, 4 to 7 are the diagonals, clockwise from up and
        right. With `can_stay`, one more action makes no move.
    Dynamics: the wind of the column that the agent leaves is added to its move, and then the edges stop it. From the
        left the winds are 0 0 0 1 1 1 2 2 1 0. With `stochastic_wind`, a wind that is not 0 is one weaker, as listed,
        or one stronger, each a third of the time.
    Reward: −1 on every step. There is no discount. The shortest way takes 15 steps, or 7 with king's moves.
    Start: row 3, column 0.
    End: a step finishes in row 3, column 7. There is no step cap.
    """

    Settings = WindyGridworldSettings

    def env_init(self, env_info: dict[str, Any] | None = None) -> None:
        settings = self.Settings.read(self, env_info)
        self.variant = (settings.kings_moves, settings.can_stay, settings.stochastic_wind)
        self.lay_out(discount=1.0, seed=settings.seed)

    def grid(self) -> Grid:
        return _grid(*self.variant)


@functools.cache
def _grid(kings_moves: bool, can_stay: bool, stochastic_wind: bool) -> Grid:
    headings = MOVES + (DIAGONALS if kings_moves else ()) + (((0, 0),) if can_stay else ())
    wind = np.array(WIND)
    gusts = (-1, 0, 1) if stochastic_wind else (0,)
    moves = np.stack([open_moves(SHAPE, headings, up=wind + gust * (wind > 0)) for gust in gusts], axis=-1)
    bottom_row = len(moves) - len(WIND)
    return Grid(
        walls=np.zeros(SHAPE, bool),
        goals=np.arange(len(moves)) == GOAL,
        starts=np.array([START]),
        moves=moves,
        rewards=np.full(moves.shape, -1.0),
        headings=headings,
        labels=tuple((bottom_row + column, f"^{strength}") for column, strength in enumerate(WIND) if strength),
    )
