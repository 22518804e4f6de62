"""Each family of agents and environments at a small size and at a large one, which nothing was tuned to."""

import time
import warnings
from functools import partial
from typing import Any

import agents
import environments
from benchmarks.timing import Row, seconds
from experiments import Experiment


def open_maze(side: int) -> str:
    return "\n".join(["S" + "." * (side - 1), *["." * side] * (side - 2), "." * (side - 1) + "G"])


MAZE_AGENTS = "QLearning DoubleQLearning NStepSarsa TreeBackup MonteCarloControl PrioritisedSweeping DynaQ Reinforce"
WALK_AGENTS = "TD TDC EmphaticTD MonteCarloPrediction OfflineLambdaReturn"
# The agents, the environment, and its setting with a small and a large value.
CASES: tuple[tuple[str, str, str, Any, Any], ...] = (
    ("EpsilonGreedyBandit UCB GradientBandit", "Bandit", "num_arms", 10, 1000),
    (WALK_AGENTS, "RandomWalk", "states", 19, 9999),
    (f"{MAZE_AGENTS} ActorCritic", "Maze", "layout", 10, 200),
    ("QLearning", "Gambler", "goal", 100, 2000),
    ("QLearning", "CarRental", "max_cars", 10, 30),
    ("QLearning", "RandomTask", "branching", 1, 100),
    ("DifferentialSarsa", "AccessControl", "num_servers", 10, 100),
    ("DifferentialSarsa", "ParkingWorld", "num_spaces", 10, 300),
)


def nanoseconds(agent: str, environment: str, setting: str, size: Any) -> float:
    """A step's share of the processor time of one run, with its set-up. Episodes are cut off at 200 steps."""
    info = {setting: open_maze(size) if setting == "layout" else size}
    pair = getattr(environments, environment), getattr(agents, agent)
    job = Experiment(*pair, env_info=info, runs=1, total_steps=100_000, max_steps=200)
    return 1e9 * seconds(partial(job.run, workers=1), 3, time.process_time) / 100_000  # the median has no compiling


def row(agent: str, environment: str, setting: str, small: Any, large: Any) -> Row:
    with warnings.catch_warnings(action="ignore"):
        few, many = (nanoseconds(agent, environment, setting, size) for size in (small, large))
    name = "side" if setting == "layout" else setting
    return Row(f"{agent} on {environment}, {name} {large:,}", "ns/step", many, f"{name} {small}", few)


def measure() -> list[Row]:
    return [row(agent, *case) for names, *case in CASES for agent in names.split()]
