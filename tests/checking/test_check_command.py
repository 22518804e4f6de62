"""`rlglue check`, as a student and as an instructor run it."""

import csv
from pathlib import Path

import psutil
import pytest

from experiments.cli import main

CORRECT = (Path(__file__).parents[1] / "check_fixtures" / "correct.py").read_text()
GOOD = CORRECT[: CORRECT.index("class SarsaAgent")]
TIES = GOOD.replace("ties[self.rand_generator.randint(len(ties))]", "ties[0]")


def status(*arguments):
    try:
        main(["check", *arguments])
    except SystemExit as stop:
        return stop.code
    return 0


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("good.py").write_text(GOOD)


def test_a_correct_file_exits_with_0_and_says_what_was_skipped(capsys):
    Path("numpy.py").write_text("raise ImportError")  # a neighbour must not replace a library
    assert status("good.py:QAgent", "--set", "step_size=0.5") == 0
    assert "This is Q-learning." in capsys.readouterr().out


def test_a_finding_exits_with_1_and_gives_the_fix(capsys):
    Path("ties.py").write_text(TIES)
    assert status("ties.py") == 1
    assert "in place of np.argmax" in capsys.readouterr().out


def test_each_bad_submission_costs_only_its_own_row(capsys):
    submissions = {
        "=ties.py": TIES,
        "chatty.py": GOOD
        + "\nprint('x' * 10**6)\nclass Unfinished(BaseAgent): pass\nclass B(QAgent, Unfinished): pass",
        "exits.py": "import sys\nsys.exit(0)",
        "dies.py": GOOD.replace("self.update(reward)", "import os; os._exit(0)"),
        "imports.py": "import no_such_module",
        "syntax.py": "def f(:",
        "asks.py": "input()",
        "empty.py": "",
    }
    for name, text in submissions.items():
        Path(name).write_text(text)
    assert status("*.py", "absent.py", "--csv", "marks.csv") == 1
    with Path("marks.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["file"]: row for row in csv.DictReader(file)}
    assert len(rows) == 10
    assert rows.pop("'=ties.py")["diagnoses"] == "ties-not-random"
    assert [rows.pop(name)["status"] for name in ("good.py", "chatty.py")] == ["ok", "ok"]
    assert {row["status"] for row in rows.values()} == {"error"}
    for name, words in {
        "exits.py": "called exit(0) at exits.py, line 2",
        "dies.py": "while in the probe 'runs' of QAgent",
        "imports.py": "no_such_module",
        "syntax.py": "SyntaxError",
        "asks.py": "EOFError",
        "empty.py": "defines no class",
        "absent.py": "no file",
    }.items():
        assert words in rows[name]["details"]
    assert "10 checked: 2 ok, 1 with findings, 7 in error." in capsys.readouterr().out


def test_a_file_that_never_ends_is_stopped(capsys):
    Path("loops.py").write_text("import time\nwhile True: time.sleep(1)")
    before = psutil.Process().children(recursive=True)
    assert status("loops.py", "--time-limit", "1.5") == 1
    assert "after 1.5 s" in capsys.readouterr().out
    assert set(psutil.Process().children(recursive=True)) <= set(before)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Name what to check"),
        (["good.py:QAgnet"], "Did you mean 'QAgent'"),
        (["--csv", "good.py", "good.py"], "must name a .csv"),
        (["good.py", "--time-limit", "0"], "more than 0"),
        (["good.py", "--skip", "tie"], "Did you mean 'ties'"),
        (["MountainCar", "--set", "start=(0,0)"], "with --env-set"),
    ],
)
def test_bad_input_gets_one_message(arguments, words, capsys):
    assert status(*arguments) == 2
    assert words in capsys.readouterr().err
    assert Path("good.py").read_text() == GOOD
