"""The capstone agent against a slow float64 reference, and its n-step returns."""

import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import NeuralExpectedSarsa
from agents.replay import NStepWindow, ReplayBuffer
from environments import MountainCar
from experiments import Experiment
from rlglue import ContractError, Diverged, RLGlue, SettingsError, Spec
from rlglue.pairing import AGENT_METHODS, callable_side

SPEC = Spec(num_actions=4, low=(-1,) * 8, high=(1,) * 8)
SMALL = {"network_config": {"num_hidden_units": 6}}


def make(**info):
    agent = NeuralExpectedSarsa()
    agent.agent_init({"spec": SPEC, "seed": 0, **info})
    return agent


class Reference:
    """The course's algorithm on lists and float64 matrices, with n-step returns read off the episode's history."""

    def __init__(self, agent, n, tau, capacity):
        self.w = [
            np.array(it, float) for pair in zip(agent.network.weights, agent.network.biases, strict=True) for it in pair
        ]
        self.m, self.v = [0 * it for it in self.w], [0 * it for it in self.w]
        self.rng, self.n, self.tau, self.capacity = copy.deepcopy(agent.rng), n, tau, capacity
        self.memory, self.stored, self.t = {}, 0, 0

    def q(self, w, s):
        return np.maximum(s @ w[0] + w[1], 0) @ w[2] + w[3]

    def pi(self, q):
        weights = np.exp((q - q.max()) / self.tau)
        return weights / weights.sum()

    def act(self, s):
        self.s.append(s)
        self.a.append(int(np.searchsorted(np.cumsum(self.pi(self.q(self.w, s))), self.rng.random())))
        return self.a[-1]

    def store(self, upto, terminal):
        while self.done < upto:
            rewards = self.r[self.done :]
            g = sum(0.99**k * r for k, r in enumerate(rewards))
            discount = 0 if terminal else 0.99 ** len(rewards)
            self.memory[self.stored % self.capacity] = (self.s[self.done], self.a[self.done], g, discount, self.s[-1])
            self.done, self.stored = self.done + 1, self.stored + 1

    def replay(self):
        frozen = copy.deepcopy(self.w)
        for _ in range(4 if len(self.memory) > 8 else 0):
            g = [0 * it for it in self.w]
            for _ in range(8):
                s, a, r, discount, following = self.memory[int(self.rng.random() * len(self.memory))]
                q = self.q(frozen, following)
                error = np.eye(4)[a] * (r + discount * self.pi(q) @ q - self.q(self.w, s)[a]) / 8
                hidden = np.maximum(s @ self.w[0] + self.w[1], 0)
                back = (self.w[2] @ error) * (hidden > 0)
                g = [x + y for x, y in zip(g, [np.outer(s, back), back, np.outer(hidden, error), error], strict=True)]
            self.t += 1
            for i in range(4):
                self.m[i] = 0.9 * self.m[i] + 0.1 * g[i]
                self.v[i] = 0.999 * self.v[i] + 0.001 * g[i] ** 2
                self.w[i] += 0.001 * self.m[i] / (1 - 0.9**self.t) / (np.sqrt(self.v[i] / (1 - 0.999**self.t)) + 1e-8)

    def agent_start(self, s):
        self.s, self.a, self.r, self.done = [], [], [], 0
        return self.act(s)

    def agent_step(self, r, s):
        self.r.append(r)
        action = self.act(s)
        self.store(len(self.r) - self.n + 1, False)
        self.replay()
        return action

    def agent_end(self, r):
        self.r.append(r)
        self.store(len(self.r), True)
        self.replay()

    def agent_truncate(self):
        self.store(len(self.r), False)


def feed(agent):
    """Episodes that terminate and that are cut off, both shorter and longer than n. Returns the actions."""
    rng, actions = np.random.default_rng(1), []
    for length, terminates in ((7, True), (2, False), (9, False), (0, True), (12, True)):
        actions.append(agent.agent_start(rng.normal(size=8)))
        actions += [agent.agent_step(rng.normal(), rng.normal(size=8)) for _ in range(length)]
        agent.agent_end(rng.normal()) if terminates else agent.agent_truncate()
    return actions


@pytest.mark.parametrize(("n", "tau"), [(1, 0.001), (1, 0.5), (4, 0.5)])
@pytest.mark.parametrize(("compiled", "units"), [(False, 6), (True, 6), (True, 256)])
def test_updates_match_the_float64_reference(n, tau, compiled, units):
    agent = make(n_step=n, tau=tau, replay_buffer_size=20, network_config={"num_hidden_units": units})
    reference, before = Reference(agent, n, tau, 20), agent.network.parameters.copy()
    assert feed(callable_side(agent, AGENT_METHODS, compiled)) == feed(reference)
    assert np.abs(agent.network.parameters - before).max() > 0.02
    for ours, theirs in zip(
        (*agent.network.weights, *agent.network.biases), reference.w[::2] + reference.w[1::2], strict=True
    ):
        np.testing.assert_allclose(ours, theirs, atol=2e-5)


