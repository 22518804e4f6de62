"""Correct classes in many hands. They were written before the identification of rules, and not used to develop it."""

import math
import random
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from agents import tiles3
from rlglue import BaseAgent, BaseEnvironment


class Gambler:
    def agent_init(self, cfg):
        self.k, self.eps = cfg["num_actions"], cfg["epsilon"]
        self.means = dict.fromkeys(range(self.k), 0.0)
        self.pulls = dict.fromkeys(range(self.k), 0)
        self.dice = random.Random(cfg["seed"])

    def pull(self):
        top = max(self.means.values())
        pool = [arm for arm in self.means if self.means[arm] == top]
        if self.dice.random() < self.eps:
            pool = list(self.means)
        self.arm = self.dice.choice(pool)
        return self.arm

    def agent_start(self, obs):
        return self.pull()

    def agent_step(self, r, obs):
        n = self.pulls[self.arm]
        self.means[self.arm] = (self.means[self.arm] * n + r) / (n + 1)
        self.pulls[self.arm] = n + 1
        return self.pull()


class Tracker(BaseAgent):
    def agent_init(self, agent_info={}):
        self.estimates = np.zeros(agent_info.get("num_actions", 10))
        self.lr = agent_info.get("step_size", 0.1)
        self.explore = agent_info.get("epsilon", 0.1)

    def agent_start(self, observation):
        self.chosen = np.random.randint(0, self.estimates.size)
        return self.chosen

    def agent_step(self, reward, observation):
        self.estimates[self.chosen] *= 1 - self.lr
        self.estimates[self.chosen] += self.lr * reward
        if np.random.uniform() >= self.explore:
            self.chosen = np.random.choice(np.where(self.estimates == np.amax(self.estimates))[0])
        else:
            self.chosen = np.random.randint(0, self.estimates.size)
        return self.chosen


class Evaluator(BaseAgent):
    def agent_init(self, agent_info={}):
        self.pi = agent_info.get("policy")
        self.g, self.a = agent_info.get("discount"), agent_info.get("step_size")
        self.gen = np.random.default_rng(agent_info.get("seed"))
        self.V = [0.0] * len(self.pi)

    def agent_start(self, s):
        self.s = s
        return self.gen.choice(len(self.pi[s]), p=self.pi[s])

    def agent_step(self, r, s2):
        old = self.V[self.s]
        self.V[self.s] = old + self.a * (r + self.g * self.V[s2] - old)
        self.s = s2
        return self.gen.choice(len(self.pi[s2]), p=self.pi[s2])

    def agent_end(self, r):
        self.V[self.s] = (1 - self.a) * self.V[self.s] + self.a * r


class Binned(BaseAgent):
    def agent_init(self, agent_info={}):
        self.width = agent_info["num_states"] // agent_info["num_groups"]
        self.theta = np.zeros((agent_info["num_groups"], 1))
        self.eta, self.gamma = agent_info["step_size"], agent_info["discount_factor"]
        self.coin = np.random.RandomState(agent_info["seed"])

    def phi(self, state):
        x = np.zeros_like(self.theta)
        x[math.ceil(state / self.width) - 1] = 1.0
        return x

    def agent_start(self, state):
        self.x = self.phi(state)
        return self.coin.randint(2)

    def agent_step(self, reward, state):
        following = self.phi(state)
        error = reward + (self.theta.T @ (self.gamma * following - self.x)).item()
        self.theta = self.theta + self.eta * error * self.x
        self.x = following
        return self.coin.randint(2)

    def agent_end(self, reward):
        self.theta = self.theta + self.eta * (reward - (self.theta.T @ self.x).item()) * self.x


class Watkins:
    def agent_init(self, params):
        self.n = params["num_actions"]
        self.table = defaultdict(lambda: [0.0] * self.n)
        self.lr, self.gamma, self.eps = params["learning_rate"], params["gamma"], params["eps"]
        self.rng = np.random.default_rng(params["seed"])

    def act(self, obs):
        order = self.rng.permutation(self.n).tolist()
        a = order[0] if self.rng.random() < self.eps else max(order, key=self.table[obs].__getitem__)
        self.memory = (obs, a)
        return a

    def agent_start(self, obs):
        return self.act(obs)

    def agent_step(self, reward, obs):
        s, a = self.memory
        self.table[s][a] += self.lr * (reward + self.gamma * max(self.table[obs]) - self.table[s][a])
        return self.act(obs)

    def agent_end(self, reward):
        s, a = self.memory
        self.table[s][a] += self.lr * (reward - self.table[s][a])


