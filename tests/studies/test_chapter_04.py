import pytest
from exhibits import assert_exact, study_in

from experiments.course.parking_world import figure_parking_world
from experiments.textbook.chapter_04 import figure_4_1, figure_4_2, figure_4_3


@pytest.mark.parametrize(
    ("draw", "tolerance"), [(figure_4_1, 1e-4), (figure_4_2, 1e-3), (figure_4_3, 1e-6), (figure_parking_world, 1e-4)]
)
def test_the_values_are_the_independent_programs(draw, tolerance, tmp_path):
    assert_exact(draw(study_in(tmp_path)).anchors, tolerance)
