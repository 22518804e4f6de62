import pytest
from effort import cases
from exhibits import assert_near, study_of_size

from experiments.textbook.chapter_06 import example_6_2, example_6_6, figure_6_2, figure_6_5


@pytest.mark.parametrize("draw", cases([example_6_2, figure_6_2, example_6_6, figure_6_5], [example_6_6, figure_6_5]))
def test_the_curves_are_the_independent_programs(draw, tmp_path):
    assert_near(draw(study_of_size(tmp_path, runs=300)).anchors)
