import pytest
from exhibits import assert_near, study_of_size

from experiments.textbook.chapter_02 import figure_2_3, figure_2_4, figure_2_5


@pytest.mark.parametrize("draw", [figure_2_3, figure_2_4, figure_2_5])
def test_the_curves_are_the_independent_programs(draw, tmp_path):
    assert_near(draw(study_of_size(tmp_path, runs=300)).anchors)
