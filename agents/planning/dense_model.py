"""A linear model of the environment in full matrices: Sutton, Szepesvári, Geramifard and Bowling, UAI 2008."""

import numpy as np

from agents.features import FeatureVector
from rlglue import Fixed, compiled, kernel


@compiled(checked=False)
class DenseModel:
    """Predicts the next features as F_a φ and the reward as b_a · φ. It suits a few features that overlap widely.

    F_a[i, j] is the effect of present feature j on next feature i. So column j is the successor of the unit
    vector e_j, and row i names the predecessors of feature i.

    Attributes:
        columns: F_a[i, j] at [j, a, i], which makes each column contiguous.
        b: b_a[j] at [j, a].
    """

    def __init__(self, size: int, num_actions: int, diagonal: float) -> None:
        self.size, self.num_actions = size, Fixed(num_actions)
        self.columns = np.repeat(diagonal * np.eye(size)[:, None, :], num_actions, axis=1)
        self.b = np.zeros((size, num_actions))
        self.error = np.zeros(size)

    def learn(self, x: FeatureVector, action: int, reward: float, next_x: FeatureVector, alpha: float) -> None:
        """F_a ← F_a + α (φ′ − F_a φ) φᵀ and b_a ← b_a + α (r − b_a · φ) φ."""
        columns, error = self.columns, self.error
        for i in range(self.size):
            error[i] = 0.0
        for entry in range(next_x.count):
            error[next_x.indices[entry]] += next_x.value(entry)
        for entry in range(x.count):
            j, value = x.indices[entry], x.value(entry)
            for i in range(self.size):
                error[i] -= columns[j, action, i] * value
        for entry in range(x.count):
            j, step = x.indices[entry], alpha * x.value(entry)
            for i in range(self.size):
                columns[j, action, i] += step * error[i]
        x.add_to(self.b, action, alpha * (reward - x.dot(self.b, action)))

    @kernel(reorder=True)
    def next_values(self, j: int, theta: np.ndarray, values: np.ndarray) -> None:
        """values[a] ← θ · F_a e_j for every action."""
        for action in range(self.num_actions):
            values[action] = 0.0
        for i in range(self.size):
            for action in range(self.num_actions):
                values[action] += theta[i] * self.columns[j, action, i]

    def predecessors(self, i: int, found: np.ndarray) -> int:
        """Write each j with F_a[i, j] ≠ 0 for some a into `found`, in rising order, and return how many there are."""
        count = 0
        for j in range(self.size):
            for action in range(self.num_actions):
                if self.columns[j, action, i] != 0:
                    found[count] = j
                    count += 1
                    break
        return count

    def matrix(self, action: int) -> np.ndarray:
        """F_a, as a copy."""
        return self.columns[:, action].T.copy()
