"""Classes written the way the course's notebooks write them."""

import numpy as np

from agents import tiles3
from rlglue import BaseAgent, BaseEnvironment


class FiveSteps(BaseEnvironment):
    """No base constructor, no spec, no cleanup, and a list for a result."""

    def __init__(self):
        self.actions = []

    def env_start(self):
        self.time = 0
        return 0

    def env_step(self, move):
        self.actions.append(move)
        self.time += 1
        return [-1.0, self.time, self.time == 5]


class Logger(BaseAgent):
    def agent_init(self, agent_config={}):
        self.config, self.calls = agent_config, []

    def agent_start(self, state):
        self.calls.append("start")
        return np.int64(1)

    def agent_step(self, reward, state):
        self.calls.append("step")
        return np.int64(0)

    def agent_end(self, reward):
        self.calls.append("end")

    def agent_truncate(self):
        self.calls.append("truncate")

    def agent_message(self, message):
        return message * 2


class NoisyBandit(BaseEnvironment):
    def env_start(self):
        return None

    def env_step(self, action):
        return action + np.random.randn(), None, True


class TileSarsa(BaseAgent):
    """Sarsa through tiles3, with the book's update written out anew. It draws as the built-in agents do."""

    def agent_init(self, agent_info={}):
        self.epsilon = agent_info.get("epsilon", 0.0)
        self.n = agent_info.get("num_tilings", 8)
        self.alpha = agent_info.get("alpha", 0.5) / self.n
        self.rng = np.random.default_rng(agent_info.get("seed"))
        self.rng.random(agent_info.get("skip_draws", 0))
        self.iht = tiles3.IHT(4096)
        self.w = np.zeros((3, 4096))

    def select(self, state):
        scaled = [8 * (state[0] + 1.2) / 1.7, 8 * (state[1] + 0.07) / 0.14]
        active = tiles3.tiles(self.iht, self.n, scaled)
        q = [sum(self.w[a][i] for i in active) for a in range(3)]
        if self.epsilon and self.rng.random() < self.epsilon:
            action = int(self.rng.random() * 3)
        else:
            best = [a for a in range(3) if q[a] == max(q)]
            action = best[int(self.rng.random() * len(best))] if len(best) > 1 else best[0]
        return active, action, q[action]

    def update(self, target):
        self.w[self.action][self.active] += self.alpha * (target - sum(self.w[self.action][i] for i in self.active))

    def agent_start(self, state):
        self.active, self.action, _ = self.select(state)
        return self.action

    def agent_step(self, reward, state):
        active, action, value = self.select(state)
        self.update(reward + value)
        self.active, self.action = active, action
        return action

    def agent_end(self, reward):
        self.update(reward)
