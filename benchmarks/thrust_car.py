"""The thrust car's grading command, beside NumPy vectorised over the batch."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from agents import QLearning
from benchmarks.timing import ROOT, Row, run_peer, seconds
from experiments.checking.testbed.learners import BATCH, GAMES, MOVES, TUNED, UNTUNED, graded

STUDENT = """
class Agent:
    def reset(self, x_range): pass
    def act(self, observation): return 1 if observation[1] >= 0 else -1
    def reward(self, observation, action, reward): pass
"""


def command(games: int, batch: int, *more: str) -> None:
    size = ["--ngames", str(games), "--niter", str(MOVES), "--batch", str(batch)]
    subprocess.run(
        [sys.executable, "-m", "experiments", "testbed", *size, *more], cwd=ROOT, check=True, stdout=subprocess.DEVNULL
    )


def measure() -> list[Row]:
    peer_name, peer = (
        f"NumPy over {BATCH} runs, one-step",
        run_peer("thrust_car_numpy", BATCH, 1500)["steps_per_second"],
    )
    rows = []
    for name, info in (("untuned Q-learning", UNTUNED), ("tuned Q(λ)", TUNED["original"])):
        experiment = graded(QLearning, info, "original", runs=5)
        steps = experiment.run(workers=1).steps.sum()
        ours = steps / seconds(partial(experiment.run, workers=1))
        what = f"Thrust car, {name}, one core"
        rows.append(Row(what, "thousand steps/s", ours / 1e3, peer_name, peer / 1e3, "≥ 4× the peer"))
    whole = seconds(partial(command, GAMES, BATCH), repeats=1)
    what = "Thrust car, the whole grading command, all cores"
    rows.append(Row(what, "s", whole, f"{peer_name}, extrapolated", steps / 5 * BATCH / peer, "about 30"))
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "agent.py")).write_text(STUDENT, encoding="utf-8")
        command(1, 1, "--agent", str(file))
        plain = seconds(partial(command, GAMES, BATCH // 10, "--agent", str(file)), repeats=1)
    return [*rows, Row("The same with a plain-Python bang-bang agent.py, and a tenth of the batch", "s", plain)]
