import numpy as np
import pytest
from course import NoisyBandit
from effort import exhaustive, size
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from experiments import Experiment, compare, sweep
from experiments.harness.analysis.statistics import difference, estimate, spread
from experiments.harness.result import Result
from rlglue import BaseAgent, SettingsError

SKEWED = {
    "normal": (lambda rng, size: rng.normal(size=size), 0),
    "exponential": (lambda rng, size: rng.exponential(size=size), 1),
    "lognormal": (lambda rng, size: -rng.lognormal(0, 0.75, size), -np.exp(0.75**2 / 2)),
    "one in eight fails": (lambda rng, size: rng.normal(size=size) - 8 * (rng.random(size) < 1 / 8), -1),
}


@pytest.mark.parametrize("runs", [30, 50])
@pytest.mark.parametrize("name", SKEWED)
def test_intervals_cover_at_their_level(name, runs):
    draw, mean = SKEWED[name]
    found = estimate(draw(np.random.default_rng(0), (runs, 20_000)))
    assert 0.945 < np.mean((found.low <= mean) & (mean <= found.high)) < 0.985


@pytest.mark.parametrize(("paired", "other_runs"), [(True, 30), (True, 50), (False, 50)])
def test_intervals_of_differences_cover(paired, other_runs):
    rng, covered = np.random.default_rng(0), []
    for _ in range(3000):
        luck = rng.normal(size=other_runs) * 2 * paired
        found = difference(luck[:30] + 3 * rng.exponential(size=30), luck + rng.exponential(size=other_runs), paired)
        covered.append(found.low <= 2 <= found.high)
    assert 0.94 < np.mean(covered) < 0.985


def test_a_large_gap_is_seen_in_five_runs():
    assert estimate([2544, 4173, 4360, 3742, 4591]).low > 2000
    assert np.mean(estimate(np.random.default_rng(0).normal(3, 1, (5, 20_000))).low > 0) > 0.98


def test_without_skew_the_intervals_are_scipys():
    first, second = np.array([1.0, 2, 4, 6, 7]), np.array([2.0, 2.5, 3, 3.5, 4])
    assert estimate(first)[2:] == pytest.approx(stats.t.interval(0.95, 4, 4, stats.sem(first)))
    assert difference(first, second, True)[2:] == pytest.approx(stats.ttest_rel(first, second).confidence_interval())
    welch = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert difference(first, second, False)[2:] == pytest.approx(welch)


@given(st.lists(st.integers(-1000, 1000), min_size=2, max_size=30))
def test_an_interval_holds_the_mean_and_mirrors_with_the_scores(scores):
    found, mirrored = estimate(scores), estimate(np.negative(scores))
    assert found.low <= found.mean <= found.high
    assert (found.low, found.high) == pytest.approx((-mirrored.high, -mirrored.low))


def test_the_spread_does_not_shrink_with_more_runs():
    assert spread(np.random.default_rng(0).normal(size=20_000)) == pytest.approx((-1.645, 1.645), abs=0.05)


class Gambler(BaseAgent):
    """Every `variant` is equally good, and each has luck of its own."""

    def agent_init(self, info):
        self.payoff = np.random.default_rng([info["seed"], info.get("variant", 99)]).exponential()

    def agent_start(self, observation):
        return self.payoff


class Payout(NoisyBandit):
    def env_step(self, action):
        return action, None, True


@exhaustive
def test_the_best_of_20_identical_settings_wins_no_more_than_chance():
    fresh, chosen, trials, means = 0, 0, 100, []
    for seed in range(trials):
        experiment = Experiment(Payout, Gambler, runs=10, episodes=1, seed=seed)
        found, baseline = sweep(experiment, {"variant": range(20)}, workers=1), experiment.run(workers=1)
        winning_row = next(row for row in found.rows if row.settings == found.settings)
        fresh += compare(found, baseline).winner == "Gambler (variant=%d)" % found.settings["variant"]  # noqa: UP031
        chosen += compare({"best": winning_row.result, "baseline": baseline}).winner == "best"
        means.append([found.result.estimate().mean, winning_row.estimate.mean])
    reported, flattered = np.mean(means, axis=0)
    assert abs(reported - 1) < 3 / np.sqrt(10 * trials) < flattered - 1  # a payoff has mean 1 and deviation 1
    assert fresh <= 0.05 * trials < chosen


def result_of(scores, seed, template=Experiment(Payout, Gambler, runs=1, episodes=1).run()):  # noqa: B008
    data = {name: np.repeat(array, len(scores), axis=0) for name, array in template.data.items()}
    return Result({**template.description, "seed": seed}, {**data, "returns": np.array(scores, float)[:, None]})


def test_among_several_equal_agents_false_verdicts_stay_under_the_level():
    rng = np.random.default_rng(0)
    comparisons = (
        compare({str(at): result_of(rng.exponential(size=20), at) for at in range(5)}) for _ in range(size(200, 600))
    )
    assert np.mean([any(contrast.winner for contrast in it.contrasts) for it in comparisons]) <= 0.05


def test_shared_seeds_pair_the_runs_and_the_assignments_rule_is_reported():
    scores = np.arange(12.0) * 10
    better = scores + np.tile([1, 2], 6)
    paired = compare({"a": result_of(better, 0), "b": result_of(scores, 0)})
    assert (paired.winner, paired.contrasts[0].passes_rule) == ("a", False)
    assert compare({"a": result_of(better, 0), "b": result_of(scores, 1)}).winner is None
    gap = 2.5 * stats.sem(scores)
    rules = [
        compare(result_of(scores + gap * it, 0), result_of(scores, 1)).contrasts[0].passes_rule for it in (0.99, 1.01)
    ]
    assert rules == [False, True]


def test_totals_over_different_lengths_are_not_compared():
    short, long = (Experiment(Payout, Gambler, runs=2, episodes=count).run(workers=1) for count in (1, 2))
    with pytest.raises(SettingsError, match="not comparable: episodes 1 against 2"):
        compare(short, long)


@pytest.mark.parametrize("runs", [1, 2, 3, 4, 5, 30, 31, 2000])
@pytest.mark.parametrize("level", [0.5, 0.95, 0.999])
def test_an_interval_for_printing_is_scipys(runs, level):
    scores = np.random.default_rng(runs).exponential(size=runs)
    np.testing.assert_allclose(estimate(scores, level, to_print=True), estimate(scores, level), rtol=1e-10)
