"""Classes in the style of the course's notebooks, with only the mark added, beside the same classes as Python."""

import os
import subprocess
import sys
import warnings
from dataclasses import replace
from tempfile import TemporaryDirectory

from benchmarks.timing import ROOT, Row, seconds, steps_per_second
from experiments import Experiment
from rlglue import compiled

# The name of a pair in tests/styles, what it is, the steps in a run, and the ratio wanted.
PAIRS = (
    ("cliff_q_learning", "Q-learning on the cliff", 200_000, "50×; aim 100×"),
    ("tile_sarsa", "Sarsa with tiles3 on Mountain Car", 100_000, "50×; aim 100×"),
    ("dyna_q", "Dyna-Q with a dict model", 10_000, "25×; aim 50×"),
    ("epsilon_greedy", "an ε-greedy bandit", 200_000, ""),
    ("actor_critic", "actor-critic with tileswrap", 30_000, ""),
    ("capstone", "the capstone's network of dicts", 3_000, ""),
    ("dqn", "a small DQN in NumPy", 10_000, ""),
)


def experiment_of(name: str, steps: int) -> Experiment:
    sys.path.append(str(ROOT / "tests"))
    environment, agent, env_info, agent_info = __import__("styles").PAIRS[name]
    pair = compiled(environment), compiled(agent)
    return Experiment(*pair, env_info=env_info, agent_info=agent_info, runs=5, total_steps=steps)


def first_compile(name: str) -> float:
    """From an empty cache in a new process, with the comparison of modes."""
    with TemporaryDirectory() as folder:
        variables = os.environ | {"NUMBA_CACHE_DIR": folder}
        return float(subprocess.check_output([sys.executable, "-m", __name__, name], cwd=ROOT, env=variables))


def measure() -> list[Row]:
    rows = []
    for name, what, steps, target in PAIRS:
        experiment = experiment_of(name, steps)
        plain = steps_per_second(replace(experiment, runs=1), 1, compiled=False)
        rows.append(Row(what, "steps/s", steps_per_second(experiment), "as Python", plain, target))
    slowest = max(first_compile(name) for name, _, _, target in PAIRS if target)
    return [*rows, Row("the slowest first compile of the first three", "s", slowest, target="under 8")]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(seconds(experiment_of(sys.argv[1], 10).train, 1))
