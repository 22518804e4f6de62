"""What the command line does when it is given little, or the wrong kind of number."""

from pathlib import Path

import pytest

from experiments.cli import main
from experiments.harness.execution import processor

MAZE = ["--env", "Maze", "--agent", "DynaQ", "--episodes", "2"]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["export", "run"], "episodes.csv"),
        (["plot", "run"], "plot.png"),
        (["render", *MAZE, "--max-steps", "3"], "episode.gif"),
    ],
)
def test_only_a_file_that_was_named_is_replaced(command, name, capsys):
    main(["run", *MAZE, "--runs", "2", "--out", "run"])
    Path(name).write_text("mine")
    main(command)
    assert Path(name).read_text() == "mine" and Path(name.replace(".", "-2.")).stat().st_size
    assert "-2." in capsys.readouterr().out
    main([*command, "--out", name])
    assert Path(name).read_bytes() != b"mine"


@pytest.mark.parametrize("flag", ["--runs", "--max-steps", "--seed", "--workers"])
def test_a_fraction_is_never_rounded(flag, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["run", *MAZE, flag, "1.5"])
    assert f"{flag}: It must be a whole number" in capsys.readouterr().err


def test_a_whole_number_may_be_written_as_a_power_of_ten(capsys):
    main(["run", *MAZE, "--runs", "1.2e1"])
    assert "DynaQ  12 " in capsys.readouterr().out


def test_a_containers_memory_limit_counts(tmp_path, monkeypatch, capsys):
    (tmp_path / "limit").write_text("200000000\n")
    (tmp_path / "no limit").write_text("max\n")
    monkeypatch.setattr(processor, "_CONTAINER_LIMITS", ["limit", "no limit", "absent"])
    with pytest.raises(SystemExit, match="2"):
        main(["run", *MAZE, "--runs", "1e6"])
    assert "allows 0.2 GB" in capsys.readouterr().err
