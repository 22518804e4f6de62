"""An interrupted run goes on from its checkpoint, and comes out as one that never stopped."""

import itertools
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from styles import PAIRS

import agents
import environments
from experiments import Experiment, Measure, load
from experiments.harness.execution import checkpoints, run
from experiments.harness.execution.experiment_runner import ExperimentRunner
from experiments.harness.execution.runner import Stopped
from experiments.harness.record import first_difference
from experiments.harness.storage.checkpoint_files import CheckpointFiles
from rlglue import BaseAgent, compiled
from rlglue.state import Snapshot

pytestmark = pytest.mark.filterwarnings("ignore:.*identical")


@pytest.fixture(autouse=True)
def saving_every_hundred_steps(monkeypatch):
    def in_stretches(advance):
        while not advance(100):
            pass

    monkeypatch.setattr(run, "in_stretches", in_stretches)
    monkeypatch.setattr(checkpoints, "wait_after", lambda cost: 0)


def broken_and_whole(experiment, folder, mode):
    """Run 1, stopped twice and resumed, and never stopped. Each comes with its last state."""
    ends = []
    experiment = replace(
        experiment,
        measures={"end": Measure(lambda *pair: ends.append(Snapshot(pair)) or 0, "run")} | experiment.measures,
    )
    files = CheckpointFiles(folder, {}, folder)
    for _ in range(2):
        looks = itertools.count()
        with pytest.raises(Stopped):
            ExperimentRunner(experiment, mode, files).make(1, lambda looks=looks: next(looks) == 1)
    assert not files.unsaved_runs()
    looks = itertools.count()
    broken = ExperimentRunner(experiment, mode, files).make(1, lambda: next(looks) < 0)
    assert next(looks) == experiment.total_steps // 100 - 3  # the first 200 steps were not made again
    return broken, ExperimentRunner(experiment, mode).make(1), ends


def assert_resumes(experiment, folder, mode):
    broken, whole, ends = broken_and_whole(experiment, folder, mode)
    assert first_difference(whole, broken) == "" and ends[0].difference(ends[1]) is None


@pytest.mark.parametrize("name", [name for name in PAIRS if name != "prioritised_sweeping"])  # it loops over sets
def test_classes_in_other_peoples_styles(name, tmp_path):
    environment, agent, env_info, agent_info = PAIRS[name]
    assert_resumes(
        Experiment(environment, agent, env_info=env_info, agent_info=agent_info, total_steps=500), tmp_path, False
    )


@pytest.mark.parametrize("name", ["epsilon_greedy", "dyna_q"])
def test_compiled_classes_that_draw_from_the_global_generators(name, tmp_path):
    *pair, env_info, agent_info = PAIRS[name]
    pair = [compiled(type(cls.__name__, (cls,), {"__module__": cls.__module__})) for cls in pair]
    experiment = Experiment(*pair, env_info=env_info, agent_info=agent_info, total_steps=2000)
    files, looks = CheckpointFiles(tmp_path, {}, tmp_path), itertools.count()
    with pytest.raises(Stopped):
        ExperimentRunner(experiment, True, files).make(0, lambda: next(looks) == 5)
    assert (
        first_difference(ExperimentRunner(experiment, False).make(0), ExperimentRunner(experiment, True, files).make(0))
        == ""
    )


@pytest.mark.parametrize(
    ("environment", "agent", "env_info", "agent_info"),
    [
        ("MountainCar", "Sarsa", {}, {"lambda_": 0.9, "num_tiles": 40}),
        ("MountainCar", "NeuralExpectedSarsa", {}, {}),
        ("Maze", "DynaQPlus", {"layout": "blocking"}, {}),
        ("PredictionTargets", "GradientBandit", {}, {}),
        ("GymnasiumEnvironment", "RandomAgent", {"id": "CartPole-v1"}, {}),
    ],
)
def test_built_in_classes_with_measures(environment, agent, env_info, agent_info, tmp_path):
    pair = getattr(environments, environment), getattr(agents, agent)
    measures = {
        "often": Measure(lambda agent, environment: agent.rng.random(), 70),
        "each": lambda agent, environment: 1,
    }
    experiment = Experiment(*pair, env_info=env_info, agent_info=agent_info, total_steps=1000, measures=measures)
    broken, whole, ends = broken_and_whole(experiment, tmp_path, True)
    assert first_difference(whole, broken) == "" and ends[0].difference(ends[1]) is None


