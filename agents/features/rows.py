"""Features of discrete states, looked up in a row for each state. The rows are read-only, so that runs share them."""

from typing import Any

import numpy as np

from agents.features.table import state_index
from agents.features.vectors import BinaryVector, DenseVector
from rlglue import SettingsError, compiled
from rlglue.marks import each

MAX_ENTRIES = 2**22


@compiled(checked=False)
class BinaryRows:
    """x(s) has ones at `indices[s]`."""

    def __init__(self, size: int, indices: np.ndarray) -> None:
        self.size, self.indices = size, _read_only(indices, np.uint32)
        self.step_divisor = self.total = float(indices.shape[1])

    def new_vector(self) -> BinaryVector:
        return BinaryVector(self.indices.shape[1])

    def encode(self, observation: int, x: BinaryVector) -> None:
        state = state_index(observation, len(self.indices))
        for entry in range(x.count):
            x.indices[entry] = self.indices[state, entry]


@compiled(checked=False)
class Matrix:
    """x(s) is row s of a matrix."""

    def __init__(self, matrix: Any) -> None:
        self.matrix = _read_only(matrix, float)
        self.size = self.matrix.shape[1]
        self.step_divisor = self.total = 1.0

    def new_vector(self) -> DenseVector:
        return DenseVector(self.size)

    def encode(self, observation: int, x: DenseVector) -> None:
        state = state_index(observation, len(self.matrix))
        for i in each(self.size):
            x.values[i] = self.matrix[state, i]


def along_a_line(features: Any, num_states: int) -> BinaryRows | Matrix:
    """Features of the interval from 0 to `num_states`, as rows. State s lies in the middle of its part, at s + ½."""
    x = features.new_vector()
    is_binary = isinstance(x, BinaryVector)
    width = x.count if is_binary else features.size
    if num_states * width > MAX_ENTRIES:
        raise SettingsError(f"{num_states:,} states with {width:,} features each exceed {MAX_ENTRIES:,} numbers.")
    rows = np.zeros((num_states, width))
    for state in range(num_states):
        features.encode(np.array([state + 0.5]), x)
        if is_binary:
            rows[state] = x.indices
        else:
            rows[state, x.indices[: x.count]] = x.values[: x.count]
    return BinaryRows(features.size, rows) if is_binary else Matrix(rows)


def _read_only(rows: Any, dtype: type) -> np.ndarray:
    array: np.ndarray = np.array(rows, dtype, order="C")
    array.flags.writeable = False
    return array
