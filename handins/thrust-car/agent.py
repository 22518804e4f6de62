"""Approximate Q-learning and Q(lambda) for the mountain car, over a grid of Gaussians. It needs only NumPy.

The traces are true online ones: Sutton and Barto, 2nd edition, section 12.7. With lambda_=0 the update is plain
Q-learning. The agent always acts greedily. It explores because its first values are higher than any that it can earn.
"""

import numpy as np

ACTIONS = (-1, 0, 1)
MAX_SPEED = 20.0


class QLambda:
    """Q(s, a) = W[a] . phi(s), equation (3). The settings suit a thrust of 3 and a victory that pays 1."""

    p, k = 47, 34  # intervals of position and of velocity
    width_scale = (1.75, 1.32)  # the Gaussians' widths, in intervals; equation (2) as printed leaves gaps between them
    alpha, alpha_decay = 0.366, 0.9995  # the step size, and its factor after each game
    gamma, lambda_ = 0.9974, 0.62
    initial_value = 0.05

    def __init__(self):
        self.weights = None  # the grid waits for the range of x

    def reset(self, x_range):
        """Begin a game. If the last one timed out, the state after its final move is unknown, and teaches nothing."""
        if self.weights is None:
            self.positions = np.linspace(x_range[0], x_range[1], self.p + 1)  # equation (1)
            self.velocities = np.linspace(-MAX_SPEED, MAX_SPEED, self.k + 1)
            phi = self.features((np.mean(x_range), 0.0))
            self.weights = np.full((len(ACTIONS), phi.size), self.initial_value / phi.sum())
        else:
            self.alpha *= self.alpha_decay
        self.traces = np.zeros_like(self.weights)
        self.phi, self.old_q = None, 0.0

    def features(self, observation):
        """Equation (2), with each distance divided by the Gaussians' width."""
        factors = []
        for value, centres, scale in zip(observation, (self.positions, self.velocities), self.width_scale):
            width = scale * (centres[1] - centres[0])
            factor = np.exp(-(((value - centres) / width) ** 2))
            factors.append(np.where(factor > 1e-3, factor, 0.0))  # tiny numbers are slow, and change nothing
        return np.outer(*factors).ravel()

    def act(self, observation):
        phi = self.features(observation)
        q = self.weights @ phi
        action = np.random.choice(np.flatnonzero(q == q.max()))
        if self.phi is not None:  # only now is it known where the previous move led
            self.update(self.last_reward + self.gamma * q[action])
            self.old_q = q[action]
        self.phi, self.action = phi, action
        return ACTIONS[action]

    def reward(self, observation, action, reward):
        self.last_reward = reward
        if reward > 0:  # a victory, after which nothing more is earned
            self.update(reward)

    def update(self, target):
        """Move the value of the latest move, and of those before it, toward the target."""
        phi, action, traces = self.phi, self.action, self.traces
        q = self.weights[action] @ phi
        delta = target - q
        traces *= self.gamma * self.lambda_
        traces[action] += (1 - self.alpha * (traces[action] @ phi)) * phi
        self.weights += self.alpha * (delta + q - self.old_q) * traces
        self.weights[action] -= self.alpha * (q - self.old_q) * phi


class RevisedQLambda(QLambda):
    """For the template whose thrust is 6 and whose victory pays 50."""

    p, k = 21, 16
    width_scale = (1.41, 1.14)
    alpha, alpha_decay = 0.667, 0.999
    gamma, lambda_ = 0.9859, 0.47
    initial_value = 41.14


Agent = QLambda
