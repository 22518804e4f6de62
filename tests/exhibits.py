"""For the tests of figures that are computed exactly."""

import pytest

from experiments import Study


def study_in(folder, quick=False, compiled=True):
    return Study(folder, quick, "", {"workers": 1, "compiled": compiled}, "", None)


def assert_exact(anchors, tolerance):
    """Each of our numbers is the independent program's, or else the printed one to its two decimals."""
    assert anchors
    for anchor in anchors:
        if isinstance(anchor.ours, str):
            assert anchor.ours == str(anchor.independent), anchor
        elif anchor.independent is None:
            assert anchor.ours == pytest.approx(anchor.printed, abs=0.01), anchor
        else:
            assert anchor.ours == pytest.approx(anchor.independent, abs=tolerance), anchor
