"""From settings and a spec to features."""

from typing import Annotated, Any, Literal, Protocol, TypeVar

from pydantic import Field

from agents.features.rbf import GaussianGrid
from agents.features.table import Table
from agents.features.tiles import TileCoder
from agents.features.vectors import FeatureVector
from rlglue import SettingsError
from rlglue.settings import AgentSettings

MAX_WEIGHTS = 2**28  # 2 GB
TileCount = Annotated[int, Field(ge=1, le=2**20)]
CentreCount = Annotated[int, Field(ge=2, le=2**20)]
Width = Annotated[float, Field(gt=0)]
SETTINGS_OF = {
    "table": set(),
    "tiles": {"low", "high", "num_tilings", "num_tiles", "iht_size", "hashing"},
    "rbf": {"low", "high", "num_centres", "width_scale", "widths", "rbf_threshold", "normalise"},
}
Vector = TypeVar("Vector", bound=FeatureVector)


class Features(Protocol[Vector]):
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
    features: Literal["tiles", "rbf", "table"] | None = Field(
        None, description="By default tiles for vector observations, and a table for discrete ones."
    )
    low: tuple[float, ...] | None = Field(None, description="Lower bounds, in place of the environment's.")
    high: tuple[float, ...] | None = Field(None, description="Upper bounds, in place of the environment's.")
    num_tilings: int = Field(8, ge=1, le=1024, description="Tiles: number of tilings.")
    num_tiles: TileCount | tuple[TileCount, ...] = Field(8, description="Tiles: per dimension, one number or one each.")
    iht_size: int = Field(4096, ge=1, le=2**26, description="Tiles: how many may be stored.")
    hashing: bool = Field(False, description="Tiles: when the table is full, let tiles share weights.")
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


def make_features(settings: FeatureSettings, agent: object) -> Features:
    """The features that the settings ask for, or a `SettingsError` if they do not fit the environment."""
    spec, name = settings.environment(agent), type(agent).__name__
    low, high = settings.low or spec.low, settings.high or spec.high
    kind = settings.features or ("tiles" if spec.num_states is None else "table")
    _refuse_unused(settings, kind, name)
    features: Features
    if kind == "table":
        if spec.num_states is None:
            raise SettingsError(f"{name}: a table needs discrete states, but the environment gives no num_states.")
        features = Table(spec.num_states)
    elif spec.num_states is not None:
        raise SettingsError(f"{name}: features={kind!r} needs vector observations, but the states are discrete.")
    elif not low or len(low) != len(high) or len(spec.low) not in (0, len(low)):
        raise SettingsError(f"{name}: `low` and `high` need one bound for each entry of the observation.")
    elif kind == "rbf":
        features = GaussianGrid(
            low,
            high,
            num_centres=settings.num_centres,
            widths=settings.widths,
            width_scale=settings.width_scale,
            threshold=settings.rbf_threshold,
            normalise=settings.normalise,
        )
    else:
        features = TileCoder(
            low,
            high,
            num_tilings=settings.num_tilings,
            num_tiles=settings.num_tiles,
            iht_size=settings.iht_size,
            hashing=settings.hashing,
        )
    if features.size * spec.num_actions > MAX_WEIGHTS:
        raise SettingsError(f"{name}: {features.size:,} features × {spec.num_actions} actions exceed {MAX_WEIGHTS:,}.")
    return features


def _refuse_unused(settings: FeatureSettings, kind: str, agent_name: str) -> None:
    """A setting of other features would do nothing, and a sweep over it would only measure noise."""
    for other_kind, keys in SETTINGS_OF.items():
        if unused := sorted(settings.model_fields_set & (keys - SETTINGS_OF[kind])):
            raise SettingsError(
                f"{agent_name} uses features={kind!r} here, and only features={other_kind!r} would read "
                f"{', '.join(unused)}."
            )
