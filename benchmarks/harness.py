"""What the glue, the sweep, storage and the command line cost."""

import time
from dataclasses import replace
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.peers.course_glue import CourseGlue
from benchmarks.timing import Row, command_seconds, seconds, steps_per_second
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


def sweep_rate() -> float:
    with TemporaryDirectory() as folder:
        began = time.perf_counter()
        found = sweep(replace(DEFAULT, runs=30), {"alpha": np.linspace(0.09, 0.11, 100)}, store=folder)
        elapsed = time.perf_counter() - began
    return sum(result.summary()["steps"] for result in [found.result, *(row.result for row in found.rows)]) / elapsed


def measure() -> list[Row]:
    single = steps_per_second(DEFAULT, 9, workers=None)
    few, many = (seconds(replace(DEFAULT, runs=runs, max_steps=5000).run) for runs in (200, 2000))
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
        Row("a stored sweep of 100 settings × 30 runs", "steps/s", sweep_rate(), "one experiment", single, "0.85×"),
        Row("2,000 runs", "s", many, "200 runs", few, "at most 11×"),
        Row("`rlglue --help`", "s", sorted(command_seconds("--help", ".") for _ in range(5))[2], target="0.3"),
    ]