STEPS, RNG = 0, np.random.default_rng()


def test_state_in_globals_and_classes(tmp_path):
    class Shares(BaseAgent):
        seen = []

        def agent_start(self, observation):
            global STEPS
            STEPS += 1
            self.seen += [RNG.random()]
            self.latest = STEPS + sum(Shares.seen)
            return int(self.latest) % 4

        def agent_step(self, reward, observation):
            return self.agent_start(observation)

    assert_resumes(Experiment(environments.Maze, Shares, total_steps=600), tmp_path, False)


class Iterates(BaseAgent):
    def agent_init(self, info):
        self.moves = itertools.cycle(range(4))

    def agent_start(self, observation):
        return next(self.moves)

    def agent_step(self, reward, observation):
        if os.environ.get("INTERRUPT") and np.random.rand() < 0.002:
            raise KeyboardInterrupt
        return next(self.moves)


def test_what_cannot_be_saved_is_named_and_redone(tmp_path, monkeypatch, capsys):
    experiment = Experiment(environments.Maze, Iterates, runs=1, total_steps=5000)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt) as interrupt:
        patch.setenv("INTERRUPT", "1")
        experiment.run(store=tmp_path)
    assert "starts again, since agent.moves holds a cycle" in interrupt.value.__notes__[0]
    assert experiment.run(store=tmp_path).steps.sum() == 5000 and "start again" in capsys.readouterr().err


def test_a_damaged_checkpoint_costs_only_its_run(tmp_path):
    experiment = Experiment(environments.Maze, agents.DynaQ, runs=1, total_steps=1000)
    files, looks = CheckpointFiles(tmp_path, {}, tmp_path), itertools.count()
    with pytest.raises(Stopped):
        ExperimentRunner(experiment, True, files).make(0, lambda: next(looks) == 5)
    record, state, memory = files.read(0)
    files.write(record, state, memory[:100])
    assert (
        first_difference(ExperimentRunner(experiment, True).make(0), ExperimentRunner(experiment, True, files).make(0))
        == ""
    )


SLOW = """
import os, time, numpy as np
from experiments.harness.execution import checkpoints

class Slow:
    def agent_init(self, info):
        checkpoints.LEAST_SECONDS = 0.2
        self.total = 0
    def agent_start(self, observation):
        time.sleep(float(os.environ["PAUSE"]))
        with open("log", "a") as log:
            log.write("x")
        self.total += np.random.rand()
        return self.total

class Echo:
    def env_step(self, action):
        return action, None, True
"""


@pytest.mark.parametrize(("how", "workers"), [(signal.SIGINT, "2"), (signal.SIGKILL, "1")])
def test_a_killed_command_resumes_within_its_runs(tmp_path, how, workers):
    def launch(out, workers, pause):
        flags = f"run --agent slow.py --env slow.py --runs 2 --episodes 3000 --workers {workers} --out {out}".split()
        variables = os.environ | {"PAUSE": pause}
        return subprocess.Popen(
            [sys.executable, "-m", "experiments", *flags],
            cwd=tmp_path,
            env=variables,
            stderr=subprocess.PIPE,
            text=True,
        )

    (tmp_path / "slow.py").write_text(SLOW)
    job = launch("broken", workers, "0.005")
    while not (tmp_path / "broken/runs.partial/0.checkpoint").exists():
        assert job.poll() is None
        time.sleep(0.02)
    job.send_signal(how)
    assert ("checkpoints of" in job.communicate()[1]) == (how == signal.SIGINT)
    resumed = launch("broken", "1", "0")
    assert "again" not in resumed.communicate()[1] and resumed.returncode == 0
    launch("whole", "1", "0").communicate()
    assert (load(tmp_path / "broken").returns == load(tmp_path / "whole").returns).all()
    assert not (tmp_path / "broken/runs.partial").exists()
