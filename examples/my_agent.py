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
        self.q = np.zeros(spec.num_actions)
        self.x, self.next_x = self.coder.new_vector(), self.coder.new_vector()
        self.action = 0

    def choose(self, observation, x):
        self.coder.encode(observation, x)
        x.dot_each(self.w, len(self.q), self.q)
        return epsilon_greedy(self.q, len(self.q), self.epsilon, self.rng)

    def learn(self, target):
        delta = target - self.x.dot(self.w, self.action)
        self.x.add_to(self.w, self.action, self.alpha * delta)

    def agent_start(self, observation):
        self.action = self.choose(observation, self.x)
        return self.action

    def agent_step(self, reward, observation):
        action = self.choose(observation, self.next_x)
        self.learn(reward + self.q.max())
        self.x, self.next_x, self.action = self.next_x, self.x, action
        return action

    def agent_end(self, reward):
        self.learn(reward)
        self.epsilon *= 0.95


if __name__ == "__main__":
    from environments import MountainCar
    from experiments import Experiment

    print(Experiment(MountainCar, MyAgent, runs=30, episodes=200).run())
