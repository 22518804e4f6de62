from dataclasses import replace

import numpy as np
import pytest
from course import TileSarsa
from effort import cases, size
from hypothesis import given
from hypothesis import strategies as st

from agents import ExpectedSarsa, QLearning, Sarsa
from agents.policies import expected_value, greedy
from environments import MountainCar
from experiments import Experiment
from rlglue import RLGlue, SettingsError, compiled


def tabular(cls, **settings):
    agent = cls()
    on_paper = {"initial_weights": 0, "alpha": 0.5, "epsilon": 0, "gamma": 1}
    agent.agent_init({"num_states": 4, "num_actions": 2, "seed": 0, **on_paper, **settings})
    return agent


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("cls", [Sarsa, ExpectedSarsa, QLearning])
def test_one_update_on_paper(cls, seed):
    agent = tabular(cls, epsilon=0.5, gamma=0.5, seed=seed)
    agent.weights[:2] = [[2, 2], [4, 8]]
    first = agent.agent_start(0)
    second = agent.agent_step(1.0, 1)
    worth = {Sarsa: (4, 8)[second], ExpectedSarsa: 0.25 * 4 + 0.75 * 8, QLearning: 8}[cls]
    assert agent.action_values(0)[first] == 2 + 0.5 * (1 + 0.5 * worth - 2)
    assert agent.action_values(0)[1 - first] == 2
    agent.agent_end(10.0)
    assert agent.action_values(1)[second] == ((4 + 10) / 2, (8 + 10) / 2)[second]


def test_replacing_traces_on_paper_and_none_survive_the_episode():
    agent = tabular(Sarsa, num_actions=1, lambda_=0.5)
    agent.agent_start(0), agent.agent_step(0.0, 0), agent.agent_step(0.0, 1), agent.agent_end(8.0)
    assert agent.weights[:, 0].tolist() == [2, 4, 0, 0]  # state 0 was visited twice, yet its trace is 0.5
    agent.agent_start(2), agent.agent_end(2.0)
    assert agent.weights[:, 0].tolist() == [2, 4, 1, 0]


def test_an_exploratory_action_cuts_q_learnings_traces():
    credited = {}
    for seed in range(8):
        agent = tabular(QLearning, lambda_=1, epsilon=1, seed=seed)
        agent.weights[1] = [-1, 0]
        first, second = agent.agent_start(0), agent.agent_step(0.0, 1)
        agent.agent_end(4.0)
        credited[second] = agent.weights[0, first]
    assert credited == {0: 0, 1: 2}


@given(st.integers(0, 2**32), st.floats(0.05, 1), st.floats(0.1, 1))
def test_true_online_sarsa_equals_the_online_lambda_return_algorithm(seed, lambda_, gamma):
    """Sutton and Barto, section 12.4: redo the whole episode at every step."""
    rng = np.random.default_rng(seed)
    states, rewards = rng.integers(4, size=6), rng.normal(size=6)
    agent = tabular(Sarsa, lambda_=lambda_, gamma=gamma, epsilon=0.5, trace="true_online", trace_cutoff=0, seed=seed)
    agent.weights[:] = start = rng.normal(size=(4, 2))
    actions = [agent.agent_start(states[0]), *map(agent.agent_step, rewards, states[1:])]
    agent.agent_end(rewards[-1])

    pairs, weights, bootstraps = list(zip(states, actions, strict=True)), start, []
    for horizon in range(1, 7):
        bootstraps.append(weights[pairs[horizon]] if horizon < 6 else 0.0)
        returns = [bootstraps[-1]]
        for t in reversed(range(horizon)):
            returns.append(rewards[t] + gamma * ((1 - lambda_) * bootstraps[t] + lambda_ * returns[-1]))
        weights = start.copy()
        for pair, target in zip(pairs, returns[:0:-1], strict=False):
            weights[pair] += 0.5 * (target - weights[pair])
    np.testing.assert_allclose(agent.weights, weights, atol=1e-12)


def test_the_step_size_decays_with_either_ending():
    agent = tabular(Sarsa, alpha_decay=0.5)
    agent.agent_start(0), agent.agent_end(0.0), agent.agent_start(0), agent.agent_truncate()
    assert agent.alpha == 0.125


