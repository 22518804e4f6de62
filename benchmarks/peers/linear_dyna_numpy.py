"""Linear Dyna as one would write it in plain NumPy, with dense vectors and matrices. It shares no code with ours."""

import math

import numpy as np


class NumpyLinearDyna:
    """Algorithm 4 of Sutton, Szepesvári, Geramifard and Bowling (2008). The queue is an array of priorities."""

    def __init__(self, size: int, num_actions: int, alpha: float, gamma: float, planning_steps: int) -> None:
        self.alpha, self.gamma, self.planning_steps = alpha, gamma, planning_steps
        self.F = np.array([0.1 * np.eye(size)] * num_actions)
        self.b = np.zeros((num_actions, size))
        self.theta, self.priorities = np.zeros(size), np.zeros(size)
        self.backups = 0

    def action_values(self, phi: np.ndarray) -> np.ndarray:
        return self.b @ phi + self.gamma * (self.F @ phi) @ self.theta

    def learn(self, phi: np.ndarray, action: int, reward: float, next_phi: np.ndarray) -> None:
        F, b, theta, priorities = self.F, self.b, self.theta, self.priorities
        delta = reward + self.gamma * theta @ next_phi - theta @ phi
        theta += self.alpha * delta * phi
        F[action] += self.alpha * np.outer(next_phi - F[action] @ phi, phi)
        b[action] += self.alpha * (reward - b[action] @ phi) * phi
        np.maximum(priorities, np.abs(delta * phi), out=priorities)
        for _ in range(self.planning_steps):
            i = priorities.argmax()
            if priorities[i] == 0:
                break
            priorities[i] = 0
            for j in np.flatnonzero(F[:, i].any(axis=0)).tolist():
                delta = (b[:, j] + self.gamma * (F[:, :, j] @ theta)).max() - theta[j]
                theta[j] += self.alpha * delta
                priorities[j] = max(priorities[j], abs(delta))
                self.backups += 1


def gaussians(position: float, velocity: float) -> np.ndarray:
    """8 × 8 normalised Gaussians over Mountain Car's states, with a standard deviation of half the spacing."""
    along, across = (position + 1.2) / 1.7 * 7 - np.arange(8), (velocity + 0.07) / 0.14 * 7 - np.arange(8)
    phi = np.exp(-2 * np.add.outer(along**2, across**2)).ravel()
    phi[phi < 1e-4 * phi.max()] = 0
    return phi / phi.sum()


def mountain_car(agent: NumpyLinearDyna, steps: int, rng: np.random.Generator) -> None:
    """Take `steps` ε-greedy steps on Mountain Car."""
    position, velocity = rng.uniform(-0.6, -0.4), 0.0
    phi = gaussians(position, velocity)
    for _ in range(steps):
        q = agent.action_values(phi)
        action = int(rng.integers(3) if rng.random() < 0.1 else rng.choice(np.flatnonzero(q == q.max())))
        velocity = min(max(velocity + 0.001 * (action - 1) - 0.0025 * math.cos(3 * position), -0.07), 0.07)
        position += velocity
        if position < -1.2:
            position, velocity = -1.2, 0.0
        terminal = position >= 0.5
        if terminal:
            position, velocity = rng.uniform(-0.6, -0.4), 0.0
        next_phi = gaussians(position, velocity)
        agent.learn(phi, action, -1.0, next_phi * (not terminal))
        phi = next_phi
