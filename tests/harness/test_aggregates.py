import numpy as np
import pytest
from scipy import stats

from benchmarks.coverage import CASES, coverage
from experiments.harness.analysis import aggregates
from experiments.harness.analysis.aggregates import (
    interquartile_mean,
    normalise,
    performance_profile,
    probability_of_improvement,
    with_failures_last,
)

X = np.array([[0.1, 0.9, 0.45], [0.3, 0.7, 0.5], [0.2, 1.2, 0.5], [-0.1, 0.8, 0.65], [0.25, 0.6, 0]])
Y = np.array([[0.2, 0.5, 0.5], [0.15, 0.7, 0.3], [0, 0.65, 0.55], [0.4, 0.4, 0.1], [0.2, 1, 0.45]])


def test_point_estimates_are_rliables():
    """From aggregate_iqm, probability_of_improvement and run_score_deviation of rliable 1.2.0."""
    assert interquartile_mean(X).mean == pytest.approx(0.46111111111111114)
    assert interquartile_mean(Y).mean == pytest.approx(0.3888888888888889)
    assert probability_of_improvement(X, Y).mean == pytest.approx(0.6)
    assert performance_profile(X, [0, 0.5, 0.9]).mean == pytest.approx([0.8666666666666667, 0.4, 0.06666666666666667])


def test_counting_draws_is_the_same_as_resampling():
    draws = np.random.default_rng(0).integers(5, size=(aggregates.RESAMPLES, 5, 3))
    ours, theirs = X[draws, np.arange(3)], Y[draws, np.arange(3)]
    iqms = stats.trim_mean(ours.reshape(len(draws), -1), 0.25, axis=1)
    chances = (np.sign(ours[:, :, None] - theirs[:, None]).mean(axis=(1, 2, 3)) + 1) / 2
    assert interquartile_mean(X).standard_error == pytest.approx(iqms.std() * np.sqrt(5 / 4))
    assert probability_of_improvement(X, Y).standard_error == pytest.approx(chances.std() * np.sqrt(5 / 4))


def test_differences_between_environments_are_not_noise():
    assert interquartile_mean(np.tile([0.1, 0.5, 0.9], (4, 1)))[1:] == pytest.approx((0, 0.5, 0.5))


def test_a_few_wins_are_no_certainty():
    few, many = (probability_of_improvement(np.ones((runs, 1)), np.zeros((runs, 1))) for runs in (3, 30))
    assert few.mean == few.high == 1 and few.low < 0.5 < 0.9 < many.low < 1
    assert np.isnan(interquartile_mean(X[:1]).low) and np.isnan(probability_of_improvement(X[:1], Y[:1]).low)


def test_failures_are_below_everything():
    failed, terrible = np.full((2, 1), np.nan), np.full((2, 1), -1e9)
    assert probability_of_improvement(terrible, failed).mean == 1
    assert probability_of_improvement(failed, failed).mean == 0.5
    assert performance_profile(failed, -np.inf).mean == 0
    assert (with_failures_last({"a": failed, "b": terrible})["a"] == -1e9).all()
    assert (with_failures_last({"a": failed, "b": -terrible})["a"] == 0).all()


def test_normalising():
    scores = np.array([10, 15, 40, np.nan])
    np.testing.assert_equal(normalise(scores, (10, 30)), [0, 0.25, 1.5, np.nan])
    np.testing.assert_equal(normalise(scores, (10, 30), lower_is_better=True), [1, 0.75, -0.5, np.nan])
    np.testing.assert_equal(normalise(np.array([3, np.nan]), (3, 3)), [0.5, np.nan])


def test_intervals_cover_with_three_runs_where_plain_percentiles_do_not(monkeypatch):
    monkeypatch.setattr(aggregates, "RESAMPLES", 300)
    plain, *ours = coverage(CASES["normal, 6"], runs=3, repeats=300)
    assert plain < 0.9 and min(ours) > 0.92
