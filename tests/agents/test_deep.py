"""DQN and PPO, against sums on paper and a reference in float64 that takes its gradients by finite differences."""

import copy
import math
from itertools import pairwise

import numpy as np
import pytest
from effort import exhaustive
from scipy import stats
from scipy.special import log_softmax

from agents import DQN, PPO, ParametricQLearning
from agents.network.scaling import RewardScale, Standardising
from agents.policies.persistent import PersistentEpsilonGreedy
from environments import CartPole, GymnasiumEnvironment, Maze, TorquePendulum
from experiments import Experiment, evaluate, load_agent, save_agent
from rlglue import ContractError, Diverged, SettingsError, Spec

INF = math.inf
LINE = Spec(num_actions=2, low=(-INF,), high=(INF,))
DISCRETE = Spec(num_actions=3, low=(-INF, -INF), high=(INF, INF))
REAL = Spec(action_low=(0, -INF), action_high=(4, INF), low=(-INF, -INF), high=(INF, INF))
SMALL = {
    DQN: {"hidden_units": (5,), "batch_size": 3, "warm_up": 10},
    PPO: {"hidden_units": (5,), "batch_size": 8, "rollout_steps": 20, "epochs": 1},
}


def new(cls, spec, **settings):
    agent = cls()
    agent.agent_init({"spec": spec, "seed": 0, "normalise_observations": False, **settings})
    return agent


def shake(network, seed):
    network.parameters[:] += np.random.default_rng(seed).normal(0, 0.3, network.size)


def outputs_of(network, parameters, x):
    """The network's function in float64. Each layer's weights come before its biases, and the last are transposed."""
    shapes = list(pairwise(network.sizes))
    for position, (inputs, width) in enumerate(shapes, 1):
        weights, bias, parameters = np.split(parameters, [inputs * width, (inputs + 1) * width])
        if position == len(shapes):
            return x @ weights.reshape(width, inputs).T + bias
        x = x @ weights.reshape(inputs, width) + bias
        x = np.tanh(x) if network.activation == "tanh" else np.maximum(x, 0)


def slope(function, point):
    return np.array([function(point + nudge) - function(point - nudge) for nudge in 1e-6 * np.eye(len(point))]) / 2e-6


class Climber:
    """Adam, with a limit on the gradient's norm."""

    def __init__(self, network, alpha, epsilon, limit=INF):
        self.point, self.alpha, self.epsilon, self.limit = network.parameters.astype(float), alpha, epsilon, limit
        self.m = self.v = self.t = 0

    def climb(self, function):
        g = slope(function, self.point)
        g *= min(1, self.limit / np.linalg.norm(g))
        self.m, self.v, self.t = 0.9 * self.m + 0.1 * g, 0.999 * self.v + 0.001 * g * g, self.t + 1
        step = self.m / (1 - 0.9**self.t) / (np.sqrt(self.v / (1 - 0.999**self.t)) + self.epsilon)
        self.point = self.point + self.alpha * step
        return g


@pytest.mark.parametrize(("double", "delta"), [(True, 3 + 0.5 * 2 - 1), (False, 3 + 0.5 * 8 - 1)])
def test_dqn_on_paper(double, delta):
    agent = new(DQN, LINE, hidden_units=(), batch_size=1, gamma=0.5, double=double, n_step=1, warm_up=0,
                update_period=1, epsilon_start=0, epsilon=0, error_clip=2)  # fmt: skip
    agent.network.parameters[:], agent.target.copy.parameters[:] = (0, 0, 1, 0), (0, 0, 2, 8)  # weights, then biases
    agent.target.uses = 1  # no copy is due
    assert agent.agent_start([0.0]) == 0
    agent.agent_step(3.0, [5.0])
    assert agent.delta == delta and agent.network.gradient.tolist() == [0, 0, 2, 0]


