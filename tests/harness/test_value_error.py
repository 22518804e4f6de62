"""RMSVE: known errors, and classes written as in the course's notebooks."""

from types import SimpleNamespace

import numpy as np
import pytest

from agents import TD
from environments import RandomWalk
from experiments import RMSVE, Experiment
from rlglue import BaseAgent, BaseEnvironment, ContractError, Model, SettingsError, compiled

STEERED = {"states": 5, "steered": True}
SIXTHS = [0, 1 / 6, 2 / 6, 3 / 6, 4 / 6, 5 / 6, 0]


def first_error(measure, environment=RandomWalk, agent=TD, env_info=None, compiled=False, **agent_info):
    job = Experiment(
        environment, agent, env_info=env_info, agent_info=agent_info, runs=1, episodes=1, measures={"error": measure}
    )
    return job.run(workers=1, compiled=compiled).initial["error"].item()


@pytest.mark.parametrize(
    ("walk", "weighting", "start", "error"),
    [
        ({"states": 5, "left_reward": 0}, "uniform", 0.5, 0.2357),
        ({}, "uniform", 0, 0.5477),
        ({"states": 1000, "jump": 100}, "on_policy", 0, 0.4054),
        ({"states": 500, "jump": 100, "steered": True}, "on_policy", 0, 0.3974),
    ],
)
def test_the_error_before_learning(walk, weighting, start, error):
    assert first_error(RMSVE(weighting), env_info=walk, initial_value=start) == pytest.approx(error, abs=5e-5)


def test_off_policy_the_truth_is_the_targets_and_the_weights_the_behaviours():
    settings = {"policy": lambda state: 1, "behaviour": [[0.5, 0.5]] * 5, "gamma": 0.5}
    expected = np.sqrt(np.average(0.25 ** np.arange(5), weights=[1, 2, 3, 2, 1]))
    assert first_error(RMSVE(), env_info=STEERED, **settings) == pytest.approx(expected)


@pytest.mark.parametrize("order", [2, 30])  # fewer features than states, and more
def test_the_shortcut_for_dense_features_changes_nothing(order):
    class Doubled(TD):
        def state_value(self, observation):
            return 2 * super().state_value(observation)

    weights = np.random.default_rng(0).normal(size=order + 1)
    measure, settings = RMSVE(states=range(3, 17)), {"features": "fourier", "order": order}
    quick = first_error(measure, initial_weights=weights, **settings)
    assert quick == pytest.approx(first_error(measure, agent=Doubled, initial_weights=weights / 2, **settings))


@compiled
class NotebookAgent(BaseAgent):
    def agent_init(self, agent_info):
        self.discount_factor = agent_info.get("discount_factor")
        self.policy = agent_info.get("policy")
        self.weights = np.zeros((7, agent_info.get("outputs", 1)))

    def agent_start(self, state):
        return 1

    def agent_step(self, reward, state):
        return 1

    def state_value(self, state):
        return self.weights[state : state + 1]


@compiled
class NotebookWalk(BaseEnvironment):
    def env_start(self):
        self.state = 3
        return self.state

    def env_step(self, action):
        self.state += 2 * action - 1
        return float(self.state == 6), self.state, self.state in (0, 6)


class ModelledWalk(NotebookWalk):
    def model(self):
        def outcomes(state, action):
            return [] if state in (0, 6) else [(1, float(state + 2 * action == 7), state + 2 * action - 1)]

        return Model.from_outcomes(7, 2, outcomes, start=3)


def test_a_notebooks_discount_factor_decides_the_truth():
    found = first_error(RMSVE(states=[4]), ModelledWalk, NotebookAgent, discount_factor=0.5, policy=[1] * 7)
    assert found == pytest.approx(0.5)


def test_given_values_need_no_model():
    inner = RMSVE("uniform", true_values=SIXTHS, states=range(1, 6))
    assert first_error(inner, NotebookWalk, NotebookAgent) == pytest.approx(np.sqrt(55 / 180))
    weighted = RMSVE(true_values=np.array(SIXTHS), weights=[0, 3, 0, 1, 0, 0, 0])
    assert first_error(weighted, NotebookWalk, NotebookAgent, compiled=True) == pytest.approx(np.sqrt(12 / 144))
    settings = dict(weighted.settings)
    assert settings.pop("class") == "RMSVE" and RMSVE(**settings).settings == weighted.settings


@pytest.mark.parametrize(
    ("options", "environment", "settings", "message"),
    [
        ({}, NotebookWalk, {}, "method model"),
        ({"true_values": SIXTHS}, NotebookWalk, {}, "either weights or"),
        ({"true_values": [1, 2]}, ModelledWalk, {}, "for 2 states, but weights for 7"),
        ({"true_values": [np.nan]}, ModelledWalk, {}, "finite"),
        ({"weights": [-1] * 7}, ModelledWalk, {}, "negative"),
        ({"weights": [0] * 7}, ModelledWalk, {}, "some must have weight"),
        ({"states": [3, 7]}, ModelledWalk, {}, "from 0 to 6"),
        ({}, ModelledWalk, {"outputs": 2}, "one number"),
        ({}, ModelledWalk, {"policy": [1] * 6 + [[0, 1]]}, "A policy needs"),
    ],
)
def test_what_cannot_be_measured_is_named(options, environment, settings, message):
    with pytest.raises((SettingsError, ContractError), match=message):
        first_error(RMSVE(**options), environment, NotebookAgent, **settings)


GAMMA = 0.5


@pytest.mark.parametrize(
    ("settings", "held"),
    [
        ({"gamma": 0.5}, {}),
        ({}, {"_gamma": 0.5}),
        ({}, {"config": SimpleNamespace(discount=0.5)}),
        ({}, {"options": {"gamma": 0.5}}),
        ({}, None),
    ],
)
def test_the_discount_is_found_wherever_the_agent_keeps_it(settings, held):
    class Mine(BaseAgent):
        def agent_init(self, info):
            vars(self).update(held or {}, spec=info["spec"], keep=info.get("gamma"))

        def agent_start(self, state):
            return 0

        def agent_step(self, reward, state):
            return 0

        def state_value(self, state):
            return 0.0

    class WithConstant(Mine):
        def state_value(self, state):
            return GAMMA * 0.0

    expected = first_error(RMSVE(), gamma=0.5)
    assert first_error(RMSVE(), agent=WithConstant if held is None else Mine, **settings) == expected
    assert expected != first_error(RMSVE())
