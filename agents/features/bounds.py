"""The box that features cover."""

import math
from collections.abc import Sequence
from typing import Any

from rlglue import SettingsError


def check_bounds(low: Sequence[float], high: Sequence[float]) -> None:
    """Refuse a box that is endless or empty."""
    for bottom, top in zip(low, high, strict=True):
        if not math.isfinite(top - bottom):
            raise SettingsError(f"These features need finite bounds, not {low} to {high}. Set `low` and `high`.")
        if bottom >= top:
            raise SettingsError(f"Each entry of low={low} must be below that of high={high}.")


def for_each_dimension(name: str, value: Any, dimensions: int) -> tuple[Any, ...]:
    """One value for each dimension."""
    values = tuple(value) if isinstance(value, tuple | list) else (value,) * dimensions
    if len(values) != dimensions:
        raise SettingsError(f"{name}={value} needs one entry for each of the {dimensions} dimensions.")
    return values