@pytest.mark.parametrize(("activation", "double"), [("relu", True), ("tanh", False)])
def test_dqn_updates_as_the_reference(activation, double):
    agent = new(DQN, DISCRETE, hidden_units=(5, 4), batch_size=7, activation=activation, double=double, alpha=0.05,
                error_clip=1, target_period=3)  # fmt: skip
    network, batch, rng, rows = agent.network, agent.batch, np.random.default_rng(1), np.arange(7)
    shake(network, 2)
    reference, sizes = Climber(network, 0.05, 1e-8), []

    def minus_huber(parameters):
        errors = abs(targets - outputs_of(network, parameters, batch.states)[rows, batch.actions])
        return -np.where(errors < 1, errors**2 / 2, errors - 0.5).mean()

    for update in range(5):
        batch.states[:], batch.next_states[:] = rng.normal(size=(2, 7, 2))
        batch.actions[:], batch.rewards[:], batch.discounts[:] = rng.integers(3, size=7), rng.normal(size=7), rows / 7
        if update % 3 == 0:
            lagging = reference.point
        values, present = (outputs_of(network, point, batch.next_states) for point in (lagging, reference.point))
        targets = batch.rewards + batch.discounts * values[rows, (present if double else values).argmax(axis=1)]
        agent.update(batch)
        np.testing.assert_allclose(network.gradient, reference.climb(minus_huber), atol=2e-5)
        np.testing.assert_allclose(network.parameters, reference.point, atol=1e-4)
        sizes += abs(agent.deltas).tolist()
    assert min(sizes) < 1 < max(sizes)


@pytest.mark.parametrize("ending", ["agent_truncate", "abandoned"])
def test_dqn_bootstraps_at_a_cut_off_and_not_at_a_termination(ending):
    agent = new(DQN, LINE, gamma=0.5, n_step=2)
    agent.agent_start([1.0]), agent.agent_step(4.0, [2.0]), agent.agent_step(8.0, [3.0])
    getattr(agent, ending, lambda: None)()
    agent.agent_start([7.0]), agent.agent_end(6.0)
    stored = agent.buffer.rows[: agent.buffer.size]
    assert stored[:, [0, 3, 4]].tolist() == [[1, 8, 0.25], [2, 8, 0.5], [7, 6, 0]] and stored[:2, 1].tolist() == [3, 3]


def test_dqn_updates_on_schedule_and_scales_what_it_replays():
    agent = new(DQN, Spec(num_actions=2, low=(0,), high=(4,)), warm_up=7, update_period=3, alpha_halved_at=18)
    agent.agent_start([3.0])
    for _ in range(18):
        agent.agent_step(0.0, [3.0])
    assert agent.target.uses == 4 and agent.optimizer.step_size == 0.0005  # at steps 9, 12, 15 and 18
    assert (agent.batch.states == 0.5).all() and (agent.batch.next_states == 0.5).all()


def test_epsilon_falls_and_a_random_action_lasts_k_steps_with_probability_one_in_k():
    policy, q = PersistentEpsilonGreedy(1.0, 0.0, 100, 4, np.random.default_rng(0)), np.array([0.0, 1.0])
    assert [policy.epsilon(time) for time in (0, 25, 100, 900)] == [1, 0.75, 0, 0]
    lengths = []
    for _ in range(3000):
        policy.start_episode()
        first = policy.choose(q, 0)
        following = [policy.choose(q, 100) for _ in range(5)]
        lengths += [1 + following.count(0)] if first == 0 else []
    shares = [np.mean(np.array(lengths) >= k) for k in range(1, 6)]
    assert shares == pytest.approx([1, 1 / 2, 1 / 3, 1 / 4, 0], abs=0.03)


def test_ppo_advantages_on_paper():
    """With v(s) = s and γ = λ = 1/2: an episode that is cut off, one that terminates, and one under way."""
    agent = new(PPO, LINE, hidden_units=(), gamma=0.5, lambda_=0.5, rollout_steps=5, alpha=0, scale_rewards=False)
    agent.critic.parameters[:] = 1, 0
    agent.agent_start([2.0]), agent.agent_step(1.0, [4.0]), agent.agent_step(5.0, [6.0]), agent.agent_truncate()
    assert agent.delta == 5 + 3 - 4
    agent.agent_start([8.0]), agent.agent_step(0.0, [2.0]), agent.agent_end(10.0)
    agent.agent_start([1.0]), agent.agent_step(3.0, [4.0])
    advantages = np.array([1 + 4 / 4, 4, -7 + 8 / 4, 8, 4])
    assert agent.rollout.deltas.tolist() == [1, 4, -7, 8, 4]
    assert agent.rollout.returns == pytest.approx(advantages + np.array([2, 4, 8, 2, 1]))
    assert agent.rollout.advantages == pytest.approx(stats.zscore(advantages))


