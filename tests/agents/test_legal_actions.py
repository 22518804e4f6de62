"""Policies, targets and planning where some actions are illegal."""

import numpy as np
import pytest

from agents import DynaQ, DynaQPlus, ExpectedSarsa, LinearDyna, QLearning, Sarsa
from agents.policies import EpsilonGreedy, Softmax
from rlglue import BaseEnvironment, RLGlue, Spec, compiled

LEGAL = np.array([[1, 0, 1], [0, 1, 1], [0, 0, 0]], bool)


@compiled
class Toll(BaseEnvironment):
    """Two steps, each of which costs 1 + its action. The best return is −3."""

    def env_init(self, env_info):
        self.spec = Spec(num_actions=3, num_states=3, legal_actions=LEGAL, discount=1)

    def env_start(self):
        self.state = 0
        return 0

    def env_step(self, action):
        assert LEGAL[self.state, action]
        self.state += 1
        return -1.0 - action, self.state, self.state == 2


@pytest.mark.parametrize(
    ("kind", "setting", "chances"), [(EpsilonGreedy, 0.4, [0, 0.2, 0.8]), (Softmax, 1 / np.log(3), [0, 0.25, 0.75])]
)
def test_a_policy_leaves_out_illegal_actions(kind, setting, chances):
    policy = kind(3, setting, np.random.default_rng(0), LEGAL)
    q = policy.restrict(np.array([9.0, 1.0, 2.0]), 1)
    assert policy.distribution(q) == pytest.approx(chances)
    assert policy.expectation(q) == pytest.approx(chances[1] + 2 * chances[2])
    shares = np.bincount([policy.choose(q) for _ in range(3000)]) / 3000
    assert shares[0] == 0
    assert shares == pytest.approx(chances, abs=0.025)


@pytest.mark.parametrize(
    ("agent", "info", "value"),
    [
        (Sarsa, {"epsilon": 0}, -3),
        (ExpectedSarsa, {"epsilon": 0.5}, -3.25),
        (QLearning, {"lambda_": 0.5}, -3),
        (DynaQ, {}, -3),
        (DynaQPlus, {"kappa": 0}, -3),
        (LinearDyna, {"gamma": 1}, -3),
    ],
)
def test_targets_and_planning_leave_out_illegal_actions(agent, info, value):
    glue = RLGlue(Toll, agent, compiled=agent is ExpectedSarsa)
    glue.rl_init({"seed": 0, "alpha": 0.3, **info})
    for _ in range(200):
        glue.rl_episode()
    assert glue.agent.action_values(0)[:2] == pytest.approx([value, -np.inf], abs=0.01)


@pytest.mark.parametrize("agent", [Sarsa, ExpectedSarsa, QLearning, DynaQ, DynaQPlus, LinearDyna])
def test_delta_is_the_latest_td_error(agent):
    learner = agent()
    start = {} if agent is LinearDyna else {"initial_value": 0} if issubclass(agent, DynaQ) else {"initial_weights": 0}
    learner.agent_init({"num_actions": 2, "num_states": 3, "seed": 0, **start})
    learner.agent_start(0)
    assert learner.delta == 0
    learner.agent_step(2.0, 1)
    assert learner.delta == 2
    learner.agent_end(-5.0)
    assert learner.delta == -5