@dataclass
class Hyper:
    alpha: float
    gamma: float
    epsilon: float


class OnPolicy(BaseAgent):
    def agent_init(self, info):
        self.hp = Hyper(info["alpha"], info["gamma"], info["epsilon"])
        self.Q = np.zeros((info["num_actions"], info["num_states"]), dtype=np.float32)
        self.rs = np.random.RandomState(info["seed"])

    def _pick(self, s):
        column = self.Q[:, s]
        if self.rs.binomial(1, self.hp.epsilon) == 1:
            return self.rs.choice(len(column))
        return self.rs.choice([a for a, v in enumerate(column) if v == column.max()])

    def agent_start(self, s):
        self._s, self._a = s, self._pick(s)
        return self._a

    def agent_step(self, r, s):
        a = self._pick(s)
        td = r + self.hp.gamma * self.Q[a, s] - self.Q[self._a, self._s]
        self.Q[self._a, self._s] += self.hp.alpha * td
        self._s, self._a = s, a
        return a

    def agent_end(self, r):
        self.Q[self._a, self._s] -= self.hp.alpha * (self.Q[self._a, self._s] - r)


class Averager(BaseAgent):
    def agent_init(self, agent_init_info):
        self.nA = agent_init_info["num_actions"]
        self.epsilon = agent_init_info["epsilon"]
        self.step_size = agent_init_info["step_size"]
        self.discount = agent_init_info["discount"]
        self.rng = np.random.RandomState(agent_init_info["seed"])
        self.q = {}

    def row(self, state):
        return np.array([self.q.get((state, a), 0.0) for a in range(self.nA)])

    def probs(self, state):
        winners = self.row(state) == self.row(state).max()
        return winners * (1 - self.epsilon) / winners.sum() + self.epsilon / self.nA

    def backup(self, target):
        old = self.q.get(self.key, 0.0)
        self.q[self.key] = old + self.step_size * (target - old)

    def agent_start(self, state):
        self.key = (state, int(self.rng.choice(self.nA, p=self.probs(state))))
        return self.key[1]

    def agent_step(self, reward, state):
        self.backup(reward + self.discount * np.dot(self.probs(state), self.row(state)))
        return self.agent_start(state)

    def agent_end(self, reward):
        self.backup(reward)


class Planner(BaseAgent):
    def agent_init(self, info):
        self.Q = [[0.0] * info["num_actions"] for _ in range(info["num_states"])]
        self.alpha, self.gamma, self.epsilon = info["alpha"], info["gamma"], info["epsilon"]
        self.n, self.world = info["planning_steps"], {}
        self.rng = random.Random(info["seed"])

    def q_update(self, s, a, r, s2, done):
        future = 0.0 if done else max(self.Q[s2])
        self.Q[s][a] += self.alpha * (r + self.gamma * future - self.Q[s][a])

    def observe(self, r, s2, done):
        self.world[self.s, self.a] = (r, s2, done)
        self.q_update(self.s, self.a, r, s2, done)
        for s, a in self.rng.choices(list(self.world), k=self.n):
            self.q_update(s, a, *self.world[s, a])

    def choose(self, s):
        row = self.Q[s]
        if self.rng.random() < self.epsilon:
            return self.rng.randrange(len(row))
        return self.rng.choice([a for a in range(len(row)) if row[a] == max(row)])

    def agent_start(self, s):
        self.s, self.a = s, self.choose(s)
        return self.a

    def agent_step(self, r, s):
        a = self.choose(s)
        self.observe(r, s, False)
        self.s, self.a = s, a
        return a

    def agent_end(self, r):
        self.observe(r, 0, True)


