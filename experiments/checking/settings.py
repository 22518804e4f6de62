"""Learn which settings an agent reads, and under which names."""

from collections.abc import Mapping
from typing import Any

from experiments.harness.execution.watched import Watched

# The settings that probes vary, each with the names that it goes by.
KNOBS = {
    "step_size": ("alpha", "step_size", "stepsize", "learning_rate", "lr", "optimizer_config.step_size"),
    "discount": ("gamma", "discount", "discount_factor"),
    "epsilon": ("epsilon", "eps"),
    "trace_decay": ("lambda_", "lambda", "lam", "lamda", "lambd", "lmbda", "trace_decay"),
    "planning": ("planning_steps", "num_planning_steps"),
    "initial_weights": ("initial_weights",),
}
_USUAL = {"step_size": 0.1, "discount": 0.9, "epsilon": 0.1, "trace_decay": 0.9, "planning": 5, "initial_weights": 0.0}
# What an agent gets when it has no default of its own, as those of the course often do not.
STAND_INS = {name: _USUAL[knob] for knob, names in KNOBS.items() for name in names} | {
    "kappa": 0.001,
    "num_tilings": 8,
    "num_tiles": 8,
    "iht_size": 4096,
}


class Asked(Watched):
    """Settings that supply the usual ones that are required, and note in `unanswered` those that came out as None."""

    def __init__(self, info: Mapping[str, Any], read: set[str], unanswered: set[str]) -> None:
        super().__init__(info, read)
        self.unanswered = unanswered

    def __missing__(self, key: str) -> Any:
        return STAND_INS[key]

    def __contains__(self, key: Any) -> bool:
        self.read.add(key)
        return super().__contains__(key)

    def get(self, key: str, default: Any = None) -> Any:
        value = super().get(key, STAND_INS.get(key) if default is None else default)
        if value is None:
            self.unanswered.add(key)
        return value

    def __reduce__(self) -> Any:
        return Asked, (dict(self), self.read, self.unanswered)


def flattened(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings, with those of nested dicts also under keys such as "optimizer_config.step_size"."""
    nested = {key: group for key, group in settings.items() if isinstance(group, Mapping)}
    return {**settings, **{f"{key}.{inner}": value for key, group in nested.items() for inner, value in group.items()}}


def declared(cls: type) -> set[str]:
    """The keys of a class's settings model, if it has one."""
    fields = getattr(getattr(cls, "Settings", None), "model_fields", {})
    inner = {f"{key}.{name}" for key, field in fields.items() for name in getattr(field.annotation, "model_fields", ())}
    return {*fields, *inner}
