"""Notebooks, assignments and array settings, as a student and as a marker meet them."""

import csv
import json
import sys
import threading
from pathlib import Path

import numpy as np
import psutil
import pytest
from check_fixtures import course
from effort import cases, exhaustive
from notebook_files import CONTENTS, cells_of, write

from agents import QLearning
from environments import CliffWalking
from environments.course import CourseCliff
from experiments import load
from experiments.checking import check, isolation
from experiments.checking.assignments import ASSIGNMENTS
from experiments.checking.settings import Asked
from experiments.cli import main
from experiments.cli.values import read_settings
from experiments.harness.classes import find_class
from experiments.harness.notebooks import cells
from experiments.harness.notebooks.loading import NotebookWarning
from rlglue import BaseAgent, SettingsError

READER = "class A:\n    def agent_start(self, state):\n        return X"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def status(command):
    try:
        main(command.split())
    except SystemExit as stop:
        return stop.code
    return 0


def first_action(*sources):
    return find_class(write("n.ipynb", *sources), "agent")().agent_start(0)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        (["Y = 2\nX = Y * 3\nY = 5\n1 / 0", READER], 6),
        ([READER, "X = 1", "X += 1\nprint(X, undefined)"], 2),
        (["X = []\nfor i in range(3):\n    X.append(i)", READER], [0, 1, 2]),
        (["for i in [0]:\n    1 / 0", "X = []\nfor i in [3]:\n    X += [i for _ in [0]]", READER], [3]),
        (["X = []", *["X.append(1)"] * 300, READER], [1] * 300),
        (["K = 1\ndef f(): return K\ntable = [f]\nX = table[0]()\nK = 2", READER], 1),
        (["X = [0]\ndef fill(t): t[0] = 4\nfill(X)", READER], [4]),
        (["def setup():\n    global X\n    X = 7\nsetup()", READER], 7),
        (["X = 1", READER, "def run(): return A().agent_start(0) + 1\nX = run()", "r = run()\nX = r"], 1),
        (["X = 1", READER, "for X in (2, 3):\n    A().agent_start(0)"], 1),
        ([READER.replace("X", "sum([1, 2])"), "sum = 0"], 3),
        ([READER, READER.replace("X", "8")], 8),
        ([READER, "# Graded\n%%add_to A\ndef agent_start(self, s):\n    return 9"], 9),
        ([READER, "%%add_to A\ndef X(): return 6\ndef agent_start(self, s): return X()"], 6),
        (["class C: pass", "%%add_to C\ndef f(self): return 2", "X = C().f()", READER], 2),
        ([READER, "def f(self, s): return 5\nA.agent_start = f"], 5),
        ([READER, "def f(self, s): return 5\nsetattr(A, 'agent_start', f)"], 5),
        (["%%time\nif 1:\n    !ls\n    X = (7\n% 4)\nlen?\nfiles = !ls", "%%bash\nX=2", READER], 3),
        (["import numpy as np\nX = np.zeros(1, np.int)[0] + np.float(2) + (np.NINF < 0)", READER], 3),
        (["import numpy as np\nnp.random.seed(1)\nX = np.random.randint(100)", READER], 37),
        (["from math import *\nX = floor(pi)", READER], 3),
        (["try:\n    import absent\n    X = 0\nexcept ImportError:\n    X = 1", READER], 1),
        (["import agent\nX = 4", READER.replace("A:", "A(agent.BaseAgent):"), "agent = A()"], 4),
    ],
)
def test_a_class_gets_what_it_depends_on_and_no_experiment_runs(sources, expected):
    assert first_action(*sources) == expected


def test_the_files_beside_a_notebook_come_first(monkeypatch):
    Path("week").mkdir()
    Path("week/optimizer.py").write_text("SIZE = 2")
    np.save("week/data.npy", [5])
    write("week/n.ipynb", "import optimizer, numpy\nX = optimizer.SIZE + numpy.load('data.npy')[0]", READER)
    monkeypatch.setitem(sys.modules, "optimizer", None)  # so that it is forgotten afterwards
    monkeypatch.delitem(sys.modules, "optimizer")
    assert find_class("week/n.ipynb", "agent")().agent_start(0) == 7


def test_format_3_loads():
    sheet = {"cells": [{"cell_type": "code", "input": "X = 2\r\n" + READER}]}
    Path("old.IPYNB").write_text(json.dumps({"nbformat": 3, "worksheets": [sheet]}), encoding="utf-8-sig")
    assert find_class("old.IPYNB:A", "agent")().agent_start(0) == 2


