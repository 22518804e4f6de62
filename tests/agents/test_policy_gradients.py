"""REINFORCE and the actor-critic: on paper, against numerical gradients, and what they learn."""

import math

import numpy as np
import pytest
from effort import cases
from scipy.stats import norm

from agents import TD, ActorCritic, Reinforce
from agents.policy_gradient.distributions import GaussianActions
from environments import Gambler, Pendulum
from experiments import Experiment
from experiments.checking import check
from rlglue import BaseEnvironment, Diverged, RLGlue, SettingsError, Spec

TABLE = Spec(num_actions=2, num_states=3)
PAPER = {"alpha": 0.1, "critic_alpha": 0.5, "gamma": 0.5}


def made(cls, spec=TABLE, **settings):
    agent = cls()
    agent.agent_init({"spec": spec, "seed": 1, **settings})
    return agent


def episode(agent, ends=True):
    """From state 0, a reward of 2 leads to state 1, and one of 8 to the end or to state 2."""
    actions = [agent.agent_start(0), agent.agent_step(2.0, 1)]
    if ends:
        agent.agent_end(8.0)
    else:
        agent.agent_step(8.0, 2)
        agent.agent_truncate()
    return actions


def gains(agent, actions):
    """The preferences of the actions taken. From an even policy, each has moved by half of α δ I."""
    assert agent.actor.weights.sum(axis=1) == pytest.approx(0)
    return [agent.actor.weights[state, action] for state, action in enumerate(actions)]


@pytest.mark.parametrize(
    ("settings", "errors"),
    [({}, [6 - 4, 8 - 4]), ({"baseline": False}, [6, 8]), ({"baseline": False, "discount_updates": True}, [6, 4])],
)
def test_reinforce_on_paper(settings, errors):
    agent = made(Reinforce, **PAPER, **settings)
    agent.critic.weights[:] = 4
    assert gains(agent, episode(agent)) == pytest.approx(0.05 * np.array(errors))
    assert agent.critic.weights[:, 0] == pytest.approx([5, 6, 4])


@pytest.mark.parametrize(("horizon", "returns"), [(1000, [2 + 0.5 * 10, 8 + 0.5 * 4]), (1, [2 + 0.5 * 4, 8 + 0.5 * 4])])
def test_reinforce_completes_a_return_that_was_cut_off(horizon, returns):
    agent = made(Reinforce, **PAPER, baseline=False, horizon=horizon)
    agent.critic.weights[:] = 4
    assert gains(agent, episode(agent, ends=False)) == pytest.approx(0.05 * np.array(returns))


def test_reinforces_own_step_size_ignores_the_scale_of_large_rewards():
    agents = [made(Reinforce), made(Reinforce)]
    for agent, scale in zip(agents, (10, 1000), strict=True):
        for _ in range(5):
            agent.agent_end(scale * (1 + agent.agent_start(0)))
    assert agents[0].actor.weights.any()
    assert agents[0].actor.weights == pytest.approx(agents[1].actor.weights)


@pytest.mark.parametrize(
    ("settings", "errors", "values"),
    [
        ({}, [2, 8], [1, 4]),
        ({"discount_updates": True}, [2, 4], [1, 4]),
        ({"lambda_": 0.5}, [2 + 0.25 * 8, 8], [1 + 0.25 * 4, 4]),
        ({"lambda_": 0.5, "critic_lambda": 0}, [2 + 0.25 * 8, 8], [1, 4]),
    ],
)
def test_the_actor_critic_on_paper(settings, errors, values):
    agent = made(ActorCritic, **PAPER, **settings)
    assert gains(agent, episode(agent)) == pytest.approx(0.05 * np.array(errors))
    assert (agent.critic.weights[:2, 0].tolist(), agent.delta) == (values, 8)


@pytest.mark.parametrize("ends", [False, True])
def test_the_average_reward_on_paper(ends):
    agent = made(ActorCritic, alpha=0.1, critic_alpha=0.5, average_reward=True, beta=0.25, join_episodes=ends)
    agent.critic.weights[2] = 3
    actions = episode(agent, ends)
    agent.agent_start(2)
    second = 8 - 0.5 + 3
    assert gains(agent, actions) == pytest.approx([0.05 * 2, 0.05 * second])
    assert agent.average_reward == 0.5 + 0.25 * second


def test_the_critic_is_td_lambda():
    ours, reference = made(ActorCritic, critic_alpha=0.1, lambda_=0.7), made(TD, alpha=0.1, lambda_=0.7, trace_cutoff=0)
    for agent in (ours, reference):
        rng = np.random.default_rng(0)
        for _ in range(10):
            agent.agent_start(0)
            for _ in range(6):
                agent.agent_step(rng.normal(), rng.integers(3))
            agent.agent_end(1.0)
    assert ours.critic.weights[:, 0] == pytest.approx(reference.weights)


