"""From settings and a spec to features."""

import copy
import functools
from typing import Annotated, Any, Literal, Protocol

import numpy as np
from pydantic import Field

from agents.features.aggregation import Aggregation
from agents.features.bases import Fourier, Polynomials
from agents.features.rbf import GaussianGrid
from agents.features.rows import Matrix, along_a_line
from agents.features.table import Table
from agents.features.tiles import TileCoder
from agents.features.vectors import FeatureVector
from agents.features.wrapping import WrappingTileCoder
from rlglue import SettingsError, Spec
from rlglue.settings import AgentSettings

MAX_WEIGHTS = 2**28  # 2 GB
STEP_SIZES = {"alpha", "critic_alpha"}  # a user who gives one has allowed for the length of the features
TileCount = Annotated[int, Field(ge=1, le=2**20)]
CentreCount = Annotated[int, Field(ge=2, le=2**20)]
Width = Annotated[float, Field(gt=0)]
SETTINGS_OF = {
    "table": set(),
    "tiles": {"low", "high", "num_tilings", "num_tiles", "iht_size", "hashing", "wrap"},
    "rbf": {"low", "high", "num_centres", "width_scale", "widths", "rbf_threshold", "normalise"},
    "aggregation": {"low", "high", "num_groups"},
    "polynomial": {"low", "high", "order"},
    "fourier": {"low", "high", "order"},
    "matrix": {"feature_matrix"},
}
Kind = Literal["tiles", "rbf", "table", "aggregation", "polynomial", "fourier", "matrix"]


class Features[Vector: FeatureVector](Protocol):
    """What a linear agent needs of its features.

    Attributes:
        size: The number of features.
        step_divisor: The agent divides `alpha` by it.
        total: The usual sum of a vector's entries, over which an initial value is spread.
    """

    size: int
    step_divisor: float
    total: float

    def new_vector(self) -> Vector:
        """A `BinaryVector` or `RealVector` with room for any observation's features."""

    def encode(self, observation: Any, x: Vector) -> None:
        """Overwrite `x` with the observation's features."""


class FeatureSettings(AgentSettings):
    features: Kind | None = Field(
        None, description="By default tiles for vector observations, and a table for discrete ones."
    )
    low: tuple[float, ...] | None = Field(None, description="Lower bounds, in place of the environment's.")
    high: tuple[float, ...] | None = Field(None, description="Upper bounds, in place of the environment's.")
    num_tilings: int = Field(8, ge=1, le=1024, description="Tiles: number of tilings.")
    num_tiles: TileCount | tuple[TileCount, ...] = Field(8, description="Tiles: per dimension, one number or one each.")
    iht_size: int = Field(2**20, ge=1, le=2**26, description="Tiles: how many may be stored, if there are so many.")
    hashing: bool = Field(False, description="Tiles: when the table is full, let tiles share weights.")
    wrap: bool | tuple[bool, ...] = Field(False, description="Tiles: whether a dimension is an angle; one or one each.")
    num_centres: CentreCount | tuple[CentreCount, ...] = Field(
        9, description="RBF: centres per dimension, bounds included; one number or one each."
    )
    width_scale: Width | tuple[Width, ...] = Field(
        1.0, description="RBF: the width w of exp(−(distance / w)²), in spacings; w is √2 standard deviations."
    )
    widths: Width | tuple[Width, ...] | None = Field(
        None, description="RBF: w in the observation's units, in place of width_scale."
    )
    rbf_threshold: float = Field(1e-4, ge=0, lt=1, description="RBF: smaller features count as zero.")
    normalise: bool = Field(False, description="RBF: scale the features to sum to 1.")
    num_groups: TileCount | tuple[TileCount, ...] = Field(
        10, description="Aggregation: groups per dimension, one number or one each."
    )
    order: int = Field(3, ge=0, le=1000, description="Polynomial and Fourier: the highest power or frequency.")
    feature_matrix: tuple[tuple[float, ...], ...] | None = Field(
        None, description="Matrix: a row of features for each state; by default the environment's own."
    )


