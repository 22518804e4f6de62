import math

import numpy as np
import pytest

from agents import UCB, EpsilonGreedyBandit, GradientBandit
from environments import Bandit, MaximisationBias
from experiments import Experiment
from rlglue import SettingsError


def made(cls, **settings):
    side = cls()
    side.env_init(settings) if cls is Bandit else side.agent_init({"num_actions": 2, "seed": 0} | settings)
    return side


@pytest.mark.parametrize(("alpha", "wanted"), [(None, 3.0), (0.5, 3.75)])
def test_an_estimate_on_paper(alpha, wanted):
    agent = made(EpsilonGreedyBandit, num_actions=1, alpha=alpha, initial_value=5)
    agent.agent_start(0), agent.agent_step(2.0, 0), agent.agent_end(4.0)
    assert agent.action_values(0).tolist() == [wanted]


def test_ucb_tries_each_arm_and_then_follows_equation_2_10():
    agent = made(UCB, c=2)
    first = agent.agent_start(0)
    assert [agent.agent_step(1.0, 0), agent.agent_step(0.6, 0), agent.agent_step(1.0, 0)] == [
        1 - first,
        first,
        1 - first,
    ]
    assert agent.bounds[[first, 1 - first]] == pytest.approx(
        [1 + math.sqrt(2 * math.log(4)), 0.6 + 2 * math.log(4) ** 0.5]
    )


@pytest.mark.parametrize(
    ("settings", "gain", "baseline"), [({}, 1, 4), ({"use_baseline": False}, 1, 0), ({"skip_first_reward": True}, 0, 4)]
)
def test_the_gradient_bandits_baselines(settings, gain, baseline):
    agent = made(GradientBandit, alpha=0.5, **settings)
    arm = agent.agent_start(0)
    agent.agent_end(4.0)
    assert (agent.preferences[arm], agent.baseline) == (gain, baseline)


@pytest.mark.parametrize("cls", [EpsilonGreedyBandit, UCB, GradientBandit])
def test_states_are_refused_or_ignored_and_legal_actions_obeyed(cls):
    job = Experiment(MaximisationBias, cls, episodes=200)
    with pytest.raises(SettingsError, match="ignore_observations"):
        job.train(compiled=False)
    agent, _ = job.varied({"ignore_observations": True}).train(compiled=False)
    assert {agent.agent_start(0) for _ in range(50)} <= {0, 1}


def test_the_arms_are_redrawn_once_and_optimal_pulls_counted():
    bandit = made(Bandit, means=(0, 1), noise=0, offset=9, redraw_after=2, seed=0)
    assert [(bandit.env_step(arm)[0], bandit.was_optimal) for arm in (0, 1)] == [(0, False), (1, True)]
    redrawn = bandit.means.copy()
    assert bandit.optimal_share() == 0.5 and redrawn.min() > 5
    bandit.env_step(redrawn.argmax())
    assert bandit.was_optimal and (bandit.means == redrawn).all() and bandit.render().shape[2] == 3


def test_the_means_drift():
    bandit = made(Bandit, num_arms=1000, spread=0, drift=0.1, seed=0)
    for _ in range(4):
        bandit.env_step(0)
    assert np.std(bandit.means) == pytest.approx(0.2, rel=0.1) and bandit.best_mean == bandit.means.max()