def test_a_failed_constant_is_noted_and_keeps_no_old_value():
    with pytest.warns(NotebookWarning) as notes, pytest.raises(NameError):
        first_action("X = 1\nX = np.load('absent.npy')", "not yet done", READER)
    assert "n.ipynb, cell 2, line 2: FileNotFoundError" in str(notes[0].message)
    assert "n.ipynb, cell 3, line 1: SyntaxError" in str(notes[1].message)


def test_a_global_that_only_an_experiment_sets_is_noted():
    with pytest.warns(NotebookWarning, match="cell 2 reads the global X"), pytest.raises(NameError):
        first_action(READER, "for X in (2, 3):\n    A().agent_start(0)")


def test_a_broken_cell_that_is_superseded_or_unneeded_is_only_noted():
    added = "%%add_to A\ndef agent_start(self, s): return 1"
    with pytest.warns(NotebookWarning):
        assert first_action(READER, added + "(", added, "class Plot(:") == 1


def test_an_assignment_gives_its_settings_under_the_names_that_a_class_has():
    settings = ASSIGNMENTS["q-learning"].settings_for(QLearning, {"epsilon": 0.3})
    assert (settings["alpha"], settings["gamma"], settings["epsilon"]) == (0.5, 1, 0.3)
    assert ASSIGNMENTS["dyna"].unread_by(course.DynaQAgent) == ["kappa"]


@pytest.mark.parametrize(
    ("sources", "words"),
    [
        ([READER, "%%add_to A\ndef agent_start(self, s)\n    return 1"], "cell 3, line 2: SyntaxError"),
        ([READER, READER + "\n  oops"], "cell 3, line 4: IndentationError"),
        (["def X(): return 1", READER, "def X(:"], "cell 4, line 1: SyntaxError"),
        (["import absent", READER.replace("A:", "A(absent.Agent):")], "cell 2, line 1: ModuleNotFoundError"),
    ],
)
def test_a_definition_that_fails_is_never_replaced_by_an_older_one(sources, words):
    with pytest.raises(SettingsError, match=f"A cannot be loaded. n.ipynb, {words}"):
        first_action(*sources)


@pytest.mark.parametrize("text", ["", "[]", '{"cells": [3]}', '{"cells": [{"cell_type": "code"', "[" * 10**5], ids=len)
def test_a_damaged_notebook_gets_one_message(text, capsys):
    Path("n.ipynb").write_text(text)
    assert status("run --agent n.ipynb --env Maze") == 2
    assert "is damaged" in capsys.readouterr().err


@pytest.mark.parametrize("assignment", [name for name in CONTENTS if name != "lander-agent"])
def test_each_assignment_runs_with_no_other_flag(assignment, capsys):
    target = f"{write('n.ipynb', *cells_of(assignment))}:{CONTENTS[assignment].split()[-1]}"
    assert status(f"run --agent {target} --assignment {assignment} --total-steps 30 --runs 2 --workers 1") == 0
    assert not Path("ran").exists()


@pytest.mark.parametrize("assignment", CONTENTS)
def test_each_agent_starts_on_stand_ins_alone(assignment):
    cls = find_class(f"{write('n.ipynb', *cells_of(assignment))}:{CONTENTS[assignment].split()[-1]}", "agent")

    def stop(probe):
        if probe == "same-seed":  # it comes only after `runs` and `actions` have passed
            raise InterruptedError

    with pytest.raises(InterruptedError):
        check(cls, on_probe=stop)


@pytest.mark.parametrize("flags", cases(["--assignment {}", ""], []))
@pytest.mark.parametrize("assignment", CONTENTS)
def test_correct_notebooks_get_no_finding(assignment, flags, capsys):
    assert status(f"check {write('n.ipynb', *cells_of(assignment))} {flags.format(assignment)}") == 0, (
        capsys.readouterr()
    )


def test_a_stand_in_replaces_a_default_that_would_hide_faults():
    info = Asked({"optimizer_config": {"beta_m": 0.5}}, set(), set())
    assert [info["gamma"], info.get("gamma"), info.get("gamma", 1.0), info.get("step_size", 1e-4)] == [0.9] * 3 + [1e-4]
    assert info["optimizer_config"]["beta_m"] == 0.5 and info.get("optimizer_config", {})["beta_v"] == 0.999


def test_a_sweep_in_workers_is_stored_and_verified(capsys):
    write("n.ipynb", *cells_of("td-prediction"))
    job = "--agent n.ipynb --assignment c2w2 --episodes 3 --runs 2"
    assert status(f"sweep {job} --grid step_size=0.1,0.5 --workers 2 --out out") == 0
    assert status("verify out n.ipynb --workers 1") == 0


