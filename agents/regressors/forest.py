"""Fitted trees in one set of arrays. For a single state, a call to scikit-learn costs far more than a tree's walk."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rlglue import compiled


@compiled(checked=False)
class Forest:
    """The nodes of some scikit-learn trees. Children are numbered from their tree's root, and a leaf has none."""

    def __init__(self, trees: Sequence[Any]) -> None:
        self.roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        self.lefts, self.rights, self.features, self.thresholds = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("children_left", "children_right", "feature", "threshold")
        )
        self.values = np.concatenate([tree.value.ravel() for tree in trees])

    def total(self, row: np.ndarray) -> float:
        """The sum of the trees' predictions, for a float32 row as wide as those that they were fitted to."""
        total = 0.0
        for root in self.roots:
            node = root
            while self.lefts[node] > 0:
                is_left = row[self.features[node]] <= self.thresholds[node]
                node = root + (self.lefts[node] if is_left else self.rights[node])
            total += self.values[node]
        return total
