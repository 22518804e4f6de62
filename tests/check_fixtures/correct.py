"""Correct classes in the course's style. They differ in generator, order of draws, names and data structures."""

import copy
import random
from collections import defaultdict

import numpy as np

from rlglue import BaseAgent, BaseEnvironment, Spec


class QAgent(BaseAgent):
    """Tabular Q-learning, in small methods so that broken.py can spoil one at a time."""

    def agent_init(self, agent_init_info):
        self.num_actions = agent_init_info["num_actions"]
        self.epsilon = agent_init_info["epsilon"]
        self.step_size = agent_init_info["step_size"]
        self.discount = agent_init_info["discount"]
        self.rand_generator = np.random.RandomState(agent_init_info["seed"])
        self.q = np.zeros((agent_init_info["num_states"], self.num_actions))

    def argmax(self, values):
        ties = [action for action, value in enumerate(values) if value == max(values)]
        return ties[self.rand_generator.randint(len(ties))]

    def choose(self, state):
        if self.rand_generator.rand() < self.epsilon:
            return self.rand_generator.randint(self.num_actions)
        return self.argmax(self.q[state].tolist())

    def worth(self, state, action):
        return self.q[state].max()

    def update(self, target):
        self.q[self.state, self.action] += self.step_size * (target - self.q[self.state, self.action])

    def agent_start(self, state):
        self.state, self.action = state, self.choose(state)
        return self.action

    def agent_step(self, reward, state):
        action = self.choose(state)
        self.update(reward + self.discount * self.worth(state, action))
        self.state, self.action = state, action
        return action

    def agent_end(self, reward):
        self.update(reward)


class SarsaAgent(QAgent):
    """Draws the random action, the tie and the coin on every step, in that order."""

    def choose(self, state):
        wild, best = self.rand_generator.randint(self.num_actions), self.argmax(self.q[state].tolist())
        return best if self.rand_generator.rand() >= self.epsilon else wild

    def worth(self, state, action):
        return self.q[state, action]


class ExpectedAgent(QAgent):
    """Draws once, from the policy's probabilities."""

    def policy(self, state):
        best = self.q[state] == self.q[state].max()
        return self.epsilon / self.num_actions + (1 - self.epsilon) * best / best.sum()

    def choose(self, state):
        return np.int64(self.policy(state).cumsum()[:-1].searchsorted(self.rand_generator.rand()))

    def worth(self, state, action):
        return self.policy(state) @ self.q[state]


class OthersOnlyAgent(ExpectedAgent):
    """Explores among the actions that are not greedy, and takes the expectation accordingly."""

    def policy(self, state):
        best = self.q[state] == self.q[state].max()
        if best.all():
            return best / best.sum()
        return np.where(best, (1 - self.epsilon) / best.sum(), self.epsilon / (~best).sum())


class DecayingAgent(ExpectedAgent):
    def agent_step(self, reward, state):
        self.epsilon *= 0.95
        return super().agent_step(reward, state)


class DictAgent:
    """No base class, Python's global generator, an optimistic dict, and it learns before it chooses."""

    def agent_init(self, info={}):
        self.actions = range(info.get("num_actions"))
        self.alpha, self.gamma, self.epsilon = info.get("alpha", 0.5), info.get("gamma", 1), info.get("epsilon", 0)
        self.q = defaultdict(lambda: 5.0)

    def agent_start(self, state):
        actions = random.sample(self.actions, len(self.actions))
        action = actions[0] if random.random() < self.epsilon else max(actions, key=lambda it: self.q[state, it])
        self.last = state, action
        return action

    def agent_step(self, reward, state):
        self.agent_end(reward + self.gamma * max(self.q[state, action] for action in self.actions))
        return self.agent_start(state)

    def agent_end(self, reward):
        self.q[self.last] += self.alpha * (reward - self.q[self.last])


class TraceAgent(SarsaAgent):
    """Sarsa(λ) with accumulating traces."""

    def agent_init(self, info):
        super().agent_init(info)
        self.lam, self.z = info.get("lambda", 0.8), np.zeros_like(self.q)

    def agent_start(self, state):
        self.z[:] = 0
        return super().agent_start(state)

    def update(self, target):
        self.z *= self.discount * self.lam
        self.z[self.state, self.action] += 1
        self.q += self.step_size * (target - self.q[self.state, self.action]) * self.z


