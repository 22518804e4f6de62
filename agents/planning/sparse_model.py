"""The linear model of `dense_model`, with memory and time in proportion to the entries that are not zero."""

from typing import Any

import numpy as np

from agents.features import FeatureVector
from agents.planning.lists import Lists
from rlglue import Fixed, compiled, kernel


@compiled(checked=False)
class SparseModel:
    """`DenseModel`'s predictions and updates, for many features of which few are active at a time.

    Where features overlap, the exact update spreads ever smaller numbers over all of F. So an entry F_a[i, j] comes
    into being only once the gradient |(φ′ − F_a φ)_i φ_j| exceeds `cutoff`. With a cutoff of 0 the update is exact.

    Attributes:
        columns: List j holds each i, with F_a[i, j] for all actions.
        rows: List i holds each j in rising order, with the place of F_a[i, j] in column j.
        error: φ′ − F_a φ during an update, which is zero outside `support[:num_errors]`.
    """

    def __init__(self, size: int, num_actions: int, diagonal: float, cutoff: float, capacity: int) -> None:
        self.size, self.num_actions, self.cutoff = size, Fixed(num_actions), cutoff
        self.columns, self.rows = Lists(size, capacity, num_actions, float), Lists(size, capacity, 1, np.uint32)
        for lists in (self.columns, self.rows):
            lists.indices[lists.starts], lists.lengths[:] = np.arange(size), 1
        self.columns.data[self.columns.starts] = diagonal
        self.b = np.zeros((size, num_actions))
        self.error = np.zeros(size)
        self.support: np.ndarray = np.zeros(size, np.uint32)
        self.in_support = np.zeros(size, bool)
        self.num_errors = 0
        self.seen_in = np.zeros(size, np.uint32)  # for each i, the last column found to hold it, plus 1

    def learn(self, x: FeatureVector, action: int, reward: float, next_x: FeatureVector, alpha: float) -> None:
        """F_a ← F_a + α (φ′ − F_a φ) φᵀ and b_a ← b_a + α (r − b_a · φ) φ."""
        for entry in range(next_x.count):
            self.add_error(next_x.indices[entry], next_x.value(entry))
        for entry in range(x.count):
            for slot in self.columns.slots(x.indices[entry]):
                self.add_error(self.columns.indices[slot], -self.columns.data[slot, action] * x.value(entry))
        for entry in range(x.count):
            self.update_column(x.indices[entry], action, x.value(entry), alpha)
        for k in range(self.num_errors):
            self.error[self.support[k]], self.in_support[self.support[k]] = 0.0, False
        self.num_errors = 0
        x.add_to(self.b, action, alpha * (reward - x.dot(self.b, action)))

    def add_error(self, i: int, amount: float) -> None:
        self.error[i] += amount
        if not self.in_support[i]:
            self.in_support[i], self.support[self.num_errors] = True, i
            self.num_errors += 1

    def update_column(self, j: int, action: int, feature: float, alpha: float) -> None:
        """F_a[:, j] ← F_a[:, j] + α φ_j error."""
        columns, rows = self.columns, self.rows
        for slot in columns.slots(j):
            columns.data[slot, action] += alpha * feature * self.error[columns.indices[slot]]
            self.seen_in[columns.indices[slot]] = j + 1
        for k in range(self.num_errors):
            i = self.support[k]
            if self.seen_in[i] != j + 1 and abs(feature * self.error[i]) > self.cutoff:
                rows.data[rows.insert(i, j, in_order=True), 0] = columns.lengths[j]
                columns.data[columns.insert(j, i, in_order=False), action] = alpha * feature * self.error[i]

    @kernel()
    def next_values(self, j: int, theta: np.ndarray, values: np.ndarray) -> None:
        """values[a] ← θ · F_a e_j for every action."""
        for action in range(self.num_actions):
            values[action] = 0.0
        for slot in self.columns.slots(j):
            weight = theta[self.columns.indices[slot]]
            for action in range(self.num_actions):
                values[action] += weight * self.columns.data[slot, action]

    def predecessors(self, i: int, found: np.ndarray) -> int:
        """Write each j with F_a[i, j] ≠ 0 for some a into `found`, in rising order, and return how many there are."""
        count = 0
        for slot in self.rows.slots(i):
            j = self.rows.indices[slot]
            for action in range(self.num_actions):
                if self.columns.data[self.columns.starts[j] + self.rows.data[slot, 0], action] != 0:
                    found[count] = j
                    count += 1
                    break
        return count

    def matrix(self, action: int) -> Any:
        """F_a, as a SciPy sparse array."""
        from scipy.sparse import csc_array

        slots = np.concatenate([self.columns.slots(j) for j in range(self.size)])
        ends = np.append(0, self.columns.lengths.cumsum())
        return csc_array((self.columns.data[slots, action], self.columns.indices[slots], ends), (self.size,) * 2)
