"""The environments' sine and cosine against the C library's."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from environments.common.trigonometry import cos, sin

BOTH = pytest.mark.parametrize(("ours", "theirs"), [(sin, math.sin), (cos, math.cos)])


@BOTH
def test_they_are_accurate_to_rounding_even_beside_their_zeros(ours, theirs):
    rng = np.random.default_rng(0)
    borders = np.concatenate([np.arange(-50, 50), rng.integers(1_400_000, size=3000)]) * (math.pi / 4)
    sizes = 10.0 ** rng.uniform(-20, 8, 3000)
    for angle in np.concatenate([rng.uniform(-7, 7, 5000), borders, np.nextafter(borders, 0), sizes, -sizes]).tolist():
        assert abs(ours(angle) - theirs(angle)) <= 2 * math.ulp(theirs(angle))


@BOTH
@given(st.floats(allow_nan=False, allow_infinity=False))
def test_any_finite_angle_will_do(ours, theirs, angle):
    assert abs(ours(angle) - theirs(angle)) <= 3 * math.ulp(theirs(angle)) and abs(ours(angle)) <= 1


def test_special_values():
    assert (cos(0), cos(math.pi), sin(math.pi / 2), str(sin(-0.0))) == (1, -1, 1, "-0.0")
    assert math.isnan(sin(math.nan)) and math.isnan(cos(math.nan))
