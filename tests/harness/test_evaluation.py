"""Monte Carlo returns and recorded transitions, on environments small enough to work out on paper."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from experiments.harness.evaluation import collect, expected_return, horizon_for
from experiments.harness.execution.walks import PAGE
from rlglue import BaseAgent, BaseEnvironment, ContractError, SettingsError, Spec


class Corridor(BaseEnvironment):
    """Action 1 moves right. Each step pays the new cell's number, and cell 3 is terminal."""

    def env_init(self, env_info):
        self.spec, self.start, self.cut = (
            Spec(num_actions=2, num_states=4),
            env_info.get("start", 0),
            env_info.get("cut"),
        )

    def env_start(self):
        self.cell = self.start
        return self.cell

    def env_step(self, action):
        self.cell += action
        self.truncated = self.cell == self.cut
        return float(self.cell), self.cell, self.cell == 3


class CourseCoin:
    """No spec, no base class, the global generator, and None for the terminal observation."""

    def env_start(self):
        return (0.5, 2)

    def env_step(self, action):
        return float(np.random.random() < 0.3), None, True


class Listener(BaseAgent):
    def __init__(self):
        self.heard = ""

    def agent_start(self, observation):
        self.heard += "s"
        return 1

    def agent_step(self, reward, observation):
        self.heard += "."
        return 1

    def agent_end(self, reward):
        self.heard += "E"

    def agent_truncate(self):
        self.heard += "T"


def right(_):
    return 1


def test_the_first_reward_is_undiscounted_and_the_end_absorbs():
    found = expected_return(Corridor, right, gamma=0.5, starts=[0, 2], horizon=4)
    assert found.curves.tolist() == [[0, 1, 2, 2.75, 2.75], [0, 3, 3, 3, 3]]
    assert found.estimate.mean == 2.875


def test_the_horizon_cuts_each_episode_off():
    found = expected_return(Corridor, lambda _: 0, gamma=1, episodes=3, horizon=PAGE - 1, env_info={"start": 1})
    assert found.values.tolist() == [PAGE - 1] * 3


@given(st.floats(0.01, 0.999), st.floats(1e-6, 0.5), st.floats(1, 100))
def test_the_horizon_is_the_least_that_meets_the_bound(gamma, tolerance, bound):
    n = horizon_for(gamma, tolerance, bound)
    assert gamma**n * bound / (1 - gamma) <= tolerance * (1 + 1e-9)
    assert gamma ** (n - 1) * bound / (1 - gamma) > tolerance * (1 - 1e-9)


def test_a_course_environment_is_seeded_and_estimated():
    first, again, other = (expected_return(CourseCoin, right, gamma=0, episodes=2000, seed=it) for it in (0, 0, 1))
    assert np.array_equal(first.values, again.values)
    assert not np.array_equal(first.values, other.values)
    assert first.estimate.mean == pytest.approx(0.3, abs=0.04)
    assert collect(CourseCoin, right, transitions=2).states.tolist() == [[0.5, 2]] * 2


def test_transitions_are_recorded_in_order():
    made = collect(Corridor, right, transitions=4)
    assert [it.ravel().tolist() for it in made] == [[0, 1, 2, 0], [1] * 4, [1, 2, 3, 1], [1, 2, 3, 1], [0, 0, 1, 0]]
    assert len(collect(Corridor, right, transitions=100, episodes=2).rewards) == 6


@pytest.mark.parametrize(
    ("options", "heard"), [({}, "s..E"), ({"max_steps": 2}, "s..T"), ({"env_info": {"cut": 1}}, "s.T")]
)
def test_a_cut_off_is_not_terminal(options, heard):
    agent = Listener()
    made = collect(Corridor, agent, episodes=2, **options)
    assert agent.heard == heard * 2
    assert made.terminal.sum() == agent.heard.count("E")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: expected_return(Corridor, right, gamma=1), SettingsError, "give the horizon"),
        (lambda: expected_return(Corridor, right, gamma=2, horizon=3), SettingsError, "gamma"),
        (lambda: expected_return(Corridor, right, gamma=0.9, starts=[]), SettingsError, "not 0"),
        (lambda: expected_return(Corridor, right, gamma=0.9, episodes=10**12), SettingsError, "times horizon"),
        (lambda: expected_return(Corridor, Listener, gamma=0.9), ContractError, "initialised agent"),
        (lambda: expected_return(Corridor, lambda _: 4, gamma=0.9), ContractError, "action 4"),
        (lambda: collect(Corridor, right), SettingsError, "how much"),
        (lambda: collect(Corridor, right, transitions=10**12), SettingsError, "At most"),
    ],
)
def test_bad_input_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()
