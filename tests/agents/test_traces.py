"""The kinds of trace differ only in how a visit is marked."""

import numpy as np
import pytest

from agents import Sarsa
from environments import MountainCar
from experiments import Experiment


@pytest.mark.parametrize(
    ("trace", "expected"),
    [
        ("accumulating", [[1 + 2, 4], [8, 0]]),
        ("replacing", [[2, 4], [8, 0]]),
        ("clearing", [[0, 4], [8, 0]]),
    ],
)
def test_credit_on_paper(trace, expected):
    agent = Sarsa()
    settings = {"initial_weights": 0, "alpha": 1, "gamma": 1, "lambda_": 0.5, "trace": trace}
    agent.agent_init({"num_states": 2, "num_actions": 2, **settings})
    actions = iter([0, 0, 1, 0])
    agent.policy.choose = lambda q: next(actions)
    agent.agent_start(0), agent.agent_step(0.0, 0), agent.agent_step(0.0, 0), agent.agent_step(0.0, 1)
    agent.agent_end(8.0)
    assert agent.weights.tolist() == expected


@pytest.mark.parametrize("trace", ["accumulating", "clearing"])
def test_the_sparse_traces_agree_with_a_whole_array(trace):
    settings = {"alpha": 0.2, "lambda_": 0.9, "trace": trace, "trace_cutoff": 0, "initial_weights": 0, "seed": 0}
    agent, car = Sarsa(), MountainCar()
    car.env_init({"seed": 0})
    agent.agent_init({"spec": car.spec, **settings})
    weights, z = np.zeros((2, *agent.weights.shape))
    observation = car.env_start()
    tiles, action = agent.features.active_tiles(observation), agent.agent_start(observation)
    for _ in range(100):
        reward, observation, _ = car.env_step(action)
        next_tiles, next_action = agent.features.active_tiles(observation), agent.agent_step(reward, observation)
        delta = reward + weights[next_tiles, next_action].sum() - weights[tiles, action].sum()
        z *= 0.9
        if trace == "clearing":
            z[tiles] = 0
        z[tiles, action] += 1
        weights += 0.2 / 8 * delta * z
        tiles, action = next_tiles, next_action
    np.testing.assert_allclose(agent.weights, weights, atol=1e-10)


def test_compiled_clearing_agrees_with_python():
    settings = {"lambda_": 0.9, "trace": "clearing"}
    job = Experiment(MountainCar, Sarsa, agent_info=settings, episodes=2, max_steps=100)
    assert job.train()[0].weights.tobytes() == job.train(compiled=False)[0].weights.tobytes()