@pytest.mark.parametrize("floor", [0, 0.3])
def test_the_gaussians_slopes_are_those_of_its_density(floor):
    spec = Spec(action_low=(0, -np.inf), action_high=(10, np.inf))
    gaussian, outputs = GaussianActions(spec, np.random.default_rng(0), 1.0, floor), np.array([0.2, -3, -0.5, 0.4])

    def distribution(y):
        return norm([5 + 5 * y[0], y[1]], (5, 1) * (floor + (1 - floor) * np.exp(y[2:])))

    draws = np.array([gaussian.draw(outputs, None) for _ in range(2000)])
    assert draws.mean(axis=0) == pytest.approx(gaussian.most_probable(outputs, None), abs=0.3)
    assert draws.std(axis=0) == pytest.approx(distribution(outputs).std(), rel=0.06)
    ups, downs = ([distribution(y).logpdf(draws[0]).sum() for y in outputs + h * np.eye(4)] for h in (1e-5, -1e-5))
    assert gaussian.slopes(outputs, None, draws[0]) == pytest.approx(np.subtract(ups, downs) / 2e-5, rel=1e-5)


@pytest.mark.parametrize("cls", [Reinforce, ActorCritic])
def test_illegal_actions_get_no_chance_and_no_update(cls):
    glue = RLGlue(Gambler, cls, compiled=False)
    glue.rl_init({"seed": 0}, {"seed": 0})
    for _ in range(100):
        glue.rl_episode()
    agent, legal = glue.agent, glue.environment.spec.legal_table()
    assert agent.actor.weights.any()
    assert not agent.actor.weights[~legal].any()
    assert ((agent.action_probabilities(3) > 0) == legal[3]).all()
    assert all(legal[state, agent.greedy_action(state)] for state in range(1, 100))


class Darts(BaseEnvironment):
    """Throw at the point that the observation names, in units that are far from 1."""

    def env_init(self, env_info):
        self.spec = Spec(action_low=100, action_high=300, low=(0,), high=(1,))
        self.rng = np.random.default_rng(env_info["seed"])

    def env_start(self):
        self.side = self.rng.integers(2)
        return np.array([0.1 + 0.8 * self.side])

    def env_step(self, action):
        return -abs(action - (150, 250)[self.side]) / 100, None, True


@pytest.mark.parametrize(
    "features", cases(["tiles", "rbf", "aggregation", "fourier", "polynomial"], ["tiles", "fourier"])
)
@pytest.mark.parametrize("cls", [Reinforce, ActorCritic])
def test_a_gaussian_learns_where_to_aim_at_its_defaults(cls, features):
    agent, _ = Experiment(Darts, cls, agent_info={"features": features}, episodes=1500).train(compiled=False)
    left, right = (agent.greedy_action(np.array([place]))[0] for place in (0.1, 0.9))
    assert (left, right) == pytest.approx((150, 250), abs=30)


@pytest.mark.parametrize(
    ("cls", "settings"), [(Reinforce, {}), (ActorCritic, {}), (ActorCritic, {"average_reward": True})], ids=str
)
def test_a_gaussian_passes_check(cls, settings):
    report = check(cls, settings, environment=Pendulum, env_info={"real_torque": True}, compiled=False)
    assert report
    assert {"step-reward", "credit"} <= set(report.probes("passed"))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"average_reward": True, "gamma": 0.9}, "Leave gamma out"),
        ({"beta": 0.1}, "only average_reward=True"),
        ({"sigma": 0.5}, "actions are discrete"),
        ({"initial_preferences": (1, 2, 3)}, "there are 2"),
        ({"spec": Spec(action_low=0, action_high=1, num_states=1), "sigma": 0.1, "min_sigma": 0.5}, "below min_sigma"),
        ({"average_reward": True}, "join_episodes=True"),
    ],
)
def test_settings_that_do_not_fit_are_refused(settings, words):
    with pytest.raises(SettingsError, match=words):
        episode(made(ActorCritic, **settings))


@pytest.mark.parametrize(("cls", "settings"), [(Reinforce, {}), (ActorCritic, {}), (ActorCritic, {"lambda_": 0.5})])
def test_divergence_is_raised(cls, settings):
    agent = made(cls, **settings)
    agent.agent_start(0)
    with pytest.raises(Diverged):
        agent.agent_end(math.inf)
