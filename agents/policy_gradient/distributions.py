"""From an actor's outputs to its actions: Sutton and Barto, 2nd edition, sections 13.1 and 13.7.

Each distribution can draw an action, name its most probable one, and give the slopes of ln π(action) with respect to
the outputs. Multiplied by the features, those slopes are ∇ ln π.
"""

import math
from typing import Any

import numpy as np

from agents.features.vectors import scratch
from agents.policies import Softmax
from rlglue import Diverged, Spec, compiled


@compiled(checked=False)
class SoftmaxActions:
    """The outputs are preferences h, and π(a) ∝ exp h(a) among the legal actions   (equation 13.2)"""

    def __init__(self, spec: Spec, rng: np.random.Generator) -> None:
        self.num_outputs = spec.num_actions
        self.softmax = Softmax(spec.num_actions, 1.0, rng, spec.legal_table())
        self.latest = scratch(spec.num_actions)

    def draw(self, preferences: np.ndarray, observation: Any) -> int:
        return self.softmax.choose(self.softmax.restrict(preferences, observation))

    def most_probable(self, preferences: np.ndarray, observation: Any) -> int:
        return int(self.softmax.restrict(preferences, observation).argmax())

    def slopes(self, preferences: np.ndarray, observation: Any, action: Any) -> np.ndarray:
        """∂ ln π(A) / ∂ h(a) = 1{a = A} − π(a)   (equation 13.9)"""
        probabilities = self.softmax.distribution(self.softmax.restrict(preferences, observation))
        for other in range(self.num_outputs):
            self.latest[other] = int(other == action) - probabilities[other]
        return self.latest


@compiled(checked=False)
class GaussianActions:
    """Each entry of the action is normal, with a mean μ and a deviation σ of its own   (equations 13.19 and 13.20)

    The first half of the outputs are the means. Each output y of the second half gives σ = floor + (start − floor) e^y.
    The floor keeps the slopes, which grow as 1 / σ, within bounds. The book's has a floor of 0 and a start of 1.

    μ and σ are on a scale on which the action's range is −1 to 1, so the same step size suits any units. An entry
    without finite bounds keeps its own scale. A draw is not clipped: the glue does that, as part of the environment.
    """

    def __init__(self, spec: Spec, rng: np.random.Generator, start: float, floor: float) -> None:
        low, high = np.array(spec.action_low), np.array(spec.action_high)
        is_bounded = np.isfinite(low) & np.isfinite(high)
        low, high = (np.where(is_bounded, end, np.clip(0, low, high) + side) for end, side in ((low, -1), (high, 1)))
        self.middle, self.reach = (low + high) / 2, (high - low) / 2
        self.size, self.num_outputs = len(low), 2 * len(low)
        self.rng, self.start, self.floor = rng, start, floor
        self.latest = scratch(self.num_outputs)

    def sigma(self, outputs: np.ndarray, entry: int) -> float:
        exponent = outputs[self.size + entry]
        if exponent > 100 or (exponent < -100 and not self.floor):
            raise Diverged("The policy's standard deviation has run away. Try a smaller step size.")
        return self.floor + (self.start - self.floor) * math.exp(exponent)

    def draw(self, outputs: np.ndarray, observation: Any) -> np.ndarray:
        action = np.zeros(self.size)
        for entry in range(self.size):
            scaled = outputs[entry] + self.sigma(outputs, entry) * self.rng.standard_normal()
            action[entry] = self.middle[entry] + self.reach[entry] * scaled
        return action

    def most_probable(self, outputs: np.ndarray, observation: Any) -> np.ndarray:
        return self.middle + self.reach * outputs[: self.size]

    def slopes(self, outputs: np.ndarray, observation: Any, action: Any) -> np.ndarray:
        """With z = (A − μ) / σ:  ∂ ln π / ∂μ = z / σ,  and ∂ ln π / ∂y = (z² − 1) (σ − floor) / σ   (exercise 13.4)"""
        for entry in range(self.size):
            sigma = self.sigma(outputs, entry)
            z = ((action[entry] - self.middle[entry]) / self.reach[entry] - outputs[entry]) / sigma
            self.latest[entry] = z / sigma
            self.latest[self.size + entry] = (z * z - 1) * (sigma - self.floor) / sigma
        return self.latest
