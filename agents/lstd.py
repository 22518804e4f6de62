"""Least-squares TD: Sutton and Barto, 2nd edition, section 9.8, with the traces of Boyan (2002)."""

from typing import Any

import numpy as np
from pydantic import Field

from agents.divergence import finite
from agents.prediction import LinearPrediction, PredictionSettings
from rlglue import Diverged, SettingsError, compiled, kernel
from rlglue.marks import each

MAX_FEATURES = 4096  # the matrix then takes 128 MB


class LSTDSettings(PredictionSettings):
    regularisation: float = Field(
        0.1, ge=1e-9, description="The book's ε: how firmly the weights hold to their start before there are data."
    )
    lambda_: float = Field(0.0, ge=0, le=1, description="Trace decay; 0 is the book's method.")


@compiled(checked=False)
class LSTD(LinearPrediction):
    """After every step the weights are the TD fixed point of all the data so far. There is no step size.

    w = A⁻¹ b, where A = ε I + Σ z (x − γ x′)ᵀ, b = ε w₀ + Σ R z and z ← ρ (γλ z + x)   (equations 9.20 and 9.21)

    A step costs time in proportion to the square of the number of features.
    """

    Settings = LSTDSettings

    def prepare(self, settings: LSTDSettings) -> None:
        if (size := self.features.size) > MAX_FEATURES:
            raise SettingsError(f"LSTD: {size:,} features exceed {MAX_FEATURES:,}. Choose fewer with `features`.")
        self.lambda_ = settings.lambda_
        self.inverse = np.identity(size) / settings.regularisation
        self.z, self.difference = np.zeros(size), np.zeros(size)

    def agent_start(self, observation: Any) -> int:
        self.z[:] = 0.0
        return super().agent_start(observation)

    def agent_step(self, reward: float, observation: Any) -> int:
        self.value(observation)
        self.learn(reward, self.gamma)
        return self.advance(observation)

    def agent_end(self, reward: float) -> None:
        self.learn(reward, 0.0)  # a terminal state has no features

    def learn(self, reward: float, gamma: float) -> None:
        """With d = x − γ x′ and K = A⁻¹ z / (1 + dᵀ A⁻¹ z):  w ← w + δ K;  A⁻¹ ← A⁻¹ − K dᵀ A⁻¹   (equation 9.22)"""
        z, d = self.z, self.difference
        z *= self.rho * self.gamma * self.lambda_
        self.x.add_to_vector(z, self.rho)
        d[:] = 0.0
        self.x.add_to_vector(d, 1.0)
        self.next_x.add_to_vector(d, -gamma)
        self.delta = finite(reward - d @ self.weights)

        column, row = _product(self.inverse.T, z), _product(self.inverse, d)
        if (divisor := finite(1 + d @ column)) == 0:
            raise Diverged("The data have made the matrix A singular. Try another regularisation.")
        self.weights += self.delta / divisor * column
        _subtract_outer(self.inverse, column / divisor, row)


def _product(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """vectorᵀ · matrix, for a vector that is mostly zeros."""
    total = np.zeros(len(vector))
    for i in np.flatnonzero(vector):
        for j in each(len(vector)):
            total[j] += vector[i] * matrix[i, j]
    return total


@kernel()
def _subtract_outer(matrix: np.ndarray, column: np.ndarray, row: np.ndarray) -> None:
    for i in np.flatnonzero(column):  # features that were never active cost nothing
        for j in each(len(row)):
            matrix[i, j] -= column[i] * row[j]
