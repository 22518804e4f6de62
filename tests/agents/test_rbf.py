import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents import ExpectedSarsa, QLearning, Sarsa
from agents.features import GaussianGrid
from environments import MountainCar
from rlglue import ContractError, RLGlue, SettingsError, Spec

THRUST = (-150.0, -20.0), (0.0, 20.0)


def dense(grid, observation):
    x, out = grid.new_vector(), np.zeros(grid.size)
    grid.encode(np.array(observation, float), x)
    out[x.indices[: x.count]] = x.values[: x.count]
    return out


def centres(low, high, counts):
    return np.array(list(itertools.product(*map(np.linspace, low, high, counts))))


def test_unit_widths_give_the_assignments_equation_2():
    p, k, x, v = 30, 20, -71.3, 4.4
    printed = [
        math.exp(-((x - (-150 + i * 150 / p)) ** 2)) * math.exp(-((v - (-20 + j * 40 / k)) ** 2))
        for i in range(p + 1)
        for j in range(k + 1)
    ]
    grid = GaussianGrid(*THRUST, (p + 1, k + 1), widths=1.0, threshold=0)
    np.testing.assert_allclose(dense(grid, (x, v)), printed, rtol=1e-9, atol=1e-300)


def test_a_width_is_root_two_standard_deviations():
    low, high, state = (-1.2, -0.07), (0.5, 0.07), (-0.4, 0.01)
    dx, dv = (centres(low, high, (4, 8)) - state).T
    expected = np.exp(-0.5 * (dx**2 / 0.04 + dv**2 / 0.0004))
    grid = GaussianGrid(low, high, (4, 8), widths=(0.2 * 2**0.5, 0.02 * 2**0.5))
    np.testing.assert_allclose(dense(grid, state), np.where(expected < 1e-4, 0, expected))


def test_default_widths_are_the_spacing():
    np.testing.assert_allclose(dense(GaussianGrid((0,), (20,), 3), [0]), np.exp([0, -1, -4]))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.tuples(st.integers(2, 9), st.floats(0.2, 3), st.floats(-0.5, 1.5)), min_size=1, max_size=4),
    st.sampled_from([0, 1e-8, 1e-4, 0.05, 0.9]),
    st.booleans(),
)
def test_sparse_features_equal_the_dense_formula(axes, threshold, normalise):
    counts, scales, state = zip(*axes, strict=True)
    low, high = (0,) * len(axes), (1,) * len(axes)
    exponents = (((centres(low, high, counts) - state) * (np.array(counts) - 1) / scales) ** 2).sum(1)
    expected = np.exp(exponents.min() * normalise - exponents)
    expected[expected < threshold] = 0
    grid = GaussianGrid(low, high, counts, width_scale=scales, threshold=threshold, normalise=normalise)
    np.testing.assert_allclose(dense(grid, state), expected / (expected.sum() if normalise else 1), atol=1e-12)


@pytest.mark.parametrize("state", [(-80, 3), (1e300, -math.inf)])
def test_normalised_features_sum_to_one_however_narrow_or_far(state):
    assert dense(GaussianGrid(*THRUST, 3, widths=0.01, normalise=True), state).sum() == pytest.approx(1)


def test_far_outside_the_bounds_no_feature_is_active():
    assert not dense(GaussianGrid(*THRUST), (math.inf, 0)).any()


@pytest.mark.parametrize(("state", "message"), [((0, math.nan), "NaN"), ((0, 0, 0), "3 entries")])
def test_bad_observations_are_refused(state, message):
    with pytest.raises(ContractError, match=message):
        dense(GaussianGrid(*THRUST), state)


def learner(**info):
    agent = QLearning()
    agent.agent_init({"spec": Spec(num_actions=3, low=THRUST[0], high=THRUST[1]), "features": "rbf", **info})
    return agent


@pytest.mark.parametrize(
    ("info", "message"),
    [
        ({"num_centres": 1}, "num_centres"),
        ({"num_centres": (3, 3, 3)}, "each of the 2 dimensions"),
        ({"num_centres": 2**20}, "at most"),
        ({"widths": (1, 0)}, "widths"),
        ({"widths": 1e-200}, "proportion"),
        ({"low": (0, 0), "high": (0, 1)}, "must be below"),
    ],
)
def test_bad_settings_are_refused(info, message):
    with pytest.raises(SettingsError, match=message):
        learner(**info)


@pytest.mark.parametrize("normalise", [False, True])
def test_the_initial_value_is_spread_over_the_features(normalise):
    agent = learner(initial_value=5, initial_weights=0, normalise=normalise)
    np.testing.assert_allclose(agent.action_values(np.array([-80.0, 1.0])), 5, rtol=1e-3)


def test_an_update_computed_on_paper():
    agent = learner(num_centres=2, alpha=0.5, initial_weights=0)
    action = agent.agent_start(np.array([-150.0, -20.0]))
    agent.agent_end(2.0)
    np.testing.assert_allclose(agent.weights[:, action], np.exp([0, -1, -1, -2]))


def weights_after_two_episodes(agent, compiled):
    glue = RLGlue(MountainCar, agent, compiled=compiled)
    glue.rl_init({"features": "rbf", "seed": 1, "lambda_": 0.8, "normalise": True}, {"seed": 2})
    for _ in range(2):
        glue.rl_episode(150)
    return glue.agent.weights


def test_compiled_equals_plain():
    np.testing.assert_allclose(*(weights_after_two_episodes(QLearning, mode) for mode in (True, False)), rtol=1e-9)


@pytest.mark.parametrize("agent", [Sarsa, ExpectedSarsa])
def test_the_other_linear_agents_take_the_features(agent):
    assert weights_after_two_episodes(agent, False).min() < -1
