"""Three of the textbook's figures beside plain NumPy scripts, in steps for each second of processor time."""

import time
from dataclasses import replace

from agents import MonteCarloPrediction
from benchmarks.timing import Row, run_peer
from environments import RandomWalk
from experiments import RMSVE, Experiment
from experiments.textbook import chapter_02, chapter_06

WALK = Experiment(
    RandomWalk, MonteCarloPrediction, env_info={"states": 1000, "jump": 100}, episodes=5000, measures={"error": RMSVE()}
)


def rate(plans: list[Experiment]) -> float:
    """Warm, on one worker, with each run's set-up included."""
    for plan in plans:
        replace(plan, runs=1).run(workers=1)
    began = time.process_time()
    steps = sum(plan.run(workers=1).total("steps").sum() for plan in plans)
    return steps / (time.process_time() - began)


def measure() -> list[Row]:
    bandits = [
        plan.varied({setting: best})
        for (plan, setting, _), best in zip(chapter_02.METHODS.values(), (1 / 16, 0.25, 1.0, 1.0), strict=True)
    ]
    interim, asymptotic = (
        [replace(chapter_06.PHASES[phase], agent=agent, runs=runs) for agent in chapter_06.METHODS.values()]
        for phase, runs in (("interim", 1000), ("asymptotic", 3))
    )
    bases = {"polynomial": 1e-4, "fourier": 5e-5}
    walks = [WALK.varied({"features": basis, "order": 10, "alpha": alpha}) for basis, alpha in bases.items()]
    peers = {name: run_peer("textbook_numpy", name, runs) for name, runs in (("2.6", 10), ("6.3", 5), ("9.5", 1))}
    rows = [
        ("2.6", "four bandit methods, runs of 1,000 steps", bandits),
        ("6.3", "three methods on the cliff, runs of 100 episodes", interim),
        ("6.3", "the same, runs of 100,000 episodes", asymptotic),
        ("9.5", "two bases of order 10, with the error after each episode", walks),
    ]
    return [
        Row(f"Figure {name}: {what}", "steps/s", rate(plans), "plain NumPy", peers[name]["steps_per_second"], "100×")
        for name, what, plans in rows
    ]
