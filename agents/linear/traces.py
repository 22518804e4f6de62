"""Eligibility traces that cost what is eligible, not what is stored."""

import numpy as np

from agents.features import FeatureVector
from rlglue import compiled, kernel


@compiled(checked=False)
class Traces:
    """The vector z over (feature, action) pairs, as a list of its non-zero entries.

    An entry whose size has decayed below `cutoff` is dropped.
    """

    def __init__(self, num_features: int, num_actions: int, cutoff: float) -> None:
        self.num_actions = num_actions
        self.cutoff = cutoff
        self.length = 0
        # Entry 0 is a constant zero, which stands for every pair that is not listed.
        self.pairs = np.zeros(num_features * num_actions + 1, np.uint32)
        self.values = np.zeros(num_features * num_actions + 1)
        self.entry_of: np.ndarray = np.zeros(num_features * num_actions, np.uint32)
        self.decays = 0

    def clear(self) -> None:
        """z ← 0."""
        for entry in range(1, self.length + 1):
            self.entry_of[self.pairs[entry]] = 0
        self.length = 0

    def dot(self, x: FeatureVector, action: int) -> float:
        """z · x(s, a)."""
        total = 0.0
        for i in range(x.count):
            total += self.values[self.entry_of[x.indices[i] * self.num_actions + action]] * x.value(i)
        return total

    def add(self, x: FeatureVector, action: int, amount: float) -> None:
        """z ← z + amount · x(s, a)."""
        for i in range(x.count):
            self.values[self.entry(x.indices[i] * self.num_actions + action)] += amount * x.value(i)

    def replace(self, x: FeatureVector, action: int) -> None:
        """z ← max(z, x(s, a)), which for binary features sets the active traces to 1."""
        for i in range(x.count):
            entry = self.entry(x.indices[i] * self.num_actions + action)
            self.values[entry] = max(self.values[entry], x.value(i))

    def clear_others(self, x: FeatureVector, action: int) -> None:
        """z(i, b) ← (1 − x_i) z(i, b) for each other action b, which for binary features sets those traces to 0."""
        for i in range(x.count):
            for other in range(self.num_actions):
                if other != action:
                    self.values[self.entry_of[x.indices[i] * self.num_actions + other]] *= 1 - x.value(i)

    def entry(self, pair: int) -> int:
        """Where a pair is listed. A new one starts at zero."""
        entry = self.entry_of[pair]
        if not entry:
            self.length += 1
            entry = np.uint32(self.length)
            self.entry_of[pair], self.pairs[entry], self.values[entry] = entry, pair, 0.0
        return entry

    def add_to(self, weights: np.ndarray, amount: float) -> None:
        """w ← w + amount · z."""
        _scatter(weights.ravel(), self.pairs[1 : self.length + 1], self.values[1 : self.length + 1], amount)

    def decay(self, factor: float) -> None:
        """z ← factor · z."""
        values = self.values[1 : self.length + 1]
        for entry in range(len(values)):
            values[entry] *= factor
        self.decays += 1
        if self.decays % 8 == 0:  # the plain loops vectorise and this one does not
            self.prune()

    def prune(self) -> None:
        kept = 0
        for entry in range(1, self.length + 1):  # no branch here: the processor would often guess it wrongly
            pair, value = self.pairs[entry], self.values[entry]
            stays = int(abs(value) > self.cutoff)
            self.entry_of[pair], self.pairs[kept + 1], self.values[kept + 1] = stays * (kept + 1), pair, value
            kept += stays
        self.length = kept


@kernel()
def _scatter(weights: np.ndarray, pairs: np.ndarray, values: np.ndarray, amount: float) -> None:
    for entry in range(len(pairs)):
        weights[pairs[entry]] += amount * values[entry]
