"""A user's own study, its template, and the sentences that follow from the numbers."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from experiments import Contrast
from experiments.checking import verify
from experiments.cli import main
from experiments.harness.catalogue import studies

ROOT = Path(__file__).parents[2]


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for suffix in ("py", "md"):
        shutil.copy(ROOT / f"examples/my_study.{suffix}", tmp_path / f"dyna.{suffix}")
    return tmp_path


def test_a_users_file_is_a_study_and_takes_no_folder_of_ours(mine):
    main(["study", "dyna.py"])
    report = (mine / "results/my-dyna/report.md").read_text("utf-8")
    assert "Planning is better by" in report and "](curves.png)" in report and verify("results", sample=1)
    main(["study", "dyna.py", "--quick"])
    assert json.loads((mine / "out/quick/my-dyna/summary.json").read_bytes())["results"]["planning"]["steps"] == 2000


def test_without_a_template_the_report_shows_what_was_kept(mine):
    (mine / "dyna.md").unlink()
    main(["study", "dyna.py", "--quick", "--out", "out"])
    report = (mine / "out/report.md").read_text("utf-8")
    assert report.startswith("# Does planning help in the maze?\n\n**A quick run") and report.count("| DynaQ |") == 2


@pytest.mark.parametrize(
    ("text", "words"),
    [("{{ comparisn }}", "'comparisn' is undefined"), ("\n{% if %}", "line 2"), ("$x^{{n}}$", "{% raw %}")],
)
def test_a_faulty_template_gets_one_message(mine, text, words, capsys):
    (mine / "dyna.md").write_text(text)
    with pytest.raises(SystemExit, match="2"):
        main(["study", "dyna.py", "--quick"])
    assert words in capsys.readouterr().err


def test_values_stay_text_in_a_template_that_notepad_saved(mine):
    (mine / "dyna.md").write_bytes(
        '\ufeff# α\r\n\r\n{{ "*a*|<b>" }} {{ [1, 2, 3] | listed }} {{ 0.5 | as(".0%") }}'.encode()
    )
    main(["study", "dyna.py", "--quick", "--out", "out"])
    lines = (mine / "out/report.md").read_text("utf-8").splitlines()
    assert lines[0] == "# α" and r"\*a\*\|\<b\> 1, 2 and 3 50%" in lines


def test_every_study_is_found_by_its_place_and_has_its_results():
    folders = {file.parent for file in (ROOT / "results").rglob("report.md")}
    assert {ROOT / "results" / entry.folder for entry in studies().values()} == folders
    for entry in studies().values():
        assert entry.about and entry.duration
        assert json.loads((ROOT / "results" / entry.folder / "summary.json").read_bytes())["study"] == entry.name


def test_a_verdict_follows_the_interval_and_the_direction():
    first, noise = np.arange(10.0), np.tile([0.1, -0.1], 5)
    ahead = Contrast.between({"A": first + 1 + noise, "B": first})
    assert ahead.sentence == "A is better by 1.000 (interval 0.925 to 1.075) than B."
    assert ahead.reversed().sentence == "B is worse by 1.000 (interval 0.925 to 1.075) than A."
    assert Contrast.between({"A": first + 1 + noise, "B": first}, lower_is_better=True).winner == "B"
    assert Contrast.between({"A": first + 1 + noise, "B": first}, paired=False).outcome == "unclear"
    failing = Contrast.between({"A": first * np.nan, "B": first})
    assert failing.outcome == "worse" and failing.reversed().phrase.startswith("better by ranks")
