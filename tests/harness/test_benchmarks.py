"""Conditions and benchmarks, on a task whose best action is known."""

import json
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from experiments import Experiment, LogUniform, Measure, benchmark, compare, load, plot, plot_sensitivity, sweep
from experiments.checking import verify
from experiments.cli import main
from experiments.cli.benchmark_file import read_benchmark
from experiments.harness import classes
from experiments.harness.analysis.scores import TOTAL_REWARD
from experiments.harness.search.screening import Candidate, best_across
from experiments.harness.search.sweep_files import folder_names
from rlglue import RLGlueError, SettingsError

SOURCE = """
import numpy as np
from rlglue import BaseAgent, BaseEnvironment, Diverged

class Target(BaseEnvironment):
    def env_init(self, info):
        self.at, self.scale, self.noise = info.get("at", 0), info.get("scale", 1), info.get("noise", 0.1)
        self.rng = np.random.default_rng(info["seed"])
    def env_start(self):
        return 0
    def env_step(self, action):
        self.miss = abs(action - self.at) + self.noise * self.rng.random()
        return -self.scale * self.miss, 0, True

class Archer(BaseAgent):
    def agent_init(self, info):
        self.aim, self.frailty = info.get("aim", 0) + info.get("bias", 0), info.get("frailty", 0)
        self.rng = np.random.default_rng(info["seed"])
    def agent_start(self, observation):
        if self.rng.random() < self.frailty:
            raise Diverged("broke")
        return self.aim

class Idler(BaseAgent):
    def agent_start(self, observation):
        return 9
"""
HERE = {"workers": 1}
AIMS = {"aim": [0, 2, 4]}
TOML = """
runs = 3
episodes = 2
grid = { aim = [0, 2, 4] }

[environments.near]
class = "archery.py:Target"
bounds = [0, -20]

[environments.far]
class = "archery.py"
total_steps = 3
settings.at = 4

[agents."archery.py:Archer"]

[agents.biased]
class = "archery.py:Archer"
settings = { bias = 0.5 }
grid.aim = "0,2,4"
"""


@pytest.fixture(scope="module")
def archery(tmp_path_factory):
    file = tmp_path_factory.mktemp("classes") / "archery.py"
    file.write_text(SOURCE)
    (file.parent / "bench.toml").write_text(TOML)
    path = list(sys.path)
    module = classes.import_file(file)
    yield module
    sys.path[:] = path
    del sys.modules[module.__name__]


@pytest.fixture(scope="module")
def job(archery):
    return Experiment(archery.Target, archery.Archer, runs=4, episodes=2)


@pytest.fixture(scope="module")
def tasks(job):
    return {name: replace(job, env_info={"at": at}) for name, at in (("near", 0), ("middle", 2), ("far", 4))}


@pytest.fixture(scope="module")
def stored(archery, tasks, tmp_path_factory):
    folder = tmp_path_factory.mktemp("benchmark")
    agents = {archery.Archer: AIMS, "biased": (archery.Archer, AIMS, {"bias": 0.5}), archery.Idler: {}}
    return benchmark(tasks, agents, tune="once", selection_runs=2, store=folder, **HERE), folder


def run(capsys, command):
    try:
        main(command.split())
    except SystemExit as stop:
        return stop.code, "".join(capsys.readouterr())
    return 0, "".join(capsys.readouterr())


def edit(file, change):
    content = json.loads(file.read_text())
    change(content)
    file.write_text(json.dumps(content))


def test_each_condition_has_a_winner_of_its_own(archery, job, tmp_path):
    found = sweep(job, {"env.at": [0, 4], **AIMS, "env.scale": [1, 100]}, store=tmp_path, **HERE)
    assert [settings["aim"] for settings in found.settings.values()] == [0, 0, 4, 4]
    alone = replace(job, env_info={"at": 4, "scale": 100}, agent_info={"aim": 4}).run(**HERE)
    hard = found.at(at=4, scale=100)
    assert hard is found["at=4, scale=100"] and (hard.result.returns == alone.returns).all()
    assert (hard.rows[2].result.returns != alone.returns).all()
    assert str(load(tmp_path)) == str(found) and str(load(tmp_path / "at=4, scale=100")) == str(hard)
    assert len(found.plot().axes) == 2 and len(plot(found).axes[0].get_legend_handles_labels()[1]) == 4
    assert plot_sensitivity(found).axes[0].get_legend_handles_labels()[1] == list(found)
    frame = found.to_frame()
    assert frame[frame.stage == "fresh"].groupby("env.at").aim.max().to_dict() == {0: 0, 4: 4} and len(frame) == 64
    assert verify(tmp_path, archery.__file__, sample=1, **HERE)
    edit(tmp_path / "at=4, scale=100" / "sweep.json", lambda content: content["condition"].update({"env.scale": 7}))
    assert verify(tmp_path, archery.__file__, sample=0).status == "mismatch"


