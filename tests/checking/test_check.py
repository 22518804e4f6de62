"""The probes, proved both ways: each fault gets its diagnosis, and correct classes get none."""

import random
import time

import numpy as np
import pytest
from check_fixtures import broken, correct, unusual
from effort import check_seeds, size
from hypothesis import given, settings
from hypothesis import strategies as st

from agents import Sarsa
from environments import MountainCar
from experiments.checking import check
from experiments.checking.diagnoses import DIAGNOSES
from experiments.checking.suite import AGENT_PROBES, ENVIRONMENT_PROBES
from rlglue import BaseAgent, BaseEnvironment, ContractError, SettingsError, Spec, compiled


def classes(module):
    own = [it for it in vars(module).values() if isinstance(it, type) and it.__module__ == module.__name__]
    return [cls for cls in own if not cls.__name__.startswith("_")]


def with_values(cls):
    return type(f"{cls.__name__}WithValues", (cls,), {"action_values": lambda self, state: self.q[state]})


def name(cls):
    return cls.__name__


@pytest.mark.parametrize("cls", classes(broken), ids=name)
def test_each_fault_gets_its_own_diagnosis_and_no_other(cls):
    report = check(cls, getattr(cls, "settings", None))
    assert report.diagnoses == [cls.diagnosis], report
    assert not report
    assert all(sentence in str(report) for sentence in DIAGNOSES[cls.diagnosis])


@pytest.mark.parametrize("cls", classes(correct) + classes(unusual), ids=name)
def test_no_false_alarm_over_many_seeds(cls):
    for seed in check_seeds(name(cls), 1, 20 if cls in classes(correct) else 2):
        assert check(cls, getattr(cls, "settings", None), seed=seed)


@settings(max_examples=size(10, 25))
@given(
    st.sampled_from([correct.QAgent, correct.SarsaAgent, correct.ExpectedAgent, correct.TraceAgent]),
    st.fixed_dictionaries(
        {
            "step_size": st.floats(0.01, 1),
            "epsilon": st.floats(0, 1),
            "discount": st.floats(0, 1),
            "num_actions": st.integers(2, 6),
            "num_states": st.integers(2, 50),
        }
    ),
    st.booleans(),
)
def test_no_false_alarm_whatever_the_settings(cls, agent_info, has_values):
    assert check(with_values(cls) if has_values else cls, agent_info)


@pytest.mark.parametrize("cls", [correct.QAgent, broken.Misspelt, broken.Unseeded, correct.Cart, broken.FiveValues])
def test_every_probe_is_accounted_for(cls):
    probes = AGENT_PROBES if hasattr(cls, "agent_start") else ENVIRONMENT_PROBES
    assert [outcome.probe for outcome in check(cls).outcomes] == list(probes)


def test_a_setting_that_is_given_must_matter():
    assert check(type("Bandit", (correct.GreedyBandit,), {}), {"epsilon": 0.1}).diagnoses == ["epsilon-ignored"]
    assert check(correct.ActorCritic, {"step_size": 0.1}).diagnoses == ["step-size-ignored"]
    assert "never looked up the setting 'discont'. Did you mean 'discount'?" in str(
        check(correct.QAgent, {"discont": 1})
    )


def test_settings_reach_the_class():
    assert check(broken.NeedsMore, {"horizon": 1})
    with pytest.raises(SettingsError, match="Did you mean 'alpha'"):
        check(Sarsa, {"alpah": 0.1}, compiled=False)
    with pytest.raises(SettingsError, match="lies outside"):
        check(MountainCar, {"start": (9, 9)}, compiled=False)


def test_a_crash_names_the_users_line():
    assert "broken.py, line" in check(broken.Misspelt).findings[0].text


def test_an_agent_with_its_own_kind_of_observation_needs_its_environment():
    class Grid(correct.Corridor):
        def env_start(self):
            return {"cell": super().env_start()}

        def env_step(self, action):
            reward, cell, terminal = super().env_step(action)
            return reward, {"cell": cell}, terminal

    class GridAgent(correct.DictAgent):
        def agent_start(self, state):
            return super().agent_start(state["cell"])

        def agent_step(self, reward, state):
            self.agent_end(reward + self.gamma * max(self.q[state["cell"], action] for action in self.actions))
            return self.agent_start(state)

    assert check(GridAgent).diagnoses == ["crash"]
    report = check(GridAgent, {"num_actions": 2}, environment=Grid)
    assert report
    assert report.algorithm == "Q-learning"


def test_an_agent_that_fixes_its_own_number_of_actions_is_believed():
    class FourWays(correct.QAgent):
        def agent_init(self, info):
            keys = ("num_states", "epsilon", "step_size", "discount", "seed")
            super().agent_init({key: info[key] for key in keys} | {"num_actions": 4})

    assert check(FourWays)
    assert check(FourWays, {"num_actions": 3}).diagnoses == ["illegal-action"]


def test_wrong_action_values():
    short = type("Short", (correct.QAgent,), {"action_values": lambda self, state: self.q[state].max()})
    assert check(short).diagnoses == ["wrong-action-values"]


def test_a_probe_can_be_left_out():
    assert "ties" in check(broken.FirstOfTies, skip=["ties"]).probes("skipped")
    assert check(broken.SarsaOnOldAction, skip=["target"]).status == "unexamined"
    with pytest.raises(SettingsError, match="Did you mean 'ties'"):
        check(broken.FirstOfTies, skip=["tie"])


def test_only_classes_are_checked():
    with pytest.raises(ContractError, match="takes a class"):
        check(correct.QAgent())


def test_the_callers_global_generators_are_left_alone():
    before = np.random.get_state()[1].tolist(), random.getstate()
    check(correct.TileAgent)
    assert (np.random.get_state()[1].tolist(), random.getstate()) == before


@compiled
class Overflows(BaseEnvironment):
    def env_init(self, env_info):
        self.spec = Spec(num_actions=2, num_states=7)
        self.number = 1

    def env_start(self):
        self.number = 1
        return 1

    def env_step(self, action):
        self.number *= 3
        return 0.0, self.number % 7, False


@compiled
class ReadsTheClock(BaseAgent):
    def agent_start(self, observation):
        return int(time.time() < 0)

    def agent_step(self, reward, observation):
        return 0


def test_the_two_modes_are_compared():
    assert check(Overflows).diagnoses == ["does-not-compile"]
    assert "modes" in check(Overflows, compiled=False).probes("skipped")
    assert check(ReadsTheClock).diagnoses == ["does-not-compile"]
