"""A new agent: Q-learning with tile coding, whose exploration fades.

rlglue run --env MountainCar --agent examples/my_agent.py:MyAgent --set alpha=0.5
"""

import numpy as np

from agents.features import TileCoder
from agents.policies import epsilon_greedy
from rlglue import BaseAgent, compiled


@compiled  # remove this line to step through the class in a debugger
class MyAgent(BaseAgent):
    def agent_init(self, agent_info):
        spec = agent_info["spec"]
        self.coder = TileCoder(spec.low, spec.high, num_tilings=8, num_tiles=8)
        self.alpha = agent_info.get("alpha", 0.5) / 8
        self.epsilon = agent_info.get("epsilon", 0.1)
        self.rng = np.random.default_rng(agent_info.get("seed"))
        self.w = np.zeros((self.coder.size, spec.num_actions))

    def values(self, tiles):
        return self.w[tiles].sum(axis=0)

    def learn(self, target):
        delta = target - sum(self.w[tile, self.action] for tile in self.tiles)
        for tile in self.tiles:
            self.w[tile, self.action] += self.alpha * delta

    def agent_start(self, observation):
        self.tiles = self.coder.active_tiles(observation)
        q = self.values(self.tiles)
        self.action = epsilon_greedy(q, len(q), self.epsilon, self.rng)
        return self.action

    def agent_step(self, reward, observation):
        tiles = self.coder.active_tiles(observation)
        q = self.values(tiles)
        self.learn(reward + q.max())
        self.tiles = tiles
        self.action = epsilon_greedy(q, len(q), self.epsilon, self.rng)
        return self.action

    def agent_end(self, reward):
        self.learn(reward)
        self.epsilon *= 0.95


if __name__ == "__main__":
    from environments import MountainCar
    from experiments import Experiment

    print(Experiment(MountainCar, MyAgent, runs=30, episodes=200).run())
