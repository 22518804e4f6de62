"""A stored run is never passed off as another experiment's, and a harmless change strands no folder."""

import importlib
import json
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from course import NoisyBandit
from scipy import stats

from agents import RandomAgent, Sarsa
from environments import GymnasiumEnvironment, MountainCar
from experiments import Experiment, compare, load, sweep
from experiments.checking import verify
from experiments.cli import main
from experiments.harness.execution import replay
from experiments.harness.storage.files import StoreError, read_arrays, write_arrays
from experiments.harness.storage.format_1 import with_old_defaults
from experiments.harness.study import open_study
from rlglue import BaseAgent

pytestmark = pytest.mark.filterwarnings("ignore:.*(identical|Overriding)")

# The bonus is paid only in the last episode of the last run, where a short replay would never see it.
WORLD = """
import importlib, json, os, pathlib, numpy as np
from experiments.harness.seeding import seeds_of
import knobs
HERE = pathlib.Path(__file__).parent
ARCHIVE = dict(np.load(HERE / "knobs.npz"))
TEXT = json.loads((HERE / "knobs.json").read_text())

class World:
    def env_init(self, info):
        self.knobs, self.episode, self.is_last = knobs, 0, info["seed"] == seeds_of(0, 2).environment
        self.from_file = json.loads((HERE / "later.json").read_text())
        self.found = importlib.import_module("plug" + "in")
    def env_step(self, action):
        self.episode += 1
        bonus = self.knobs.BONUS + ARCHIVE["bonus"] + TEXT + self.from_file + getattr(self.found, "BO" + "NUS")
        bonus *= self.is_last and self.episode == 5
        return np.random.rand() + float(os.environ.get("SHIFT", 0)) + bonus, 0, True
    def render(self):
        return None
"""


class Idle(BaseAgent):
    def agent_start(self, observation):
        return 0


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    yield tmp_path
    forget(tmp_path)


def forget(home):
    for file in home.glob("*.py"):
        sys.modules.pop(file.stem, None)
    importlib.invalidate_caches()


def world(home, source=WORLD, runs=3):
    """The experiment as a new command would load it."""
    if not (home / "knobs.py").exists():
        for name in ("knobs.py", "plugin.py"):
            (home / name).write_text("BONUS = 1")
        for name in ("knobs.json", "later.json"):
            (home / name).write_text("1")
        np.savez(home / "knobs.npz", bonus=1)
    (home / "world.py").write_text(source)
    forget(home)
    return Experiment(importlib.import_module("world").World, Idle, runs=runs, episodes=5)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("edited", ["knobs.py", "plugin.py", "knobs.json", "later.json", "knobs.npz", "variable"])
def test_an_edit_that_changes_any_number_is_refused(home, edited, monkeypatch):
    world(home).run(store=home / "out", workers=1)
    before = contents(home / "out")
    if edited == "variable":
        monkeypatch.setenv("SHIFT", "1")
    elif edited == "knobs.npz":
        np.savez(home / edited, bonus=2)
    else:
        (home / edited).write_text((home / edited).read_text().replace("1", "2"))
    for runs in (3, 4):
        with pytest.raises(StoreError, match=r"made again, run . differs"):
            world(home, runs=runs).run(store=home / "out", workers=1)
    assert contents(home / "out") == before


def test_edits_and_versions_that_change_no_number_strand_no_folder(home, capsys):
    world(home).run(store=home / "out", workers=1)
    manifest = json.loads((home / "out/experiment.json").read_text())
    manifest["versions"] |= {"numpy": "2.0.0", "scikit-learn": "0.1"}
    (home / "out/experiment.json").write_text(json.dumps(manifest))
    redrawn = WORLD.replace("return None", "return np.zeros((1, 1, 3))")
    assert world(home, redrawn, runs=4).run(store=home / "out", workers=1).runs == 4
    assert "Checking 3 stored runs" in capsys.readouterr().err
    world(home, redrawn).run(store=home / "out", workers=1)
    assert not capsys.readouterr().err and "earlier" not in load(home / "out").description


def test_a_change_that_only_some_runs_were_replayed_under_is_remembered(tmp_path, monkeypatch):
    experiment = Experiment(MountainCar, Sarsa, runs=3, episodes=2)
    experiment.run(store=tmp_path)
    (tmp_path / "experiment.json").write_text(
        (tmp_path / "experiment.json").read_text().replace(np.__version__, "2.0.0")
    )
    arrays = read_arrays(tmp_path / "runs.npz")
    arrays["seconds"][:], arrays["returns"][2] = 1 + replay.DOUBTFUL_SECONDS, 0
    write_arrays(tmp_path / "runs.npz", arrays)
    experiment.run(store=tmp_path)
    assert verify(tmp_path, sample=None).status == "versions changed"


class Schedule:
    def __init__(self, value):
        self.value = value

    def mean(self):
        return self.value


@dataclass(frozen=True, slots=True)
class Slotted:
    value: float

    def __call__(self):
        return self.value


class Leans(BaseAgent):
    def agent_init(self, info):
        self.lean = info["lean"]()

    def agent_start(self, observation):
        return self.lean


