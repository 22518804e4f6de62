"""Aggregation, the bases, tiles that wrap, and the features of discrete states."""

from itertools import product

import numpy as np
import pytest

from agents import TD, EmphaticTD, LinearDyna, QLearning, Sarsa, tiles3
from agents.features import Aggregation, Fourier, Polynomials, WrappingTileCoder
from rlglue import ContractError, SettingsError, Spec

BOX = Spec(num_actions=2, low=(-1, 0), high=(1, 4))
LINE = Spec(num_actions=2, num_states=1000)


def dense(features, observation):
    x, row = features.new_vector(), np.zeros(features.size)
    features.encode(observation, x)
    x.add_to_vector(row, 1.0)
    return row


def made(spec, cls=TD, **settings):
    agent = cls()
    agent.agent_init({"spec": spec, "seed": 0, **settings})
    return agent


def test_the_bases_follow_their_formulas():
    shares, orders = np.array([0.75, 0.3]), np.array(list(product(range(4), repeat=2)))
    assert dense(Polynomials(BOX.low, BOX.high), [0.5, 1.2]) == pytest.approx((shares**orders).prod(axis=1))
    assert dense(Fourier(BOX.low, BOX.high), [0.5, 1.2]) == pytest.approx(np.cos(np.pi * orders @ shares))


def test_groups_are_the_cells_of_a_grid():
    groups = Aggregation(BOX.low, BOX.high, (2, 4))
    assert [dense(groups, point).argmax() for point in ([-1, 0], [-0.1, 2.5], [0, 1], [1, 4], [-9, 9])] == [
        0,
        2,
        5,
        7,
        3,
    ]
    for bad in ([0.0], [0.0, np.nan]):
        with pytest.raises(ContractError):
            dense(groups, bad)


@pytest.mark.parametrize("iht_size", [4096, 250])  # indexed directly, and on first visit
def test_wrapping_tiles_share_what_those_of_tiles3_share(iht_size):
    ours = WrappingTileCoder(BOX.low, BOX.high, (True, False), num_tilings=8, num_tiles=(4, 6), iht_size=iht_size)
    table, points = tiles3.IHT(4096), np.random.default_rng(0).uniform((-3, 0), (3, 4), (300, 2))
    theirs = np.array([tiles3.tileswrap(table, 8, [(a + 1) * 2, b * 1.5], [4, False]) for a, b in points])
    found = np.array([ours.active_tiles(point) for point in points])
    assert ((found[:, None] == found) == (theirs[:, None] == theirs)).all()


def test_states_on_a_line_get_the_books_groups_and_tiles():
    groups = made(LINE, features="aggregation").features
    assert [dense(groups, state).argmax() for state in range(1000)] == [state // 100 for state in range(1000)]
    tiles = made(LINE, features="tiles", num_tilings=50, num_tiles=5).features
    assert [dense(tiles, 400) @ dense(tiles, state) for state in (403, 404, 500, 599, 600)] == [50, 49, 25, 1, 0]


def test_a_matrix_comes_from_the_settings_or_from_the_environment():
    spec = Spec(num_actions=1, num_states=2, features=np.array([[1, 2], [0, -1]]))
    assert dense(made(spec, features="matrix").features, 1).tolist() == [0, -1]
    assert dense(made(spec, feature_matrix=np.array([[5], [6]])).features, 1).tolist() == [6]
    with pytest.raises(SettingsError, match="row of finite numbers"):
        Spec(num_actions=1, num_states=2, features=[[1, 2], [3]])


@pytest.mark.parametrize("kind", ["tiles", "aggregation", "polynomial", "fourier"])
@pytest.mark.parametrize(("spec", "observation"), [(BOX, np.array([0.3, 1.0])), (LINE, 123)])
def test_the_initial_value_is_every_states(kind, spec, observation):
    settings = {"features": kind, "initial_value": 7, "initial_weights": 0}
    assert made(spec, **settings).state_value(observation) == pytest.approx(7)
    assert made(spec, QLearning, **settings).action_values(observation) == pytest.approx([7, 7])


@pytest.mark.parametrize(("settings", "value"), [({}, 0.1), ({"alpha": 0.01}, 0.64)])
def test_only_a_default_step_size_is_scaled_to_dense_features(settings, value):
    agent, corner = made(BOX, features="fourier", order=7, **settings), np.array(BOX.low)
    agent.agent_start(corner)
    agent.agent_end(1.0)
    assert agent.state_value(corner) == pytest.approx(value)


@pytest.mark.parametrize(
    ("spec", "settings", "message"),
    [
        (BOX, {"features": "fourier", "lambda_": 0.5}, "never negative"),
        (LINE, {"features": "fourier", "lambda_": 0.5}, "never negative"),
        (BOX, {"features": "fourier", "order": 500}, "more than 65,536"),
        (BOX, {"features": "matrix"}, "discrete states"),
        (BOX, {"wrap": (True,)}, "each of the 2 dimensions"),
        (LINE, {"features": "matrix"}, "1000 rows"),
        (LINE, {"num_groups": 5}, "only features='aggregation'"),
        (LINE, {"features": "tiles", "low": (0,), "high": (1,)}, "states are discrete"),
        (Spec(num_actions=2, num_states=10**6), {"features": "tiles"}, "exceed"),
    ],
)
def test_features_that_do_not_fit_are_refused(spec, settings, message):
    with pytest.raises(SettingsError, match=message):
        made(spec, Sarsa, **settings)


@pytest.mark.parametrize(
    ("cls", "settings"),
    [(Sarsa, {"alpha_decay": 0.99}), (LinearDyna, {"model_alpha": 0.01}), (EmphaticTD, {"alpha": None})],
)
def test_other_settings_leave_the_default_step_size_scaled(cls, settings):
    plain, varied = cls(), cls()
    shared = {"spec": Spec(num_actions=2, low=(0,), high=(1,)), "features": "fourier"}
    plain.agent_init(shared)
    varied.agent_init(shared | settings)
    assert varied.alpha == plain.alpha
