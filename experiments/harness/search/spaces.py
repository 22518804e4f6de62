"""The settings that a sweep tries: a grid, a list, or random samples."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from experiments.harness.plan import split_condition, whole_number, without_prefix
from experiments.harness.seeding import SEED_KEYS, sampling_generator
from experiments.harness.storage.identity import jsonable
from rlglue import SettingsError

MAX_SETTINGS = 100_000
Space = Mapping[str, Any] | Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Uniform:
    """Real numbers from low to high. Draws keep four significant digits, so that a winner can be typed."""

    low: float
    high: float

    def __post_init__(self) -> None:
        if not (0 if isinstance(self, LogUniform) else -math.inf) < self.low < self.high < math.inf:
            raise SettingsError(f"{self} needs finite bounds with low below high, and above 0 on a log scale.")

    def draw(self, rng: np.random.Generator) -> float:
        return min(max(float(f"{self.at(rng.random()):.4g}"), self.low), self.high)

    def at(self, fraction: float) -> float:
        """The value this far through the range."""
        return self.low + fraction * (self.high - self.low)


class LogUniform(Uniform):
    """Real numbers from low to high, each factor of ten equally likely."""

    def at(self, fraction: float) -> float:
        return self.low * (self.high / self.low) ** fraction


class Integers(Uniform):
    """Whole numbers from low to high, both included."""

    def draw(self, rng: np.random.Generator) -> int:
        return int(rng.integers(int(self.low), int(self.high), endpoint=True))


def settings_in(space: Space, samples: int | None, seed: int) -> list[dict[str, Any]]:
    """Every combination of a grid, or `samples` random ones. A list of settings stands for itself."""
    if not isinstance(space, Mapping):
        settings = [dict(setting) for setting in space]
        check_size(len(settings), "sweep")
    else:
        axes = {key: axis if isinstance(axis, Uniform) else listed_values(key, axis) for key, axis in space.items()}
        is_grid = not any(isinstance(axis, Uniform) for axis in axes.values())
        size = math.prod(map(len, axes.values())) if is_grid else math.inf  # type: ignore[arg-type]
        if samples is None and not is_grid:
            raise SettingsError("A sweep over a range needs a number of samples: give samples, or --samples.")
        count = size if samples is None else min(whole_number("samples", samples, 1), size)
        check_size(count, "sweep")
        if count == size:
            rows: Any = itertools.product(*axes.values())  # type: ignore[arg-type]
        else:
            rows = _sampled(list(axes.values()), int(count), sampling_generator(seed))
        settings = [dict(zip(axes, row, strict=True)) for row in rows]
    if not settings or not all(settings):
        raise SettingsError("A sweep needs at least one setting to vary.")
    if seeds := sorted({key for setting in settings for key in without_prefix(setting) if key in SEED_KEYS}):
        raise SettingsError(f"{seeds[0]} is not a setting to choose: each run gets its own.")
    return settings


def settings_by_condition(
    space: Space, samples: int | None, seed: int
) -> list[tuple[dict[str, Any], list[dict[str, Any]]]]:
    """Each combination of the environment's settings, with the agent's settings to try under it.

    A space without the first has one empty condition. A space without the second has nothing to try.
    """
    if isinstance(space, Mapping):
        grid, own = split_condition(space)
        if ranges := [key for key, axis in grid.items() if isinstance(axis, Uniform)]:
            raise SettingsError(f"{ranges[0]} is a condition, and each is reported. List its values; give no range.")
        settings = settings_in(own, samples, seed) if own or not grid else []
        count = math.prod(len(listed_values(key, axis)) for key, axis in grid.items())
        check_size(count * max(len(settings), 1), "sweep")
        conditions = settings_in(grid, None, seed) if grid else [{}]
        return [(condition, settings) for condition in {_key(found): found for found in conditions}.values()]
    grouped: dict[str, tuple[dict[str, Any], list[dict[str, Any]]]] = {}
    for condition, setting in map(split_condition, settings_in(space, samples, seed)):
        grouped.setdefault(_key(condition), (condition, []))[1].append(setting)
    return [(condition, settings if any(settings) else []) for condition, settings in grouped.values()]


def check_size(count: float, what: str) -> None:
    """Refuse more experiments than the limit."""
    if count > MAX_SETTINGS:
        raise SettingsError(
            f"The {what} has {count:,} settings in all, and the limit is {MAX_SETTINGS:,}. "
            "Take fewer samples, or list fewer values."
        )


def _key(setting: Mapping[str, Any]) -> str:
    return repr(sorted(jsonable(setting).items()))


def listed_values(key: str, values: Any) -> list[Any]:
    if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
        raise SettingsError(f"The sweep needs a list of values for {key!r}, not {values!r}.")
    return values.tolist() if isinstance(values, np.ndarray) else list(values)


def _sampled(axes: list[Any], count: int, rng: np.random.Generator) -> list[list[Any]]:
    """Distinct random rows; fewer than `count` only if the space holds fewer."""
    rows: dict[str, list[Any]] = {}
    for _ in range(50 * count):
        row = [axis.draw(rng) if isinstance(axis, Uniform) else axis[rng.integers(len(axis))] for axis in axes]
        rows[repr(jsonable(row))] = row
        if len(rows) == count:
            break
    return list(rows.values())


def are_numbers(values: Sequence[Any]) -> bool:
    """Whether a setting's values lie on a scale, as truth values do not."""
    return all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)
