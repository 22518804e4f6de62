"""Planning speed: tabular Dyna against a fused Numba loop and on a larger maze, and linear Dyna against NumPy."""

import json
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from agents import DynaQ, DynaQPlus, LinearDyna
from benchmarks.peers.linear_dyna_numpy import NumpyLinearDyna, mountain_car
from benchmarks.timing import PEER_PYTHON, Row, run_peer, seconds
from environments import Maze, MountainCar
from environments.maze.maps import LAYOUTS
from experiments import Experiment
from experiments.linear_dyna.design import MODEL_START

STEPS, PLANNING_STEPS = 1_000_000, 50
LINEAR_STEPS = 2000
UPDATES = "million updates/s"


def enlarged(layout: str, factor: int) -> str:
    """The map with each cell cut into factor × factor. One start and one goal remain."""
    text = "\n".join("".join(cell * factor for cell in row) for row in layout.split() for _ in range(factor))
    for mark in "SG":
        before, _, after = text.partition(mark)
        text = before + mark + after.replace(mark, ".")
    return text


def measure(clock: Callable[[], float] = time.perf_counter) -> list[Row]:
    return [*_tabular(clock), *_linear(clock)]


def _timed(work: Callable[[], Any], clock: Callable[[], float]) -> tuple[Any, float]:
    return work(), seconds(work, clock=clock)


def _tabular(clock: Callable[[], float]) -> list[Row]:
    millions = STEPS * PLANNING_STEPS / 1e6

    def rate(agent_class: type, layout: str) -> tuple[float, Any, Any]:
        settings = {"planning_steps": PLANNING_STEPS}
        experiment = Experiment(Maze, agent_class, env_info={"layout": layout}, agent_info=settings, total_steps=STEPS)
        (agent, maze), taken = _timed(experiment.train, clock)
        return millions / taken, agent, maze

    small, _, maze = rate(DynaQ, "dyna")
    task = json.dumps(maze.moves[0].tolist()), int(maze.starts[0]), int(np.argmax(maze.distances[0] == 0))
    fused = run_peer("dyna_numba", *task, STEPS, PLANNING_STEPS, python=PEER_PYTHON)["seconds"]
    large, agent, maze = rate(DynaQ, enlarged(LAYOUTS["dyna"], 10))
    coverage = f"100× the cells ({agent.model.num_seen:,} states in the model)"
    return [
        Row(
            "Dyna-Q planning", UPDATES, small, "hand-written Numba loop", millions / fused, "≥ 30, and ≥ 0.8× the peer"
        ),
        Row(f"Dyna-Q planning, {coverage}", UPDATES, large, "ours on the Dyna maze", small, "about 1×"),
        Row("Dyna-Q+ planning", UPDATES, rate(DynaQPlus, "dyna")[0], target="≥ 30"),
    ]


def _linear(clock: Callable[[], float]) -> list[Row]:
    """Both sides start from nothing and take the same number of steps, since a step costs more as F fills in."""
    experiment = Experiment(
        MountainCar, LinearDyna, agent_info={**MODEL_START, "alpha": 0.05}, total_steps=LINEAR_STEPS
    )
    (agent, _), ours = _timed(experiment.train, clock)
    peer = NumpyLinearDyna(agent.features.size, 3, 0.05, agent.gamma, agent.planning_steps)
    theirs = seconds(lambda: mountain_car(peer, LINEAR_STEPS, np.random.default_rng(0)), 1, clock)
    settings = {**MODEL_START, "features": "tiles", "num_tilings": 10, "num_tiles": 31, "iht_size": 10_240}
    sparse = Experiment(MountainCar, LinearDyna, agent_info=settings, total_steps=10 * LINEAR_STEPS)
    (tiled, _), taken = _timed(sparse.train, clock)
    filled = f"{tiled.features.size:,} tiles, F {tiled.model.columns.lengths.sum() / tiled.features.size**2:.2%} full"
    return [
        Row(
            "Linear Dyna planning, 64 Gaussians",
            UPDATES,
            agent.backups / ours / 1e6,
            "plain NumPy",
            peer.backups / theirs / 1e6,
            "≥ 20× the peer",
        ),
        Row(f"Linear Dyna planning, {filled}", UPDATES, tiled.backups / taken / 1e6),
    ]