@pytest.mark.parametrize("spec", [DISCRETE, REAL])
def test_ppo_learns_from_a_rollout_as_the_reference(spec):
    agent = new(PPO, spec, hidden_units=(4, 3), rollout_steps=11, batch_size=4, epochs=3, alpha=0.03, clip=0.1,
                entropy_weight=0.2, gamma=0.9, lambda_=0.8, gradient_clip=0.8, scale_rewards=False)  # fmt: skip
    shake(agent.actor, 1), shake(agent.critic, 2)
    actor, critic = (Climber(network, 0.03, 1e-5, 0.8) for network in (agent.actor, agent.critic))
    rng, batches, gather = np.random.default_rng(3), [], agent.rollout.gather
    states, rewards = rng.normal(size=(12, 2)), rng.normal(size=11)

    def spy(start, batch):
        gather(start, batch)
        batches.append((agent.rollout.order[start : start + 4].copy(), agent.rollout.actions.copy()))

    agent.rollout.gather = spy
    agent.agent_start(states[0])
    for reward, state in zip(rewards, states[1:], strict=True):
        agent.agent_step(reward, state)
    draws = batches[0][1]

    def log_probability_and_entropy(parameters):
        outputs = outputs_of(agent.actor, parameters, states[:-1])
        if spec is REAL:
            sigma = np.exp(parameters[-2:])
            entropy = np.log(sigma * math.sqrt(2 * math.pi * math.e)).sum()
            return stats.norm.logpdf(draws, outputs, sigma).sum(axis=1), np.full(11, entropy)
        logs = log_softmax(outputs, axis=1)
        return logs[np.arange(11), draws[:, 0].astype(int)], -(np.exp(logs) * logs).sum(axis=1)

    values, old = outputs_of(agent.critic, critic.point, states)[:, 0], log_probability_and_entropy(actor.point)[0]
    deltas = rewards + 0.9 * values[1:] - values[:-1]
    advantages = np.array([deltas[t:] @ 0.72 ** np.arange(11 - t) for t in range(11)])
    returns, advantages, clipped = advantages + values[:-1], stats.zscore(advantages), set()

    def objective(parameters):
        logs, entropy = log_probability_and_entropy(parameters)
        ratio = np.exp(logs - old)
        plain, bounded = ratio * advantages, np.clip(ratio, 0.9, 1.1) * advantages
        clipped.update(np.sign(advantages[rows][(bounded < plain)[rows]]))
        return (np.minimum(plain, bounded) + 0.2 * entropy)[rows].mean()

    def minus_squared_error(parameters):
        return -((returns - outputs_of(agent.critic, parameters, states[:-1])[:, 0])[rows] ** 2).mean() / 2

    for rows, _ in batches:  # noqa: B007
        gradients = actor.climb(objective), critic.climb(minus_squared_error)
    order = np.concatenate([rows for rows, _ in batches]).reshape(3, 11)
    assert (np.sort(order) == np.arange(11)).all() and (order[0] != order[1]).any() and clipped == {-1, 1}
    for network, reference, gradient in zip((agent.actor, agent.critic), (actor, critic), gradients, strict=True):
        np.testing.assert_allclose(network.gradient, gradient, atol=5e-5)
        np.testing.assert_allclose(network.parameters, reference.point, atol=5e-5)


def test_a_gaussian_action_is_scaled_and_clipped_only_by_finite_bounds():
    agent = new(PPO, REAL, hidden_units=(), sigma=0.25)
    agent.actor.weights[0][:], agent.actor.biases[0][:] = 0, (0.75, 30)
    assert agent.greedy_action([0.0, 0.0]).tolist() == [3.5, 30]
    bounded, free = np.array([agent.agent_start([0.0, 0.0]) for _ in range(1000)]).T
    assert np.mean(bounded == 4) == pytest.approx(stats.norm.sf(1), abs=0.03) and bounded.max() == 4
    assert (free.mean(), free.std()) == pytest.approx((30, 0.25), abs=0.03)


def test_running_scales():
    scaling, seen, scaled = Standardising(3), np.random.default_rng(0).normal(1e6, (1e-3, 50, 0), (40, 3)), np.zeros(3)
    for observation in seen:
        scaling.observe(observation)
    scaling.apply(seen[0], scaled)
    assert scaled == pytest.approx([*stats.zscore(seen[:, :2])[0], 0], abs=1e-5)
    scaling.apply(np.array([0, 1e9, 1e6]), scaled)
    assert scaled.tolist() == [-10, 10, 0]
    scale = RewardScale(0.5)
    assert [scale.observe(reward) for reward in (0, 2, 3)] == pytest.approx([1, 2**0.5, (20 / 3) ** 0.5])
    scale.start_episode()
    assert scale.observe(4) == pytest.approx(3)


