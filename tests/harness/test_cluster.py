"""A real scheduler and two worker processes on loopback."""

import _thread
import json
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from environments import Maze
from experiments import Experiment, load
from experiments.harness.execution import cluster
from rlglue import BaseAgent, RLGlueError

AGENT = """
import os, pathlib, time, numpy as np
from rlglue import BaseAgent, compiled
from luck import draw, scaled

class Slow(BaseAgent):
    def agent_init(self, info):
        self.lean = info["lean"]
    def agent_start(self, observation):
        pathlib.Path(f"used-by-{os.getpid()}").touch()
        time.sleep(0.05)
        return self.lean + draw()

@compiled
class Payout:
    def env_start(self):
        return 0
    def env_step(self, action):
        return scaled(action), 0, True
"""


def test_a_sweep_survives_a_killed_worker_and_equals_a_local_one(tmp_path):
    home, node = tmp_path / "home", tmp_path / "node"
    home.mkdir(), node.mkdir()
    (home / "mine.py").write_text(AGENT)
    (home / "luck.py").write_text(
        "import random\ndef draw():\n    return random.random()\ndef scaled(x):\n    return 2 * x\n"
    )
    started = []

    def start(folder, *arguments):
        started.append(subprocess.Popen([sys.executable, "-m", *arguments], cwd=folder))
        return started[-1]

    def wait_for(condition):
        deadline = time.monotonic() + 200
        while not condition():
            assert time.monotonic() < deadline and all(process.poll() is None for process in started)
            time.sleep(0.02)

    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    sweep = (
        "experiments",
        "sweep",
        "--env",
        "mine.py",
        "--agent",
        "mine.py",
        "--grid",
        "lean=0,1,2",
        "--episodes",
        "2",
    )
    try:
        start(node, "distributed.cli.dask_scheduler", *local, "--port", "0", "--scheduler-file", "scheduler.json")
        wait_for(lambda: (node / "scheduler.json").exists() and (node / "scheduler.json").read_text().endswith("}"))
        address = json.loads((node / "scheduler.json").read_text())["address"]
        options = ("--no-nanny", "--nthreads", "1", "--local-directory", str(node))
        workers = [start(node, "distributed.cli.dask_worker", address, *local, *options) for _ in range(2)]
        remote = start(home, *sweep, "--runs", "20", "--out", "remote", "--cluster", address)
        wait_for(lambda: any((node / f"used-by-{worker.pid}").exists() for worker in workers))
        next(worker for worker in workers if (node / f"used-by-{worker.pid}").exists()).kill()
        assert remote.poll() is None and remote.wait(200) == 0
        assert not list(home.glob("used-by-*"))
        assert start(home, *sweep, "--runs", "20", "--out", "local").wait(200) == 0
    finally:
        for process in started:
            process.kill()
            process.wait()
    there, here = load(home / "remote"), load(home / "local")
    for theirs, ours in zip([*there.rows, there.fresh], [*here.rows, here.fresh], strict=True):
        np.testing.assert_array_equal(theirs.result.returns, ours.result.returns)


def test_an_absent_scheduler_is_named(monkeypatch):
    import socket

    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:  # bound, so that nobody else can answer, but not listening
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(RLGlueError, match="Cannot reach"), cluster.connect(f"127.0.0.1:{ours.getsockname()[1]}"):
            pass


def test_an_interrupt_frees_the_clusters_workers(tmp_path):
    from distributed import Client, LocalCluster

    class Stuck(BaseAgent):
        def agent_start(self, observation):
            (tmp_path / "begun").touch()
            return 0

        def agent_step(self, reward, observation):
            time.sleep(0.001)
            return 0

    def interrupt():
        while not (tmp_path / "begun").exists():
            time.sleep(0.05)
        _thread.interrupt_main()

    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path, "silence_logs": 50}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, **local) as nodes,
        Client(nodes, set_as_default=False) as client,
    ):
        threading.Thread(target=interrupt, daemon=True).start()
        with pytest.raises(KeyboardInterrupt):
            Experiment(Maze, Stuck, runs=2, episodes=1).run(executor=client.get_executor(pure=False), compiled=False)
        assert client.submit(abs, -1).result(timeout=60) == 1  # the run had a quarter of an hour to go
