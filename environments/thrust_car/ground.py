"""The thrust car's hill, and what its incline does to a force.

Each substep waits for the last, so h′, h″, cos θ and sin θ are never worked out singly. All is put over one
denominator, which leaves one division and one root, and the processor overlaps the two.
"""

import math
from typing import Any, NamedTuple

from rlglue import compiled


class Incline(NamedTuple):
    """The ground at one point: h′ = rise / q² and h″ = bend / q³, so cos θ = q² / √norm and sin θ = rise / √norm."""

    q: float
    rise: float
    bend: float
    norm: float
    reciprocal: float  # 1 / (q norm)

    def push(self, acceleration: float) -> float:
        """cos θ · acceleration."""
        return acceleration * self.q * (self.q * self.q) * self.reciprocal * math.sqrt(self.norm)

    def pull(self, gravity: float, v: float) -> float:
        """cos θ sin θ (g + h″ v²)."""
        return self.rise * (gravity * self.q * (self.q * self.q) + self.bend * v * v) * self.reciprocal


@compiled(checked=False)
class Ground:
    """h(x) = (x² − d²)² / (c + x²), with c = d⁴ / H. But for `incline`, the methods also take arrays."""

    def __init__(self, distance: float, height: float) -> None:
        self.distance, self.height = distance, height
        self.c = distance**4 / height

    def hill(self, x: Any) -> Any:
        """h(x)."""
        return (x * x - self.distance**2) ** 2 / (self.c + x * x)

    def slope(self, x: Any) -> Any:
        """h′(x)."""
        q, rise, _ = self.derivatives(x)
        return rise / (q * q)

    def incline(self, x: float) -> Incline:
        q, rise, bend = self.derivatives(x)
        norm = (q * q) * (q * q) + rise * rise
        return Incline(q, rise, bend, norm, 1 / (q * norm))

    def derivatives(self, x: Any) -> tuple[Any, Any, Any]:
        """(q, rise, bend), as in `Incline`."""
        c, d2, x2 = self.c, self.distance * self.distance, x * x
        rise = (x2 - d2) * (2 * x) * (x2 + (2 * c + d2))
        bend = 2 * (x2 * x2 * (x2 + 3 * c) + 3 * (d2 * (d2 + 2 * c) + 2 * c * c) * x2 - c * d2 * (d2 + 2 * c))
        return c + x2, rise, bend
