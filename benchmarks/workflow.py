"""What measures, evaluation, saved agents and very short runs cost."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from agents import DQN, UCB, ExpectedSarsa, QLearning
from benchmarks.timing import Row, seconds, steps_per_second
from environments import Bandit, CartPole, CliffWalking, MountainCar
from experiments import Experiment, Measure, evaluate, load_agent, save_agent

DELTA = {"delta": Measure(lambda agent, environment: agent.delta, every=1)}


def recording(environment: type, agent: type) -> Row:
    job = Experiment(environment, agent, total_steps=300_000, runs=10)
    with_it, without = (1e9 / steps_per_second(plan, 7) for plan in (replace(job, measures=DELTA), job))
    return Row(
        f"`delta` on every step, {agent.__name__} on {environment.__name__}",
        "ns/step",
        with_it,
        "no measure",
        without,
        "under 1.5×",
    )


def run_microseconds(job: Experiment, repeats: int = 5) -> float:
    replace(job, runs=2).run(workers=1)
    return 1e6 * seconds(lambda: job.run(workers=1), repeats) / job.runs


def evaluation_rate(compiled: bool, episodes: int) -> float:
    agent, _ = Experiment(MountainCar, ExpectedSarsa, episodes=200).train()
    steps = evaluate(agent, MountainCar, episodes=episodes, compiled=compiled).steps.sum()
    return steps / seconds(lambda: evaluate(agent, MountainCar, episodes=episodes, compiled=compiled))


def round_trip_milliseconds() -> float:
    agent, _ = Experiment(CartPole, DQN, total_steps=20_000).train()
    with TemporaryDirectory() as folder:
        file = Path(folder, "agent.npz")
        return 1000 * (seconds(lambda: save_agent(agent, file)) + seconds(lambda: load_agent(file)))


def measure() -> list[Row]:
    bandit = Experiment(Bandit, UCB, total_steps=1, runs=5000)
    car = replace(bandit, environment=MountainCar, agent=ExpectedSarsa)
    few = run_microseconds(bandit)
    return [
        recording(MountainCar, ExpectedSarsa),
        recording(CliffWalking, QLearning),
        Row("a run of one step, UCB on a bandit", "µs", few, target="under 100"),
        Row(
            "the same in a job of 100,000 runs",
            "µs",
            run_microseconds(replace(bandit, runs=100_000), 1),
            "5,000 runs",
            few,
            "1×",
        ),
        Row("a run of one step, with tiles on Mountain Car", "µs", run_microseconds(car)),
        Row(
            "`evaluate` on Mountain Car",
            "steps/s",
            evaluation_rate(True, 2000),
            "as Python",
            evaluation_rate(False, 20),
        ),
        Row("saving and loading a DQN with its replay", "ms", round_trip_milliseconds()),
    ]
