"""Small and large inputs that nothing was tuned to, through `Experiment` on one core."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from agents import DynaQ, ExpectedSarsa, NeuralExpectedSarsa, QLearning
from benchmarks.timing import Row, seconds, steps_per_second
from environments import Maze, MountainCar
from experiments import Experiment
from rlglue import BaseEnvironment, Spec, compiled


@compiled
class Drift(BaseEnvironment):
    """A point that wanders in a cube of any dimension, with any number of actions, written as a user would."""

    def env_init(self, env_info: dict[str, Any]) -> None:
        dimensions = env_info["dimensions"]
        self.spec = Spec(num_actions=env_info["actions"], low=(-1,) * dimensions, high=(1,) * dimensions)
        self.point = np.zeros(dimensions)
        self.rng = np.random.default_rng(env_info["seed"])

    def env_start(self) -> np.ndarray:
        self.point[:] = 0
        return self.point.copy()

    def env_step(self, action: int) -> tuple[float, np.ndarray, bool]:
        self.point[action % len(self.point)] += 0.4 * (self.rng.random() - 0.5)
        return -1.0, self.point.copy(), math.fabs(self.point[action % len(self.point)]) > 1


def measure() -> list[Row]:
    car = Experiment(MountainCar, ExpectedSarsa, runs=4, total_steps=200_000)
    greedy = {"alpha": 0.5, "epsilon": 0.0, "initial_weights": (-0.001, 0.0)}
    roomy = greedy | {"iht_size": 2**20}
    settings: dict[str, dict[str, Any]] = {
        **{f"num_tilings={count}": {"num_tilings": count} for count in (1, 8, 32, 128)},
        "ε = 0.1": {"epsilon": 0.1},
        "a table filled on first visit": {"iht_size": 647},
        "replacing traces, λ = 0.9": {"lambda_": 0.9},
        "true online traces, λ = 0.9": {"lambda_": 0.9, "trace": "true_online"},
    }
    cases = {f"Mountain Car, {name}": replace(car, agent_info=roomy | info) for name, info in settings.items()}
    gaussians = greedy | {"features": "rbf", "alpha": 0.1, "gamma": 0.99}
    cases["Mountain Car, Gaussian features"] = replace(car, agent_info=gaussians)
    for dimensions, actions in ((2, 3), (4, 3), (8, 3), (2, 18)):
        cases[f"a user's environment, {dimensions} dimensions, {actions} actions"] = replace(
            car,
            environment=Drift,
            env_info={"dimensions": dimensions, "actions": actions},
            agent_info=roomy | {"num_tiles": 4, "epsilon": 0.1, "gamma": 1.0},
        )
    for side in (20, 200):
        maze = "\n".join(["S" + "." * (side - 1), *["." * side] * (side - 2), "." * (side - 1) + "G"])
        for agent in (QLearning, DynaQ):
            cases[f"{agent.__name__}, a {side} × {side} maze"] = replace(
                car, environment=Maze, agent=agent, env_info={"layout": maze}, agent_info={"epsilon": 0.1}
            )
    cases["episodes of one step"] = replace(car, max_steps=1, runs=1)
    rows = [Row(name, "ns/step", 1e9 / steps_per_second(experiment)) for name, experiment in cases.items()]
    for plain in (ExpectedSarsa, NeuralExpectedSarsa):
        rate = steps_per_second(replace(car, agent=plain, runs=1, total_steps=500), compiled=False)
        rows.append(Row(f"{plain.__name__} on Mountain Car as plain Python", "µs/step", 1e6 / rate))
    for runs in (1, 5000):
        work = partial(Experiment(MountainCar, ExpectedSarsa, runs=runs, episodes=1).run, workers=1)
        rows.append(Row(f"runs of one episode: {runs:,}", "µs/run", 1e6 * seconds(work) / runs))
    return rows
