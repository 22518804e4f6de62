"""What the functions of dynamic programming are given: a problem, and settings."""

from typing import Any

from pydantic import Field

from rlglue import ContractError, Model, SettingsError
from rlglue.pairing import spec_of
from rlglue.settings import Settings


class SweepSettings(Settings):
    env_info: dict[str, Any] | None = Field(None, description="The settings of an environment given as a class.")
    gamma: float = Field(1.0, ge=0, le=1, description="Discount; by default the environment's, if it has one.")
    theta: float = Field(1e-10, gt=0, description="Stop after a sweep that changes no value by this much.")
    in_place: bool = Field(True, description="Use each new value at once. False keeps two arrays.")
    sweeps: int | None = Field(None, ge=0, description="Make exactly this many sweeps, converged or not.")
    max_sweeps: int | None = Field(None, ge=1, description="Give up with an error after this many sweeps in all.")
    history: bool = Field(False, description="Keep the values after every sweep.")
    compiled: bool = Field(True, description="False runs the sweeps as plain Python.")


class DynamicProgramming:
    """Lends its name to messages about settings."""


def read_problem(problem: Any, given: dict[str, Any]) -> tuple[Model, SweepSettings]:
    """The model of a problem, and the settings with its discount filled in."""
    given = {key: value for key, value in given.items() if value is not None}
    settings = SweepSettings.read(DynamicProgramming(), given)
    environment = problem() if isinstance(problem, type) and hasattr(problem, "model") else problem
    if not isinstance(problem, Model) and not callable(getattr(environment, "model", None)):
        name = getattr(problem, "__name__", type(problem).__name__)
        raise ContractError(f"Dynamic programming needs a Model, or an environment with model(). {name} is neither.")
    if isinstance(problem, type) or vars(environment).keys() == {"reward_obs_term"}:  # not yet initialised
        environment.env_init({"seed": settings.seed or 0} | (settings.env_info or {}))
    elif settings.env_info:
        raise SettingsError("env_info goes with an environment's class. This problem already has its settings.")
    if isinstance(problem, Model):
        if "gamma" not in given:
            raise SettingsError("A Model has no discount. Give gamma, or pass the environment in its place.")
        return problem, settings
    model, spec = environment.model(), spec_of(environment)
    if not isinstance(model, Model):
        raise ContractError(f"{type(environment).__name__}.model() must return a Model, not {model!r:.60}.")
    if "gamma" not in given and spec is not None and spec.discount is not None:
        settings = settings.model_copy(update={"gamma": spec.discount})
    return model, settings
