"""Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006)."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np

from agents.regressors.forest import Forest, Grower, Tree
from rlglue import ContractError
from rlglue.pairing import callable_side

_MANY_ROWS = 1000  # below this, sorting and threads cost more than they save


class ExtraTrees:
    """The mean of fully grown trees, as `sklearn.ensemble.ExtraTreesRegressor` with its defaults.

    The trees see the rows in the order of a space-filling curve. Neighbours then take the same branches one after
    another, which the processor predicts. The result does not depend on `threads`.
    """

    def __init__(self, num_trees: int, rng: np.random.Generator, threads: int | None = None) -> None:
        from loky import cpu_count  # which heeds the limits of Slurm and of containers

        self.num_trees, self.rng, self.threads = num_trees, rng, threads or cpu_count()
        self.trees: list[Tree] = []
        self._fitted = self._asked = _Layout(np.zeros((1, 1)))  # Q iteration comes back with the same rows

    def fit(self, inputs: np.ndarray, targets: np.ndarray) -> None:
        is_aligned = inputs.ndim == 2 and inputs.size and targets.shape == (len(inputs),)
        if not (is_aligned and np.isfinite(inputs).all() and np.isfinite(targets).all()):
            raise ContractError("The trees need one or more rows of inputs and a target for each, all finite.")
        layout = self._fitted = self._fitted.of(inputs)
        columns, ordered = layout.rows.T.copy(), targets[layout.order].astype(float)

        def grow(seed: int) -> Tree:
            rights, features, numbers = (np.zeros(2 * len(ordered), kind) for kind in (np.int32, np.int32, float))
            grower = callable_side(Grower(columns, ordered, np.random.default_rng(seed)), ("grow",), compiled=True)
            size = grower.grow(rights, features, numbers)
            return rights[:size].copy(), features[:size].copy(), numbers[:size].copy()

        vars(self).pop("_forest", None)
        self.trees = self._each(grow, self.rng.integers(2**32, size=self.num_trees).tolist(), len(ordered))

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        if not self.trees or inputs.shape[1:] != self._fitted.rows.shape[1:]:
            raise ContractError(f"The trees have not been fitted to rows like those of shape {inputs.shape}.")
        if len(inputs) < _MANY_ROWS:
            return self._forest.totals(np.array(inputs, float, order="C")) / self.num_trees
        self._asked = self._asked.of(inputs)
        shares, totals = np.array_split(self._asked.rows, self.threads), np.empty(len(inputs))
        parts = self._each(lambda rows: self._new_forest().totals(rows), shares, len(inputs))
        totals[self._asked.order] = np.concatenate(parts)
        return totals / self.num_trees

    def _new_forest(self) -> Any:
        return callable_side(Forest(self.trees), ("totals",), compiled=True)

    @cached_property
    def _forest(self) -> Any:
        return self._new_forest()

    def __getstate__(self) -> dict[str, Any]:
        """Machine code cannot be copied, and is made again on demand."""
        return {name: value for name, value in vars(self).items() if name != "_forest"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.trees and len(state["trees"][0]) == 4:  # an older file, with the nodes of scikit-learn's trees
            self.trees = [_from_scikit_learn(nodes, values) for _, _, nodes, values in state["trees"]]
            self._fitted = self._asked = _Layout(self._fitted.inputs)

    def _each(self, function: Callable[[Any], Any], items: Iterable[Any], rows: int) -> list[Any]:
        if self.threads == 1 or rows < _MANY_ROWS:
            return list(map(function, items))
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(function, items))


def _from_scikit_learn(nodes: dict[str, np.ndarray], values: np.ndarray) -> Tree:
    rights, features = (nodes[name].clip(0).astype(np.int32) for name in ("right_child", "feature"))
    return rights, features, np.where(rights, nodes["threshold"], values.ravel())


class _Layout:
    """The `rows` of some inputs in their `order` along Morton's Z curve."""

    def __init__(self, inputs: np.ndarray) -> None:
        self.inputs, self.order = inputs.copy(), np.argsort(_morton_codes(inputs), kind="stable")
        self.rows = np.ascontiguousarray(inputs[self.order], float)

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
