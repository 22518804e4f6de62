"""Repeat the published run of the course's notebook, with its own random streams."""

import hashlib
from typing import Any

import numpy as np

from agents import NeuralExpectedSarsa
from agents.network.arrays import orthogonal
from agents.replay import ReplayBuffer
from environments import LunarLander
from experiments.harness.seeding import Seeds
from experiments.lunar_lander.capstone import CAPSTONE
from rlglue import RLGlue, compiled

FIRST_RETURNS = (-218.301, -234.552, -206.133, -50.148, -218.623)  # as saved by a public solution of the notebook
AGENT_SEED, ENVIRONMENT_SEED = 1, 0  # the notebook's, in every published run


@compiled
class PublishedWeights(NeuralExpectedSarsa):
    """The capstone agent, starting from the very weights that the published runs start from."""

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        super().agent_init(agent_info)
        stream: Any = np.random.RandomState(AGENT_SEED)
        for weights in self.network.weights:
            weights[:] = orthogonal(stream, *weights.shape)


class CourseSampler:
    """Stands in for the agent's generator, so that its replay picks the transitions that the course's does."""

    def __init__(self, buffer: ReplayBuffer) -> None:
        self.buffer, self.stream = buffer, np.random.RandomState(AGENT_SEED)

    def random(self) -> float:
        return (self.stream.randint(self.buffer.size) + 0.5) / self.buffer.size


def old_gym_stream(seed: int) -> np.random.RandomState:
    """The generator that OpenAI's Gym made of a seed: from the first eight bytes of the SHA-512 of its digits."""
    return np.random.RandomState(np.frombuffer(hashlib.sha512(str(seed).encode()).digest()[:8], "<u4"))


def first_returns(seeds: Seeds, episodes: int) -> dict[str, list[float]]:
    """Our agent on our lander, with every random number the published run's. So it has no use for `seeds`."""
    glue: Any = RLGlue(LunarLander, PublishedWeights, compiled=False)
    glue.rl_init(dict(CAPSTONE.agent_info))
    glue.agent.policy.rng, glue.agent.rng = np.random.RandomState(AGENT_SEED), CourseSampler(glue.agent.buffer)
    glue.environment.gym.np_random = old_gym_stream(ENVIRONMENT_SEED)
    returns = []
    for _ in range(episodes):
        glue.rl_episode()
        returns.append(glue.rl_return())
    return {"returns": returns}
