"""The maze study and the linear Dyna study, at a small size."""

import json

import pytest

from experiments.checking import verify
from experiments.cli import main
from experiments.harness.search.spaces import settings_in
from experiments.linear_dyna.design import DYNA, FEATURE_SETS, contenders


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
    assert {"episodes.png", "step_sizes.png", "planning_steps.png"} < set(summary["files"])
    assert "assumption" in report


@pytest.mark.parametrize("features", FEATURE_SETS, ids=lambda features: features.key)
def test_linear_dyna_tries_only_step_sizes_that_every_other_method_tries(features):
    tried = {
        name: {it["alpha"] for it in settings_in(grid, None, 0)} for name, (_, grid) in contenders(features).items()
    }
    assert all(tried[DYNA] <= alphas for alphas in tried.values())
