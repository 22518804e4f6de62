"""Linear Dyna: the queue, the models and the planner apart, then the whole."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import LinearDyna
from agents.features import RealVector
from agents.planning import DenseModel, PriorityQueue, SparseModel
from benchmarks.peers.linear_dyna_numpy import NumpyLinearDyna, gaussians
from environments import Maze, MountainCar
from experiments import Experiment, compare
from experiments.linear_dyna.design import ASSIGNED_ALPHA, MODEL_START, STAND_IN
from rlglue import Diverged, RLGlue, SettingsError, Spec

MODELS = {"dense": DenseModel, "sparse": lambda *shape: SparseModel(*shape, 0.0, 10_000)}
both_models = pytest.mark.parametrize("new_model", MODELS.values(), ids=MODELS)


def new(**settings):
    agent = LinearDyna()
    agent.agent_init({"num_actions": 1, "seed": 0, **MODEL_START, **settings})
    return agent


def vector(values):
    x, indices = RealVector(len(values)), np.flatnonzero(values)
    x.count = len(indices)
    x.indices[: x.count], x.values[: x.count] = indices, np.asarray(values)[indices]
    return x


def full(x, size):
    return np.bincount(x.indices[: x.count], [x.value(entry) for entry in range(x.count)], size)


def matrix(model, action):
    return model.matrix(action) @ np.eye(model.size)


@given(st.lists(st.none() | st.tuples(st.integers(0, 11), st.integers(0, 5)), min_size=20, max_size=80))
def test_the_queue_agrees_with_a_dict(operations):
    queue, waiting = PriorityQueue(12, 1), {}
    for operation in [*operations, *[None] * 12]:
        if operation:
            queue.push(*operation)
            if operation[1] > 1:
                waiting[operation[0]] = max(operation[1], waiting.get(operation[0], 0))
        elif waiting:
            expected = max(sorted(waiting), key=waiting.get)
            assert queue.pop() == expected
            del waiting[expected]
        assert queue.count == len(waiting)
    with pytest.raises(IndexError):
        queue.pop()


@both_models
def test_a_model_update_on_paper(new_model):
    model = new_model(2, 2, 0.5)
    model.learn(vector([2, 0]), 1, 4.0, vector([0, 1]), 0.25)
    assert matrix(model, 1).tolist() == [[0, 0], [0.5, 0.5]]  # the error is (−1, 1)
    assert matrix(model, 0).tolist() == [[0.5, 0], [0, 0.5]]
    assert model.b.tolist() == [[0, 2], [0, 0]]
    model.learn(vector([1, 0]), 1, 0.0, vector([0, 0]), 0.5)
    assert matrix(model, 1).tolist() == [[0, 0], [0.25, 0.5]]  # φ′ = 0, as at termination


@both_models
@given(st.integers(0, 1000), st.sampled_from([0.0, 0.1]))
def test_a_model_follows_the_matrix_equations(new_model, seed, beta):
    rng, model = np.random.default_rng(seed), new_model(9, 2, beta)
    F, b, theta = np.array([beta * np.eye(9)] * 2), np.zeros((2, 9)), rng.normal(size=9)
    for _ in range(12):
        phi, after = rng.random((2, 9)) * (rng.random((2, 9)) < 0.25)
        action, reward, terminal = rng.integers(2), rng.normal(), rng.random() < 0.2
        model.learn(vector(phi), action, reward, vector(after * (not terminal)), 0.3)
        F[action] += 0.3 * np.outer(after * (not terminal) - F[action] @ phi, phi)
        b[action] += 0.3 * (reward - b[action] @ phi) * phi
    np.testing.assert_allclose([matrix(model, 0), matrix(model, 1)], F, atol=1e-12)
    np.testing.assert_allclose(model.b.T, b, atol=1e-12)
    found, values = np.zeros(9, np.uint32), np.zeros(2)
    for i in range(9):
        assert found[: model.predecessors(i, found)].tolist() == np.flatnonzero(F[:, i].any(axis=0)).tolist()
        model.next_values(i, theta, values)
        np.testing.assert_allclose(values, F[:, :, i] @ theta, atol=1e-12)


def test_the_cutoff_keeps_small_entries_from_arising_but_not_from_changing():
    model = SparseModel(3, 1, 0.0, 0.1, 100)
    model.learn(vector([1, 0, 0]), 0, 0.0, vector([0.05, 0.05, 0.2]), 1.0)
    assert matrix(model, 0)[:, 0].tolist() == [0.05, 0, 0.2]


def test_a_real_update_and_the_look_ahead_on_paper():
    agent = new(num_states=2, alpha=0.5, gamma=0.5, planning_steps=0)
    agent.theta[:] = 2, 8
    agent.agent_start(0)
    agent.agent_step(2.0, 1)
    assert agent.theta.tolist() == [2 + 0.5 * (2 + 0.5 * 8 - 2), 8]
    assert agent.action_values(0) == pytest.approx([1 + 0.5 * (0.05 * 4 + 0.5 * 8)])
    agent.agent_end(2.0)
    assert agent.theta[1] == 8 + 0.5 * (2 - 8)


def test_at_first_an_action_is_expected_to_change_nothing_and_pay_a_little():
    agent = new(num_states=2, gamma=0.5, beta=1, initial_reward=0.25)
    agent.theta[:] = 2, 8
    assert agent.action_values(1).tolist() == [0.25 + 0.5 * 8]


def test_the_step_sizes_may_differ():
    agent = new(num_states=1, alpha=0.5, model_alpha=1, planning_alpha=0.25, beta=0.1, gamma=0, planning_steps=1)
    agent.agent_start(0)
    agent.agent_step(8.0, 0)
    assert (agent.model.b[0, 0], agent.theta[0]) == (8, 4 + 0.25 * (8 - 4))


@both_models
@pytest.mark.parametrize("p", range(6))
def test_on_a_one_hot_chain_sweeping_goes_backwards(new_model, p):
    agent = new(num_states=6, alpha=1, gamma=0.5, planning_steps=p)
    agent.model = new_model(6, 1, 0.1)
    agent.agent_start(0)
    for state in range(1, 6):
        agent.agent_step(0.0, state)
    agent.agent_end(32.0)
    assert agent.theta.tolist() == [2**state if state >= 5 - p else 0 for state in range(6)]


@both_models
def test_on_the_boyan_chain_planning_with_a_least_squares_model_reaches_lstd(new_model):
    features = np.clip(1 - np.abs(np.arange(99)[:, None] - np.arange(2, 99, 4)) / 4, 0, None)
    features[:2] = 0
    rng, transitions = np.random.default_rng(0), []
    for _ in range(20):
        state = 98
        while state:
            after = state - (rng.integers(1, 3) if state > 2 else 1)
            transitions.append((state, after, {1: 0, 2: -2}.get(state, -3)))
            state = after
    states, afters, rewards = np.array(transitions).T
    phi, next_phi = features[states], features[afters]
    lstd = np.linalg.solve(phi.T @ (phi - next_phi), phi.T @ rewards)
    F, b = np.linalg.lstsq(phi, next_phi)[0].T, np.linalg.lstsq(phi, rewards)[0]

    agent = new(num_states=25, alpha=1, gamma=1, priority_threshold=1e-10)
    agent.model = new_model(25, 1, 0.0)
    for j, unit in enumerate(np.eye(25)):  # with a step size of 1, this sets column j
        agent.model.learn(vector(unit), 0, b[j], vector(F[:, j]), 1.0)
    agent.queue.push(0, 1.0)
    agent.plan(5000)
    assert not agent.queue.count
    np.testing.assert_allclose(agent.theta, lstd, atol=1e-6)
    np.testing.assert_allclose(features[1:] @ lstd, -2 * np.arange(98), atol=5)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"features": "tiles", "num_tilings": 2, "num_tiles": 4, "model_cutoff": 0},
        {"features": "tiles", "num_tilings": 4, "iht_size": 12, "hashing": True, "model_cutoff": 0},
    ],
    ids=["rbf", "tiles", "colliding tiles"],
)
def test_the_agent_agrees_with_plain_numpy(settings):
    glue = RLGlue(MountainCar, LinearDyna, compiled=False)
    glue.rl_init({"seed": 0, "planning_steps": 2, "epsilon": 0.5, **MODEL_START, **settings}, {"start": (0.2, 0.04)})
    agent, size = glue.agent, glue.agent.features.size
    peer = NumpyLinearDyna(size, 3, agent.alpha, agent.gamma, 2)
    for _ in range(4):
        observation, action = glue.rl_start()
        for _ in range(25):
            phi = full(agent.x, size)
            if not settings:
                np.testing.assert_allclose(phi, gaussians(*observation), atol=1e-12)
            np.testing.assert_allclose(agent.action_values(observation), peer.action_values(phi), atol=1e-10)
            if agent.features.step_divisor > 2:  # a doubled feature is queued twice at |δ|, not once at |2δ|
                agent.planning_steps = peer.planning_steps = 0
            reward, observation, next_action, terminal = glue.rl_step()
            peer.learn(phi, action, reward, full(agent.x, size) * (not terminal))
            if terminal:
                break
            action = next_action
    assert glue.num_episodes
    assert agent.backups == peer.backups
    np.testing.assert_allclose(agent.theta, peer.theta, atol=1e-10)


def test_many_sparse_features_need_little_memory():
    settings = {"features": "tiles", "num_tilings": 10, "num_tiles": 99, "iht_size": 10**5, "model_size": 10**5}
    tracemalloc.start()
    agent, _ = Experiment(MountainCar, LinearDyna, agent_info=settings, total_steps=20).train(compiled=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert agent.features.size == 10**5
    assert agent.backups
    assert peak < 1e8  # three full matrices would take 2.4e11 bytes


def test_bad_input():
    with pytest.raises(SettingsError, match="Raise model_size"):
        Experiment(Maze, LinearDyna, agent_info={"model_size": 8}, total_steps=500).train(compiled=False)
    with pytest.raises(SettingsError, match="Lower num_centres"):
        new(spec=Spec(num_actions=4, low=(0,) * 8, high=(1,) * 8))
    with pytest.raises(SettingsError, match="smaller model_size"):
        new(num_states=10**5, num_actions=1000)
    agent = new(num_states=2)
    agent.agent_start(0)
    with pytest.raises(Diverged):
        agent.agent_end(np.nan)


MOUNTAIN_CAR = Experiment(MountainCar, LinearDyna, runs=3, episodes=40, max_steps=1000)
MAZE = Experiment(Maze, LinearDyna, agent_info={"alpha": 0.5, "gamma": 0.95}, runs=10, episodes=20)


@pytest.mark.parametrize("experiment", [MOUNTAIN_CAR, MAZE], ids=["dense", "sparse"])
def test_compiled_and_plain_agree(experiment):
    start = {"layout": "S..\n.#G"} if experiment is MAZE else {}
    short = replace(experiment, env_info=start, episodes=None, total_steps=200 if start else 60)
    fast, plain = short.train()[0], short.train(compiled=False)[0]
    assert fast.backups == plain.backups > 0
    np.testing.assert_allclose(fast.theta, plain.theta, atol=1e-12)


def test_planning_helps_in_the_maze():
    unplanned = replace(MAZE, agent_info={**MAZE.agent_info, "planning_steps": 0})
    assert MAZE.run().steps[:, 1:].sum() < unplanned.run().steps[:, 1:].sum() / 2


def test_the_defaults_learn_mountain_car_and_a_large_step_is_reported_as_diverged():
    assert MOUNTAIN_CAR.run().steps[:, -10:].mean() < 220
    with pytest.warns(UserWarning, match="2 of 2 runs diverged"):
        replace(MOUNTAIN_CAR, agent_info={**MODEL_START, "alpha": 1.5}, runs=2).run()


def test_planning_helps_on_the_stand_in_at_its_small_step_size():
    settings = {**STAND_IN.info, "alpha": ASSIGNED_ALPHA}
    results = {f"p{p}": replace(MOUNTAIN_CAR, agent_info={**settings, "planning_steps": p}).run() for p in (0, 10)}
    assert compare(results).winner == "p10"
