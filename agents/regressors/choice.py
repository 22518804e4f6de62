"""The settings that choose a regressor."""

import copy
from typing import Annotated, Any, Protocol

import numpy as np
from pydantic import Field, field_validator

from agents.regressors.linear import LinearRegressor
from agents.regressors.network import NetworkRegressor
from agents.regressors.trees import ExtraTrees
from rlglue.settings import AgentSettings


class Regressor(Protocol):
    """As in scikit-learn: inputs have a row for each example, and targets and predictions one number each."""

    def fit(self, inputs: np.ndarray, targets: np.ndarray, /) -> Any: ...
    def predict(self, inputs: np.ndarray, /) -> np.ndarray: ...


class RegressorSettings(AgentSettings):
    regressor: Any = Field(
        "trees", description='"linear", "trees", "network", or a class or object with fit and predict.'
    )
    num_trees: int = Field(50, ge=1, le=10_000, description="Trees: how many in each forest.")
    threads: int | None = Field(None, ge=1, le=256, description="Trees: how many grow at once; by default one a core.")
    hidden_units: tuple[Annotated[int, Field(ge=1)], ...] = Field((32, 32, 32), description="Network: hidden widths.")
    alpha: float = Field(0.003, gt=0, description="Network: Adam's step size as each fit begins.")
    batch_size: int = Field(32, ge=1, le=2**16, description="Network: examples in each update.")
    updates: int = Field(1500, ge=1, le=10**8, description="Network: updates in each fit.")
    error_clip: float | None = Field(None, gt=0, description="Network: clip each error to ± this (Huber's loss).")
    compile_network: bool = Field(True, description="Network: train as machine code.")

    @field_validator("regressor")
    @classmethod
    def _is_regressor(cls, value: Any) -> Any:
        is_named = isinstance(value, str) and value in ("linear", "trees", "network")
        if not (is_named or (hasattr(value, "fit") and hasattr(value, "predict"))):
            raise ValueError("should be 'linear', 'trees', 'network', or have the methods fit and predict")
        return value


def make_regressor(settings: RegressorSettings, rng: np.random.Generator) -> Regressor:
    """A new regressor. A user's object is copied, and seeded from `rng` if its `random_state` is unset."""
    choice = settings.regressor
    if not isinstance(choice, str):
        own = choice() if isinstance(choice, type) else copy.deepcopy(choice)
        if hasattr(own, "get_params") and hasattr(own, "set_params"):
            unset = [key for key, value in own.get_params().items() if key.endswith("random_state") and value is None]
            own.set_params(**{key: int(rng.integers(2**32)) for key in unset})
        return own
    if choice == "linear":
        return LinearRegressor()
    if choice == "trees":
        return ExtraTrees(settings.num_trees, rng, settings.threads)
    return NetworkRegressor(
        settings.hidden_units,
        rng,
        alpha=settings.alpha,
        batch_size=settings.batch_size,
        updates=settings.updates,
        error_clip=settings.error_clip,
        compiled=settings.compile_network,
    )