def test_agents_are_contrasted_under_each_condition(job):
    spaces = {"env.at": [0, 4], **AIMS}
    first, second = (sweep(one, spaces, **HERE) for one in (job, replace(job, agent_info={"bias": 1}, name="Biased")))
    comparison = compare(first, second)
    assert [(contrast.winner, contrast.second) for contrast in comparison.contrasts] == [
        ("Archer, at=0", "Biased, at=0"),
        ("Archer, at=4", "Biased, at=4"),
    ]
    assert "different tasks" not in str(comparison) and "different tasks" in str(compare(first))


def test_conditions_with_nothing_to_choose_or_no_winner(archery, job, tmp_path):
    found = sweep(job, {"env.at": [0, 3]}, store=tmp_path, **HERE)
    assert not found["at=3"].rows and found["at=3"].result.estimate().mean < -6 and len(found.plot().axes) == 1
    assert str(load(tmp_path)) == str(found) and verify(tmp_path, archery.__file__, sample=1, **HERE)
    listed = sweep(job, [{"env.at": 0, "frailty": 1}, {"env.at": 1, "frailty": 0}, {"env.at": 1, "aim": 1}], **HERE)
    assert "no winner" in str(listed) and listed["at=1"].settings == {"aim": 1} and listed.plot().content()
    with pytest.raises(RLGlueError, match="no winner at at=0"):
        compare(listed)


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({"env.att": [1, 2], **AIMS}, "never reads the setting 'att'"),
        ({"env.at": LogUniform(1, 2)}, "is a condition"),
        ({"env.seed": [1, 2]}, "not a setting to choose"),
        ({"env.at": range(1000), "env.scale": range(1000), **AIMS}, "3,000,000 settings in all"),
    ],
)
def test_bad_conditions(job, space, message):
    with pytest.raises(SettingsError, match=message):
        sweep(job, space, **HERE)


def test_tuned_for_each_environment_on_seeds_of_its_own(archery, tasks):
    found = benchmark(tasks, {archery.Archer: AIMS, archery.Idler: {}}, **HERE)
    assert [sweeps["Archer"].settings["aim"] for sweeps in found.sweeps.values()] == [0, 2, 4]
    seeds = [row.result.description["seed"] for own in found.sweeps.values() for row in own["Archer"].rows[:1]]
    seeds += [own["Archer"].result.description["seed"] for own in found.sweeps.values()]
    assert len(set(seeds)) == 6 and found.sweeps["far"]["Idler"].result.description["seed"] == seeds[-1]
    assert (
        found.normalised["Archer"].max(axis=0).tolist() == [1] * 3 and not found.normalised["Idler"].min(axis=0).any()
    )
    assert found.iqm(archery.Archer).low > 0.95 and found.improvement("Archer", "Idler").mean == 1
    assert "Archer wins more often" in str(found) and "Not tuned: Idler" in str(found)
    with ThreadPoolExecutor(1) as executor:
        alone = benchmark({"far": tasks["far"]}, {archery.Archer: AIMS}, executor=executor)
    assert (alone.scores["Archer"][:, 0] == found.scores["Archer"][:, 2]).all() and len(alone.plot().axes) == 2


def test_tuned_once_no_environment_counts_for_more_by_its_scale(archery, job):
    tasks = {"a": job, "b": job, "loud": replace(job, env_info={"at": 4, "scale": 1000})}
    found = benchmark(tasks, {archery.Archer: {"aim": [4, 0]}}, tune="once", **HERE)
    assert [sweeps["Archer"].settings for sweeps in found.sweeps.values()] == [{"aim": 0}] * 3


