"""A new environment. The agents find its size in `self.spec`.

rlglue run --env examples/random_walk.py:RandomWalk --env-set length=9 --agent QLearning
"""

import numpy as np

from rlglue import BaseEnvironment, Spec, compiled


@compiled
class RandomWalk(BaseEnvironment):
    """A corridor in which a move slips one time in ten. The right end pays 1."""

    def env_init(self, env_info):
        self.length = env_info.get("length", 19)
        self.spec = Spec(num_actions=2, num_states=self.length, discount=0.9)
        self.rng = np.random.default_rng(env_info.get("seed"))
        self.cell = 0

    def env_start(self):
        self.cell = 0
        return self.cell

    def env_step(self, action):
        if self.rng.random() > 0.1:
            self.cell = max(self.cell + 2 * action - 1, 0)
        arrived = self.cell == self.length - 1
        return float(arrived), self.cell, arrived


if __name__ == "__main__":
    from agents import QLearning
    from experiments import Experiment

    settings = {"alpha": 0.5, "epsilon": 0.1, "gamma": 0.9, "initial_weights": 0}
    print(Experiment(RandomWalk, QLearning, agent_info=settings, total_steps=5000).run())
