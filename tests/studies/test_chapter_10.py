import pytest
from exhibits import study_of_size

from experiments.textbook.chapter_10 import figure_10_5


def test_the_queue_earns_what_the_independent_program_found(tmp_path):
    *_, earned, best, _ = figure_10_5(study_of_size(tmp_path, runs=2)).anchors
    assert earned.ours.mean == pytest.approx(earned.independent, abs=0.02)
    assert best.ours == pytest.approx(best.independent, abs=1e-5)
