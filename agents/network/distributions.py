"""The two ways in which a network's outputs for a state make a policy.

Both keep a *draw* as a row of numbers, and `action` turns that into what the environment takes.
"""

import math

import numpy as np

from agents.network.perceptron import Network
from agents.policies.softmax import sample, softmax
from rlglue import Spec, compiled

_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


@compiled(checked=False)
class Categorical:
    """π(a) ∝ exp(output a): Sutton and Barto, 2nd edition, equation 13.2. A draw holds the action's index."""

    def __init__(self, num_actions: int) -> None:
        self.probabilities = np.zeros(num_actions)
        self.draw_size = 1

    def sample(self, outputs: np.ndarray, rng: np.random.Generator, draw: np.ndarray) -> None:
        softmax(outputs, len(outputs), 1.0, self.probabilities)
        draw[0] = sample(self.probabilities, len(outputs), rng)

    def action(self, draw: np.ndarray) -> int:
        return int(draw[0])

    def likeliest(self, outputs: np.ndarray) -> int:
        return int(outputs.argmax())

    def log_probability(self, outputs: np.ndarray, draw: np.ndarray) -> float:
        softmax(outputs, len(outputs), 1.0, self.probabilities)
        return _log(self.probabilities[int(draw[0])])

    def set_errors(
        self, outputs: np.ndarray, draw: np.ndarray, weight: float, entropy_weight: float, errors: np.ndarray
    ) -> None:
        """errors ← the gradient in the outputs of weight · ln π(A) + entropy_weight · H, after `log_probability`.

        For output a, ln π(A) has the slope 1[a = A] − π(a), and the entropy H has −π(a) (ln π(a) + H).
        """
        pi, chosen = self.probabilities, int(draw[0])
        for a in range(len(pi)):
            errors[a] = weight * (float(a == chosen) - pi[a])
        if entropy_weight:
            entropy = 0.0
            for a in range(len(pi)):
                entropy -= pi[a] * _log(pi[a])
            for a in range(len(pi)):
                errors[a] -= entropy_weight * pi[a] * (_log(pi[a]) + entropy)


def _log(probability: float) -> float:
    """Finite even where the probability has been rounded to 0."""
    return math.log(probability + 1e-300)


@compiled(checked=False)
class Gaussian:
    """Independent normal entries: Sutton and Barto, 2nd edition, equation 13.19. The outputs are the means.

    The ln σ are the network's spare parameters, and so the same in every state. An entry with finite bounds is drawn
    in units in which those are −1 and 1. The action is clipped to the bounds, but the draw is not.
    """

    def __init__(self, network: Network, spec: Spec, sigma: float) -> None:
        self.network, self.draw_size = network, len(spec.action_low)
        network.spare_parameters[:] = math.log(sigma)
        self.low, self.high = np.array(spec.action_low), np.array(spec.action_high)
        is_bounded = np.isfinite(self.low) & np.isfinite(self.high)
        low, high = np.where(is_bounded, self.low, -1.0), np.where(is_bounded, self.high, 1.0)
        self.centre, self.radius = (high + low) / 2, (high - low) / 2

    def sigma(self, i: int) -> float:
        return math.exp(self.network.spare_parameters[i])

    def sample(self, outputs: np.ndarray, rng: np.random.Generator, draw: np.ndarray) -> None:
        for i in range(len(draw)):
            draw[i] = float(outputs[i]) + self.sigma(i) * rng.standard_normal()

    def action(self, draw: np.ndarray) -> np.ndarray:
        action = np.empty(len(draw))
        for i in range(len(draw)):
            action[i] = min(max(self.centre[i] + self.radius[i] * draw[i], self.low[i]), self.high[i])
        return action

    def likeliest(self, outputs: np.ndarray) -> np.ndarray:
        return self.action(outputs)

    def log_probability(self, outputs: np.ndarray, draw: np.ndarray) -> float:
        total = 0.0
        for i in range(len(draw)):
            z = (draw[i] - outputs[i]) / self.sigma(i)
            total -= z * z / 2 + self.network.spare_parameters[i] + _LOG_ROOT_TWO_PI
        return total

    def set_errors(
        self, outputs: np.ndarray, draw: np.ndarray, weight: float, entropy_weight: float, errors: np.ndarray
    ) -> None:
        """As for `Categorical`. The gradient in the ln σ is added to the network's `spare_gradient`.

        With z = (draw − mean) / σ, ln π has the slope z / σ in the mean, and z² − 1 in ln σ. H has 1 in ln σ.
        """
        for i in range(len(draw)):
            sigma = self.sigma(i)
            z = (draw[i] - outputs[i]) / sigma
            errors[i] = weight * z / sigma
            self.network.spare_gradient[i] += weight * (z * z - 1) + entropy_weight
