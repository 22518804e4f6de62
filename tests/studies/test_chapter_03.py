import pytest
from exhibits import assert_exact, study_in

from experiments.textbook import chapter_03


@pytest.mark.parametrize("draw", [chapter_03.figure_3_2, chapter_03.figure_3_5])
def test_the_values_are_the_books(draw, tmp_path):
    assert_exact(draw(study_in(tmp_path, compiled=False)).anchors, 1e-4)
