"""The intrinsic-reward testbed through the whole harness, beside NumPy vectorised over 200 runs."""

from dataclasses import replace
from functools import partial

from agents.gradient_bandit import GradientBandit
from benchmarks.timing import Row, run_peer, seconds
from environments.prediction.reconstruction import PROBLEMS
from environments.prediction_targets import PredictionTargets
from experiments import Experiment

RUNS, STEPS = 200, 50_000


def measure() -> list[Row]:
    rows = []
    for problem in ("drifter_distractor", "jumpy"):
        experiment = Experiment(
            PredictionTargets, GradientBandit, env_info={"problem": problem}, runs=RUNS, total_steps=STEPS
        )
        replace(experiment, runs=1).run(workers=1)
        ours = RUNS * STEPS / seconds(partial(experiment.run, workers=1))
        peer = run_peer("intrinsic_numpy", problem, RUNS, STEPS)["steps_per_second"]
        what = f"{PROBLEMS[problem].title}: Weight Change with Autostep, one core"
        rows.append(
            Row(what, "million steps/s", ours / 1e6, "NumPy over 200 runs", peer / 1e6, "≥ 8, and ≥ 2× the peer")
        )
    return rows