def test_first_update_on_paper():
    """All weights 0 and one terminal reward of 2: only the action's bias has a gradient, and Adam moves it by α."""
    agent = make(**SMALL, minibatch_sz=1, num_replay_updates_per_step=1)
    agent.network.parameters[:] = 0
    for _ in range(2):
        assert not agent.network.parameters.any()  # learning starts once the buffer holds more than a minibatch
        agent.agent_start(np.ones(8))
        agent.action = 3
        agent.agent_end(2.0)
    assert agent.network.gradient[-1] == 2
    np.testing.assert_allclose(agent.action_values(np.ones(8)), [0, 0, 0, 0.001], rtol=1e-6)
    assert agent.agent_message("get_sum_reward") == 2


def test_defaults_are_the_courses_but_for_the_temperature():
    agent = make(network_config={"seed": 1})
    assert (agent.network.sizes, agent.network.size, agent.buffer.rows.shape[0]) == ((8, 256, 4), 3332, 50_000)
    assert (agent.window.gamma, agent.window.n, agent.num_updates) == (0.99, 1, 4)


@pytest.mark.parametrize(("beyond", "seen"), [(10, [4, -1, 50]), (0, [1, -1, 50]), (None, [4, 0, 50])])
def test_only_large_finite_ranges_are_scaled(beyond, seen):
    agent = NeuralExpectedSarsa()
    agent.agent_init({"spec": Spec(num_actions=2, low=(0, 0, 0), high=(4, 100, np.inf)), "scale_beyond": beyond})
    agent.agent_start((4.0, 0.0, 50.0))
    assert agent.state.tolist() == seen
    assert agent.action_values((4.0, 0.0, 50.0)).tolist() == agent.network.evaluate(seen).tolist()


def test_the_courses_dict_needs_no_spec():
    agent = NeuralExpectedSarsa()
    agent.agent_init({"network_config": {"state_dim": 3, "num_hidden_units": 5, "num_actions": 2}})
    assert agent.agent_start((0.1, 0.2, 0.3)) in (0, 1)


@given(st.integers(1, 6), st.lists(st.tuples(st.integers(1, 9), st.booleans()), min_size=1, max_size=4))
def test_returns_stop_at_termination_bootstrap_at_a_cut_off_and_never_cross_episodes(n, episodes):
    window, buffer, expected, clock = NStepWindow(n, 0.5, 1), ReplayBuffer(50, 1), [], 0
    for length, terminal in episodes:
        end = clock + length
        for t in range(clock, end):
            window.push(np.array([t]), t % 3, t + 1.0)
            if t + 1 == end:
                window.flush(buffer, np.array([end]), terminal=terminal)
            else:
                window.release(buffer, np.array([t + 1]))
            k = min(n, end - t)
            total = sum(0.5**i * (t + i + 1) for i in range(k))
            expected.append([t, t + k, t % 3, total, 0 if terminal and t + k == end else 0.5**k])
        clock = end + 1
    assert buffer.rows[: buffer.size].tolist() == expected


def test_an_abandoned_episode_counts_as_cut_off():
    agent = make(**SMALL, n_step=3, gamma=0.5)
    agent.agent_start(np.zeros(8))
    agent.agent_step(4.0, np.ones(8))
    agent.agent_start(np.full(8, 7.0))
    assert agent.buffer.size == 1
    assert agent.buffer.rows[0, [8, 17, 18]].tolist() == [1, 4, 0.5]


def test_runs_on_another_environment_and_survives_pickling():
    agent, _ = Experiment(MountainCar, NeuralExpectedSarsa, agent_info=SMALL, total_steps=30).train(compiled=False)
    twin = pickle.loads(pickle.dumps(agent))
    for each in (agent, twin):
        each.agent_start([-0.5, 0.0])
        each.agent_step(-1.0, [-0.4, 0.01])
    assert agent.action_values([-0.5, 0]).tolist() == twin.action_values([-0.5, 0]).tolist()
    assert agent.action_values([-0.5, 0]).max() < 0


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("compiled", [False, True])
def test_divergence_is_reported(compiled):
    agent = make(**SMALL, optimizer_config={"step_size": 1e30})
    with pytest.raises(Diverged):
        feed(callable_side(agent, AGENT_METHODS, compiled))


@pytest.mark.parametrize(
    ("info", "message"),
    [
        ({"optimizer_config": {"stepsize": 1}}, "step_size"),
        ({"optimizer_config": {"step_size": -1}}, "greater than"),
        ({"optimizer_config": 0.1}, "should be a dict"),
        ({"network_config": {"state_dim": 3}}, "environment has 8"),
        ({"network_config": {"num_hidden_units": 10**9}}, "too large"),
        ({"replay_buffer_size": 10**12}, "cannot hold"),
        ({"replay_buffer_size": 8}, "never learns"),
        ({"tau": 0}, "tau"),
        ({"n_step": 0}, "n_step"),
        ({"spec": Spec(num_actions=2, num_states=5)}, "vector observations"),
    ],
)
def test_bad_settings_are_refused(info, message):
    with pytest.raises(SettingsError, match=message):
        make(**info)


@pytest.mark.parametrize("observation", [np.zeros(7), np.full(8, np.nan)])
def test_bad_observations_are_refused(observation):
    glue = RLGlue(MountainCar, NeuralExpectedSarsa)
    glue.agent.agent_init({"spec": SPEC, **SMALL})
    with pytest.raises(ContractError, match="observation"):
        glue.agent.agent_start(observation)
