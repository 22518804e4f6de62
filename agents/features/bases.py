"""Polynomials and the Fourier basis: Sutton and Barto, 2nd edition, sections 9.5.1 and 9.5.2.

Each entry of the observation s is first scaled to [0, 1]. There is one feature for each vector c of whole numbers from
0 to `order`, in row-major order, so feature 0 is the constant 1.
"""

import math

import numpy as np

from agents.features.box import Box
from agents.features.vectors import DenseVector
from rlglue import SettingsError, compiled

MAX_SIZE = 2**16


@compiled(checked=False)
class Basis:
    """What the two share. A subclass writes `encode`."""

    def __init__(self, low: tuple[float, ...], high: tuple[float, ...], order: int = 3) -> None:
        self.box, self.order, self.dimensions = Box(low, high), order, len(low)
        self.size = (order + 1) ** len(low)
        if self.size > MAX_SIZE:
            raise SettingsError(f"order={order} in {len(low)} dimensions makes more than {MAX_SIZE:,} features.")
        self.step_divisor = self.total = 1.0

    def new_vector(self) -> DenseVector:
        return DenseVector(self.size)


@compiled(checked=False)
class Polynomials(Basis):
    """x_c(s) = Π_d s_d ^ c_d   (equation 9.17)"""

    def encode(self, observation: np.ndarray, x: DenseVector) -> None:
        x.values[0], filled = 1.0, 1
        for dimension in range(self.dimensions - 1, -1, -1):
            share = self.box.share(observation, dimension)
            for i in range(filled * self.order):  # raising c_d by one moves `filled` places on
                x.values[filled + i] = x.values[i] * share
            filled *= self.order + 1


@compiled(checked=False)
class Fourier(Basis):
    """x_c(s) = cos(π c · s)   (equation 9.18)"""

    def encode(self, observation: np.ndarray, x: DenseVector) -> None:
        x.values[0], filled = 0.0, 1
        for dimension in range(self.dimensions - 1, -1, -1):
            angle = math.pi * self.box.share(observation, dimension)
            for i in range(filled * self.order):  # raising c_d by one moves `filled` places on
                x.values[filled + i] = x.values[i] + angle
            filled *= self.order + 1
        for i in range(self.size):
            x.values[i] = math.cos(x.values[i])
