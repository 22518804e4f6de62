"""The anchors of chapter 13 and of the course's pendulum, from fewer runs."""

from dataclasses import replace

import numpy as np
import pytest

from experiments.course.pendulum import ACCEPTED, COURSE, average_reward
from experiments.textbook.chapter_13 import BEST_CHANCE, CORRIDOR, start_value


@pytest.mark.parametrize("p", [0.05, BEST_CHANCE, 0.95])
def test_the_value_of_the_start(p):
    assert start_value(p) == pytest.approx((2 * p - 4) / (p * (1 - p)))


@pytest.mark.parametrize(
    ("settings", "expected"), [({"alpha": 2**-14, "baseline": False}, -44.7), ({"alpha": 2**-9}, -12.2)], ids=str
)
def test_reinforce_after_100_episodes(settings, expected):
    result = replace(CORRIDOR, runs=40, episodes=110).varied(settings).run(workers=1)
    assert np.median(result.returns[:, 90:].mean(axis=1)) == pytest.approx(expected, rel=0.12)


def test_the_pendulum_is_inside_the_courses_ranges():
    medians = np.median(average_reward(COURSE.run(workers=1)), axis=0)
    for step, (low, high) in ACCEPTED.items():
        assert low <= medians[step - 1] <= high
