"""What the gridworlds share: their rules as tables, and the steps, the model and the picture that follow from those."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from environments.common import check_action
from environments.maze.maps import MOVES
from rlglue import BaseEnvironment, Model, Spec, compiled
from rlglue.seeds import generator_of


@dataclass(frozen=True, eq=False)
class Grid:
    """The rules of a gridworld. Cells are numbered row by row from the top left.

    Attributes:
        walls: The cells that the agent never stands on, shape (rows, columns).
        goals: For each cell, whether entering it ends the episode.
        starts: The cells in which an episode may start, all equally likely.
        moves: Where an action leads, shape (cells, actions, outcomes). The outcomes are equally likely.
        rewards: What it pays, in the same shape.
        headings: The direction of each action, as (row, column).
        labels: A short text for some cells of the picture.
    """

    walls: np.ndarray
    goals: np.ndarray
    starts: np.ndarray
    moves: np.ndarray
    rewards: np.ndarray
    headings: tuple[tuple[int, int], ...] = MOVES
    labels: tuple[tuple[int, str], ...] = ()

    @functools.cached_property
    def model(self) -> Model:
        """Goals and walls have no actions."""
        is_live = ~self.walls.ravel() & ~self.goals
        probabilities = np.broadcast_to(is_live[:, None, None] / self.moves.shape[2], self.moves.shape)
        next_states = np.where(self.goals[self.moves], Model.END, self.moves)
        start = np.bincount(self.starts, minlength=self.walls.size) / len(self.starts)
        return Model(probabilities, self.rewards, next_states, start)

    def draw(self, cell: int, agent: Any = None) -> np.ndarray:
        from environments.maze.picture import draw

        q = None if agent is None else np.array([agent.action_values(state) for state in range(self.walls.size)])
        labels = self.labels + (((int(self.starts[0]), "S"),) if len(self.starts) == 1 else ())
        return draw(self.walls, labels, self.goals, cell, q, self.headings)


def open_moves(shape: tuple[int, int], headings: tuple[tuple[int, int], ...] = MOVES, up: Any = 0) -> np.ndarray:
    """The cell that each heading leads to where only the edges block, shape (cells, actions).

    `up` is a further push, in rows, for each column that is left.
    """
    row, column = np.indices(shape)
    targets = [np.ravel_multi_index((row + down - up, column + right), shape, mode="clip") for down, right in headings]
    return np.stack(targets, axis=-1).reshape(-1, len(headings))


@compiled(checked=False)
class GridEnvironment(BaseEnvironment):
    """An environment that plays by a `Grid`. A subclass supplies `grid`, and calls `lay_out` in `env_init`."""

    def grid(self) -> Grid:
        """The rules, which all runs with the same settings share."""
        raise NotImplementedError

    def lay_out(self, discount: float, seed: int | None) -> None:
        grid = self.grid()
        # Copies, so that no run can change another's.
        self.moves, self.rewards = grid.moves.copy(), grid.rewards.copy()
        self.goals, self.starts = grid.goals.copy(), grid.starts.copy()
        num_states, self.num_actions, self.num_outcomes = grid.moves.shape
        self.spec = Spec(num_actions=self.num_actions, num_states=num_states, discount=discount)
        self.rng = generator_of(seed) if self.num_outcomes > 1 or len(self.starts) > 1 else None
        self.cell = int(self.starts[0])

    def env_start(self) -> int:
        self.cell = int(self.starts[self.pick(len(self.starts))])
        return self.cell

    def env_step(self, action: int) -> tuple[float, int, bool]:
        check_action(action, self.num_actions)
        outcome = self.pick(self.num_outcomes)
        reward = float(self.rewards[self.cell, int(action), outcome])
        self.cell = int(self.moves[self.cell, int(action), outcome])
        return reward, self.cell, bool(self.goals[self.cell])

    def pick(self, choices: int) -> int:
        return 0 if self.rng is None else int(self.rng.integers(choices))

    def model(self) -> Model:
        return self.grid().model

    def render(self, agent: Any = None) -> np.ndarray:
        """The present state as an RGB image. Given an agent with `action_values`, also its values and greedy policy."""
        return self.grid().draw(self.cell, agent)
