"""DQN and PPO on CartPole beside Rejax, with the same networks, batches and updates. Times are processor time."""

import time
from dataclasses import replace

from agents import DQN, PPO
from benchmarks.timing import PEER_PYTHON, Row, run_peer, seconds
from environments import CartPole
from experiments import Experiment

# The peer's settings. Those that are not named here are the same by default.
DQN_INFO = {
    "alpha": 5e-4,
    "epsilon_steps": 4000,
    "max_repeat": 1,
    "replay_size": 2000,
    "batch_size": 32,
    "warm_up": 1000,
    "update_period": 1,
    "target_period": 500,
    "error_clip": None,
    "n_step": 1,
}
PPO_INFO = {"alpha": 3e-4, "rollout_steps": 2048, "epochs": 10, "batch_size": 64}
JOBS = (
    (Experiment(CartPole, DQN, agent_info=DQN_INFO, runs=2, total_steps=20_000), "a batch of 32 on every step", "2×"),
    (Experiment(CartPole, PPO, agent_info=PPO_INFO, runs=2, total_steps=51_200), "10 epochs of batches of 64", "1.5×"),
)
AT_ONCE = (1, 4)  # the peer's runs; it counts with whichever is quicker


def row(job: Experiment, work: str, target: str) -> Row:
    name, steps = job.agent.__name__, job.total_steps or 0
    replace(job, total_steps=100).run(workers=1)  # compiles
    ours = job.runs * steps / seconds(lambda: job.run(workers=1), clock=time.process_time)
    peer, runs = max(
        (run_peer("control_rejax", name.lower(), runs, steps, python=PEER_PYTHON)["steps_per_s"], runs)
        for runs in AT_ONCE
    )
    return Row(f"{name}, {work}", "steps/s", ours, f"Rejax, {runs} at once", peer, target)


def measure() -> list[Row]:
    return [row(*job) for job in JOBS]
