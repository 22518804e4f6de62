"""Q-learning with a network, plain, normalised and with replay."""

import numpy as np
import pytest
from effort import exhaustive
from hypothesis import given
from hypothesis import strategies as st

from agents.parametric_q_learning import ParametricQLearning
from environments.car_on_hill import SPEC, CarOnHill
from experiments.car_on_hill.design import LEARNERS
from experiments.car_on_hill.runs import UNIFORM, assignment_starts, gather, score
from experiments.harness.evaluation import collect
from experiments.harness.seeding import seeds_of
from rlglue import ContractError, Diverged, SettingsError, Spec
from rlglue.pairing import callable_side

LINE = Spec(num_actions=2, low=(0,), high=(4,))  # the network sees (x − 2) / 2
ONLINE = {"optimizer": "sgd", "alpha": 0.01, "replay_size": 1, "batch_size": 1}


def learner(**settings):
    agent = ParametricQLearning()
    agent.agent_init({"spec": SPEC, "seed": 0, **ONLINE, **settings})
    return agent


def teach(agent, *row):
    agent.learn_from(*(np.array([it]) for it in row))


def linear(**settings):
    """With no hidden layer q(x, a) = w_a (x − 2) / 2 + b_a, and ∇q at x = 4 is (1, 1)."""
    agent = learner(**{"spec": LINE, "hidden_units": (), "alpha": 0.1, "gamma": 0.5, **settings})
    agent.network.biases[0][:] = (1, 4)
    return agent


@pytest.mark.parametrize(
    ("settings", "terminal", "change"),
    [
        ({}, False, 0.1 * 4 * 2),  # δ = 3 + 0.5 · 4 − 1
        ({}, True, 0.1 * 2 * 2),
        ({"error_clip": 0.5}, False, 0.1 * 0.5 * 2),
        ({"normalise": "update"}, False, 0.1 * 2**0.5),
        ({"normalise": "gradient"}, False, 0.1 * 4 * 2**0.5),
        ({"optimizer": "adam"}, False, 0.1 * 2),
    ],
)
def test_one_update_on_paper(settings, terminal, change):
    agent = linear(**settings)
    teach(agent, [4.0], 0, 3.0, [2.0], terminal)
    assert agent.action_values([4.0]) == pytest.approx((1 + change, 4))


@pytest.mark.parametrize(
    ("settings", "value"), [({}, 3.61), ({"target_period": 9}, 3.62), ({"alpha_halved_at": 1}, 3.705)]
)
def test_the_second_update_shows_the_target_network_and_the_schedule(settings, value):
    agent = linear(**settings)
    for _ in range(2):
        teach(agent, [2.0], 1, 0.0, [2.0], False)  # the first leaves q = 3.8
    assert agent.action_values([2.0])[1] == pytest.approx(value)


@given(st.floats(-100, 100).filter(lambda it: abs(it) > 1e-6), st.floats(-1, 1), st.integers(0, 1))
def test_a_normalised_update_has_the_length_of_the_step_size(reward, position, action):
    agent = learner(normalise="update", hidden_units=(4,))
    before = agent.network.parameters.copy()
    teach(agent, [position, 1.0], action, reward, [0.0, 0.0], True)
    assert np.linalg.norm(agent.network.parameters - before) == pytest.approx(0.01, rel=1e-4)


def test_the_update_follows_finite_differences():
    agent, state = learner(hidden_units=(8, 8), alpha=1), [0.3, -1.0]
    weights = agent.network.parameters
    weights[:] = np.random.default_rng(1).normal(0, 0.7, len(weights))
    before, slopes = weights.copy(), []
    for nudge in 1e-3 * np.eye(len(weights)):
        ends = []
        for moved in (before + nudge, before - nudge):
            weights[:] = moved
            ends.append(agent.action_values(state)[1])
        slopes.append((ends[0] - ends[1]) / 2e-3)
    weights[:] = before
    teach(agent, state, 1, agent.action_values(state)[1] + 1, state, True)  # δ = 1
    assert np.count_nonzero(slopes) > 10
    assert weights - before == pytest.approx(slopes, abs=2e-3)


def test_acting_learns_what_the_record_teaches_and_bootstraps_at_a_cut_off():
    acting, told = (learner(hidden_units=(4,), epsilon=1, alpha=0.1) for _ in range(2))
    made = collect(CarOnHill, acting, transitions=60, max_steps=2, env_info={"start": "anywhere"}, compiled=False)
    told.learn_from(*made)
    assert made.terminal.any()
    assert np.array_equal(acting.network.parameters, told.network.parameters)


@exhaustive
def test_compiled_replay_equals_plain_and_learns_to_climb():
    settings, seeds = LEARNERS["replay"].settings | {"alpha": 0.003, "alpha_halved_at": 7_500}, seeds_of(0, 0)
    fast, plain, data = learner(**settings), learner(**settings), gather(UNIFORM, 30_000, seeds)
    learn = callable_side(fast, ("learn_from",), True).learn_from
    learn(*data.first(8))
    plain.learn_from(*data.first(8))
    assert fast.values(data.states[:9]) == pytest.approx(plain.values(data.states[:9]), abs=1e-4)
    assert plain.values(data.states[:9]).any()
    learn(*(column[8:] for column in data))
    assert score(fast, assignment_starts(10), seeds) > 0.3


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_divergence_is_raised():
    agent = linear(alpha=1e6)
    with pytest.raises(Diverged):
        for _ in range(20):
            teach(agent, [4.0], 0, 3.0, [2.0], False)


def test_bad_input_is_refused():
    for settings in ({"spec": Spec(num_actions=2, num_states=3)}, {"normalise": "gradient", "batch_size": 2}):
        with pytest.raises(SettingsError):
            learner(**settings)
    with pytest.raises(ContractError, match="indices 0 to 1"):
        teach(linear(), [4.0], -4, 0.0, [2.0], False)
    with pytest.raises(ContractError, match="1 entries"):
        linear().agent_start(np.zeros(2))
