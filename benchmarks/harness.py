"""What the glue, the sweep and storage cost."""

import time
from dataclasses import replace
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from agents import ExpectedSarsa, QLearning
from benchmarks.peers.course_glue import CourseGlue
from benchmarks.timing import Row, seconds, steps_per_second
from environments import CliffWalking, MountainCar
from experiments import sweep
from experiments.mountain_car import DEFAULT
from rlglue import BaseAgent, BaseEnvironment, RLGlue

EPISODES, LENGTH = 1000, 200


class Corridor(BaseEnvironment):
    """As little work as an environment can do, so that the glue is most of the time."""

    def env_start(self) -> int:
        self.cell = 0
        return 0

    def env_step(self, action: int) -> tuple[float, int, bool]:
        self.cell += action
        return -1.0, self.cell, self.cell == LENGTH


class Forward(BaseAgent):
    def agent_start(self, observation: int) -> int:
        return 1

    def agent_step(self, reward: float, observation: int) -> int:
        return 1


def whole_episodes(glue: Any) -> None:
    for _ in range(EPISODES):
        glue.rl_episode(0)


def by_hand(glue: Any) -> None:
    for _ in range(EPISODES):
        glue.rl_start()
        while not glue.rl_step()[3]:
            pass


def glue_rate(cls: Any, drive: Any) -> float:
    glue = cls(Corridor, Forward)
    glue.rl_init({}, {})
    return EPISODES * LENGTH / seconds(partial(drive, glue), 9)


def compiled_step(environment: type, agent: type) -> Row:
    glue = RLGlue(environment, agent)
    glue.rl_init({"seed": 0}, {"seed": 0})
    glue.rl_start()

    def steps() -> None:
        for _ in range(10_000):
            if glue.rl_step()[3]:
                glue.rl_start()

    what = f"compiled `rl_step`, {agent.__name__} on {environment.__name__}"
    return Row(what, "µs", 1e6 * seconds(steps, 9) / 10_000, target="under 2")


def sweep_rate() -> float:
    with TemporaryDirectory() as folder:
        began = time.perf_counter()
        found = sweep(replace(DEFAULT, runs=30), {"alpha": np.linspace(0.09, 0.11, 100)}, store=folder)
        elapsed = time.perf_counter() - began
    return sum(result.summary()["steps"] for result in [found.result, *(row.result for row in found.rows)]) / elapsed


def measure() -> list[Row]:
    single = steps_per_second(DEFAULT, 9, workers=None)
    return [
        *(
            Row(
                f"plain classes, {how}",
                "steps/s",
                glue_rate(RLGlue, drive),
                "the course's glue",
                glue_rate(CourseGlue, drive),
                "1×",
            )
            for how, drive in (("`rl_episode`", whole_episodes), ("`rl_step`", by_hand))
        ),
        compiled_step(CliffWalking, QLearning),
        compiled_step(MountainCar, ExpectedSarsa),
        Row("a stored sweep of 100 settings × 30 runs", "steps/s", sweep_rate(), "one experiment", single, "0.85×"),
    ]
