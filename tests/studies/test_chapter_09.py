"""The random walks' figures at reduced size, against an independent program's numbers. Chapter 7's is here too."""

from dataclasses import replace

import numpy as np
import pytest
from effort import exhaustive

from agents import TD, NeuralTD
from experiments.course import cliff_prediction, random_walk
from experiments.textbook.chapter_09 import CURVES, GROUPS, fit_pulse
from experiments.textbook.walk_sweeps import WALK, Curve


def measured(plan, name, runs, compiled=True, **size):
    return replace(plan, runs=runs, **size).run(workers=1, compiled=compiled).measures[name]


@pytest.mark.parametrize(("n", "alpha", "error"), [(1, 0.8, 0.345), (4, 0.4, 0.263)])
def test_figure_7_2(n, alpha, error):
    found = measured(WALK.varied({"n": n, "alpha": alpha}), "error", 20, compiled=False)
    assert found.mean() == pytest.approx(error, abs=0.025)


def test_a_step_size_that_diverges_is_never_the_best():
    error, alpha = Curve(np.array([0.1, 0.2, 0.3]), np.array([[3, 1, 0], [3, 3, np.nan]])).least()
    assert (error.mean, alpha) == (2, 0.2)


@exhaustive
def test_figures_9_1_and_9_2():
    carlo = measured(GROUPS.varied({"alpha": 2e-5}), "RMSVE", 2)
    td = measured(replace(GROUPS, agent=TD).varied({"alpha": 2e-4}), "RMSVE", 2)
    assert (carlo.mean(), td.mean()) == pytest.approx((0.0544, 0.1167), abs=0.008)


@pytest.mark.parametrize(("kind", "alpha", "error"), [("polynomial", 1e-4, 0.205), ("fourier", 5e-5, 0.146)])
def test_figure_9_5(kind, alpha, error):
    found = measured(CURVES.varied({"features": kind, "order": 10, "alpha": alpha}), "RMSVE", 30, episodes=1000)
    assert found[:, -1].mean() == pytest.approx(error, abs=0.02)


@pytest.mark.parametrize(("width", "error"), [(0.2, 0.59), (1.0, 0.39)])
def test_figure_9_8(width, error):
    found = [fit_pulse(seed, width, (10,))["errors"] for seed in range(100)]
    assert np.mean(found) == pytest.approx(error, abs=0.025)


@exhaustive
@pytest.mark.parametrize(("tilings", "error"), [(1, 0.114), (50, 0.070)])
def test_figure_9_10(tilings, error):
    plan = CURVES.varied({"features": "tiles", "num_tiles": 5, "num_tilings": tilings, "alpha": 1e-4})
    assert measured(plan, "RMSVE", 6)[:, -1].mean() == pytest.approx(error, abs=0.012)


@pytest.mark.parametrize(("name", "value"), [("Optimal", -13), ("Safe", -17)])
def test_the_courses_paths_along_the_cliff(name, value):
    plan = cliff_prediction.following(*cliff_prediction.POLICIES[name]).varied({"alpha": 1})
    assert measured(plan, "values", 1, compiled=False, episodes=20)[0, cliff_prediction.START] == value


def test_the_courses_walk_with_groups():
    """The course's errors are 2% low."""
    plan = random_walk.WALK.varied({"features": "aggregation", "num_groups": 100, "alpha": 0.1})
    assert measured(plan, "RMSVE", 1, compiled=False, episodes=200)[0, -1] == pytest.approx(0.239 * 1.02, abs=0.008)


@exhaustive
def test_the_courses_walk_with_a_network():
    found = measured(replace(random_walk.WALK, agent=NeuralTD), "RMSVE", 4, episodes=550)
    assert found[:, -100:].mean() == pytest.approx(0.27, abs=0.04)
