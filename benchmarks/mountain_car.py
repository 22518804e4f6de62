"""The headline: the Mountain Car assignment, 50 runs of 200 episodes."""

import math
import os
import subprocess
import sys
from dataclasses import replace
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.timing import PEER_PYTHON, ROOT, Row, command_seconds, run_peer, steps_per_second
from experiments import Experiment
from experiments.harness.classes import find_class
from experiments.mountain_car import BEST, DEFAULT, TUNED
from rlglue.compiler import variants

PEAK = """
import resource, sys, dataclasses, experiments.mountain_car as study
dataclasses.replace(study.DEFAULT, runs=2, episodes=None, total_steps={steps}, agent_info={{"epsilon": 1}}).run()
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))
"""


def peak_megabytes(steps: int) -> float:
    # Through a shell, because a direct child starts with its parent's peak.
    command = ["sh", "-c", '"$0" -c "$1"; true', sys.executable, PEAK.format(steps=steps)]
    return float(subprocess.run(command, capture_output=True, check=True).stdout)


def headline() -> tuple[float, float, float]:
    """The rates on one worker and on two, and on one again once the sizes are compiled in."""
    with TemporaryDirectory() as folder, patch.dict(os.environ, NUMBA_CACHE_DIR=folder):  # it holds no variant yet
        with patch.object(variants, "PATIENCE", math.inf):
            one, two = (steps_per_second(DEFAULT, 15, workers=workers) for workers in (1, 2))
        with patch.object(variants, "PATIENCE", 0):
            return one, two, steps_per_second(DEFAULT, 15)


def beside_its_loop(name: str, experiment: Experiment) -> Row:
    with patch.object(variants, "PATIENCE", math.inf):
        ours = steps_per_second(experiment)
    peer = run_peer("mountain_car_tuned_numba", name, python=PEER_PYTHON)["steps_per_s"]
    return Row(f"the {name} settings", "steps/s", ours, "hard-coded Numba loop", peer, "0.9×")


def measure() -> list[Row]:
    one, two, sized = headline()
    numba, jax = (run_peer(f"mountain_car_{name}", python=PEER_PYTHON)["steps_per_s"] for name in ("numba", "jax"))
    own = replace(DEFAULT, agent=find_class(str(ROOT / "examples/my_agent.py"), "agent"), agent_info={})
    own_plain = steps_per_second(replace(own, runs=1), 1, compiled=False)
    with TemporaryDirectory() as folder:
        cold, *warm = (command_seconds("study mountaincar", folder, f"{folder}/cache") for _ in range(4))
    return [
        Row("`DEFAULT.run(workers=1)`", "steps/s", one, "hard-coded Numba loop", numba, "0.75×; aim 1.1×"),
        Row("the same", "steps/s", one, "fused JAX program", jax, "aim 2×"),
        Row("the same, once its sizes are compiled in", "steps/s", sized, "fused JAX program", jax, "aim 2×"),
        Row("`DEFAULT.run(workers=2)`", "steps/s", two, "one worker", one, "1.8×"),
        beside_its_loop("tuned", TUNED),
        beside_its_loop("best", BEST),
        Row("a user's `@compiled` agent", "steps/s", steps_per_second(own), "as plain Python", own_plain, "50×"),
        Row("`rlglue study mountaincar`, warm", "s", sorted(warm)[1], target="about 5"),
        Row("the same when it must compile", "s", cold, target="warm + 15"),
        Row("peak memory, 2 runs of 10⁵ steps", "MB", peak_megabytes(10**5), target="under 300"),
        Row("peak memory, 2 runs of 10⁸ steps", "MB", peak_megabytes(10**8), target="flat"),
    ]
