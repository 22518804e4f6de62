"""Classes by someone who knows the standard library and never thought about compiling."""

# ruff: noqa: B905, RUF005

import heapq
import random
from collections import defaultdict, deque, namedtuple
from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from rlglue import BaseAgent, BaseEnvironment

LAYOUT = """
#######
#S..#G#
#.#...#
#..~.X#
#######
"""
MOVES = {0: (-1, 0), 1: (0, 1), 2: (1, 0), 3: (0, -1)}
REWARDS = {"G": 10.0, "X": -10.0, "~": -3}
TERMINALS = {"G", "X"}

Transition = namedtuple("Transition", "state action reward next_state done")


class MapWorld(BaseEnvironment):
    """A slippery gridworld read from a string. It observes (row, column)."""

    def env_init(self, env_info):
        self.grid = env_info.get("layout", LAYOUT).split()
        self.slip = env_info.get("slip", 0.1)
        self.rng = np.random.default_rng(env_info["seed"])
        self.start = next((r, row.index("S")) for r, row in enumerate(self.grid) if "S" in row)

    def env_start(self):
        self.pos = self.start
        return self.pos

    def env_step(self, action):
        turn = self.rng.choice([-1, 0, 1], p=[self.slip / 2, 1 - self.slip, self.slip / 2])
        dr, dc = MOVES[(action + turn) % len(MOVES)]
        r, c = self.pos[0] + dr, self.pos[1] + dc
        if (cell := self.grid[r][c]) != "#":
            self.pos = (r, c)
        return REWARDS.get(cell, -0.1), self.pos, cell in TERMINALS


class Push(Enum):
    LEFT = 0
    COAST = 1
    RIGHT = 2


@dataclass
class Body:
    x: float = 0.0
    v: float = 0.0


class Puck(BaseEnvironment):
    """Keep a puck on top of a hill."""

    FORCE = {Push.LEFT: -1.0, Push.COAST: 0.0, Push.RIGHT: 1.0}

    def env_start(self):
        self.body = Body(x=random.uniform(-0.2, 0.2))
        return self._observe()

    def _observe(self):
        return np.array([self.body.x, self.body.v])

    def env_step(self, action):
        push = Push(action)
        self.body.v += 0.1 * (self.FORCE[push] + self.body.x)
        self.body.x += 0.1 * self.body.v
        if abs(self.body.x) > 1:
            return -1.0, None, True
        return (0.1 if push is Push.COAST else 0.05), self._observe(), False


@dataclass(frozen=True)
class Config:
    alpha: float = 0.2
    gamma: float = 0.95
    epsilon: float = 0.1


class Tabular(BaseAgent):
    """Q-learning, and the base of the other tabular agents."""

    def agent_init(self, agent_info):
        self.cfg = Config(**agent_info.get("config", {}))
        self.n_actions = agent_info["num_actions"]
        self.rng = np.random.default_rng(agent_info["seed"])
        self.Q = defaultdict(lambda: np.zeros(self.n_actions))

    def act(self, state):
        if self.rng.random() < self.cfg.epsilon:
            return int(self.rng.integers(self.n_actions))
        q = self.Q[state]
        return int(self.rng.choice(np.flatnonzero(q == q.max())))

    def learn(self, t: Transition) -> None:
        bootstrap = 0.0 if t.done else self.Q[t.next_state].max()
        self.Q[t.state][t.action] += self.cfg.alpha * (
            t.reward + self.cfg.gamma * bootstrap - self.Q[t.state][t.action]
        )

    def agent_start(self, state):
        self.last = state, self.act(state)
        return self.last[1]

    def agent_step(self, reward, state):
        self.learn(Transition(*self.last, reward, state, False))
        self.last = state, self.act(state)
        return self.last[1]

    def agent_end(self, reward):
        self.learn(Transition(*self.last, reward, next_state=None, done=True))


class NStepSarsa(Tabular):
    def agent_init(self, agent_info):
        super().agent_init(agent_info)
        self.window = deque(maxlen=agent_info.get("n", 4))

    def agent_start(self, state):
        self.window.clear()
        return super().agent_start(state)

    def _update_oldest(self, tail):
        terms = [r for _, _, r in self.window] + [tail]
        G = sum(self.cfg.gamma**k * term for k, term in enumerate(terms))
        s, a, _ = self.window.popleft()
        self.Q[s][a] += self.cfg.alpha * (G - self.Q[s][a])

    def agent_step(self, reward, state):
        self.window.append(self.last + (reward,))
        action = self.act(state)
        if len(self.window) == self.window.maxlen:
            self._update_oldest(self.Q[state][action])
        self.last = (state, action)
        return action

    def agent_end(self, reward):
        self.window.append((*self.last, reward))
        while self.window:
            self._update_oldest(0)


