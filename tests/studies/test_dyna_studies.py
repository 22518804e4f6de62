"""The maze study and the linear Dyna study, at a small size."""

import json

import pytest

from experiments.checking import verify
from experiments.cli import main
from experiments.harness.search.spaces import settings_in
from experiments.linear_dyna.design import CONDITIONED, STAND_IN, contenders


def quick_study(name, folder):
    """The summary and report of a study that `verify` confirms, and whose report shows all its figures."""
    main(["study", name, "--quick", "--workers", "1", "--out", str(folder)])
    assert verify(folder, sample=1, workers=1)
    summary = json.loads((folder / "summary.json").read_text())
    report = (folder / "report.md").read_text(encoding="utf-8")
    assert all(f"]({file})" in report for file in summary["files"] if file.endswith(".png"))
    return summary, report


def test_the_maze_study(tmp_path):
    summary, report = quick_study("dyna", tmp_path / "out")
    assert {"dyna_maze.png", "blocking.png", "shortcut.png", "kappa.png"} < set(summary["files"])
    assert len(summary["total_steps"]) == 6
    assert "the book starts from zero" in report


def test_the_linear_dyna_study(tmp_path):
    summary, report = quick_study("lineardyna", tmp_path / "out")
    assert {"episodes.png", "computation.png", "planning_steps.png"} < set(summary["files"])
    assert "assumption" in report


@pytest.mark.parametrize("features", [STAND_IN, CONDITIONED], ids=lambda features: features.key)
def test_every_method_is_tuned_with_the_same_budget(features):
    assert {len(settings_in(grid, None, 0)) for _, grid in contenders(features).values()} == {9}