class MonteCarloAgent(QAgent):
    def agent_start(self, state):
        self.episode = []
        return super().agent_start(state)

    def agent_step(self, reward, state):
        self.episode.append((self.state, self.action, reward))
        return super().agent_start(state)

    def agent_end(self, reward):
        gain = 0.0
        for self.state, self.action, earned in reversed([*self.episode, (self.state, self.action, reward)]):  # noqa: B020
            gain = earned + self.discount * gain
            self.update(gain)


class DoubleAgent(QAgent):
    def agent_init(self, info):
        super().agent_init(info)
        self.halves = np.zeros((2, *self.q.shape))

    def learn(self, reward, state):
        one, other = self.halves[:: 1 if self.rand_generator.rand() < 0.5 else -1]
        target = reward if state is None else reward + self.discount * other[state, one[state].argmax()]
        one[self.state, self.action] += self.step_size * (target - one[self.state, self.action])
        self.q = self.halves.mean(axis=0)

    def agent_step(self, reward, state):
        self.learn(reward, state)
        return self.agent_start(state)

    def agent_end(self, reward):
        self.learn(reward, None)


class DynaAgent(QAgent):
    """As in the course, the model marks termination with the state −1."""

    def agent_init(self, info):
        super().agent_init(info)
        self.planning_steps, self.model = info.get("planning_steps", 3), {}
        self.planning_rand_generator = np.random.RandomState(info.get("planning_random_seed", 42))

    def backup(self, state, action):
        reward, following = self.model[state, action]
        target = reward + (0 if following == -1 else self.discount * self.q[following].max())
        self.q[state, action] += self.step_size * (target - self.q[state, action])

    def learn(self, reward, state):
        self.model[self.state, self.action] = reward, state
        self.update(reward + (0 if state == -1 else self.discount * self.q[state].max()))
        pairs = list(self.model)
        for draw in self.planning_rand_generator.rand(self.planning_steps):
            self.backup(*pairs[int(draw * len(pairs))])

    def agent_step(self, reward, state):
        self.learn(reward, state)
        return self.agent_start(state)

    def agent_end(self, reward):
        self.learn(reward, -1)


class TileAgent(BaseAgent):
    """Sarsa for Mountain Car, with its bounds built in and NumPy's global generator."""

    def agent_init(self, agent_info={}):
        self.num_tilings, self.num_actions = agent_info.get("num_tilings", 4), agent_info.get("num_actions", 3)
        self.alpha = agent_info.get("alpha", 0.5) / self.num_tilings
        self.epsilon, self.gamma = agent_info.get("epsilon", 0.0), agent_info.get("gamma", 1.0)
        self.w, self.table = np.zeros((self.num_actions, 512)), {}

    def select(self, state):
        position, velocity = state
        x, v, n = (position + 1.2) / 1.7 * 8, (velocity + 0.07) / 0.14 * 8, self.num_tilings
        tiles = [self.table.setdefault((i, int(x + i / n), int(v + 3 * i / n)), len(self.table)) for i in range(n)]
        values = self.w[:, tiles].sum(axis=1)
        choices = (
            range(self.num_actions) if np.random.random() < self.epsilon else np.flatnonzero(values == max(values))
        )
        action = choices[np.random.randint(len(choices))]
        return tiles, action, values[action]

    def agent_start(self, state):
        self.tiles, self.action, _ = self.select(state)
        return self.action

    def agent_step(self, reward, state):
        tiles, action, value = self.select(state)
        self.agent_end(reward + self.gamma * value)
        self.tiles, self.action = tiles, action
        return action

    def agent_end(self, reward):
        self.w[self.action, self.tiles] += self.alpha * (reward - self.w[self.action, self.tiles].sum())


class _BanditBase(BaseAgent):
    def agent_init(self, agent_info={}):
        self.q_values = np.zeros(agent_info.get("num_actions", 2))
        self.step_size, self.epsilon = agent_info.get("step_size", 0.1), agent_info.get("epsilon", 0.0)
        self.arm_count = np.zeros_like(self.q_values)

    def agent_start(self, observation):
        self.last_action = np.random.randint(len(self.q_values))
        return self.last_action

    def agent_end(self, reward):
        pass


