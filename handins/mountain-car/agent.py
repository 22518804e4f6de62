"""Episodic semi-gradient Expected Sarsa with tile coding: Sutton and Barto, 2nd edition, sections 6.6 and 10.1."""

import numpy as np
from environment import GOAL, LEFT, MAX_SPEED, THROTTLES
from tiles3 import IHT, tiles


class TileCoder:
    """The active tile of each tiling. It holds no learning, so runs may share it."""

    def __init__(self, memory_size: int, num_tilings: int, num_tiles: int) -> None:
        self.iht, self.memory_size = IHT(memory_size), memory_size
        self.num_tilings, self.num_tiles = num_tilings, num_tiles
        self.known: dict[tuple[int, int], np.ndarray] = {}

    def active_tiles(self, state: np.ndarray) -> np.ndarray:
        position, velocity = state.tolist()
        x = self.num_tiles * (position - LEFT) / (GOAL - LEFT)
        v = self.num_tiles * (velocity + MAX_SPEED) / (2 * MAX_SPEED)
        cell = int(x * self.num_tilings), int(v * self.num_tilings)  # tiles3 is slow, and sees no finer than this
        if cell not in self.known:
            self.known[cell] = np.array(tiles(self.iht, self.num_tilings, [x, v]))
        return self.known[cell]


class ExpectedSarsa:
    """q(s, a) is the sum of action a's weights over the active tiles of s. The policy is epsilon-greedy."""

    def __init__(
        self,
        coder: TileCoder,
        rng: np.random.Generator,
        alpha: float,
        epsilon: float,
        gamma: float,
        initial_weights: tuple[float, float],
    ) -> None:
        self.coder, self.rng = coder, rng
        self.alpha, self.epsilon, self.gamma = alpha, epsilon, gamma
        self.weights = rng.uniform(*initial_weights, (len(THROTTLES), coder.memory_size))

    def agent_start(self, state: np.ndarray) -> int:
        self.tiles = self.coder.active_tiles(state)
        self.action = self.choose(self.action_values(self.tiles))
        return THROTTLES[self.action]

    def agent_step(self, reward: float, state: np.ndarray) -> int:
        next_tiles = self.coder.active_tiles(state)
        q = self.action_values(next_tiles)
        next_action = self.choose(q)
        expected_value = (1 - self.epsilon) * max(q) + self.epsilon * sum(q) / len(q)  # sum of pi(a | S') q(S', a)
        self.update(reward + self.gamma * expected_value)
        self.tiles, self.action = next_tiles, next_action
        return THROTTLES[self.action]

    def agent_end(self, reward: float) -> None:
        self.update(reward)  # a terminal state is worth 0

    def update(self, target: float) -> None:
        """w <- w + alpha [target - q(S, A)] x(S, A)"""
        weights = self.weights[self.action]
        active = weights[self.tiles]
        weights[self.tiles] = active + self.alpha * (target - active.sum())

    def action_values(self, active_tiles: np.ndarray) -> list[float]:
        return self.weights.take(active_tiles, axis=1).sum(axis=1).tolist()

    def choose(self, q: list[float]) -> int:
        """The initial weights are random, so values do not tie."""
        if self.epsilon > 0 and self.rng.random() < self.epsilon:
            return int(self.rng.integers(len(q)))
        return q.index(max(q))