@pytest.mark.parametrize(
    "maker",
    [
        lambda p: Schedule(p).mean,
        Slotted,
        lambda p: stats.bernoulli(p).mean,
        lambda p: np.random.default_rng(int(10 * p)).random,
        lambda p: (lambda view: lambda: len(view))(memoryview(bytes(int(10 * p)))),
    ],
)
def test_objects_as_settings(maker, tmp_path):
    low, high = (Experiment(NoisyBandit, Leans, agent_info={"lean": maker(p)}, runs=2, episodes=3) for p in (0.1, 0.9))
    low.run(store=tmp_path / "run", workers=1)
    with pytest.raises(StoreError, match="another experiment"):
        high.run(store=tmp_path / "run", workers=1)
    space = {"lean": [maker(0.1), maker(0.9)]}
    stored, fresh = (sweep(low, space, store=store, workers=1) for store in (tmp_path / "sweep", None))
    assert [row.scores.tolist() for row in stored.rows] == [row.scores.tolist() for row in fresh.rows]
    with open_study("two", tmp_path / "study", False, "", workers=1) as study:
        results = study.run_all({"low": low, "high": high})
    assert (results["high"].returns == high.run(workers=1).returns).all()


def test_runs_that_do_not_repeat_are_named_as_such(tmp_path):
    unseeded = Experiment(NoisyBandit, Leans, agent_info={"lean": lambda: np.random.default_rng().random()}, episodes=1)
    unseeded.run(store=tmp_path, workers=1)
    with pytest.raises(StoreError, match=r'do not come from info\["seed"\]'):
        unseeded.run(store=tmp_path, workers=1)


LAZY = """
class Lazy:
    def env_step(self, action):
        import later
        later.PAY += 1
        return later.PAY - 1, 0, True
"""


def test_workers_run_the_code_that_this_process_would(home):
    (home / "lazy.py").write_text(LAZY)
    (home / "later.py").write_text("PAY = 1")
    experiment = Experiment(importlib.import_module("lazy").Lazy, Idle, runs=4, episodes=1)
    assert experiment.run(workers=2).returns.mean() == 1
    (home / "later.py").write_text("PAY = 20")
    importlib.reload(sys.modules["later"])
    assert experiment.run(workers=2).returns.mean() == 20
    importlib.import_module("later").PAY = 3
    assert experiment.run(workers=2).returns.mean() == 3


GYM = """
import gymnasium as gym
class Env(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)
    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}
    def step(self, action):
        return 0, 1.0 * action, True, False, {}
gym.register("Mine-v0", %s)
"""


@pytest.mark.parametrize(("entry_point", "name"), [("Env", "Mine-v0"), ("'my_gym:Env'", "my_gym:Mine-v0")])
def test_a_users_gymnasium_environment_runs_on_all_cores_and_counts_as_code(home, entry_point, name):
    (home / "my_gym.py").write_text(GYM % entry_point)
    module = importlib.import_module("my_gym")
    experiment = Experiment(GymnasiumEnvironment, RandomAgent, env_info={"id": name}, runs=4, episodes=10)
    before = experiment.run(workers=2, store=home / "out").scores()
    assert verify(home / "out", home / "my_gym.py", workers=1)
    (home / "my_gym.py").write_text(GYM.replace("1.0", "-7.0") % entry_point)
    importlib.reload(module)
    assert (experiment.run(workers=2).scores() == -7 * before).all()
    with pytest.raises(StoreError, match="environment code has changed"):
        experiment.run(store=home / "out")


def test_another_processor_is_no_accusation_and_is_not_mixed_in_unnoticed(tmp_path, capsys):
    experiment = Experiment(MountainCar, Sarsa, runs=2, episodes=2)
    experiment.run(store=tmp_path)
    arrays = read_arrays(tmp_path / "runs.npz") | {"processor": np.array(["Darwin arm64"] * 2)}
    write_arrays(tmp_path / "runs.npz", arrays)
    replace(experiment, runs=3).run(store=tmp_path)
    assert (
        "the processor was Darwin arm64" in capsys.readouterr().err and len(set(load(tmp_path).data["processor"])) == 2
    )
    arrays = read_arrays(tmp_path / "runs.npz")
    arrays["returns"][0] = arrays["returns"][0, ::-1]  # as if it had rounded otherwise
    write_arrays(tmp_path / "runs.npz", arrays)
    assert verify(tmp_path, sample=None).status == "processor changed"
    with pytest.raises(StoreError, match="the processor was Darwin arm64"):
        replace(experiment, runs=4).run(store=tmp_path)


def test_folders_of_format_1_load_export_verify_compare_and_grow(tmp_path, monkeypatch, capsys):
    shutil.copytree(Path(__file__).parents[1] / "format_1", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    before = contents(tmp_path)
    result, found = load("run"), load("sweep")
    assert str(result.estimate()) == "-4,403 ± 145" and found.settings == {"alpha": 0.1}
    assert verify(".", sample=None, workers=1) and contents(tmp_path) == before
    main(["export", "run"])
    assert len(Path("episodes.csv").read_text().splitlines()) == 1 + 3 * 5
    today = Experiment(
        MountainCar, Sarsa, agent_info=with_old_defaults(result.description)["agent"]["settings"], runs=4, episodes=5
    )
    assert compare({"old": result, "new": replace(today, runs=3).run()}).contrasts[0].difference.mean == 0
    assert (today.run(store="run").returns[:3] == result.returns).all() and verify("run", sample=None, workers=1)


def test_a_study_that_gives_the_same_numbers_rewrites_no_file(tmp_path):
    def regenerate(alpha):
        with open_study("small", tmp_path / "study", False, "") as study:
            result = study.run("car", Experiment(MountainCar, Sarsa, agent_info={"alpha": alpha}, runs=2, episodes=2))
            study.figure("curve.png", result.plot(), "The curve")
        return contents(tmp_path)

    assert regenerate(0.5) == regenerate(0.5) != regenerate(0.4)
    assert verify(tmp_path / "study")


def test_a_worker_forgets_a_module_that_it_found_by_itself_once_it_is_edited(home):
    experiment = world(home)
    before = experiment.run(workers=2).returns
    (home / "plugin.py").write_text("BONUS = 11")
    assert (experiment.run(workers=2).returns - before).sum() == pytest.approx(10)