def make_features(settings: FeatureSettings, agent: object) -> Features:
    """The features that the settings ask for, or a `SettingsError` if they do not fit the environment.

    Discrete states count as points on a line, in the order of their numbers, for all but a table and a matrix.
    """
    spec, name = settings.environment(agent), type(agent).__name__
    low, high = settings.low or spec.low, settings.high or spec.high
    kind = settings.features or _default_kind(settings, spec)
    _refuse_unused(settings, kind, name)
    features: Features
    if spec.num_states is None:
        if kind in ("table", "matrix"):
            raise SettingsError(f"{name}: a {kind} needs discrete states, but the environment gives no num_states.")
        if not low or len(low) != len(high) or len(spec.low) not in (0, len(low)):
            raise SettingsError(f"{name}: `low` and `high` need one bound for each entry of the observation.")
        cls, options = _over_a_box(settings, kind)
        features = cls(low, high, **options)
    elif kind == "table":
        features = Table(spec.num_states)
    elif kind == "matrix":
        rows = settings.feature_matrix or spec.features
        if not rows or len(rows) != spec.num_states or not rows[0] or len(set(map(len, rows))) > 1:
            raise SettingsError(f"{name}: feature_matrix needs {spec.num_states} rows of one length: one a state.")
        features = Matrix(rows)
    elif low or high:
        raise SettingsError(f"{name}: `low` and `high` bound vector observations, but the states are discrete.")
    else:
        cls, options = _over_a_box(settings, kind)
        features = copy.copy(_over_states(cls, spec.num_states, **options))
    has_step_size = any(getattr(settings, key) is not None for key in settings.model_fields_set & STEP_SIZES)
    if kind in ("polynomial", "fourier", "matrix") and not has_step_size:
        features.step_divisor = _largest_square(features)
    if features.size * max(spec.num_actions, 1) > MAX_WEIGHTS:
        raise SettingsError(f"{name}: {features.size:,} features × {spec.num_actions} actions exceed {MAX_WEIGHTS:,}.")
    return features


def _largest_square(features: Features) -> float:
    """The most that x · x can be. A default step size suits 1, and would overshoot by this factor (section 9.6)."""
    if isinstance(features, Matrix):
        return max(1.0, float(np.square(features.matrix).sum(axis=1).max()))
    return float(features.size)


def _default_kind(settings: FeatureSettings, spec: Spec) -> str:
    if settings.feature_matrix is not None:
        return "matrix"
    return "tiles" if spec.num_states is None else "table"


def _over_a_box(settings: FeatureSettings, kind: str) -> tuple[Any, dict[str, Any]]:
    """The class of the features, and its arguments after the bounds."""
    if kind == "aggregation":
        return Aggregation, {"num_groups": settings.num_groups}
    if kind in ("polynomial", "fourier"):
        return Fourier if kind == "fourier" else Polynomials, {"order": settings.order}
    if kind == "rbf":
        options = {key: getattr(settings, key) for key in ("num_centres", "widths", "width_scale", "normalise")}
        return GaussianGrid, options | {"threshold": settings.rbf_threshold}
    options = {key: getattr(settings, key) for key in ("num_tilings", "num_tiles", "iht_size", "hashing")}
    return (WrappingTileCoder, options | {"wrap": settings.wrap}) if settings.wrap else (TileCoder, options)


@functools.lru_cache(16)  # every run asks for the same rows
def _over_states(cls: Any, num_states: int, **options: Any) -> Features:
    return along_a_line(cls((0.0,), (float(num_states),), **options), num_states)


def _refuse_unused(settings: FeatureSettings, kind: str, agent_name: str) -> None:
    """A setting of other features would do nothing, and a sweep over it would only measure noise."""
    for other_kind, keys in SETTINGS_OF.items():
        if unused := sorted(settings.model_fields_set & (keys - SETTINGS_OF[kind])):
            raise SettingsError(
                f"{agent_name} uses features={kind!r} here, and only features={other_kind!r} would read "
                f"{', '.join(unused)}."
            )
