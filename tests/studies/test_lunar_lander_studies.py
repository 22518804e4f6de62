"""The lander's studies at a small size, and the learning result."""

import json
from dataclasses import replace

import pytest

from experiments.cli import main
from experiments.lunar_lander.capstone import capstone

pytest.importorskip("Box2D")


@pytest.mark.parametrize("name", ["lunarlander", "lunarlander-stepsize", "lunarlander-nstep", "lunarlander-search"])
def test_a_quick_study_publishes_all_that_its_report_shows(name, tmp_path):
    assert not main(["study", name, "--quick", "--workers", "1", "--out", str(tmp_path / "out")])
    files = json.loads((tmp_path / "out/summary.json").read_text())["files"]
    report = (tmp_path / "out/report.md").read_text()
    pictures = [file for file in files if file.endswith((".png", ".gif"))]
    assert pictures and all(f"]({file})" in report for file in pictures)


def test_the_agent_learns_to_stay_up():
    """A random agent crashes after about 90 steps, with about −180."""
    result = replace(capstone(quick=False, n_step=4), runs=3, episodes=40).run(workers=1)
    assert result.steps[:, -10:].mean() > 200
    assert result.returns[:, -10:].mean() > -120