def test_fewer_failures_come_before_a_better_mean():
    def task(*scores):
        return [Candidate({}, np.array(own, float), TOTAL_REWARD) for own in scores]

    assert best_across([task([9, np.nan], [1, 1], [2, 1])]) == 2
    assert best_across([task([np.nan, np.nan], [1, np.nan], [np.nan, 2])]) == 2
    assert best_across([task([9, 9], [1, 1]), task([9, 9], [1, 1]), task([9, np.nan], [1, 1])]) == 1


@pytest.mark.filterwarnings("ignore:.*diverged")
def test_failed_runs_rank_worst_and_lower_may_be_better(archery, job, tmp_path):
    miss = Measure(lambda agent, environment: environment.miss, lower_is_better=True)
    task = replace(job, runs=8, measures={"miss": miss}, env_info={"noise": 0.001}, agent_info={"frailty": 0.3})
    agents = {archery.Archer: {"aim": [3, 1]}, archery.Idler: {}}
    found = benchmark([task], agents, score="final:miss", bounds={"Target": (0, 10)}, store=tmp_path, **HERE)
    failed = found.sweeps["Target"]["Archer"].result.diverged
    assert 0 < failed.sum() < 8 and found.normalised["Idler"] == pytest.approx(0.1, abs=0.001)
    assert found.normalised["Archer"][:, 0] == pytest.approx(np.where(failed, 0, 0.9), abs=0.001)
    assert found.improvement("Archer", "Idler").mean == found.profile("Archer", -1).mean == 1 - failed.mean()
    assert f"{failed.sum()} of 8 runs diverged" in str(found) and str(load(tmp_path)) == str(found)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda it, job: {"agents": {it.Archer: AIMS, "b": (it.Archer, {"aim": [1, 2]})}}, "budgets differ"),
        (lambda it, job: {"agents": {it.Archer: {"env.at": [1, 2]}}}, "cannot choose env.at"),
        (lambda it, job: {"agents": {it.Archer: {"aimm": [1, 2]}}}, "never reads the setting 'aimm'"),
        (lambda it, job: {"agents": {"Archer": AIMS}}, "has no class"),
        (lambda it, job: {"agents": {it.Archer: {"aim": range(300), "bias": range(300)}}}, "270,000 settings"),
        (lambda it, job: {"environments": {"a": job, "b": replace(job, runs=5)}}, "same number of runs"),
        (lambda it, job: {"environments": [job, job]}, "Two environments are called Target"),
        (lambda it, job: {"environments": [it.Target]}, "as an experiment"),
        (lambda it, job: {"environments": [replace(job, agent_info={"ami": 1})]}, "none of them has it"),
        (lambda it, job: {"environments": [replace(job, runs=10**7, episodes=10**7)]}, "GB"),
        (lambda it, job: {"bounds": {"neer": (0, 1)}}, "Did you mean 'near'"),
        (lambda it, job: {"bounds": {"near": (1, 1)}}, "two different"),
        (lambda it, job: {"score": "auc:error"}, "no measure 'error'"),
        (lambda it, job: {"tune": "all"}, "each"),
    ],
)
def test_bad_benchmarks_are_refused_before_they_start(archery, job, tasks, change, message, tmp_path):
    arguments = {"environments": tasks, "agents": {archery.Archer: AIMS}} | change(archery, job)
    began = time.process_time()
    with pytest.raises(SettingsError, match=message):
        benchmark(**arguments, store=tmp_path / "out", **HERE)
    assert not (tmp_path / "out").exists() and time.process_time() - began < 5


def test_a_stored_benchmark_loads_grows_and_keeps_its_folder(archery, tasks, job, stored, tmp_path):
    found, folder = stored[0], shutil.copytree(stored[1], tmp_path / "copy")
    assert str(load(folder)) == str(found) and "<img" in found._repr_html_()
    frame = load(folder).to_frame()
    fresh = frame[(frame.stage == "fresh") & (frame.name == "biased") & (frame.task == "far")]
    assert fresh.score.tolist() == found.scores["biased"][:, 2].tolist() and len(frame) == 3 * (2 * 3 * 2 + 3 * 4)
    more = {name: replace(task, runs=5) for name, task in tasks.items()}
    grown = benchmark(more, {archery.Archer: AIMS}, tune="once", selection_runs=2, store=folder, **HERE)
    assert (grown.sweeps["far"]["Archer"].result.seconds[:4] == found.sweeps["far"]["Archer"].result.seconds).all()
    assert "does not report: far/Idler" in str(verify(folder, archery.__file__, sample=0))
    for other in (lambda: job.run(store=folder), lambda: sweep(job, AIMS, store=folder)):
        with pytest.raises(RLGlueError, match="already holds a benchmark"):
            other()
    with pytest.raises(RLGlueError, match="at was 4 and is now 0"):
        benchmark({"far": tasks["near"]}, {archery.Archer: AIMS}, store=folder, **HERE)
    assert str(load(folder)) == str(grown)


