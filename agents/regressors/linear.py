"""Ordinary least squares."""

import numpy as np


class LinearRegressor:
    """y ≈ w · x + b."""

    def fit(self, inputs: np.ndarray, targets: np.ndarray) -> None:
        centre = inputs.mean(axis=0)
        self.weights = np.linalg.lstsq(inputs - centre, targets - targets.mean())[0]
        self.bias = targets.mean() - centre @ self.weights

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.weights + self.bias
