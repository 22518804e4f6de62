import numpy as np
import pytest

from agents import MonteCarloControl
from environments import MountainCar
from rlglue import RLGlue, SettingsError, Spec


def scripted(actions, **settings):
    agent, script = MonteCarloControl(), iter(actions)
    agent.agent_init({"num_states": 3, "num_actions": 2, "gamma": 1, "seed": 0, **settings})
    agent.policy.choose = lambda q: next(script)
    return agent


def test_first_visits_are_averaged():
    agent = scripted([0, 1, 0, 0], gamma=0.5)
    agent.agent_start(0), agent.agent_step(1.0, 1), agent.agent_step(2.0, 0), agent.agent_end(8.0)
    assert agent.weights.tolist() == [[4, 0], [0, 6], [0, 0]]
    agent.agent_start(0), agent.agent_end(10.0)
    assert agent.weights[0, 0] == 7


def test_off_policy_returns_are_weighted_and_stop_at_an_action_that_is_not_greedy():
    agent = scripted([0, 0, 0, 0, 1], method="off_policy", epsilon=1)
    agent.agent_start(0), agent.agent_end(1.0)
    agent.agent_start(0), agent.agent_step(0.0, 1), agent.agent_end(4.0)
    assert agent.weights[0, 0] == (1 + 2 * 4) / 3
    agent.agent_start(0), agent.agent_step(0.0, 1), agent.agent_end(-5.0)
    assert agent.weights[:2].tolist() == [[3, 0], [4, -5]]


@pytest.mark.parametrize(("method", "worth"), [("epsilon_soft", 0.25 * 4 + 0.75 * 8), ("off_policy", 8)])
@pytest.mark.parametrize("horizon", [1, 1000])
def test_a_cut_off_or_the_horizon_bootstraps_once(method, worth, horizon):
    agent = scripted([0, 0], method=method, epsilon=0.5, horizon=horizon)
    agent.weights[1] = [4, 8]
    agent.agent_start(0), agent.agent_step(1.0, 1), agent.agent_truncate()
    assert agent.weights[:2].tolist() == [[1 + worth, 0], [4, 8]] and agent.step_size.totals.sum() == 1


def test_exploring_starts_try_each_legal_action_and_are_then_greedy():
    agent, spec = MonteCarloControl(), Spec(num_actions=3, num_states=1, legal_actions=[[1, 1, 0]])
    agent.agent_init({"spec": spec, "method": "exploring_starts", "seed": 0})
    agent.weights[0] = [0, 1, 2]
    assert {(agent.agent_start(0), agent.agent_step(0.0, 0)) for _ in range(40)} == {(0, 1), (1, 1)}


def test_a_constant_step_size_with_tiles():
    glue = RLGlue(MountainCar, MonteCarloControl, compiled=False)
    glue.rl_init({"alpha": 0.5})
    action = glue.agent.agent_start(np.zeros(2))
    glue.agent.agent_end(4.0)
    assert glue.agent.action_values(np.zeros(2))[action] == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "step size alpha"),
        ({"method": "off_policy", "epsilon": 0}, "above 0"),
        ({"method": "exploring_starts", "epsilon": 0.1}, "no epsilon"),
    ],
)
def test_what_does_not_fit_is_refused(settings, message):
    with pytest.raises(SettingsError, match=message):
        RLGlue(MountainCar, MonteCarloControl).rl_init(settings)
