"""The control study at its quick size, and its table of targets."""

import json

import numpy as np
import pytest

from experiments import control, load
from experiments.harness.study import open_study


@pytest.mark.filterwarnings("ignore:.*runs are identical")
def test_the_report_gives_the_medians_of_the_runs_that_it_keeps(tmp_path):
    folder = tmp_path / "control"
    with open_study("control", folder, True, "make control", control, workers=1) as study:
        control.study(study)
    summary, report = json.loads((folder / "summary.json").read_text()), (folder / "report.md").read_text("utf-8")
    assert len(summary["results"]) == 3 * 4 + 1 + 2 and len(summary["medians"]) == 7
    finals = load(folder / "data/TorquePendulum-PPO").measures["greedy"][:, -1]
    assert summary["medians"]["TorquePendulum PPO"] == np.min(finals)  # of two runs, the worse
    [line] = [line for line in report.splitlines() if line.startswith("| TorquePendulum | PPO")]
    assert f"| {finals.min():.0f} |" in line and line.endswith("| met |" if finals.min() >= -250 else "| missed |")
    assert report.count("| missed |") >= 4  # no episode of 20 steps earns 475 on CartPole
