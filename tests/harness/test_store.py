import csv
import errno
import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from course import NoisyBandit
from effort import cases

from experiments import Experiment, load, sweep
from experiments.harness.execution import jobs
from experiments.harness.storage.files import StoreError
from experiments.harness.study import open_study
from rlglue import BaseAgent

BIAS = 0
LOG = []  # what a class does to its own globals is no change of code


class Counted(BaseAgent):
    def agent_init(self, info):
        self.lean = info.get("lean", 0)

    def agent_start(self, observation):
        LOG.append(observation)
        return self.lean + BIAS


@pytest.fixture
def made(monkeypatch):
    """The run numbers that were really computed."""
    runs, make_runs = [], jobs.make_runs

    def spy(work, **options):
        runs.extend(run for runner, missing in work for run in missing if runner.checkpoints)  # replays have none
        return make_runs(work, workers=1)

    monkeypatch.setattr(jobs, "make_runs", spy)
    return runs


BANDIT = Experiment(NoisyBandit, Counted, runs=3, episodes=4)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file() and file.name != ".lock"}


def test_only_missing_runs_are_made(tmp_path, made):
    BANDIT.run(store=tmp_path)
    more = replace(BANDIT, runs=5).run(store=tmp_path)
    assert BANDIT.run(store=tmp_path).runs == 3 and made == [0, 1, 2, 3, 4]
    assert (load(tmp_path).returns == more.returns).all() and (
        more.returns == replace(BANDIT, runs=5).run().returns
    ).all()


def test_numpy_and_csv_read_it_alone(tmp_path):
    result = BANDIT.run(store=tmp_path, workers=1)
    with np.load(tmp_path / "runs.npz", allow_pickle=False) as stored:
        assert (stored["returns"] == result.returns).all() and len(set(stored["agent_seed"])) == 3
    manifest = json.loads((tmp_path / "experiment.json").read_text())
    assert (manifest["format"], manifest["versions"]["numpy"]) == (2, np.__version__)
    result.to_csv(tmp_path / "episodes.csv")
    rows = csv.DictReader((tmp_path / "episodes.csv").read_text().splitlines())
    assert [float(row["return"]) for row in rows] == result.returns.ravel().tolist()


def test_other_code_or_settings_are_neither_mixed_in_nor_destroyed(tmp_path, monkeypatch):
    BANDIT.run(store=tmp_path, workers=1)
    before = contents(tmp_path)
    for change, cause in (({"seed": 1}, "seed was 0 and is now 1"), ({"agent_info": {"lean": 2}}, "lean was unset")):
        with pytest.raises(StoreError, match=cause):
            replace(BANDIT, **change).run(store=tmp_path)
    with pytest.raises(StoreError, match="another kind"):
        sweep(BANDIT, {"lean": [1]}, store=tmp_path)
    monkeypatch.setattr(sys.modules[__name__], "BIAS", 1)
    with pytest.raises(StoreError, match="agent code has changed"):
        BANDIT.run(store=tmp_path)
    assert contents(tmp_path) == before


def test_a_changed_data_file_is_noticed(tmp_path, monkeypatch):
    class Reads(Counted):
        def agent_init(self, info):
            self.lean = float(np.loadtxt("lean.txt"))

    monkeypatch.chdir(tmp_path)
    (tmp_path / "lean.txt").write_text("1")
    for runs in (1, 2):
        replace(BANDIT, agent=Reads, runs=runs).run(store="out", workers=1)
    (tmp_path / "lean.txt").write_text("2")
    with pytest.raises(StoreError, match=r"lean\.txt has changed"):
        replace(BANDIT, agent=Reads).run(store="out")


def test_a_full_disk_loses_nothing_stored(tmp_path, made, monkeypatch):
    BANDIT.run(store=tmp_path)
    before = contents(tmp_path)

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(StoreError, match="No space left"):
        patch.setattr(os, "fsync", full)
        replace(BANDIT, runs=5).run(store=tmp_path)
    assert contents(tmp_path) == before
    assert replace(BANDIT, runs=5).run(store=tmp_path).runs == 5 and made == [0, 1, 2, 3, 4, 3, 4]


