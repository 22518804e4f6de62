"""The study of Q-learning on the thrust car."""

import json
import re

import pytest

from experiments import load
from experiments.checking import verify
from experiments.cli import main


def test_the_quick_study(tmp_path):
    main(["study", "thrustcar", "--quick", "--workers", "1", "--out", str(tmp_path)])
    pictures = re.findall(r"!\[.*\]\((.*)\)", (tmp_path / "report.md").read_text(encoding="utf-8"))
    assert len(pictures) == 6
    assert all((tmp_path / name).exists() for name in pictures)

    summary = json.loads((tmp_path / "summary.json").read_bytes())
    assert len(summary["revised"]["scores"]) == 7
    for key, scores in summary["revised"]["scores"].items():
        assert load(tmp_path / "data" / f"revised-{key}").returns.sum(axis=1) == pytest.approx(scores)
    assert verify(tmp_path, sample=1, workers=1)
