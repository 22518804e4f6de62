"""The car-on-the-hill study."""

import json

import numpy as np

from experiments.car_on_hill.wording import against, mean_text
from experiments.checking import verify
from experiments.cli import main

IN_PROCESS = ["--workers", "1", "--no-compile"]  # starting workers and compiling would take longer than the runs


def test_sentences_follow_the_numbers():
    low, high = np.array([0.1, 0.11, 0.12]), np.array([0.4, 0.42, 0.41])
    assert against(high, low).startswith("better by 0.300")
    assert against(low, high).startswith("worse by 0.300")
    assert against(low, low[::-1]).startswith("not clearly")
    assert mean_text(np.array([0.1, np.nan])) == "1 of 2 diverged"


def test_the_quick_study(tmp_path):
    main(["study", "caronhill", "--quick", "--out", str(tmp_path), *IN_PROCESS])
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert len(summary["fitted_q_iteration"]) == 12
    assert {"rule.gif", "protocol.png", "fqi_trees.png", "q_learning.png"} <= set(summary["files"])
    assert {"rule", "optimum", "fqi-network-episodes", "replay"} <= set(summary["results"])
    assert "## 5." in (tmp_path / "report.md").read_text(encoding="utf-8")
    assert verify(tmp_path, sample=1, workers=1)


def test_one_part(tmp_path, capsys):
    main(["study", "caronhill", "--part", "1", "--out", str(tmp_path)])
    assert capsys.readouterr().out.count("((") == 11
    assert "## 2." not in (tmp_path / "report.md").read_text(encoding="utf-8")