def test_verify_finds_an_edited_benchmark(archery, stored, tmp_path):
    assert verify(stored[1], archery.__file__, sample=1, **HERE)

    def swap(content):
        names = content["environments"]["far"]
        names["Archer"], names["Idler"] = names["Idler"], names["Archer"]

    def borrow(content):
        content["environments"]["far"]["Idler"] = "near/Idler"

    changes = [
        ("benchmark.json", swap, "is not the sweep of Archer"),
        ("benchmark.json", borrow, "Idler had another environment"),
        (
            "near/Archer/sweep.json",
            lambda content: content["fresh"].update(settings={"aim": 4}),
            "the winner in near/Archer",
        ),
        ("far/biased/sweep.json", lambda content: content["fresh"]["scores"].pop(), "3 scores for 4 runs"),
    ]
    for at, (file, change, message) in enumerate(changes):
        edit(shutil.copytree(stored[1], tmp_path / str(at)) / file, change)
        verdict = verify(tmp_path / str(at), archery.__file__, sample=0)
        assert verdict.status == "mismatch" and message in str(verdict)


def test_names_stay_text_and_inside_the_folder(archery, job, tmp_path):
    names = ["../up", "a/b", "A", "a", "con", "=1+1", "$\\x{$<b>", ""]
    assert len({name.lower() for name in folder_names(names)}) == len(names)
    found = benchmark({"..": job}, dict.fromkeys(names, archery.Idler), store=tmp_path / "out", **HERE)
    assert [file.name for file in tmp_path.iterdir()] == ["out"] and load(tmp_path / "out").agents == names
    assert "<b>" not in found._repr_html_() and len(found.improvements()) == 7


def test_the_commands(archery, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = Path(archery.__file__).with_name("bench.toml")
    status, text = run(capsys, f"benchmark {file} --out b --workers 1")
    assert status == 0 and "Normalised: -20 is 0, and 0 is 1" in text and str(load("b")) in text
    far = load("b/far/biased")
    assert far.settings == {"aim": 4} and far.result.settings["bias"] == 0.5 and far.result.steps.shape == (3, 3)
    assert "probability of improvement" in run(capsys, "compare b")[1]
    assert [run(capsys, command)[0] for command in ("plot b", "export b", "compare b/far", "plot b --smooth 2")] == [
        *(0, 0, 0),
        2,
    ]
    task = f"sweep --env {archery.__file__} --agent {archery.__file__}:Archer --episodes 1 --runs 2 --workers 1"
    status, text = run(capsys, f"{task} --env-grid at=0,4 --grid aim=0,4 --out s")
    assert status == 0 and load("s").settings == {"at=0": {"aim": 0}, "at=4": {"aim": 4}}
    assert [run(capsys, command)[0] for command in ("compare s", "export s")] == [0, 0]
    assert "Both --env-set and --env-grid" in run(capsys, f"{task} --env-grid at=0,4 --env-set at=1")[1]
    assert "Say what to vary" in run(capsys, task)[1]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("runs = 3", "run = 3", "Did you mean 'runs'"),
        ("runs = 3", "runs = three", "is not TOML"),
        ("runs = 3", "runs = 2.5", "whole number"),
        ("settings.at = 4", "tune = 'once'", "environment far: There is no key 'tune' here. It belongs at the top"),
        ("settings.at = 4", "settings.seed = 4", "each run gets its own"),
        ("settings.at = 4", "settings = 4", "must be a table"),
        ("archery.py:Target", "Mase", "Did you mean 'Maze'"),
    ],
)
def test_bad_files(archery, old, new, message):
    file = Path(archery.__file__).with_name("bad.toml")
    file.write_text(TOML.replace(old, new), encoding="utf-8-sig", newline="\r\n")
    with pytest.raises(SettingsError, match=message):
        read_benchmark(file)