def test_damaged_and_newer_folders_are_named(tmp_path):
    BANDIT.run(store=tmp_path, workers=1)
    (tmp_path / "runs.npz").write_bytes((tmp_path / "runs.npz").read_bytes()[:200])
    with pytest.raises(StoreError, match="damaged"):
        load(tmp_path)
    (tmp_path / "experiment.json").write_text('{"format": 3}')
    with pytest.raises(StoreError, match="format 3"):
        load(tmp_path)


def test_a_sweep_resumes_grows_and_loads(tmp_path, made):
    sweep(BANDIT, {"lean": [0, 5]}, store=tmp_path)
    grown = sweep(BANDIT, {"lean": [0, 5, 2]}, store=tmp_path)
    assert len(made) == 4 * 3 and str(load(tmp_path)) == str(grown) and grown.settings == {"lean": 5}


SLOW_AGENT = """
import time, numpy as np
class Slow:
    def agent_start(self, observation):
        time.sleep(0.1)
        with open("log", "a") as log:
            log.write("x")
        return np.random.rand()
class Bandit:
    def env_step(self, action):
        return action, None, True
"""


def launch(folder, out):
    (folder / "slow.py").write_text(SLOW_AGENT)
    flags = f"run --agent slow.py --env slow.py --runs 20 --episodes 1 --workers 1 --out {out}".split()
    return subprocess.Popen(
        [sys.executable, "-m", "experiments", *flags], cwd=folder, stderr=subprocess.PIPE, text=True
    )


@pytest.mark.parametrize("how", cases([signal.SIGKILL, signal.SIGINT], [signal.SIGKILL]))  # test_checkpoints sends both
def test_a_killed_job_resumes_and_two_commands_share_a_folder(tmp_path, how):
    job = launch(tmp_path, "broken")
    while not list(tmp_path.glob("broken/runs.partial/*.npz")):
        assert job.poll() is None
        time.sleep(0.02)
    job.send_signal(how)
    assert "Traceback" not in job.communicate()[1] and job.returncode in (-9, 130)
    with pytest.raises(StoreError, match="not finished"):
        load(tmp_path / "broken")
    kept = sum(len(np.load(file)["run"]) for file in tmp_path.glob("broken/runs.partial/*.npz"))
    (tmp_path / "log").unlink()

    for twin in [launch(tmp_path, "broken"), launch(tmp_path, "broken"), launch(tmp_path, "whole")]:
        assert "Traceback" not in twin.communicate()[1] and twin.returncode == 0
    assert len((tmp_path / "log").read_text()) == 20 - kept + 20 + 2  # each twin also replays one run
    assert (load(tmp_path / "broken").returns == load(tmp_path / "whole").returns).all()


def test_a_study_resumes_and_replaces_only_its_own_files_once_complete(tmp_path, made):
    folder = tmp_path / "study"

    def regenerate(file, fails=False, quick=False):
        with open_study("demo", folder, quick, "command") as study:
            study.run("bandit", BANDIT)
            study.write(file, "text")
            if fails:
                raise KeyboardInterrupt

    regenerate("old.txt")
    (folder / "mine.txt").write_text("notes")
    before = contents(folder)
    with pytest.raises(KeyboardInterrupt):
        regenerate("new.txt", fails=True)
    with pytest.raises(StoreError, match="quick run never replaces"):
        regenerate("new.txt", quick=True)
    with pytest.raises(StoreError, match="not this study's"):
        regenerate("mine.txt")
    assert contents(folder) == before
    regenerate("new.txt")
    assert made == [0, 1, 2] * 2
    assert {file.name for file in folder.iterdir()} == {"data", "mine.txt", "new.txt", "report.md", "summary.json"}
    assert list(tmp_path.iterdir()) == [folder]
