"""Fitted Q iteration and its regressors."""

import copy
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from effort import exhaustive
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from agents.fitted_q_iteration import FittedQIteration
from agents.fixed_policy import FixedPolicy, greedy_policy
from agents.regressors import ExtraTrees, LinearRegressor, NetworkRegressor
from agents.regressors.forest import Forest, Grower
from environments.car_on_hill import CarOnHill
from experiments import Experiment, load_agent
from experiments.car_on_hill.runs import UNIFORM, assignment_starts, gather, score
from experiments.harness.evaluation import collect
from experiments.harness.seeding import seeds_of
from rlglue import ContractError, Diverged, SettingsError
from rlglue.compiler.program import Program

ensemble = pytest.importorskip("sklearn.ensemble")


class Lookup:
    """The mean target of each state: with it, fitted Q iteration is value iteration."""

    def fit(self, inputs, targets):
        self.table = {key: targets[inputs[:, 0] == key].mean() for key in inputs[:, 0]}

    def predict(self, inputs):
        return np.array([self.table.get(key, 0.0) for key in inputs[:, 0]])


def fitted(**settings):
    agent = FittedQIteration()
    agent.agent_init({"num_actions": 2, "seed": 0, "regressor": Lookup, **settings})
    return agent


def chain(length):
    """Action 0 stays and action 1 moves right. Leaving the last cell pays 1, and "returns" to that cell."""
    last = length - 1
    rows = [(s, a, a * (s == last), min(s + a, last), a and s == last) for s in range(length) for a in (0, 1)]
    return list(zip(*rows, strict=True))


def test_three_iterations_on_paper():
    agent = fitted(gamma=0.5)
    found = [agent.values([0, 1]).tolist() for _ in islice(agent.iterate(chain(2)), 3)]
    assert found == [[[0, 0], [0, 1]], [[0, 0.5], [0.5, 1]], [[0.25, 0.5], [0.5, 1]]]
    assert agent.changes == pytest.approx([2 / 6, 1.5 / 6, 0.25 / 6])


def test_trees_reach_the_exact_values_of_a_chain():
    agent = fitted(regressor="trees", num_trees=2, gamma=0.8)
    assert agent.fit(chain(6)) == 14  # 0.8^14 = 0.044
    assert agent.values(range(6)) == pytest.approx(0.8 ** (np.arange(5, -1, -1)[:, None] + [1, 0]))


def test_the_plateau_rule_waits_for_a_sparse_reward():
    agent = fitted(stopping="plateau", threshold=0.1)
    assert agent.fit(chain(18)) == 20
    assert max(agent.changes[:6]) < 0.1  # a bare threshold would have fired
    assert agent.action_values(0)[1] == pytest.approx(0.95**17)
    assert fitted(stopping="plateau", threshold=1e-9).fit(chain(30)) == 36  # the last change is at N = 31
    assert fitted(gamma=1, max_iterations=7).fit(chain(3)) == 7


def test_a_users_estimator_is_copied_and_seeded():
    given_one, rng = ensemble.ExtraTreesRegressor(2), np.random.default_rng(0)
    data = (rng.random((30, 2)), np.arange(30) % 2, rng.random(30), rng.random((30, 2)), np.zeros(30))
    agents = [fitted(regressor=given_one, max_iterations=2, seed=seed) for seed in (0, 0, 1)]
    first, again, other = ((agent.fit(data), agent.values(data[3]).tolist()) for agent in agents)
    assert first == again != other
    assert not hasattr(given_one, "estimators_")


def test_an_untaken_action_and_only_terminal_transitions():
    agent = fitted(regressor="linear")
    agent.fit(([[0.0]], [1], [-1.0], [[np.nan]], [True]))
    assert agent.action_values([0.0]).tolist() == [0, -1]


def test_as_an_agent_it_fits_its_own_experience():
    agent = fitted(regressor="linear", epsilon=1, refit_every=40, max_iterations=5)
    made = collect(CarOnHill, agent, transitions=45, max_steps=3, env_info={"start": "anywhere"}, compiled=False)
    batch = fitted(regressor="linear", max_iterations=5)
    batch.fit(made.first(40))
    assert made.terminal[:40].any()
    assert agent.values(made.states) == pytest.approx(batch.values(made.states))


@exhaustive
def test_trees_learn_to_climb_and_the_policy_is_an_ordinary_agent():
    seeds, agent = seeds_of(0, 0), fitted(regressor="trees", num_trees=5, max_iterations=25, threads=1)
    agent.fit(gather(UNIFORM, 10_000, seeds))
    assert score(agent, assignment_starts(10), seeds) > 0.25
    experiment = Experiment(CarOnHill, FixedPolicy, agent_info={"greedy_in": agent}, runs=1, episodes=3, max_steps=60)
    assert experiment.run(workers=1, compiled=False).returns.tolist() == [[1, 1, 1]]


def test_a_fixed_policy_breaks_ties_at_random():
    policy = greedy_policy(fitted())
    assert {policy.agent_start(0) for _ in range(30)} == {0, 1}
    with pytest.raises(SettingsError, match="action_values"):
        greedy_policy("a policy")


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [(0, [0], "one length"), (1, [-4, 4], "indices 0 to 1"), (2, [0, np.nan], "finite"), (3, "ab", "numeric")],
)
def test_bad_transitions_are_refused(column, value, message):
    data = chain(1)
    data[column] = value
    with pytest.raises(ContractError, match=message):
        fitted().fit(data)


