"""One run, move by move, for the trace and the viewer. Its numbers are those of the experiment's run 0."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from experiments.harness.execution.experiment_runner import ExperimentRunner, initialise
from experiments.harness.execution.preflight import check_settings
from experiments.harness.experiment import Experiment
from experiments.harness.seeding import global_generators, global_generators_restored, seeds_of
from rlglue.loop import UNLIMITED, Loop, stepwise


class Move(NamedTuple):
    """A move's number from 1, the state before it, its direction (−1, 0 or +1), and what came of it."""

    number: int
    observation: tuple[float, float]
    action: int
    reward: float
    victory: bool


class Games:
    """An agent and its car, which play one game after another.

    Attributes:
        car: The environment, always up to date.
        niter: The most moves in a game.
    """

    def __init__(self, car: Any, agent: Any, niter: int, compiled: bool) -> None:
        self.car, self.niter = car, niter
        self.loop = stepwise(Loop(car, agent), compiled)

    def start(self) -> Iterator[Move]:
        """Place the car now. Each move is made when it is asked for."""
        self.loop.begin()
        return self._moves()

    def _moves(self) -> Iterator[Move]:
        loop, car = self.loop, self.car
        while not loop.over:
            observation, action = (car.position, car.velocity), loop.action
            loop.play(1, self.niter)
            reward = car.victory_reward if loop.terminal else car.step_reward
            yield Move(loop.steps, observation, int(action) - 1, reward, loop.terminal)


@contextmanager
def games_of(experiment: Experiment, compiled: bool = True) -> Iterator[Games]:
    """The pair of the experiment's run 0, seeded as there."""
    seeds = seeds_of(experiment.seed, 0)
    with global_generators_restored():
        check_settings(ExperimentRunner(experiment, compiled=False))
        with global_generators(seeds):
            car, agent = initialise(experiment, seeds)
            yield Games(car, agent, experiment.max_steps or UNLIMITED, compiled)
            agent.agent_cleanup()
