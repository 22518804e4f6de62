"""The settings of the maze study."""

from typing import NamedTuple

from environments.maze.maps import read_map
from experiments.harness.result import Result
from experiments.harness.sweeps import Sweep

BASE = {"epsilon": 0.1, "gamma": 0.95}
PLANNING_STEPS = (0, 5, 50)
KAPPAS = [0.0002, 0.0003, 0.0005, 0.001, 0.002]
EPISODES = 50
LENGTHS = {"blocking": 3000, "shortcut": 6000}  # in steps


class Start(NamedTuple):
    """An initial value, with the step size that goes with it."""

    key: str
    label: str
    initial_value: float
    alpha: float

    @property
    def info(self) -> dict[str, float]:
        return {"initial_value": self.initial_value, "alpha": self.alpha}


STARTS = (
    Start("one", "From one, α = 0.1", 1.0, 0.1),  # the assignment
    Start("zero", "From zero, α = 0.1", 0.0, 0.1),  # the book's Dyna maze
    Start("zero-alpha1", "From zero, α = 1", 0.0, 1.0),  # the book gives no step size for the changing mazes
)


class Contest(NamedTuple):
    """Dyna-Q's results and Dyna-Q+'s sweeps on one maze, by the number of planning steps."""

    plain: dict[int, Result]
    plus: dict[int, Sweep]


def change_step(layout: str) -> int:
    """The number of steps after which the walls move."""
    return int(read_map(layout).changes[0])