@exhaustive
@pytest.mark.parametrize("assignment", ["bandits", "td-prediction", "state-aggregation", "mountain-car"])
def test_compiling_changes_no_number(assignment, capsys):
    target = f"{write('n.ipynb', *cells_of(assignment))}:{CONTENTS[assignment].split()[-1]}"
    job = f"run --agent {target} --assignment {assignment} --total-steps 300 --runs 2 --workers 1 --out"
    assert status(f"{job} plain --no-compile") == status(f"{job} fast --compile") == 0
    assert load("fast").description["agent"]["compiled"]
    assert load("fast").to_frame().equals(load("plain").to_frame())


def test_a_batch_names_cell_and_line_and_each_bad_notebook_costs_only_its_row():
    unfinished = cells_of("td-prediction")
    del unfinished[-3]  # agent_end stays a stub
    write("unfinished.ipynb", *unfinished)
    Path("cut.ipynb").write_text(Path("unfinished.ipynb").read_text()[:500])
    with Path("huge.ipynb").open("wb") as file:
        file.truncate(cells.MAX_BYTES + 1)
    assert status("check *.ipynb --assignment td-prediction --csv marks.csv") == 1
    with Path("marks.csv").open(encoding="utf-8-sig", newline="") as file:
        cut, huge, row = csv.DictReader(file)
    assert "damaged" in cut["details"] and "larger than 200 MB" in huge["details"]
    assert (row["status"], row["diagnoses"]) == ("findings", "crash")
    assert "NotImplementedError at unfinished.ipynb, cell 8, line 9, in agent_end" in row["details"]


@pytest.mark.skipif(not psutil.POSIX, reason="it forks")
def test_the_memory_limit_counts_a_process_whose_parent_has_ended():
    Path("hog.py").write_text(
        "import os, time\nif not os.fork():\n    if os.fork(): os._exit(0)\n"
        "    open('pid', 'w').write(str(os.getpid()))\n    held = b'x' * 250_000_000\ntime.sleep(60)"
    )
    job = {"agent_info": {}, "env_info": {}, "env": None, "assignment": None}
    assert "more than 0.2 GB" in isolation._check_one("hog.py", job, 30, 240_000_000, threading.Event()).problem
    try:
        hog = psutil.Process(int(Path("pid").read_text()))
        assert not psutil.wait_procs([hog], 0.5)[1] or hog.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        pass


class TenArms(BaseAgent):
    def agent_init(self, info):
        self.pulls, self.arms = [0] * 10, info.get("num_actions", 2)

    def agent_start(self, state):
        return np.random.randint(len(self.pulls))

    def agent_step(self, reward, state):
        return self.agent_start(state)


class NanPolicy(BaseAgent):
    def agent_start(self, state):
        return np.random.choice(2, p=[np.nan, np.nan])


def test_ten_arms_are_legal_and_a_crash_is_at_the_users_line():
    assert "actions" in check(TenArms).probes("passed")
    assert check(TenArms, {"num_actions": 3}).diagnoses == ["illegal-action"]
    assert "at test_notebooks.py, line" in check(NanPolicy).findings[0].text


def test_the_course_cliff_is_ours_with_left_and_right_swapped():
    assert len(ASSIGNMENTS) == 12
    sides = CourseCliff(), course.CliffWalkEnvironment(), CliffWalking()
    for side in sides:
        side.env_init({})
        side.env_start()
    for action in [3, 0, *np.random.default_rng(0).choice(4, 300, p=[0.3, 0.1, 0.2, 0.4])]:
        outcome = sides[0].env_step(action)
        assert outcome == sides[1].env_step(action) == sides[2].env_step(-action % 4)
        if outcome[2]:
            break


@pytest.mark.parametrize(
    "text", ["0.25,0.75,\n1,0,\n", "\ufeffleft;right\r\n0,25;0,75\r\n\r\n1;0", "# saved\n2.5e-01 7.5e-01\n1 0"]
)
def test_an_array_setting_is_a_literal_or_a_file(text):
    Path("p.csv").write_text(text, encoding="utf-8")
    np.save("p.npy", expected := [[0.25, 0.75], [1, 0]])
    for item in ("policy=p.csv", "policy=p.npy", f"policy={expected}", "pi=@p.csv", f"pi=@{expected}"):
        assert next(iter(read_settings([item], "--set").values())).tolist() == expected
    assert read_settings(["log=p.csv"], "--set") == {"log": "p.csv"}


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("p.csv", "line 2: '#N/A' is no number"),
        ("p.npy", "no array"),
        ("q.npy", "no file"),
        ("[[1],[1,2]]", "one length"),
    ],
)
def test_a_bad_array_is_refused(value, words):
    Path("p.csv").write_text("1,2\n#N/A,3")
    np.save("p.npy", np.array([{}]))
    with pytest.raises(SettingsError, match=words):
        read_settings([f"policy={value}"], "--set")
