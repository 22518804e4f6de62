"""The prediction targets, their learners and rewards, and the gradient bandit."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import GradientBandit, RandomAgent
from benchmarks.peers.intrinsic_numpy import simulate
from environments import PredictionTargets
from environments.prediction.memory import Moments, Windows
from environments.prediction.rewards import REWARDS
from experiments import Experiment, Measure
from experiments.checking import verify
from experiments.harness.analysis.statistics import difference
from experiments.intrinsic.design import probabilities, rmse
from rlglue import ContractError, Diverged, SettingsError

MEASURES = {"rmse": Measure(rmse, "run"), "pi": Measure(probabilities, "run")}
samples = st.lists(st.floats(-50, 50), min_size=1, max_size=40)


def environment(**info):
    made = PredictionTargets()
    made.env_init({"seed": 0, **info})
    made.env_start()
    return made


def bandit(**info):
    made = GradientBandit()
    made.agent_init({"seed": 0, "num_actions": 2, **info})
    return made


def experiment(steps, runs=1, agent=GradientBandit, agent_info={}, **info):
    return Experiment(
        PredictionTargets, agent, env_info=info, agent_info=agent_info, total_steps=steps, runs=runs, measures=MEASURES
    )


def rewards_for(values, **info):
    """The rewards of target 1 as it emits these values, while target 0 is sampled in between."""
    env = environment(targets=["distractor", {}], **info)
    found = []
    for value in values:
        env.env_step(0)
        env.signals.means[1] = value
        found.append(env.env_step(1)[0])
    return found


def paths(env, steps, action=0):
    """The means after each step."""
    return np.array([(env.env_step(action), env.signals.means.copy())[1] for _ in range(steps)])


# Samples 4, 0, 5 at α = β = 1/2: δ = 4, −2, 4 and w = 2, 1, 3. The averages of δ are 2, 0, 2.
# The running variance of w is 1, 1/2, 5/4; of δ, 4, 6, 7; of y, 4, 3, 11/2. That of all δ is 0, 9, 8.
ON_PAPER = {
    "weight_change": [2, 1, 2],
    "squared_error": [16, 4, 16],
    "expected_error": [2, 0, 2],
    "error_reduction": [-4, 2, -2],
    "error_derivative": [8, 2, 0],
    "unexpected_demon_error": [2, 0, 2 / (math.sqrt(8) + 1)],
    "bayesian_surprise": [
        math.log(4 / 1) / 2 + (1 + 4) / 8 - 0.5,
        math.log(1.5 / 4) / 2 + (4 + 1) / 3 - 0.5,
        math.log(11 / 9) / 2 + (1.5 + 4) * 3 / 11 - 0.5,
    ],
    "step_size_change": [0, 0, 0],
    "variance_of_prediction": [1, 0.5, 1.25],
    "uncertainty_change": [1, 0.5, 0.75],
    "absolute_error": [4, 2, 4],
    "positive_error_part": [4, 0, 4],
    "variance_of_error": [4, 6, 7],
    "uncertainty_reduction": [-1, 0.5, -0.75],
}


@pytest.mark.parametrize("reward", ON_PAPER)
def test_rewards_on_paper(reward):
    info = {"step_size": 0.5, "beta": 0.5, "window": 2, "lag": 1, "variance_floor": 1, "deviation_offset": 1}
    assert rewards_for([4, 0, 5], reward=reward, learner="fixed", **info) == pytest.approx(ON_PAPER[reward])


@pytest.mark.parametrize("reward", REWARDS)
def test_a_reward_names_the_parameters_that_change_it(reward):
    values = np.random.default_rng(0).normal(0, 5, 30)
    usual = rewards_for(values, reward=reward)
    changes = {"beta": 0.5, "window": 3, "lag": 3}
    moved = [name for name, it in changes.items() if rewards_for(values, reward=reward, **{name: it}) != usual]
    assert tuple(moved) == REWARDS[reward].parameters


def test_autostep_on_paper():
    env = environment(initial_step_size=0.5, meta_step_size=math.log(2), normaliser_time=1)
    # g = 0, so α stays and h = 2. Then g = −4 = −n, so α halves and h = 1. Then g = 1 and n = 4 + (1 − 4)/4.
    updates = [env.learners.learn(0, sample) for sample in (4, 0, 2.5)]
    last = 0.25 * 2 ** (1 / 3.25)
    assert [it.step_size for it in updates] == pytest.approx([0.5, 0.25, last])
    assert [it.weight for it in updates] == pytest.approx([2, 1.5, 1.5 + last])
    changes = rewards_for([4, 0], reward="step_size_change", initial_step_size=0.5, meta_step_size=math.log(2))
    assert changes == pytest.approx([0, 0.25])


@given(samples, st.floats(0, 1), st.sampled_from([0.5, 1.0]))
def test_autostep_moves_by_a_bounded_factor(values, kappa, cap):
    learners = environment(meta_step_size=kappa, initial_step_size=0.5, max_step_size=cap).learners
    for value in values:
        update = learners.learn(0, value)
        assert update.step_size <= cap
        assert abs(math.log(update.step_size / update.old_step_size)) <= kappa + 1e-12


@given(samples, st.floats(0, 1))
def test_unbiased_moments_are_weighted_moments(values, rate):
    moments = Moments(1, rate, unbiased=True)
    found = [moments.add(0, value) for value in values][-1]
    weights = (1 - rate) ** np.arange(len(values))[::-1]
    mean = np.average(values, weights=weights)
    assert found == pytest.approx((mean, np.average((np.array(values) - mean) ** 2, weights=weights)), abs=1e-8)


@given(samples, st.integers(1, 9), st.integers(1, 9))
def test_windows_are_slices(values, window, lag):
    windows, seen = Windows(1, window, lag), [0.0] * (window + lag)
    for value in values:
        seen.append(value)
        expected = np.mean(seen[-window:]), np.mean(seen[-window - lag : -lag])
        assert windows.add(0, value) == pytest.approx(expected, abs=1e-9)


@given(samples, st.sampled_from([it for it in REWARDS if "reduction" not in it]), st.sampled_from([1e-6, 0.1, 1]))
def test_only_reductions_are_negative(values, reward, beta):
    assert min(rewards_for(values, reward=reward, beta=beta)) >= -1e-12


def test_table_gives_variances_not_deviations():
    env = environment(targets=[{"noise_variance": 4}, "drifter", "constant"], bound=1e6)
    assert np.var([env.signals.sample(0) for _ in range(5000)]) == pytest.approx(4, rel=0.1)
    assert np.diff(paths(env, 5000), axis=0).var(axis=0) == pytest.approx([0, 0.1, 0], rel=0.1)


def test_drifter_variance_holds_on_both_sides_of_the_switch():
    signals = environment(problem="switched", drifter_variance=4).signals
    assert signals.drift.tolist() == [[0, 2, 0, 0], [2, 0, 2, 0]]


def test_unexpected_demon_error_starts_no_larger_than_the_error():
    assert rewards_for([50], reward="unexpected_demon_error", beta=1) == [50]


@pytest.mark.parametrize("version", [1, 2])
def test_a_folder_made_with_the_old_offset_verifies(version, tmp_path):
    made = replace(experiment(50, reward="unexpected_demon_error", deviation_offset=1e-6), measures={})
    made.run(store=tmp_path, workers=1, compiled=False)
    manifest = json.loads((tmp_path / "experiment.json").read_text())
    del manifest["environment"]["settings"]["deviation_offset"]
    (tmp_path / "experiment.json").write_text(json.dumps(manifest | {"format": version}))
    assert verify(tmp_path, sample=None, workers=1)


def test_constants_start_anywhere_and_drifters_stay_in_bounds():
    starts = np.array([environment(seed=seed).signals.means for seed in range(200)])
    assert not starts[:, [0, 1, 3]].any()
    assert -50 < starts[:, 2].min() < -45 and 45 < starts[:, 2].max() < 50
    means = paths(environment(targets=["drifter"], bound=1), 500)
    assert (means.min(), means.max()) == (-1, 1)


def test_jumps_turn_at_the_bounds():
    env = environment(targets=[{"jump_probability": 1, "jump_mean": 10}], bound=25)
    assert paths(env, 10)[:, 0].tolist() == [10, 20, 25, 15, 5, -5, -15, -25, -25, -15]
    jumps = np.diff(paths(environment(targets=["jumpy"], bound=1e6), 20_000)[:, 0])
    assert 70 < np.count_nonzero(jumps) < 130
    assert (jumps[jumps > 0].mean(), jumps[jumps > 0].std()) == pytest.approx((10, 1), abs=0.35)


def test_switch_changes_the_kinds_and_keeps_the_means():
    env = environment(problem="switched", switch_step=5)
    moves = np.diff([env.signals.means.copy(), *paths(env, 10)], axis=0)
    assert (moves != 0).tolist() == [[False, True, False, False]] * 5 + [[True, False, True, False]] * 5
    assert np.abs(moves).max() < 2
    assert (env.signals.sample(3), env.signals.sample(1) == env.signals.means[1]) == (0, False)


def test_means_do_not_depend_on_behaviour():
    first, second = (paths(environment(problem="jumpy"), 500, action) for action in (0, 7))
    assert np.array_equal(first, second)


@pytest.mark.parametrize(("root_each_step", "expected"), [(True, (12.5**0.5 + 6.5**0.5) / 2), (False, 9.5**0.5)])
def test_error_covers_all_learners(root_each_step, expected):
    env = environment(targets=[{}, {}], learner="fixed", step_size=0.5, root_each_step=root_each_step)
    env.signals.means[:] = 8, 3
    assert [env.env_step(0) for _ in range(2)] == [(4, 0, False), (2, 0, False)]  # gaps (4, 3), then (2, 3)
    assert env.rmse() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("info", "baselines"),
    [
        ({"baseline_rate": 0.5}, [4, 2]),
        ({"baseline_rate": 0.5, "unbiased_baseline": False}, [2, 1.5]),
        ({"baseline_rate": 0}, [4, 2.5]),
    ],
)
def test_bandit_on_paper(info, baselines):
    agent = bandit(alpha=math.log(3) / 4, **info)
    first = agent.agent_start(0)
    second = agent.agent_step(4.0, 0)
    assert (agent.probabilities[first], agent.baseline) == pytest.approx((0.75, baselines[0]))
    expected = agent.preferences + agent.alpha * (1 - baselines[0]) * (np.eye(2)[second] - agent.probabilities)
    agent.agent_end(1.0)
    assert agent.preferences == pytest.approx(expected)
    assert agent.baseline == pytest.approx(baselines[1])


@given(st.lists(st.floats(-1e6, 1e6), max_size=30))
def test_bandit_survives_huge_rewards(rewards):
    agent = bandit(alpha=1, num_actions=4)
    agent.agent_start(0)
    for reward in rewards:
        assert agent.probabilities[agent.agent_step(reward, 0)] > 0
    assert (agent.probabilities.sum(), agent.preferences.sum()) == pytest.approx((1, 0), abs=1e-6)


def test_non_finite_numbers_diverge():
    agent = bandit(alpha=1e300)
    agent.agent_start(0)
    with pytest.raises(Diverged), np.errstate(invalid="ignore"):
        agent.agent_step(1e300, 0)
    with pytest.raises(Diverged):
        environment(reward=lambda update, memory: math.nan).env_step(0)


@pytest.mark.parametrize(
    ("info", "message"),
    [
        ({"reward": "weight_chnage"}, "Did you mean 'weight_change'"),
        ({"reward": abs}, "neither a plain function"),
        ({"reward": lambda update: 0.0}, "two arguments"),
        ({"problem": "jumpi"}, "Did you mean 'jumpy'"),
        ({"targets": []}, "1 to 256"),
        ({"targets": ["drifter"] * 257}, "1 to 256"),
        ({"targets": ["drifer"]}, "Did you mean 'drifter'"),
        ({"targets": [{"noise_variance": -1}]}, "noise_variance: should be greater"),
        ({"targets": [{"noise": 1}]}, "dict of noise_variance"),
        ({"targets": ["drifter"], "problem": "jumpy"}, "not both"),
        ({"targets": ["drifter"], "drifter_variance": 1}, "for the built-in problems"),
        ({"later_targets": ["drifter"]}, "each of the 4 targets"),
        ({"window": 10**9}, "window"),
        ({"step_size": 2}, "step_size"),
    ],
)
def test_bad_settings(info, message):
    with pytest.raises(SettingsError, match=message):
        environment(**info)


@pytest.mark.parametrize("action", [-1, 4])
def test_bad_action(action):
    with pytest.raises(ContractError, match="0 to 3"):
        environment().env_step(action)


@pytest.mark.parametrize("reward", REWARDS)
@pytest.mark.parametrize(("problem", "learner"), [("switched", "fixed"), ("jumpy", "autostep")])
def test_compiled_equals_plain(problem, learner, reward):
    both = experiment(300, problem=problem, learner=learner, reward=reward, switch_step=100)
    fast, plain = (both.run(workers=1, compiled=compiled) for compiled in (True, False))
    assert fast.cumulative_reward == pytest.approx(plain.cumulative_reward, rel=1e-9)
    assert fast.measures["rmse"] == pytest.approx(plain.measures["rmse"], rel=1e-9)


def test_own_reward_compiles():
    def own(update, memory):
        return update.step_size * abs(update.error)

    ours, built_in = (experiment(500, reward=reward).run(workers=1) for reward in (own, "weight_change"))
    assert ours.cumulative_reward == pytest.approx(built_in.cumulative_reward)


@pytest.mark.parametrize("problem", ["drifter_distractor", "jumpy"])
def test_agrees_with_numpy_reference(problem):
    ours = experiment(5000, runs=100, problem=problem).run(workers=1).measures
    theirs = simulate(problem, runs=100, steps=5000)
    for mine, other in zip(np.c_[ours["rmse"], ours["pi"]].T, np.c_[theirs].T, strict=True):
        gap = difference(mine, other, paired=False, level=0.999)
        assert gap.low < 0 < gap.high


def test_weight_change_needs_an_introspective_learner():
    autostep = experiment(50_000, runs=10)
    found, uniform = (it.run(workers=1).measures for it in (autostep, replace(autostep, agent=RandomAgent)))
    assert found["pi"].mean(axis=0)[1] == pytest.approx(0.98, abs=0.02)
    assert found["rmse"].mean() < 0.75 * uniform["rmse"].mean()
    naive = experiment(50_000, runs=10, learner="fixed", step_size=0.5).run(workers=1).measures
    assert naive["pi"].mean(axis=0)[[0, 3]].sum() > 0.7


def test_weight_change_follows_the_switch():
    settings = {"alpha": 2**-11, "baseline_rate": 0.1}
    before, after = (
        experiment(steps, 10, agent_info=settings, problem="switched").run(workers=1).measures["pi"].mean(axis=0)
        for steps in (50_000, 100_000)
    )
    assert before[1] > 0.6
    assert after[[0, 2]].min() > 0.3


def test_weight_change_favours_the_jumpy_target_and_fast_drifter():
    shares = experiment(50_000, runs=10, problem="jumpy").run(workers=1).measures["pi"].mean(axis=0)
    assert shares[[4, 5]].min() > 0.25 and shares[[4, 5]].sum() > 0.9
