"""`rlglue verify`: honest folders match, edited ones do not, and a folder never chooses what is imported."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from agents import QLearning
from environments import Maze
from experiments import Experiment, load, sweep
from experiments.checking import verify
from experiments.cli import main
from experiments.harness.classes import import_file
from experiments.harness.storage.files import read_arrays, write_arrays, write_json
from experiments.harness.study import open_study

PLAIN = {"compiled": False, "workers": 1}
SMALL = Experiment(
    Maze, QLearning, agent_info={"epsilon": 0.5, "initial_weights": (0, 1)}, runs=4, episodes=3, max_steps=400
)
MINE = """
from pathlib import Path
import numpy as np
from rlglue import BaseAgent

Path(__file__).with_suffix(".imported").touch()

class QLearning(BaseAgent):
    def agent_init(self, info):
        self.rng, self.moves = np.random.default_rng(info["seed"]), (0,) + info.get("moves", (1, 2, 3))
    def agent_start(self, state):
        return self.moves[int(self.rng.random() * 4)]
    def agent_step(self, reward, state):
        return self.agent_start(state)

def luck(agent, environment):
    return agent.rng.random()
"""


def status(*arguments):
    try:
        main(["verify", *map(str, arguments), "--workers", "1"])
    except SystemExit as stop:
        return stop.code
    return 0


def edit(file, change):
    content = json.loads(file.read_text())
    change(content)
    file.write_text(json.dumps(content))


def forge(folder, change):
    """Edit the per-run data, and make the summary agree with it."""
    arrays = read_arrays(folder / "runs.npz")
    write_arrays(folder / "runs.npz", change(arrays) or arrays)
    write_json(folder / "summary.json", load(folder).summary())


def raise_a_return(arrays):
    arrays["returns"][2, 1] += 1


@pytest.fixture
def result(tmp_path):
    SMALL.run(store=tmp_path / "result", **PLAIN)
    return tmp_path / "result"


@pytest.fixture
def mine(tmp_path):
    """A user's file, and a result of its class, which has a built-in's name."""
    (tmp_path / "original.py").write_text(MINE)
    module = import_file(tmp_path / "original.py")
    own = replace(SMALL, agent=module.QLearning, agent_info={"moves": (3, 2, 1)}, measures={"luck": module.luck})
    own.run(store=tmp_path / "mine", **PLAIN)
    (tmp_path / "submitted.py").write_text(MINE)
    return tmp_path / "mine", tmp_path / "submitted.py"


def test_an_honest_result_matches_and_is_left_alone(result, capsys):
    before = {file: file.read_bytes() for file in result.iterdir()}
    assert status(result, "--all") == 0
    assert "all 4 runs of QLearning on Maze came out the same" in capsys.readouterr().out
    assert {file: file.read_bytes() for file in result.iterdir()} == before


def test_an_edited_summary_is_caught(result, capsys):
    edit(result / "summary.json", lambda it: it["total_reward"].update(mean=it["total_reward"]["mean"] + 0.001))
    assert status(result) == 1
    assert "total_reward mean is stored as" in capsys.readouterr().out


def test_an_edited_run_is_caught_by_the_summary_without_any_rerun(result):
    arrays = read_arrays(result / "runs.npz")
    raise_a_return(arrays)
    write_arrays(result / "runs.npz", arrays)
    assert verify(result, sample=0).status == "mismatch"


def test_a_consistent_forgery_is_caught_by_the_rerun(result):
    forge(result, raise_a_return)
    assert verify(result, sample=0).status == "not rerun"
    found = verify(result, sample=None, workers=1)
    assert found.status == "mismatch"
    assert "run 2: returns of episode 2 is stored as" in str(found)
    sampled = {verify(result, sample=1, seed=seed, workers=1).status for seed in range(12)}
    assert sampled == {"match", "mismatch"}


def test_a_dropped_run_is_caught(result):
    forge(result, lambda arrays: {name: np.delete(array, 1, axis=0) for name, array in arrays.items()})
    found = verify(result, sample=0)
    assert "not runs 0 to 2" in str(found)


def test_edited_settings_are_caught(result):
    edit(result / "experiment.json", lambda it: it["agent"]["settings"].update(epsilon=0.9))
    assert status(result) == 1


def test_other_versions_are_told_apart_from_a_mismatch(result):
    edit(result / "experiment.json", lambda it: it["versions"].update(numpy="1.0"))
    assert "although numpy was 1.0" in str(found := verify(result, workers=1))
    assert found
    forge(result, raise_a_return)
    assert verify(result, sample=None, workers=1).status == "versions changed"
    edit(result / "summary.json", lambda it: it.update(steps=1))
    assert verify(result, sample=None, workers=1).status == "mismatch"


def test_a_users_file_is_imported_only_when_named(mine, monkeypatch, capsys):
    folder, file = mine
    monkeypatch.syspath_prepend(file.parent)
    edit(folder / "experiment.json", lambda it: it["agent"].update(module="submitted"))
    assert status(folder) == 3
    assert "QLearning is not built in" in capsys.readouterr().out
    assert not file.with_suffix(".imported").exists()
    assert status(folder, file, "--all") == 0


def test_a_gymnasium_id_imports_nothing(result, mine, monkeypatch):
    pytest.importorskip("gymnasium")
    monkeypatch.syspath_prepend(mine[1].parent)
    side = {"class": "GymnasiumEnvironment", "module": "environments.gymnasium_environment"}
    edit(result / "experiment.json", lambda it: it["environment"].update(side, settings={"id": "submitted:X-v0"}))
    assert verify(result, workers=1).status == "not rerun"
    assert not mine[1].with_suffix(".imported").exists()


def test_changed_code_is_told_apart_from_a_mismatch(mine, capsys):
    folder, file = mine
    file.write_text(MINE.replace("* 4", "* 3"))
    assert status(folder, file) == 3
    out = capsys.readouterr().out
    assert "CODE CHANGED" in out
    assert "agent code has changed" in out


def test_measures_are_taken_again(mine):
    def change(arrays):
        arrays["measure.luck"][:, 0] = 2

    forge(mine[0], change)
    assert "measure.luck at entry 0 is stored as 2" in str(verify(*mine, workers=1))


def test_a_measure_that_is_not_at_hand_is_reported(tmp_path):
    replace(SMALL, measures={"one": lambda agent, environment: 1}).run(store=tmp_path, **PLAIN)
    found = verify(tmp_path, workers=1)
    assert found.status == "not rerun"
    assert "came out the same" in str(found)


def test_a_named_file_that_made_no_result_is_pointed_out(result, mine):
    assert "do not come from them" in str(verify(result, mine[1], workers=1))


@pytest.mark.filterwarnings("ignore:QLearning")
@pytest.mark.parametrize("changes", [{"step_budget": 500}, {"episodes": None, "total_steps": 500}])
def test_other_lengths_of_run(tmp_path, changes):
    replace(SMALL, **changes).run(store=tmp_path, **PLAIN)
    assert verify(tmp_path, sample=None, workers=1)


@pytest.mark.filterwarnings("ignore:QLearning")
def test_a_sweep(tmp_path):
    sweep(replace(SMALL, runs=2), {"epsilon": [0.3, 1.0], "alpha": [0.1, 0.5]}, store=tmp_path / "honest", **PLAIN)
    assert verify(tmp_path / "honest", sample=None, workers=1)
    assert verify(tmp_path / "honest", sample=1, workers=1)
    for words, change in {
        "score 0 is stored as 99": lambda it: it["fresh"]["scores"].__setitem__(0, 99),
        "winner is not": lambda it: it["fresh"]["settings"].update(alpha=0.7),
        "seed is stored as": lambda it: it["fresh"].update(folder=it["rows"][0]["folder"]),
        "lies outside": lambda it: it["fresh"].update(folder="../honest"),
    }.items():
        shutil.copytree(tmp_path / "honest", tmp_path / "edited", dirs_exist_ok=True)
        edit(tmp_path / "edited" / "sweep.json", change)
        found = verify(tmp_path / "edited", sample=0)
        assert found.status == "mismatch"
        assert words in str(found)


def test_a_study_and_a_folder_of_them(tmp_path):
    with open_study("small", tmp_path / "study", False, "none", **PLAIN) as study:
        study.run("first", SMALL)
    assert "are not recomputed" in str(found := verify(tmp_path, workers=1))
    assert found
    edit(tmp_path / "study" / "summary.json", lambda it: it["results"]["first"].update(steps=1))
    (tmp_path / "study" / "report.md").unlink()
    found = verify(tmp_path / "study", sample=0)
    assert "first steps is stored as 1" in str(found)
    assert "report.md is missing" in str(found)


@pytest.mark.parametrize("name", ["experiment.json", "runs.npz", "summary.json"])
@pytest.mark.parametrize("content", ["", "[]", '{"format": 1}'])
def test_a_damaged_file_is_no_match_and_no_traceback(result, name, content):
    (result / name).write_text(content)
    assert status(result) == 1


def test_bad_input_gets_one_message(tmp_path, capsys):
    assert [status(tmp_path), status(tmp_path / "absent"), status(tmp_path, "other")] == [2, 2, 2]
    assert capsys.readouterr().err.count("Error:") == 3


def test_the_committed_mountain_car_results():
    found = verify(Path(__file__).parents[2] / "results" / "mountaincar", sample=1, seed=0)
    assert found
    assert str(found).count("came out the same") == 3
