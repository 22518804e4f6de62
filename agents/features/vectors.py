"""Sparse feature vectors x(s), and their products with a weight matrix of shape (features, actions)."""

import numpy as np

from rlglue import compiled, kernel
from rlglue.marks import each

LONG = 64  # entries


def scratch(size: int, dtype: type = float) -> np.ndarray:
    """Zeros on cache lines of their own. Small arrays of two threads' runs would else share one, and slow both."""
    return np.zeros(size + 64, dtype)[32:-32]


@compiled(checked=False)
class FeatureVector:
    """A vector with `value(entry)` at `indices[entry]` for each entry below `count`, and zeros elsewhere."""

    def __init__(self, capacity: int) -> None:
        self.indices = scratch(capacity, np.uint32)  # unsigned, which spares a test for negative indices
        self.count = capacity

    def value(self, entry: int) -> float:
        """The feature at `indices[entry]`."""
        raise NotImplementedError

    def grouped(self) -> int:
        """How many of the first entries are ones that a sum takes four at a time."""
        return 0

    def dot(self, weights: np.ndarray, action: int) -> float:
        """w_a · x."""
        total, grouped = 0.0, self.grouped()
        for group in range(grouped // 4):
            total += _sum_of_four(weights, self.indices, 4 * group, action)
        for entry in range(grouped, self.count):
            total += weights[self.indices[entry], action] * self.value(entry)
        return total

    @kernel()
    def dot_each(self, weights: np.ndarray, num_actions: int, q: np.ndarray) -> None:
        """q(a) ← w_a · x for every action."""
        if weights.shape[1] != num_actions:  # this also tells the compiler the length of a row
            raise ValueError("The weights need one column for each action.")
        for action in range(num_actions):
            q[action] = 0.0
        grouped = self.grouped()
        for group in range(grouped // 4):
            for action in range(num_actions):
                q[action] += _sum_of_four(weights, self.indices, 4 * group, action)
        for entry in range(grouped, self.count):
            index, value = self.indices[entry], self.value(entry)
            for action in range(num_actions):
                q[action] += weights[index, action] * value

    @kernel()
    def add_to(self, weights: np.ndarray, action: int, amount: float) -> None:
        """w_a ← w_a + amount · x."""
        for entry in range(self.count):
            weights[self.indices[entry], action] += amount * self.value(entry)

    def dot_vector(self, theta: np.ndarray) -> float:
        """θ · x, for weights that do not depend on the action."""
        total = 0.0
        for entry in range(self.count):
            total += theta[self.indices[entry]] * self.value(entry)
        return total

    @kernel()
    def add_to_vector(self, theta: np.ndarray, amount: float) -> None:
        """θ ← θ + amount · x."""
        for entry in range(self.count):
            theta[self.indices[entry]] += amount * self.value(entry)


@compiled(checked=False)
class BinaryVector(FeatureVector):
    """A vector with ones at `indices[:count]`, and zeros elsewhere."""

    def value(self, entry: int) -> float:
        return 1.0

    def grouped(self) -> int:
        """Each addition to a running total waits for the one before, which holds up a long sum."""
        return self.count // 4 * 4 if self.count >= LONG else 0


@compiled(checked=False)
class RealVector(FeatureVector):
    """A vector with `values[:count]` at `indices[:count]`, and zeros elsewhere."""

    def __init__(self, capacity: int) -> None:
        super().__init__(capacity)
        self.values = scratch(capacity)

    def value(self, entry: int) -> float:
        return self.values[entry]


@compiled(checked=False)
class DenseVector(RealVector):
    """A vector that lists every feature, in order. Its products need no indices, and so vectorise."""

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.indices[:] = np.arange(size)

    def dot_vector(self, theta: np.ndarray) -> float:
        total = 0.0
        for i in range(self.count):
            total += theta[i] * self.values[i]
        return total

    @kernel()
    def add_to_vector(self, theta: np.ndarray, amount: float) -> None:
        for i in each(self.count):
            theta[i] += amount * self.values[i]


def _sum_of_four(weights: np.ndarray, indices: np.ndarray, first: int, action: int) -> float:
    left = weights[indices[first], action] + weights[indices[first + 1], action]
    return left + (weights[indices[first + 2], action] + weights[indices[first + 3], action])