@compiled
class Cooling(ExpectedSarsa):
    def agent_truncate(self):
        self.epsilon *= 0.5


@pytest.mark.parametrize("mode", [False, True])
def test_a_subclass_changes_the_epsilon_of_the_policy(mode):
    agent, _ = Experiment(MountainCar, Cooling, agent_info={"epsilon": 1}, episodes=3, max_steps=2).train(compiled=mode)
    assert agent.policy.epsilon == agent.epsilon == 0.125


def test_ties_are_broken_evenly():
    rng = np.random.default_rng(0)
    counts = np.bincount([greedy(np.array([1.0, 3, 0, 3, 3]), 5, rng) for _ in range(3000)], minlength=5)
    assert counts[[0, 2]].sum() == 0 and abs(counts[[1, 3, 4]] - 1000).max() < 100


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=6), st.floats(0, 1))
def test_the_expectation_is_that_of_the_policy(values, epsilon):
    q = np.array(values, float)
    policy = epsilon / len(q) + (1 - epsilon) * (q == q.max()) / (q == q.max()).sum()
    assert expected_value(q, len(q), epsilon) == pytest.approx(policy @ q)


def test_an_agent_learns_the_same_through_tiles3():
    settings = {"alpha": 0.5, "epsilon": 0.1}
    ours = Experiment(MountainCar, Sarsa, agent_info={**settings, "initial_weights": 0}, runs=1, episodes=8)
    theirs = replace(ours, agent=TileSarsa, agent_info={**settings, "skip_draws": 648 * 3})
    assert ours.run(compiled=False).steps.tolist() == theirs.run(compiled=False).steps.tolist()


@pytest.mark.parametrize("cls", cases([Sarsa, ExpectedSarsa, QLearning], [Sarsa, QLearning]))
def test_compiled_and_plain_agree_to_the_last_bit(cls):
    kinds = {
        ExpectedSarsa: {},
        QLearning: {"lambda_": 0.8, "iht_size": 150, "hashing": True},
        Sarsa: {"lambda_": 0.8, "trace": "true_online"},
    }
    for settings in size([kinds[cls]], kinds.values()):
        info = {"epsilon": 0.1, "alpha": 0.5, **settings}
        experiment = Experiment(MountainCar, cls, agent_info=info, episodes=4, max_steps=400)
        fast, plain = (experiment.train(compiled=mode)[0] for mode in (True, False))
        assert fast.weights.tobytes() == plain.weights.tobytes()


def test_the_three_coincide_only_without_exploration():
    def outcomes(epsilon):
        task = Experiment(MountainCar, Sarsa, agent_info={"epsilon": epsilon}, runs=2, episodes=5)
        return {replace(task, agent=cls).run().steps.tobytes() for cls in (Sarsa, ExpectedSarsa, QLearning)}

    assert (len(outcomes(0)), len(outcomes(0.1))) == (1, 3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"alpah": 1}, "Did you mean 'alpha'"),
        ({"epsilon": 2}, "epsilon=2 should be less than or equal to 1"),
        ({"alpha": float("nan")}, "finite"),
        ({"num_tiles": 0}, "num_tiles=0 should be greater"),
        ({"features": "table"}, "discrete states"),
        ({"low": (0,), "high": (1,)}, "one bound for each"),
        ({"low": (0, 1), "high": (1, 0)}, "must be below"),
        ({"low": (0, 1), "high": (1, 0), "features": "rbf"}, "must be below"),
        ({"widths": 0.1}, "only features='rbf' would read widths"),
        ({"features": "rbf", "num_tilings": 8}, "only features='tiles' would read num_tilings"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(SettingsError, match=message):
        RLGlue(MountainCar, ExpectedSarsa).rl_init(settings)


def test_a_subclass_may_read_keys_of_its_own():
    class Bonus(Sarsa):
        def agent_init(self, agent_info):
            super().agent_init(agent_info)
            self.bonus = agent_info["bonus"]

    assert tabular(Bonus, bonus=3).bonus == 3
    with pytest.raises(SettingsError, match="bonsu"):
        tabular(Bonus, bonsu=3)
