"""Grow one extremely randomised tree, and walk many. Geurts, Ernst and Wehenkel (2006), table 1, with n_min = 2."""

from collections.abc import Sequence

import numpy as np

from rlglue import compiled
from rlglue.marks import long_calls

# A tree is three arrays with an entry for each node: its right child, the input that it tests, and a number. The left
# child is the next node. The number is the test's threshold. In a leaf, whose right child is 0, it is the prediction.
type Tree = tuple[np.ndarray, np.ndarray, np.ndarray]


@long_calls
@compiled(checked=False)
class Grower:
    """Splits the examples until those of each leaf have equal inputs or equal targets. `columns[j]` is input j."""

    def __init__(self, columns: np.ndarray, targets: np.ndarray, rng: np.random.Generator) -> None:
        self.columns, self.targets, self.rng = columns, targets, rng
        self.order = np.arange(len(targets))  # the examples of a node lie together in this

    def grow(self, rights: np.ndarray, features: np.ndarray, numbers: np.ndarray) -> int:
        """Write a tree into arrays of zeros with room for two nodes an example, and return how many it has."""
        node, waiting = 0, [(-1, 0, len(self.order))]  # each with the node whose right child it is, if any
        while waiting:
            parent, start, stop = waiting.pop()
            if parent >= 0:
                rights[parent] = node
            feature, numbers[node] = self.best_split(start, stop)
            if feature >= 0:
                features[node], middle = feature, self.partition(start, stop, self.columns[feature], numbers[node])
                waiting.append((node, middle, stop))
                waiting.append((-1, start, middle))
            node += 1
        return node

    def best_split(self, start: int, stop: int) -> tuple[int, float]:
        """Of one random cut of each input, that which most reduces the variance. For a leaf, −1 and its mean."""
        order, targets, size = self.order, self.targets, stop - start
        first, total, is_mixed = float(targets[order[start]]), 0.0, False
        for i in range(start, stop):
            total += float(targets[order[i]])
            is_mixed |= float(targets[order[i]]) != first
        if not is_mixed:
            return -1, first
        mean = total / size
        best, best_gain = (-1, mean), -1.0
        for feature in range(len(self.columns)):
            column = self.columns[feature]
            low = high = float(column[order[start]])
            for i in range(start + 1, stop):
                low, high = min(low, float(column[order[i]])), max(high, float(column[order[i]]))
            if low < high:
                cut = low + self.rng.random() * (high - low)
                cut = cut if cut < high else low  # rounding must not leave one side empty
                left, excess = 0, 0.0
                for i in range(start, stop):
                    if column[order[i]] <= cut:
                        left, excess = left + 1, excess + (float(targets[order[i]]) - mean)
                gain = excess * excess / (left * (size - left))  # the variance less that within the two sides
                gain *= 1 + 1e-9 * self.rng.random()  # chance decides between cuts that divide alike
                if gain > best_gain:
                    best, best_gain = (feature, cut), gain
        return best

    def partition(self, start: int, stop: int, column: np.ndarray, cut: float) -> int:
        """Put the examples that go left first, and return where the others begin."""
        order, middle = self.order, start
        for i in range(start, stop):
            if column[order[i]] <= cut:
                order[i], order[middle] = order[middle], order[i]
                middle += 1
        return middle


@long_calls
@compiled(checked=False)
class Forest:
    def __init__(self, trees: Sequence[Tree]) -> None:
        self.trees = list(trees)

    def totals(self, rows: np.ndarray) -> np.ndarray:
        """The sum of the trees' predictions for each row, which is as wide as those that they were fitted to."""
        totals = np.zeros(len(rows))
        for rights, features, numbers in self.trees:
            for row in range(len(rows)):
                node = 0
                while rights[node]:
                    node = node + 1 if rows[row, features[node]] <= numbers[node] else int(rights[node])
                totals[row] += numbers[node]
        return totals
