"""The lander's studies at a small size, and the learning result."""

import json
from dataclasses import replace

import pytest

from experiments import load
from experiments.checking import verify
from experiments.cli import main
from experiments.lunar_lander.capstone import CAPSTONE
from experiments.lunar_lander.published import FIRST_RETURNS, first_returns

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
        flight = load(out / "data/late-flight")
        run, episode = flight.settings.get("of_run", (0, 0))[1], flight.settings["episode"]
        assert flight.measures["return"][0] == pytest.approx(load(out / "data" / filmed).returns[run, episode - 1])


def test_with_a_published_runs_random_numbers_we_get_its_returns():
    assert first_returns(None, 3)["returns"] == pytest.approx(FIRST_RETURNS[:3], abs=0.1)


def test_the_agent_learns_to_stay_up():
    """A random agent crashes after about 90 steps, with about −180."""
    result = replace(CAPSTONE.varied({"n_step": 4}), runs=3, episodes=40).run(workers=1)
    assert result.steps[:, -10:].mean() > 200
    assert result.returns[:, -10:].mean() > -120
