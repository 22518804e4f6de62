"""Evenly spaced nodes over the unit box, and values between them."""

import math

import numpy as np

from rlglue import Diverged, Fixed, compiled


@compiled(checked=False)
class Lattice:
    """`side` nodes along each axis, the ends included. A point outside the box counts as on its edge.

    Attributes:
        points: The place of each node, shape (size, dimensions).
        num_corners: How many nodes surround a point.
    """

    def __init__(self, dimensions: int, side: int) -> None:
        self.dimensions, self.num_corners = Fixed(dimensions), Fixed(2**dimensions)
        self.side, self.size = side, side**dimensions
        self.points = np.indices((side,) * dimensions).reshape(dimensions, -1).T.copy() / (side - 1)

    def nearest(self, point: np.ndarray) -> int:
        node = 0
        for axis in range(self.dimensions):
            node = node * self.side + int(self.along(point[axis]) + 0.5)
        return node

    def surround(self, point: np.ndarray, corners: np.ndarray, shares: np.ndarray) -> None:
        """Write the nodes around a point, and the share of each in linear interpolation. The shares sum to 1."""
        for corner in range(self.num_corners):
            node, share = 0, 1.0
            for axis in range(self.dimensions):
                place = self.along(point[axis])
                below, is_above = min(int(place), self.side - 2), (corner >> axis) & 1
                node = node * self.side + below + is_above
                share *= place - below if is_above else 1 - (place - below)
            corners[corner], shares[corner] = node, share

    def along(self, coordinate: float) -> float:
        """A coordinate in units of the nodes' spacing."""
        if math.isnan(coordinate):  # it would pass the clipping, and become an index
            raise Diverged("A predicted state is not a number.")
        return min(max(coordinate, 0.0), 1.0) * (self.side - 1)

    def squared_distance(self, node: int, point: np.ndarray) -> float:
        total = 0.0
        for axis in range(self.dimensions):
            gap = self.points[node, axis] - point[axis]
            total += gap * gap
        return total
