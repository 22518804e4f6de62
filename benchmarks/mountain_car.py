"""The headline: the Mountain Car assignment, 50 runs of 200 episodes."""

import subprocess
import sys
from dataclasses import replace
from tempfile import TemporaryDirectory

from benchmarks.timing import PEER_PYTHON, ROOT, Row, command_seconds, run_peer, steps_per_second
from experiments.harness.classes import find_class
from experiments.mountain_car import DEFAULT

PEAK = """
import resource, sys, dataclasses, experiments.mountain_car as study
dataclasses.replace(study.DEFAULT, runs=2, episodes=None, total_steps={steps}, agent_info={{"epsilon": 1}}).run()
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))
"""


def peak_megabytes(steps: int) -> float:
    # Through a shell, because a direct child starts with its parent's peak.
    command = ["sh", "-c", '"$0" -c "$1"; true', sys.executable, PEAK.format(steps=steps)]
    return float(subprocess.run(command, capture_output=True, check=True).stdout)


def measure() -> list[Row]:
    one, two = (steps_per_second(DEFAULT, 15, workers=workers) for workers in (1, 2))
    numba, jax = run_peer("mountain_car_numba", python=PEER_PYTHON), run_peer("mountain_car_jax", python=PEER_PYTHON)
    own = replace(DEFAULT, agent=find_class(str(ROOT / "examples/my_agent.py"), "agent"), agent_info={})
    own_plain = steps_per_second(replace(own, runs=1), 1, compiled=False)
    with TemporaryDirectory() as folder:
        cold, *warm = (command_seconds("study mountaincar", folder, f"{folder}/cache") for _ in range(4))
    return [
        Row(
            "`DEFAULT.run(workers=1)`", "steps/s", one, "hard-coded Numba loop", numba["steps_per_s"], "0.75×; aim 1.1×"
        ),
        Row("the same", "steps/s", one, "fused JAX program", jax["steps_per_s"], "aim 2×"),
        Row("`DEFAULT.run(workers=2)`", "steps/s", two, "one worker", one, "1.8×"),
        Row("a user's `@compiled` agent", "steps/s", steps_per_second(own), "as plain Python", own_plain, "50×"),
        Row("`rlglue study mountaincar`, warm", "s", sorted(warm)[1], target="about 5"),
        Row("the same when it must compile", "s", cold, target="warm + 15"),
        Row("peak memory, 2 runs of 10⁵ steps", "MB", peak_megabytes(10**5), target="under 300"),
        Row("peak memory, 2 runs of 10⁸ steps", "MB", peak_megabytes(10**8), target="flat"),
    ]
