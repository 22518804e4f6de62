"""Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006), grown by scikit-learn."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from importlib.util import find_spec
from typing import Any

import numpy as np

from agents.regressors.forest import Forest
from rlglue import ContractError, SettingsError
from rlglue.pairing import callable_side

_MANY_ROWS = 1000  # below this, sorting and threads cost more than they save


class ExtraTrees:
    """The mean of fully grown trees, as `sklearn.ensemble.ExtraTreesRegressor` with its defaults.

    The trees see each distinct row once, weighted by its count, in the order of a space-filling curve. Neighbours
    then take the same branches one after another, which the processor predicts. The result does not depend on
    `threads`.
    """

    def __init__(self, num_trees: int, rng: np.random.Generator, threads: int | None = None) -> None:
        if find_spec("sklearn") is None:
            raise SettingsError(
                'Trees need scikit-learn: pip install "rlglue-lab[trees]", or choose another regressor.'
            )
        from loky import cpu_count  # which heeds the limits of Slurm and of containers

        self.num_trees, self.rng, self.threads = num_trees, rng, threads or cpu_count()
        self.trees: list[tuple[Any, np.ndarray]] = []  # each with the value of its nodes
        self._fitted = self._asked = _Layout(np.zeros((1, 1)))  # Q iteration comes back with the same rows

    def fit(self, inputs: np.ndarray, targets: np.ndarray) -> None:
        from sklearn.tree import ExtraTreeRegressor

        layout = self._fitted = self._fitted.of(inputs)
        counts = np.bincount(layout.places).astype(float)
        means, columns = np.bincount(layout.places, targets) / counts, np.asfortranarray(layout.rows)
        weights = counts if counts.max() > 1 else None

        def grow(seed: int) -> tuple[Any, np.ndarray]:
            tree = ExtraTreeRegressor(random_state=seed).fit(columns, means, weights, check_input=False).tree_
            return tree, tree.value.ravel()

        self.trees.clear()
        vars(self).pop("_forest", None)
        self.trees += self._each(grow, self.rng.integers(2**32, size=self.num_trees).tolist(), len(means))

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        if not self.trees or inputs.shape[1:] != self._fitted.rows.shape[1:]:
            raise ContractError(f"The trees have not been fitted to rows like those of shape {inputs.shape}.")
        if len(inputs) == 1:
            return np.array([self._forest.total(inputs[0].astype(np.float32)) / self.num_trees])
        places: Any = slice(None)
        if len(inputs) < _MANY_ROWS:
            rows = np.ascontiguousarray(inputs, np.float32)
        else:
            self._asked = self._asked.of(inputs)
            rows, places = self._asked.rows, self._asked.places
        total: Any = sum(self._each(lambda tree: tree[1][tree[0].apply(rows)], self.trees, len(rows)))
        return total[places] / self.num_trees

    @cached_property
    def _forest(self) -> Any:
        return callable_side(Forest([tree for tree, _ in self.trees]), ("total",), compiled=True)

    def __getstate__(self) -> dict[str, Any]:
        """The trees as plain arrays. Machine code cannot be copied, and is made again on demand."""
        state = {name: value for name, value in vars(self).items() if name != "_forest"}
        return state | {"trees": [_as_arrays(tree) for tree, _ in self.trees]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        trees = [_from_arrays(*arrays) for arrays in state["trees"]]
        vars(self).update(state, trees=[(tree, tree.value.ravel()) for tree in trees])

    def _each(self, function: Callable[[Any], Any], items: Iterable[Any], rows: int) -> Iterator[Any]:
        if self.threads == 1 or rows < _MANY_ROWS:
            yield from map(function, items)
        else:
            with ThreadPoolExecutor(self.threads) as pool:
                yield from pool.map(function, items)


def _as_arrays(tree: Any) -> tuple[int, int, dict[str, np.ndarray], np.ndarray]:
    nodes = tree.__getstate__()["nodes"]
    return tree.n_features, tree.max_depth, {name: nodes[name].copy() for name in nodes.dtype.names}, tree.value.copy()


def _from_arrays(num_features: int, depth: int, columns: dict[str, np.ndarray], values: np.ndarray) -> Any:
    from sklearn.tree._tree import NODE_DTYPE, Tree

    tree, nodes = Tree(num_features, np.ones(1, np.intp), 1), np.zeros(len(values), NODE_DTYPE)
    for name, column in columns.items():
        nodes[name] = column
    tree.__setstate__({"max_depth": depth, "node_count": len(nodes), "nodes": nodes, "values": values})
    return tree


class _Layout:
    """The distinct `rows` of some inputs along Morton's Z curve. `rows[places]` is the inputs again, in float32."""

    def __init__(self, inputs: np.ndarray) -> None:
        self.inputs = inputs.copy()
        rounded = inputs.astype(np.float32)
        order = np.lexsort((*rounded.T, _morton_codes(rounded)))
        ordered = rounded[order]
        is_new = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))
        self.rows, self.places = ordered[is_new], np.empty(len(order), np.int64)
        self.places[order] = is_new.cumsum() - 1

    def of(self, inputs: np.ndarray) -> _Layout:
        return self if np.array_equal(inputs, self.inputs) else _Layout(inputs)


def _morton_codes(rows: np.ndarray) -> np.ndarray:
    """Interleave the bits of the columns, each scaled to its range."""
    columns = rows.T[:62].astype(float)
    bits = min(16, 62 // len(columns))
    shifted = columns - columns.min(axis=1, keepdims=True)
    cells = (shifted / np.maximum(shifted.max(axis=1, keepdims=True), 1e-300) * (2**bits - 1)).astype(np.int64)
    codes = np.zeros(len(rows), np.int64)
    for bit in reversed(range(bits)):
        for column in cells:
            codes = codes << 1 | column >> bit & 1
    return codes