class GreedyBandit(_BanditBase):
    """Sample averages. It inherits a step size and an ε, and rightly uses neither."""

    def agent_step(self, reward, observation):
        self.arm_count[self.last_action] += 1
        self.q_values[self.last_action] += (reward - self.q_values[self.last_action]) / self.arm_count[self.last_action]
        best = np.flatnonzero(self.q_values == self.q_values.max())
        self.last_action = best[np.random.randint(len(best))]
        return self.last_action


class ActorCritic(BaseAgent):
    """A softmax actor with average reward, for tasks that never end."""

    def agent_init(self, info):
        self.rates = [info.get(f"{part}_step_size", 0.1) for part in ("actor", "critic", "avg_reward")]
        self.h, self.v = np.zeros((info["num_states"], info["num_actions"])), np.zeros(info["num_states"])
        self.average, self.rng = 0.0, random.Random(info.get("seed"))

    def agent_start(self, state):
        weights = np.exp(self.h[state] - self.h[state].max())
        self.state, self.policy = state, weights / weights.sum()
        [self.action] = self.rng.choices(range(len(weights)), self.policy.tolist())
        return self.action

    def agent_step(self, reward, state):
        delta = reward - self.average + self.v[state] - self.v[self.state]
        self.h[self.state] -= self.rates[0] * delta * self.policy
        self.h[self.state, self.action] += self.rates[0] * delta
        self.v[self.state] += self.rates[1] * delta
        self.average += self.rates[2] * delta
        return self.agent_start(state)


class ReplayAgent(BaseAgent):
    """A small network with replay and a frozen copy, like the capstone's."""

    def agent_init(self, config):
        self.rng = np.random.default_rng(config.get("seed"))
        self.gamma, self.epsilon = config["gamma"], config.get("epsilon", 0.1)
        self.step_size, self.num_actions = config.get("step_size", 0.05), config["num_actions"]
        self.hidden = self.rng.normal(size=(2, 16)), self.rng.normal(size=16)
        self.w, self.buffer = self.rng.normal(0, 0.01, (16, self.num_actions)), []

    def features(self, state):
        return np.tanh(np.asarray(state) @ self.hidden[0] + self.hidden[1])

    def agent_start(self, state):
        self.x = self.features(state)
        is_wild = self.rng.random() < self.epsilon
        self.action = int(self.rng.random() * self.num_actions) if is_wild else (self.x @ self.w).argmax()
        return self.action

    def discount_of(self, terminal):
        return self.gamma * (1 - terminal)

    def learn(self, reward, terminal, state):
        self.buffer.append((self.x, self.action, reward, terminal, self.features(state)))
        if len(self.buffer) > 8:
            frozen = copy.copy(self.w)
            x, action, reward, terminal, following = self.buffer[int(self.rng.random() * len(self.buffer))]
            target = reward + self.discount_of(terminal) * (following @ frozen).max()
            self.w[:, action] += self.step_size * (target - x @ self.w[:, action]) * x

    def agent_step(self, reward, state):
        self.learn(reward, 0, state)
        return self.agent_start(state)

    def agent_end(self, reward):
        self.learn(reward, 1, np.zeros(2))


class Corridor(BaseEnvironment):
    """No spec, a list for a result, and a time limit of its own."""

    def env_init(self, env_info={}):
        self.rand_generator = np.random.RandomState(env_info.get("seed"))

    def env_start(self):
        self.cell, self.clock = 10, 0
        return self.cell

    def env_step(self, action):
        self.clock += 1
        if self.rand_generator.rand() < 0.9:
            self.cell = min(max(self.cell + 2 * action - 1, 0), 19)
        return [-1, self.cell, self.clock >= 60]


class Cart(BaseEnvironment):
    def env_init(self, env_info):
        self.spec = Spec(num_actions=3, low=(-1, -0.1), high=(1, 0.1))
        self.rng = np.random.default_rng(env_info.get("seed"))

    def env_start(self):
        self.state = np.array([self.rng.uniform(-0.1, 0.1), 0.0])
        return self.state.copy()

    def move(self, action):
        self.state[1] = min(max(self.state[1] + 0.01 * (action - 1), -0.1), 0.1)
        self.state[0] += self.state[1]
        return abs(self.state[0]) > 1

    def env_step(self, action):
        terminal = self.move(action)
        return -1.0, self.state.copy(), terminal


class TenArms(BaseEnvironment):
    """The global generator, no observation and no end."""

    def env_init(self, env_info={}):
        self.arms = np.random.randn(10)

    def env_step(self, action):
        return self.arms[action] + np.random.randn(), None, False
