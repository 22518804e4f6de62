"""For the tests of figures."""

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


def study_of_size(folder, **limits):
    """A study whose experiments are cut down only in these ways."""
    return Study(folder, True, "", {"workers": 1}, "", None, _quick_size=limits)


def assert_near(anchors):
    """Each of our estimates is within four standard errors of the independent program's."""
    assert anchors
    for anchor in anchors:
        assert abs(anchor.ours.mean - anchor.independent) < 4 * anchor.ours.standard_error, anchor