class Curious(BaseAgent):
    def agent_init(self, agent_info):
        shape = agent_info["num_states"], agent_info["num_actions"]
        self.gamma, self.step_size = agent_info.get("discount", 0.95), agent_info.get("step_size", 0.1)
        self.epsilon, self.kappa = agent_info.get("epsilon", 0.1), agent_info.get("kappa", 0.001)
        self.planning_steps = agent_info.get("planning_steps", 10)
        self.rng = np.random.default_rng(agent_info.get("random_seed", 42))
        self.q, self.R, self.stamp = np.zeros(shape), np.zeros(shape), np.zeros(shape)
        self.T = np.repeat(np.arange(shape[0])[:, None], shape[1], axis=1)
        self.alive, self.visited, self.now = np.ones(shape), [], 0

    def learn(self, reward, state, alive):
        pair = self.state, self.action
        self.now += 1
        self.q[pair] += self.step_size * (reward + alive * self.gamma * self.q[state].max() - self.q[pair])
        self.R[pair], self.T[pair], self.alive[pair], self.stamp[pair] = reward, state, alive, self.now
        if self.state not in self.visited:
            self.visited.append(self.state)
        for _ in range(self.planning_steps):
            pair = self.rng.choice(self.visited), self.rng.integers(self.q.shape[1])
            bonus = self.kappa * (self.now - self.stamp[pair]) ** 0.5
            target = self.R[pair] + bonus + self.alive[pair] * self.gamma * self.q[self.T[pair]].max()
            self.q[pair] += self.step_size * (target - self.q[pair])

    def agent_start(self, state):
        noise = self.rng.random(self.q.shape[1])
        if self.rng.random() > self.epsilon:
            noise = noise * (self.q[state] == self.q[state].max())
        self.state, self.action = state, noise.argmax()
        return self.action

    def agent_step(self, reward, state):
        self.learn(reward, state, 1)
        return self.agent_start(state)

    def agent_end(self, reward):
        self.learn(reward, 0, 0)


class CarDriver(BaseAgent):
    def agent_init(self, agent_info={}):
        self.tilings, self.side = agent_info.get("num_tilings", 8), agent_info.get("num_tiles", 8)
        self.hash_table = tiles3.IHT(2048)
        self.weights = np.zeros(2048)
        self.rate = agent_info.get("alpha", 0.5) / self.tilings
        self.epsilon, self.gamma = agent_info.get("epsilon", 0.0), agent_info.get("gamma", 1.0)

    def active(self, obs, action):
        scaled = [self.side * obs[0] / 1.7, self.side * obs[1] / 0.14]
        return tiles3.tiles(self.hash_table, self.tilings, scaled, [action])

    def policy(self, obs):
        values = [sum(self.weights[i] for i in self.active(obs, a)) for a in range(3)]
        if np.random.rand() < self.epsilon:
            return np.random.randint(3)
        return int(np.random.choice([a for a in range(3) if values[a] == max(values)]))

    def agent_start(self, obs):
        action = self.policy(obs)
        self.on = self.active(obs, action)
        return action

    def agent_step(self, reward, obs):
        action = self.policy(obs)
        upcoming = self.active(obs, action)
        delta = reward - self.weights[self.on].sum()
        delta += self.gamma * self.weights[upcoming].sum()
        for i in self.on:
            self.weights[i] += self.rate * delta
        self.on = upcoming
        return action

    def agent_end(self, reward):
        self.weights[self.on] += self.rate * (reward - self.weights[self.on].sum())


class Swinger(BaseAgent):
    def agent_init(self, agent_info={}):
        self.n, self.k = agent_info["num_tilings"], agent_info["num_tiles"]
        self.iht = tiles3.IHT(agent_info["iht_size"])
        self.theta = np.zeros((agent_info["iht_size"], agent_info["num_actions"]))
        self.w = np.zeros(agent_info["iht_size"])
        self.a_theta, self.a_w = agent_info["actor_step_size"] / self.n, agent_info["critic_step_size"] / self.n
        self.a_r, self.rho = agent_info["avg_reward_step_size"], 0.0
        self.rng = np.random.default_rng(agent_info["seed"])

    def encode(self, obs):
        point = [obs[0] * self.k / (2 * math.pi), obs[1] * self.k / (4 * math.pi)]
        return tiles3.tileswrap(self.iht, self.n, point, [self.k, False])

    def pi(self, idx):
        h = self.theta[idx].sum(axis=0)
        return np.exp(h - np.logaddexp.reduce(h))

    def agent_start(self, obs):
        self.idx = self.encode(obs)
        self.a = self.rng.multinomial(1, self.pi(self.idx)).argmax()
        return self.a

    def agent_step(self, reward, obs):
        delta = reward - self.rho + self.w[self.encode(obs)].sum() - self.w[self.idx].sum()
        score = -self.pi(self.idx)
        score[self.a] += 1
        self.theta[self.idx] += self.a_theta * delta * score
        self.w[self.idx] += self.a_w * delta
        self.rho += self.a_r * delta
        return self.agent_start(obs)


