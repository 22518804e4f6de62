import numpy as np
import pytest

from agents import PrioritisedSweeping, value_iteration
from environments import Gambler, Maze, RandomTask
from experiments import Experiment
from rlglue import Diverged


def agent_with(**settings):
    agent = PrioritisedSweeping()
    agent.agent_init({"num_states": 4, "num_actions": 1, "gamma": 0.5, "initial_value": 0, "seed": 0} | settings)
    return agent


def walk(agent, states, reward):
    """An episode that pays only at its end."""
    agent.agent_start(states[0])
    for state in states[1:]:
        agent.agent_step(0.0, state)
    agent.agent_end(reward)
    return agent.q[:4, 0].tolist()


def test_a_reward_sweeps_backward_on_paper():
    agent = agent_with(alpha=0.5, planning_steps=3)
    assert walk(agent, [0, 1, 2, 3], 32.0) == [0, 1, 4, 16]
    assert (agent.updates, agent.delta, agent.queue.count) == (3, 32, 1)
    assert walk(agent_with(theta=2), [0, 1, 2, 3], 8.0) == [0, 0, 4, 8]


def test_the_largest_error_goes_first():
    agent = agent_with(planning_steps=1)
    assert walk(agent, [0, 1], 8.0) == [0, 8, 0, 0]  # state 0 waits with priority 4
    assert walk(agent, [2], 3.0) == [4, 8, 0, 0]
    assert walk(agent, [3], 5.0) == [4, 8, 0, 5]


@pytest.mark.parametrize(("latest_only", "value"), [(False, 0.5 * (2 * 20 + 2) / 3), (True, 0.5 * 2)])
def test_outcomes_are_counted_or_replaced(latest_only, value):
    agent = agent_with(latest_only=latest_only)
    for states, reward in (([0, 1], 20.0), ([0, 1], 20.0), ([0, 2], 2.0)):
        values = walk(agent, states, reward)
    assert values[0] == pytest.approx(value)


@pytest.mark.parametrize(
    ("environment", "env_info", "tolerance"),
    [
        (Maze, {"layout": "S.#G\n...."}, 1e-8),
        (Gambler, {"goal": 5}, 0.08),
        (RandomTask, {"num_states": 3, "branching": 2, "termination": 0.5}, 0.15),
    ],
)
def test_the_limit_is_that_of_dynamic_programming(environment, env_info, tolerance):
    job = Experiment(environment, PrioritisedSweeping, env_info=env_info, agent_info={"epsilon": 1}, total_steps=5000)
    agent, problem = job.train(compiled=False)
    seen = problem.model().legal_actions & (problem.model().state_distribution() > 0)[:, None]
    assert agent.q[:-1][seen] == pytest.approx(
        value_iteration(problem, compiled=False).action_values[seen], abs=tolerance
    )


@pytest.mark.filterwarnings("ignore:overflow")
def test_divergence_is_raised():
    agent = agent_with(alpha=1e200)
    with pytest.raises(Diverged):
        walk(agent, [0, 1, 2], 1.0)
    assert np.isfinite(agent.q).all()