def test_ppo_does_not_depend_on_the_units_of_observations_and_rewards():
    rng, ends = np.random.default_rng(0), []
    states, rewards = rng.normal(size=(46, 2)), rng.normal(size=45)
    for unit in (1, 1000):
        agent = new(PPO, DISCRETE, **SMALL[PPO], normalise_observations=True)
        agent.agent_start(unit * states[0] + unit)
        for reward, state in zip(rewards, states[1:], strict=True):
            agent.agent_step(unit * reward, unit * state + unit)
        ends.append([*agent.actor.parameters, agent.delta / unit])
    np.testing.assert_allclose(*ends, atol=1e-5)


@pytest.mark.parametrize("cls", [DQN, PPO])
def test_bad_input_is_refused(cls):
    with pytest.raises(SettingsError, match="needs vector observations"):
        Experiment(Maze, cls, episodes=1).train(compiled=False)
    for settings in ({"hidden_units": (10**6, 10**6)}, {"replay_size" if cls is DQN else "rollout_steps": 10**12}):
        with pytest.raises(SettingsError, match=r"too large|cannot hold"):
            new(cls, LINE, **settings)
    for normalise in (False, True):
        agent = new(cls, LINE, **SMALL[cls], normalise_observations=normalise)
        for observation in ([math.nan], [INF], [1.0, 2.0]):
            with pytest.raises(ContractError, match="observation"):
                agent.agent_start(observation)
    with pytest.raises(Diverged), np.errstate(all="ignore"):
        Experiment(CartPole, cls, agent_info=SMALL[cls] | {"alpha": 1e30}, total_steps=99).train(compiled=False)


@pytest.mark.parametrize(
    ("cls", "name"),
    [(DQN, "CartPole-v1"), (PPO, "CartPole-v1"), (PPO, "Pendulum-v1"), (ParametricQLearning, "CartPole-v1")],
)
def test_gymnasium_with_unbounded_observations_or_real_actions(cls, name):
    pytest.importorskip("gymnasium")
    job = Experiment(GymnasiumEnvironment, cls, env_info={"id": name}, agent_info=SMALL.get(cls, {}), total_steps=60)
    agent, _ = job.train(compiled=False)
    assert 0 < abs(agent.delta) < INF


@pytest.mark.parametrize(("environment", "cls"), [(CartPole, DQN), (TorquePendulum, PPO)])
def test_a_saved_or_copied_agent_learns_on_alike(environment, cls, tmp_path):
    agent, task = Experiment(environment, cls, agent_info=SMALL[cls], total_steps=50).train(compiled=False)
    save_agent(agent, tmp_path / "agent.npz")
    states, actions = np.random.default_rng(0).normal(size=(60, len(task.spec.low))), []
    for twin in (load_agent(tmp_path / "agent.npz", cls), copy.deepcopy(agent), agent):
        twin.agent_start(states[0])
        actions.append([(np.ravel(twin.agent_step(1.0, state))[0], twin.delta) for state in states])
    assert actions[0] == actions[1] == actions[2]


@pytest.mark.parametrize(
    ("environment", "cls", "steps", "least"),
    [
        (CartPole, DQN, 30_000, 300),
        (CartPole, PPO, 30_000, 300),
        pytest.param(TorquePendulum, PPO, 200_000, -400, marks=exhaustive),
    ],
)
def test_the_defaults_learn(environment, cls, steps, least):
    job = Experiment(environment, cls, total_steps=steps, runs=3)
    returns = [float(evaluate(job.train(run=run)[0], environment, episodes=2, compiled=False)) for run in range(3)]
    assert np.median(returns) > least


def test_dqn_is_evaluated_on_the_inputs_that_it_acts_on_when_an_entry_is_constant():
    agent = new(DQN, Spec(num_actions=2, low=(0, 0), high=(1, 10)), normalise_observations=True)
    agent.agent_start(np.array([0.25, 5.3]))  # float32 cannot hold 5.3 exactly
    agent.agent_step(0.0, observation := np.array([0.75, 5.3]))
    np.testing.assert_array_equal(agent.action_values(observation), agent.values(agent.state))


def test_ppo_refuses_a_deviation_for_discrete_actions():
    with pytest.raises(SettingsError, match="only real ones would use sigma"):
        new(PPO, DISCRETE, sigma=1.0)