class DeepValue(BaseAgent):
    def agent_init(self, agent_info={}):
        n, h = agent_info["num_states"], agent_info["num_hidden_units"]
        self.rng = np.random.RandomState(agent_info["seed"])
        self.net = [self.rng.randn(h, n) * 0.5, self.rng.randn(h) * 0.5, self.rng.randn(h) * 0.5, np.zeros(1)]
        self.first, self.second = [0 * p for p in self.net], [0 * p for p in self.net]
        self.b1, self.b2, self.tiny = agent_info["beta_m"], agent_info["beta_v"], agent_info["epsilon"]
        self.lr, self.gamma, self.t = agent_info["step_size"], agent_info["discount_factor"], 0

    def forward(self, s):
        hidden = np.clip(self.net[0][:, s - 1] + self.net[1], 0, None)
        return hidden, hidden @ self.net[2] + self.net[3][0]

    def train(self, target):
        hidden, v = self.forward(self.s)
        back = self.net[2] * (hidden > 0)
        first_layer = np.zeros_like(self.net[0])
        first_layer[:, self.s - 1] = back
        self.t += 1
        for i, slope in enumerate([first_layer, back, hidden, np.ones(1)]):
            g = (v - target) * slope
            self.first[i] = self.b1 * self.first[i] + (1 - self.b1) * g
            self.second[i] = self.b2 * self.second[i] + (1 - self.b2) * g * g
            size = np.sqrt(self.second[i] / (1 - self.b2**self.t)) + self.tiny
            self.net[i] = self.net[i] - self.lr * self.first[i] / (1 - self.b1**self.t) / size

    def agent_start(self, s):
        self.s = s
        return self.rng.randint(2)

    def agent_step(self, r, s):
        self.train(r + self.gamma * self.forward(s)[1])
        return self.agent_start(s)

    def agent_end(self, r):
        self.train(r)


def boltzmann(q, tau):
    z = np.exp((q - q.max(axis=-1, keepdims=True)) / tau)
    return z / z.sum(axis=-1, keepdims=True)


class Pilot(BaseAgent):
    def agent_init(self, c):
        net, self.opt = c["network_config"], c["optimizer_config"]
        self.rng = np.random.default_rng(c["seed"])
        d, h, k = net["state_dim"], net["num_hidden_units"], net["num_actions"]
        self.p = {"W1": self.rng.normal(0, 0.4, (d, h)), "b1": np.zeros(h)}
        self.p.update(W2=self.rng.normal(0, 0.4, (h, k)), b2=np.zeros(k))
        self.m, self.v, self.t = dict.fromkeys(self.p, 0.0), dict.fromkeys(self.p, 0.0), 0
        self.capacity, self.batch = c["replay_buffer_size"], c["minibatch_sz"]
        self.repeats, self.gamma, self.tau, self.store = c["num_replay_updates_per_step"], c["gamma"], c["tau"], []

    def q(self, p, x):
        hidden = np.maximum(0, x @ p["W1"] + p["b1"])
        return hidden, hidden @ p["W2"] + p["b2"]

    def fit(self, frozen):
        picks = self.rng.integers(len(self.store), size=self.batch)
        x, a, r, going, x2 = (np.array(column) for column in zip(*[self.store[i] for i in picks], strict=True))
        ahead = self.q(frozen, x2)[1]
        y = r + self.gamma * going * (boltzmann(ahead, self.tau) * ahead).sum(axis=1)
        hidden, out = self.q(self.p, x)
        e = np.eye(out.shape[1])[a] * (y[:, None] - out) / self.batch
        back = (e @ self.p["W2"].T) * (hidden > 0)
        grads = {"W1": x.T @ back, "b1": back.sum(axis=0), "W2": hidden.T @ e, "b2": e.sum(axis=0)}
        self.t += 1
        bm, bv = self.opt["beta_m"], self.opt["beta_v"]
        for key, g in grads.items():
            self.m[key] = bm * self.m[key] + (1 - bm) * g
            self.v[key] = bv * self.v[key] + (1 - bv) * g**2
            size = np.sqrt(self.v[key] / (1 - bv**self.t)) + self.opt["epsilon"]
            self.p[key] = self.p[key] + self.opt["step_size"] * self.m[key] / (1 - bm**self.t) / size

    def remember(self, reward, going, obs):
        self.store = [*self.store, (self.x, self.a, reward, going, obs)][-self.capacity :]
        if len(self.store) >= self.batch:
            frozen = dict(self.p)
            for _ in range(self.repeats):
                self.fit(frozen)

    def agent_start(self, obs):
        pi = boltzmann(self.q(self.p, obs)[1], self.tau)
        self.x, self.a = obs, self.rng.choice(len(pi), p=pi)
        return self.a

    def agent_step(self, reward, obs):
        self.remember(reward, 1.0, obs)
        return self.agent_start(obs)

    def agent_end(self, reward):
        self.remember(reward, 0.0, self.x)


