"""The lander's studies at a small size, and the learning result."""

import json
from dataclasses import replace

import pytest

from experiments import load
from experiments.checking import verify
from experiments.cli import main
from experiments.lunar_lander.capstone import CAPSTONE

pytest.importorskip("Box2D")


@pytest.mark.parametrize(
    ("name", "filmed"),
    [
        ("lunarlander", "agent"),
        ("lunarlander-stepsize", None),
        ("lunarlander-nstep", None),
        ("lunarlander-search", "winner"),
    ],
)
def test_a_quick_study_publishes_all_that_its_report_shows(name, filmed, tmp_path):
    out = tmp_path / "out"
    main(["study", name, "--quick", "--workers", "1", "--out", str(out)])
    files = json.loads((out / "summary.json").read_text())["files"]
    report = (out / "report.md").read_text(encoding="utf-8")
    pictures = [file for file in files if file.endswith((".png", ".gif"))]
    assert pictures and all(f"]({file})" in report for file in pictures)
    assert verify(out, sample=1, workers=1)
    if filmed:
        last_return = load(out / "data" / filmed).returns[0, -1]
        assert load(out / "data/late-flight").measures["return"][0] == pytest.approx(last_return)


def test_the_agent_learns_to_stay_up():
    """A random agent crashes after about 90 steps, with about −180."""
    result = replace(CAPSTONE.varied({"n_step": 4}), runs=3, episodes=40).run(workers=1)
    assert result.steps[:, -10:].mean() > 200
    assert result.returns[:, -10:].mean() > -120
