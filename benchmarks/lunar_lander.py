"""The capstone agent with Box2D included, beside the same agent in JAX. Times are one core's processor time."""

import time
from dataclasses import replace
from typing import Any

from agents.neural_expected_sarsa import NeuralExpectedSarsa
from benchmarks.timing import PEER_PYTHON, Row, run_peer
from environments.lunar_lander import LunarLander
from experiments import Experiment, Measure

BLOCK, BLOCKS = 30_000, 6  # 180,000 steps are about 300 episodes


def clock(agent: Any, environment: Any) -> float:
    return time.process_time()


def measure() -> list[Row]:
    experiment = Experiment(
        LunarLander, NeuralExpectedSarsa, agent_info={"tau": 0.001}, runs=1, total_steps=BLOCK * BLOCKS
    )
    replace(experiment, total_steps=1000).run(workers=1)  # compiles
    began = time.process_time()
    [times] = replace(experiment, measures={"clock": Measure(clock, BLOCK)}).run(workers=1).measures["clock"].tolist()
    peer = run_peer("lander_agent_jax", BLOCK, python=PEER_PYTHON)["steps_per_s"]
    name, late = f"JAX, first {BLOCK:,} steps", BLOCK * (BLOCKS - 1)
    return [
        Row(f"Lunar Lander agent, first {BLOCK:,} steps", "steps/s", BLOCK / (times[0] - began), name, peer, "2.5×"),
        # Adam's moments would be denormal by now, if they were allowed to.
        Row(
            f"Lunar Lander agent, after {late:,} steps", "steps/s", BLOCK / (times[-1] - times[-2]), name, peer, "2.5×"
        ),
    ]