class Ledge(BaseEnvironment):
    def env_init(self, env_info={}):
        self.rows, self.cols = 4, 12

    def env_start(self):
        self.r, self.c = self.rows - 1, 0
        return self.r * self.cols + self.c

    def env_step(self, action):
        dr, dc = [(-1, 0), (0, -1), (1, 0), (0, 1)][action]
        self.r = min(max(self.r + dr, 0), self.rows - 1)
        self.c = min(max(self.c + dc, 0), self.cols - 1)
        if self.r == self.rows - 1 and 0 < self.c < self.cols - 1:
            return -100, self.env_start(), False
        cell = self.r * self.cols + self.c
        return -1, cell, cell == self.rows * self.cols - 1


class Valley(BaseEnvironment):
    def env_init(self, env_info={}):
        self.rng = random.Random(env_info.get("seed"))

    def env_start(self):
        self.x, self.v = self.rng.uniform(-0.6, -0.4), 0.0
        return (self.x, self.v)

    def env_step(self, action):
        self.v = float(np.clip(self.v + 0.001 * (action - 1) - 0.0025 * math.cos(3 * self.x), -0.07, 0.07))
        self.x += self.v
        if self.x <= -1.2:
            self.x, self.v = -1.2, 0.0
        return -1.0, (self.x, self.v), self.x >= 0.5


TABLE = {"num_states": 12, "num_actions": 4}
COURSE = TABLE | {"step_size": 0.25, "discount": 0.9, "epsilon": 0.2}
GREEK = TABLE | {"alpha": 0.25, "gamma": 0.9, "epsilon": 0.2}
ADAM = {"step_size": 0.01, "beta_m": 0.9, "beta_v": 0.999, "epsilon": 1e-4}
TILES = {"num_tilings": 8, "num_tiles": 8}
POLICY = np.random.default_rng(0).dirichlet(np.ones(4), 12)
RATES = {"actor_step_size": 0.25, "critic_step_size": 0.5, "avg_reward_step_size": 0.02}
LANDER = {
    "network_config": {"state_dim": 8, "num_hidden_units": 16, "num_actions": 4},
    "optimizer_config": ADAM,
    "replay_buffer_size": 50,
    "minibatch_sz": 8,
    "num_replay_updates_per_step": 2,
    "gamma": 0.9,
    "tau": 0.1,
}
WALK = {"num_states": 20, "discount_factor": 0.9}
# Each class with its family, what it should be, its settings, its world, and the attributes that hold what it learns.
SUBJECTS = [
    (Gambler, "bandits", "bandit-average", {"num_actions": 10, "epsilon": 0.2}, "arms", "means"),
    (Tracker, "bandits", "bandit-constant", {"num_actions": 10, "epsilon": 0.2, "step_size": 0.2}, "arms", "estimates"),
    (Evaluator, "prediction", "td", {"policy": POLICY, "discount": 0.9, "step_size": 0.2}, "table", "V"),
    (Binned, "prediction", "td", WALK | {"num_groups": 4, "step_size": 0.2}, "walk", "theta"),
    (Watkins, "control", "q-learning", {"num_actions": 4, "learning_rate": 0.2, "gamma": 0.9, "eps": 0.2}, "table", ""),
    (OnPolicy, "control", "sarsa", GREEK, "table", "Q"),
    (Averager, "control", "expected-sarsa", COURSE, "table", "q"),
    (Planner, "Dyna", "dyna-q", GREEK | {"planning_steps": 3}, "table", "Q"),
    (Curious, "Dyna", "dyna-q-plus", COURSE | {"planning_steps": 3, "kappa": 0.01}, "table", "q"),
    (CarDriver, "tiles", "sarsa", TILES | {"alpha": 0.5, "gamma": 0.9, "epsilon": 0.2}, "car", ""),
    (Swinger, "actor-critic", "actor-critic", TILES | RATES | {"iht_size": 4096, "num_actions": 3}, "pendulum", ""),
    (DeepValue, "networks", "neural-td", WALK | ADAM | {"num_hidden_units": 10}, "walk", "net"),
    (Pilot, "networks", "neural-expected-sarsa", LANDER, "lander", "p"),
    (Ledge, "environments", "cliff-walking", {}, 4, ""),
    (Valley, "environments", "mountain-car", {}, 3, ""),
]
