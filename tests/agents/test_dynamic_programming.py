"""Policy evaluation, policy iteration and value iteration."""

from functools import partial
from itertools import product

import numpy as np
import pytest

import agents
from environments import CliffWalking, Gambler, Gridworld, Maze, MountainCar, RandomTask
from rlglue import BaseEnvironment, ContractError, Model, SettingsError

END = Model.END
policy_evaluation = partial(agents.policy_evaluation, compiled=False)
policy_iteration = partial(agents.policy_iteration, compiled=False)
value_iteration = partial(agents.value_iteration, compiled=False)
both = pytest.mark.parametrize("solve", [policy_iteration, value_iteration], ids=["policy", "value"])


def model_of(*states):
    """Each state is a list of its actions, and each action is a (reward, next state)."""
    actions = max(map(len, states))
    return Model.from_outcomes(len(states), actions, lambda s, a: [(1, *row) for row in states[s][a : a + 1]], 0)


CHAIN = model_of([(1, END), (3, END)], [(2, 0)])


@pytest.mark.parametrize(
    ("solve", "in_place", "history"),
    [
        (policy_evaluation, True, [[0, 0], [2, 3], [2, 3]]),
        (policy_evaluation, False, [[0, 0], [2, 2], [2, 3]]),
        (value_iteration, True, [[0, 0], [3, 3.5], [3, 3.5]]),
        (value_iteration, False, [[0, 0], [3, 2], [3, 3.5]]),
    ],
)
def test_two_sweeps_on_paper(solve, in_place, history):
    found = solve(CHAIN, gamma=0.5, sweeps=2, in_place=in_place, history=True)
    assert found.history.tolist() == history and found.sweeps == 2
    assert found.action_values.tolist() == [[1, 3], [history[-1][1], -np.inf]]


@pytest.mark.parametrize("seed", range(8))
def test_the_best_of_all_policies_is_found(seed):
    rng, gamma = np.random.default_rng(seed), (0.5, 1.0)[seed % 2]
    legal = (rng.random((4, 3)) < 0.6) | (np.arange(3) == rng.integers(3, size=(4, 1)))
    next_states = rng.integers(4, size=(4, 3, 3))
    next_states[..., 0] = END
    model = Model(
        rng.dirichlet([3] * 3, (4, 3)) * legal[..., None], rng.normal(-1, 1, (4, 3, 3)), next_states, np.eye(4)[0]
    )
    best = np.max([model.state_values(policy, gamma) for policy in product(*map(np.flatnonzero, legal))], axis=0)
    for solve in (policy_iteration, value_iteration):
        found = solve(model, gamma=gamma, in_place=seed < 4)
        assert found.values == pytest.approx(best) == model.state_values(found.policy, gamma)
    assert policy_evaluation(model, gamma=gamma).values == pytest.approx(model.state_values(None, gamma))


def test_machine_code_agrees_with_python_and_solves_ten_thousand_states():
    small = {"env_info": {"num_states": 20, "branching": 3}, "sweeps": 5, "history": True}
    assert agents.value_iteration(RandomTask, **small).history == pytest.approx(
        value_iteration(RandomTask, **small).history
    )
    task = RandomTask()
    task.env_init({"num_states": 10_000, "branching": 3, "seed": 0})
    found = agents.policy_iteration(task)
    np.testing.assert_allclose(found.values, agents.value_iteration(task).values, atol=1e-8)


class Plain(BaseEnvironment):
    """With no spec, as in the course."""

    def env_init(self, env_info):
        self.prize = env_info.get("prize", 1)

    def model(self):
        return model_of([(0, 1)], [(self.prize, END)])


def test_a_problem_is_a_class_an_environment_or_a_model():
    ready = Plain()
    ready.env_init({"prize": 2})
    assert value_iteration(ready).values.tolist() == [2, 2]
    assert value_iteration(ready.model(), gamma=0.5).values.tolist() == [1, 2]
    assert value_iteration(Plain, env_info={"prize": 3}).values.tolist() == [3, 3]
    assert value_iteration(Plain()).values.tolist() == [1, 1]
    assert value_iteration(Maze).values[18] == pytest.approx(0.95**13)


@both
def test_without_a_discount_the_policy_still_goes_to_the_goal(solve):
    maze = Maze()
    maze.env_init({})
    assert maze.model().state_values(solve(maze, gamma=1).policy)[18] == pytest.approx(1)
    absorbing = model_of([(0, 0), (1, 1)], [(0, 1)])  # a terminal state as other libraries write it
    assert solve(absorbing, gamma=1).policy.tolist() == [1, 0]


def test_policy_iteration_stops_among_equally_good_policies():
    found = policy_iteration(model_of([(1, END), (1, END)]), [1], gamma=1)
    assert found.policy.tolist() == [1] and len(found.policies) == 1
    assert policy_iteration(CliffWalking).values[36] == -13


@both
@pytest.mark.parametrize("in_place", [True, False])
@pytest.mark.parametrize(
    "model",
    [
        model_of([(0, END), (1, 0)]),
        model_of([(0, END), (2, 1)], [(-1, 0)]),
        model_of([(0, END)], [(-1, 1), (-2, 1)]),
        model_of([(1, 1)], [(-2, 0)]),
    ],
    ids=["gains", "gains in turns", "loses", "loses in turns"],
)
def test_unbounded_values_are_refused_at_once(solve, model, in_place):
    with pytest.raises(SettingsError, match=r"do not converge.*for ever. Give a gamma below 1"):
        solve(model, gamma=1, in_place=in_place, max_sweeps=100)


def test_a_slow_descent_is_not_taken_for_an_endless_one():
    assert value_iteration(model_of([(-1, 0), (-500, END)]), gamma=1).values == [-500]


def test_a_cost_that_is_put_off_for_ever_gives_no_false_value():
    with pytest.raises(SettingsError, match="never ends"):
        value_iteration(model_of([(0, 0), (1, 1)], [(-2, END)]), gamma=1)


def test_a_number_of_sweeps_needs_no_convergence():
    assert policy_evaluation(model_of([(1, 0)]), gamma=1, sweeps=40).values == [40]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: policy_evaluation(CliffWalking, [0] * 48), "collect rewards for ever"),
        (
            lambda: value_iteration(model_of([(1, 1)], [(-1, 0)]), gamma=1, in_place=False, max_sweeps=50),
            "in 50 sweeps",
        ),
        (lambda: policy_iteration(Gridworld, max_sweeps=3), "in 3 sweeps"),
        (lambda: policy_iteration(Gridworld, sweeps=3), "no number of sweeps"),
        (lambda: value_iteration(CHAIN), "Give gamma"),
        (lambda: value_iteration(CHAIN, gamma=2), "gamma=2"),
        (lambda: value_iteration(CHAIN, gamma=1, env_info={"a": 1}), "already has its settings"),
        (lambda: value_iteration(Gambler, thetta=1), "Did you mean 'theta'"),
        (lambda: value_iteration(Gambler, env_info={"head": 1}), "Did you mean 'heads'"),
        (lambda: policy_evaluation(Gambler, [0] * 101), "legal actions"),
        (lambda: value_iteration(MountainCar), "MountainCar is neither"),
        (lambda: value_iteration("Maze"), "str is neither"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((SettingsError, ContractError), match=message):
        call()