def test_bad_regressors_are_reported():
    class Wild(Lookup):
        def predict(self, inputs):
            return np.full(len(inputs), np.inf)

    with pytest.raises(SettingsError, match="fit and predict"):
        fitted(regressor="forest")
    with pytest.raises(Diverged):
        fitted(regressor=Wild()).fit(chain(2))


def test_least_squares_recovers_a_plane():
    inputs, regressor = np.random.default_rng(0).normal(5, 1, (20, 3)), LinearRegressor()
    regressor.fit(inputs, inputs @ [1, -2, 0] + 7)
    assert (*regressor.weights, regressor.bias) == pytest.approx((1, -2, 0, 7))


@given(arrays(float, st.tuples(st.integers(1, 30), st.integers(1, 3)), elements=st.integers(-3, 3)))
def test_fully_grown_trees_give_each_row_its_mean_target(inputs):
    targets, trees = np.sin(np.arange(len(inputs))), ExtraTrees(2, np.random.default_rng(0))
    trees.fit(inputs, targets)
    assert trees.predict(inputs) == pytest.approx([targets[(inputs == row).all(axis=1)].mean() for row in inputs])


def test_one_row_is_predicted_as_among_many_also_after_a_refit_and_in_a_copy():
    rng = np.random.default_rng(0)
    trees, inputs, asked = ExtraTrees(7, rng), rng.normal(size=(300, 3)), rng.normal(size=(50, 3))
    for targets in (np.sin(inputs).sum(axis=1), inputs[:, 0], np.ones(300)):
        trees.fit(inputs, targets)
        for own in (trees, copy.deepcopy(trees)):
            assert [own.predict(row[None])[0] for row in asked] == trees.predict(asked).tolist()


def test_trees_agree_with_scikit_learns_forest_on_any_number_of_threads():
    inputs, asked = np.random.default_rng(0).random((2, 1500, 2))
    targets, found = np.sin(5 * inputs[:, 0]) * inputs[:, 1], []
    for threads in (1, 2):
        trees = ExtraTrees(30, np.random.default_rng(0), threads)
        trees.fit(inputs, targets)
        trees.predict(inputs)  # the next rows are others of the same shape
        found.append(trees.predict(asked))
    theirs = ensemble.ExtraTreesRegressor(30, random_state=0).fit(inputs, targets).predict(asked)
    assert np.array_equal(*found)
    assert np.array_equal(trees.predict(asked[:5]), found[0][:5])
    assert np.abs(found[0] - theirs).mean() < 0.006


def test_trees_choose_their_cuts_as_scikit_learns_do():
    """With few examples, the mean of many trees shows the odds of each cut, and of each input where two are as good."""
    rng = np.random.default_rng(0)
    inputs, asked = rng.random((6, 3)), rng.random((40, 3))
    inputs[:, 2], targets = inputs[:, 0], rng.normal(1000, 1, 6)
    trees = ExtraTrees(600, rng)
    trees.fit(inputs, targets)
    theirs = [tree.predict(asked) for tree in ensemble.ExtraTreesRegressor(600, random_state=0).fit(inputs, targets)]
    error = np.std(theirs, axis=0) * np.sqrt(2 / 600)
    assert (np.abs(trees.predict(asked) - np.mean(theirs, axis=0)) < 4 * error + 1e-9).all()


def test_trees_part_neighbouring_floats_and_refuse_what_is_not_finite():
    trees, inputs = ExtraTrees(20, np.random.default_rng(0)), np.array([[1.0], [np.nextafter(1, 2)]])
    trees.fit(inputs, np.array([0, 1]))
    assert trees.predict(inputs).tolist() == [0, 1]
    for bad in ((inputs * np.nan, np.ones(2)), (inputs, np.ones(3)), (inputs[:0], np.ones(0))):
        with pytest.raises(ContractError, match="a target for each"):
            trees.fit(*bad)


def test_a_file_with_scikit_learns_trees_still_loads():
    agent = load_agent(Path(__file__).parents[1] / "format_2/fitted_trees.npz")
    assert agent.values([[0.2, 0.3], [0.8, 0.6]]).ravel() == pytest.approx([2.145578, 1.838334, 2.127236, 1.772001])


def test_the_network_fits_a_curve_and_is_the_same_compiled():
    inputs = np.random.default_rng(0).uniform(100, 300, (200, 2))
    targets = np.abs(inputs[:, 0] - 200) / 100

    def trained(updates, compiled):
        regressor = NetworkRegressor((16,), np.random.default_rng(0), 0.02, 8, updates, 0.5, compiled)
        regressor.fit(inputs, targets)
        return regressor

    assert trained(10, True).predict(inputs) == pytest.approx(trained(10, False).predict(inputs), abs=1e-4)
    regressor = trained(2000, True)
    assert np.abs(regressor.predict(inputs) - targets).mean() < 0.02
    twin = copy.deepcopy(regressor)
    regressor.fit(inputs, -targets)
    assert np.abs(twin.predict(inputs) - targets).mean() < 0.02


def test_trees_let_other_threads_run_while_they_grow_and_predict():
    trees = ExtraTrees(1, np.random.default_rng(0))
    rows = np.random.default_rng(0).random((20, 2))
    trees.fit(rows, rows[:, 0])
    grower = Grower(rows.T.copy(), rows[:, 0].copy(), np.random.default_rng(0))
    room = (np.zeros(40, np.int32), np.zeros(40, np.int32), np.zeros(40))
    for part, calls in ((grower, {"grow": [room]}), (Forest(trees.trees), {"totals": [(rows,)]})):
        program = Program(part, calls, set(), set(), is_long=False)
        assert program.frees_lock and not program.calls_python
