import numpy as np
import pytest

from agents import GTD2, TD, TDC, EmphaticTD
from environments import RandomWalk
from experiments import RMSVE, Experiment


def always_at_ratio_2(cls, **settings):
    agent = cls()
    problem = {"num_states": 2, "num_actions": 2, "policy": [0, 0], "behaviour": [[0.5, 0.5]] * 2}
    agent.agent_init({**problem, "gamma": 0.5, "initial_weights": (2, 8), "alpha": 0.25, **settings})
    agent.actor.choose = lambda observation: (0, 2.0)
    return agent


@pytest.mark.parametrize(("cls", "after_step", "after_end"), [(TDC, [3.5, 7.75], 5.75), (GTD2, [2.5, 7.75], 9.25)])
def test_gradient_td_on_paper(cls, after_step, after_end):
    agent = always_at_ratio_2(cls, beta=0.125)
    agent.v[:] = 1, 3
    agent.agent_start(0), agent.agent_step(1.0, 1)
    assert (agent.delta, agent.weights.tolist(), agent.v.tolist()) == (3, after_step, [1.5, 3])
    agent.agent_end(3.75)
    assert agent.weights.tolist() == [after_step[0], after_end]


def test_emphasis_on_paper_starts_anew_with_each_episode():
    agent = always_at_ratio_2(EmphaticTD)
    agent.agent_start(0), agent.agent_step(1.0, 1), agent.agent_end(4.0)
    assert agent.weights.tolist() == [2 + 0.5 * 3, 8 + 0.5 * 2 * -4]
    agent.agent_start(1), agent.agent_end(0.0)
    assert agent.weights[1] == 2


def test_at_lambda_1_emphatic_td_is_td():
    agents = [always_at_ratio_2(cls, lambda_=1) for cls in (EmphaticTD, TD)]
    for agent in agents:
        agent.agent_start(0), agent.agent_step(1.0, 1), agent.agent_step(2.0, 0), agent.agent_end(4.0)
    np.testing.assert_allclose(agents[0].weights, agents[1].weights)


@pytest.mark.parametrize("cls", [TDC, GTD2, EmphaticTD])
def test_at_its_defaults_it_nears_the_target_policys_values(cls):
    settings = {"policy": [[0.3, 0.7]] * 3, "behaviour": [[0.5, 0.5]] * 3}
    walk, measures = {"states": 3, "steered": True}, {"error": RMSVE(every="run")}
    job = Experiment(RandomWalk, cls, env_info=walk, agent_info=settings, runs=2, total_steps=6000, measures=measures)
    assert job.run(workers=1, compiled=False).measures["error"].max() < 0.2  # the behaviour's values are 0.6 away