@dataclass
class Episode:
    visits: list = field(default_factory=list)
    rewards: list = field(default_factory=list)


class MonteCarlo(BaseAgent):
    """First-visit control, on the `random` module."""

    ACTIONS = (0, 1, 2, 3)

    def agent_init(self, agent_info):
        self.cfg = Config(**agent_info.get("config", {}))
        self.Q = defaultdict(float)
        self.N = defaultdict(int)

    def _act(self, state):
        if random.random() < self.cfg.epsilon:
            action = random.choice(self.ACTIONS)
        else:
            action = max(random.sample(self.ACTIONS, len(self.ACTIONS)), key=lambda a: self.Q[state, a])
        self.episode.visits.append((state, action))
        return action

    def agent_start(self, state):
        self.episode = Episode()
        return self._act(state)

    def agent_step(self, reward, state):
        self.episode.rewards.append(reward)
        return self._act(state)

    def agent_end(self, reward):
        visits, rewards = self.episode.visits, self.episode.rewards + [reward]
        G = 0
        for t in reversed(range(len(visits))):
            G = self.cfg.gamma * G + rewards[t]
            if visits[t] not in visits[:t]:
                self.N[visits[t]] += 1
                self.Q[visits[t]] += (G - self.Q[visits[t]]) / self.N[visits[t]]


class PrioritisedSweeping(Tabular):
    def agent_init(self, agent_info):
        super().agent_init(agent_info)
        self.theta = agent_info.get("theta", 1e-3)
        self.planning_steps = agent_info.get("planning_steps", 5)
        self.model = {}
        self.predecessors = defaultdict(set)
        self.queue = []

    def _error(self, s, a):
        t = self.model[s, a]
        return t.reward + (0 if t.done else self.cfg.gamma * max(self.Q[t.next_state])) - self.Q[s][a]

    def _push(self, s, a):
        priority = abs(self._error(s, a))
        if priority > self.theta:
            heapq.heappush(self.queue, (-priority, (s, a)))

    def learn(self, t):
        self.model[t.state, t.action] = t
        if not t.done:
            self.predecessors[t.next_state].add((t.state, t.action))
        self._push(t.state, t.action)
        for _ in range(self.planning_steps):
            if not self.queue:
                break
            _, (s, a) = heapq.heappop(self.queue)
            self.Q[s][a] += self.cfg.alpha * self._error(s, a)
            for pair in self.predecessors[s]:
                self._push(*pair)


class DQN(BaseAgent):
    def agent_init(self, agent_info):
        self.rng = np.random.default_rng(agent_info["seed"])
        self.cfg = Config(**agent_info.get("config", {}))
        self.batch_size = agent_info.get("batch_size", 16)
        self.sync_every = agent_info.get("sync_every", 50)
        self.memory = deque(maxlen=agent_info.get("capacity", 200))
        hidden = agent_info.get("hidden", 16)
        self.params = (
            self.rng.standard_normal((2, hidden)) / np.sqrt(2),
            np.zeros(hidden),
            self.rng.standard_normal((hidden, len(Push))) / np.sqrt(hidden),
            np.zeros(len(Push)),
        )
        self.target = tuple(p.copy() for p in self.params)
        self.updates = 0

    @staticmethod
    def forward(params, x):
        W1, b1, W2, b2 = params
        h = np.tanh(x @ W1 + b1)
        return h, h @ W2 + b2

    def train(self):
        if len(self.memory) < self.batch_size:
            return
        batch = Transition(*zip(*random.sample(self.memory, self.batch_size)))
        s, a, r, s2, done = (np.array(column) for column in batch)
        y = r + self.cfg.gamma * np.where(done, 0.0, self.forward(self.target, s2)[1].max(axis=1))
        h, q = self.forward(self.params, s)
        rows = np.arange(len(a))
        dq = np.zeros_like(q)
        dq[rows, a] = np.clip(q[rows, a] - y, -1, 1) / len(a)
        dh = (dq @ self.params[2].T) * (1 - h**2)
        grads = (s.T @ dh, dh.sum(axis=0), h.T @ dq, dq.sum(axis=0))
        for p, g in zip(self.params, grads):
            p -= self.cfg.alpha * g
        self.updates += 1
        if self.updates % self.sync_every == 0:
            for old, new in zip(self.target, self.params):
                old[...] = new

    def agent_start(self, state):
        _, q = self.forward(self.params, state)
        self.state = state
        self.action = random.randrange(len(q)) if random.random() < self.cfg.epsilon else int(q.argmax())
        return self.action

    def agent_step(self, reward, state):
        self.memory.append(Transition(self.state, self.action, reward, state, False))
        self.train()
        return self.agent_start(state)

    def agent_end(self, reward):
        self.memory.append(Transition(self.state, self.action, reward, np.zeros_like(self.state), True))
        self.train()
