from dataclasses import replace

import numpy as np
import pytest

from agents import DifferentialSarsa, DoubleQLearning, ExpectedSarsa, NStepSarsa, QLearning, Sarsa, TreeBackup
from environments import AccessControl, CliffWalking, Gridworld, MaximisationBias, MountainCar
from experiments import Experiment
from rlglue import SettingsError


def table(cls, q, **settings):
    agent = cls()
    agent.agent_init({"num_states": len(q), "num_actions": 2, "seed": 0, "epsilon": 0, "alpha": 0.5} | settings)
    agent.weights[:] = q
    return agent


@pytest.mark.parametrize(("is_cut_off", "wanted"), [(False, [1.5, 2.0]), (True, [2.0, 3.0])])
def test_n_step_sarsa_on_paper(is_cut_off, wanted):
    agent = table(NStepSarsa, [[1, 0], [2, 0], [4, 0]], n=3, gamma=0.5)
    agent.agent_start(0), agent.agent_step(1.0, 1)
    (agent.agent_step(2.0, 2), agent.agent_truncate()) if is_cut_off else agent.agent_end(2.0)
    assert agent.weights[:2, 0].tolist() == wanted


def test_tree_backup_on_paper():
    agent = table(TreeBackup, [[1, 0], [2, 1], [4, 0]], n=2, gamma=0.5, target_epsilon=0.5)
    agent.agent_start(0), agent.agent_step(1.0, 1), agent.agent_step(2.0, 2)
    assert agent.delta == 1 + 0.5 * (0.25 * 1 + 0.75 * (2 + 0.5 * 3)) - 1


def test_double_q_learning_on_paper():
    deltas = set()
    for seed in range(10):
        agent = table(DoubleQLearning, [[1, 0], [2, 1]], gamma=0.5, seed=seed)
        agent.other_weights[:] = [[1, 0], [4, 8]]
        agent.agent_start(0), agent.agent_step(1.0, 1)
        deltas.add(agent.delta)
        assert agent.action_values(0)[0] == 1 + agent.delta / 4
    assert deltas == {0.5 * 4, 0.5 * 1}


@pytest.mark.parametrize("is_joined", [False, True])
def test_differential_sarsa_on_paper(is_joined):
    agent = table(DifferentialSarsa, [[1, 0], [4, 0]], beta=0.25, join_episodes=is_joined)
    agent.average_reward = 1.0
    agent.agent_start(0)
    (agent.agent_end(2.0), agent.agent_start(1)) if is_joined else agent.agent_step(2.0, 1)
    assert (agent.delta, agent.weights[0, 0], agent.average_reward) == (4, 3, 2)


def test_differential_sarsa_refuses_episodes():
    with pytest.raises(SettingsError, match="join_episodes"):
        Experiment(MountainCar, DifferentialSarsa, total_steps=1).train(compiled=False)
    with pytest.raises(SettingsError, match="join_episodes"):
        table(DifferentialSarsa, [[0, 0]]).agent_end(1.0)


@pytest.mark.parametrize("environment", [CliffWalking, MountainCar, MaximisationBias])
@pytest.mark.parametrize(
    ("one_step", "n_step", "settings"),
    [(Sarsa, NStepSarsa, {}), (QLearning, TreeBackup, {}), (ExpectedSarsa, TreeBackup, {"target_epsilon": 0.1})],
)
def test_n_of_1_is_the_one_step_method(environment, one_step, n_step, settings):
    job = Experiment(environment, one_step, total_steps=300, max_steps=70)
    other = replace(job, agent=n_step, agent_info={"n": 1} | settings)
    np.testing.assert_array_equal(job.train(compiled=False)[0].weights, other.train(compiled=False)[0].weights)


@pytest.mark.parametrize(
    ("cls", "settings"),
    [
        (TreeBackup, {"alpha": 0.5}),
        (DoubleQLearning, {"alpha": 1.0}),
        (NStepSarsa, {"alpha": 0.1, "alpha_decay": 0.997, "n": 2}),
    ],
)
def test_the_limit_under_random_behaviour_is_dynamic_programmings(cls, settings):
    info = {"epsilon": 1.0, "gamma": 0.5} | settings
    job = Experiment(Gridworld, cls, env_info={"layout": "4x4"}, agent_info=info, total_steps=12_000)
    agent, world = job.train(compiled=False)
    model = world.model()
    q = model.backup(model.state_values(None, 0.5), 0.5)
    for _ in range(0 if cls is NStepSarsa else 30):  # only Sarsa learns the values of its own policy
        q = model.backup(q.max(axis=1), 0.5)
    learned = [agent.action_values(state) for state in range(1, 15)]
    np.testing.assert_allclose(learned, q[1:15], atol=0.06 if cls is NStepSarsa else 1e-3)


def test_the_average_reward_of_random_behaviour_is_the_models():
    info = {"epsilon": 1.0, "beta": 0.001}
    agent, queue = Experiment(AccessControl, DifferentialSarsa, agent_info=info, total_steps=20_000).train(
        compiled=False
    )
    rate = queue.model().state_distribution() @ queue.model().chain()[1]
    assert agent.average_reward == pytest.approx(rate, abs=0.2)
