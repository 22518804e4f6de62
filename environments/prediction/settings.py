"""The settings of `PredictionTargets`."""

from collections.abc import Callable, Collection
from inspect import signature
from types import FunctionType
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from environments.prediction.reconstruction import CONSTANTS, KINDS, PROBLEMS
from environments.prediction.rewards import REWARDS
from environments.prediction.targets import LARGEST, Target
from rlglue.errors import suggestion
from rlglue.settings import Settings

MAX_TARGETS, MAX_WINDOW = 256, 10_000


def _assumed(name: str, description: str, **limits: Any) -> Any:
    return Field(CONSTANTS[name].value, description=description, **limits)


def _one_of(name: Any, known: Collection[str], what: str) -> str:
    if not isinstance(name, str) or name not in known:
        raise ValueError(f"{what}.{suggestion(str(name), known)} Choose from {', '.join(known)}")
    return name


def _row(row: Any) -> Target:
    if isinstance(row, str):
        return KINDS[_one_of(row, KINDS, f"holds {row!r}, which is no kind of target")].value
    try:
        return Target.model_validate(row)
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f"{key}: " for key in fault["loc"])
        fields = ", ".join(Target.model_fields)
        raise ValueError(f"has a faulty row ({place}{fault['msg']}). A row is a kind, or a dict of {fields}") from None


class PredictionSettings(Settings):
    problem: str = Field("drifter_distractor", description=f"A built-in table of targets: {', '.join(PROBLEMS)}.")
    targets: tuple[Target, ...] | None = Field(None, description="A table of your own: a kind or a dict a target.")
    later_targets: tuple[Target, ...] | None = Field(None, description="The table after the switch.")
    drifter_variance: float = _assumed("drifter_variance", "ξ² of a built-in problem's drifters.", ge=0, le=LARGEST)
    switch_step: int = _assumed("switch_step", "Steps before the switch, if there is one.", ge=1, le=2**62)
    bound: float = _assumed("bound", "Means stay within ± this.", gt=0, le=LARGEST)
    root_each_step: bool = _assumed("root_each_step", "Take the RMSE's root before the average over time, not after.")

    learner: Literal["fixed", "autostep"] = Field("autostep", description="How the learners set their step sizes.")
    step_size: float = Field(0.25, gt=0, le=1, description="Fixed: α of every learner.")
    meta_step_size: float = Field(0.1, ge=0, le=10, description="Autostep: κ.")
    initial_step_size: float = _assumed("initial_step_size", "Autostep: the first α.", gt=0, le=1)
    max_step_size: float = _assumed("max_step_size", "Autostep: the cap on α.", gt=0, le=1)
    normaliser_time: float = _assumed("normaliser_time", "Autostep: τ.", ge=1)
    initial_normaliser: float = _assumed("initial_normaliser", "Autostep: the first n.", ge=0)

    reward: str | Callable[..., float] = Field(
        "weight_change", description=f"A function of (update, memory), or one of {', '.join(REWARDS)}."
    )
    beta: float = Field(0.01, ge=1e-12, le=1, description="Rewards: rate of the exponential averages.")
    unbiased_averages: bool = _assumed("unbiased_averages", "Rewards: correct those averages for starting at 0.")
    window: int = Field(10, ge=1, le=MAX_WINDOW, description="Error Derivative: updates in a window.")
    lag: int = Field(10, ge=1, le=MAX_WINDOW, description="Error Derivative: updates between its two windows.")
    variance_floor: float = _assumed("variance_floor", "Bayesian Surprise: a belief's least variance.", ge=1e-12)
    deviation_offset: float = _assumed("deviation_offset", "Unexpected Demon Error: c, its first divisor.", ge=1e-12)

    @field_validator("problem")
    @classmethod
    def _known_problem(cls, name: str) -> str:
        return _one_of(name, PROBLEMS, "is no problem")

    @field_validator("reward", mode="before")
    @classmethod
    def _known_reward(cls, reward: Any) -> Any:
        if not isinstance(reward, FunctionType):
            return _one_of(reward, REWARDS, "is neither a plain function nor a built-in reward")
        try:
            signature(reward).bind("update", "memory")
        except TypeError:
            raise ValueError("should take two arguments, (update, memory)") from None
        return reward

    @field_validator("targets", "later_targets", mode="before")
    @classmethod
    def _table(cls, rows: Any) -> Any:
        if rows is not None and not (isinstance(rows, list | tuple) and 1 <= len(rows) <= MAX_TARGETS):
            raise ValueError(f"should be a list of 1 to {MAX_TARGETS} targets")
        return rows and tuple(map(_row, rows))

    @model_validator(mode="after")
    def _one_table(self) -> Self:
        if self.targets and "problem" in self.model_fields_set:
            raise ValueError("give either problem or targets, not both")
        if self.targets and "drifter_variance" in self.model_fields_set:
            raise ValueError("drifter_variance is for the built-in problems. Give your own targets a drift_variance")
        if self.later_targets and len(self.later_targets) != (count := len(self.phases()[0])):
            raise ValueError(f"later_targets needs a row for each of the {count} targets")
        return self

    def phases(self) -> list[tuple[Target, ...]]:
        """The table of targets, and the one after the switch if there is one."""
        if self.targets:
            phases = [self.targets]
        else:
            drifter = KINDS["drifter"].value.model_copy(update={"drift_variance": self.drifter_variance})
            tables = PROBLEMS[self.problem].phases
            phases = [tuple(drifter if kind == "drifter" else _row(kind) for kind in table) for table in tables]
        return [phases[0], self.later_targets] if self.later_targets else phases
