"""What measures, evaluation and very short runs cost."""

from dataclasses import replace

from agents import UCB, ExpectedSarsa, QLearning
from benchmarks.timing import Row, seconds, steps_per_second
from environments import Bandit, CliffWalking, MountainCar
from experiments import Experiment, Measure, evaluate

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


def run_microseconds(job: Experiment, repeats: int = 5, workers: int = 1) -> float:
    replace(job, runs=2).run(workers=1)
    return 1e6 * seconds(lambda: job.run(workers=workers), repeats) / job.runs


def evaluation_rate(compiled: bool, episodes: int) -> float:
    agent, _ = Experiment(MountainCar, ExpectedSarsa, episodes=200).train()
    steps = evaluate(agent, MountainCar, episodes=episodes, compiled=compiled).steps.sum()
    return steps / seconds(lambda: evaluate(agent, MountainCar, episodes=episodes, compiled=compiled))


def measure() -> list[Row]:
    bandit = Experiment(Bandit, UCB, total_steps=1, runs=5000)
    few, many = run_microseconds(bandit), run_microseconds(replace(bandit, runs=100_000), 1)
    one, two = (run_microseconds(replace(bandit, total_steps=1000), workers=workers) for workers in (1, 2))
    judged, as_python = evaluation_rate(True, 2000), evaluation_rate(False, 20)
    return [
        Row("a run of one step, UCB on a bandit", "µs", few, target="under 100"),
        Row("the same in a job of 100,000 runs", "µs", many, "5,000 runs", few, "1×"),
        Row("a run of 1,000 steps, two workers", "µs", two, "one worker", one, "1×"),
        recording(MountainCar, ExpectedSarsa),
        recording(CliffWalking, QLearning),
        Row("`evaluate` on Mountain Car", "steps/s", judged, "as Python", as_python),
    ]
