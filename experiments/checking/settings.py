"""Learn which settings an agent reads, and under which names."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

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
_ADAM = {"step_size": 0.01, "beta_m": 0.9, "beta_v": 0.999, "epsilon": 1e-8}
_COURSE: dict[str, Any] = _ADAM | {
    **{"step_size": 0.1, "alpha": 0.1, "epsilon": 0.1, "gamma": 0.9, "discount": 0.9, "discount_factor": 0.9},
    **{"planning_steps": 5, "kappa": 0.001, "num_tilings": 8, "num_tiles": 8, "iht_size": 4096, "initial_value": 0.0},
    **{"actor_step_size": 0.25, "critic_step_size": 0.5, "avg_reward_step_size": 0.02, "tau": 0.1},
    **{"num_hidden_layer": 1, "num_hidden_units": 16},
    **{"replay_buffer_size": 500, "minibatch_sz": 8, "num_replay_updates_per_step": 2},
}
# What an agent gets for a setting that nobody gave. Those that depend on the problem are in `Asked.stand_in`.
STAND_INS = {name: _USUAL[knob] for knob, names in KNOBS.items() for name in names} | _COURSE
WALK_STAND_INS = {"num_states": 500, "start_state": 250, "left_terminal_state": 0, "right_terminal_state": 501}
_GROUPS = ("network_config", "optimizer_config")


class Asked(Watched):
    """Settings that supply the usual ones that are missing, and note in `unanswered` those that came out as None."""

    def __init__(self, info: Mapping[str, Any], read: set[str], unanswered: set[str]) -> None:
        super().__init__(info, read)
        self.unanswered = unanswered

    def stand_in(self, key: str) -> Any:
        """One that fits the problem's size, or None."""
        given = dict(self.items())
        states, actions = given.get("num_states", 48), given.get("num_actions", 4)
        inputs = len(getattr(given.get("spec"), "low", ())) or 8
        if key == "policy":
            return np.full((states, actions), 1 / actions)
        if key == "network_config":
            self.read.add("num_actions")
            return {"state_dim": inputs, "num_hidden_units": 16, "num_actions": actions, "seed": given.get("seed")}
        if key == "optimizer_config":
            self.read.add("optimizer_config.step_size")
            return dict(_ADAM)
        sizes = {"num_groups": states if states % 10 else 10, "state_dim": inputs, "input_dim": inputs}
        return (STAND_INS | sizes).get(key)

    def __missing__(self, key: str) -> Any:
        if (value := self.stand_in(key)) is None:
            raise KeyError(key)
        return value

    def __getitem__(self, key: str) -> Any:
        value = super().__getitem__(key)
        return self.stand_in(key) | value if key in _GROUPS and isinstance(value, dict) else value

    def __contains__(self, key: Any) -> bool:
        self.read.add(key)
        return super().__contains__(key)

    def get(self, key: str, default: Any = None) -> Any:
        usual = None if key in self else self.stand_in(key)
        is_supplied = key in self or (usual is not None and _gives_way(key, default, usual))
        if (value := self[key] if is_supplied else default) is None:
            self.unanswered.add(key)
        return value

    def __reduce__(self) -> Any:
        return Asked, (dict(self), self.read, self.unanswered)


def _gives_way(key: str, default: Any, usual: Any) -> bool:
    """A default such as ε = 0 or γ = 1 would hide faults. But a network may need its small step, or its own sizes."""
    if default is None or (isinstance(default, dict | list | tuple) and not default):
        return True
    if key not in _COURSE or not isinstance(default, Real) or key in ("initial_value", "kappa"):
        return False
    is_step_size = key == "alpha" or key.endswith("step_size")
    return not default or key in KNOBS["discount"] + KNOBS["epsilon"] or (is_step_size and default > usual)


def flattened(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings, with those of nested dicts also under keys such as "optimizer_config.step_size"."""
    nested = {key: group for key, group in settings.items() if isinstance(group, Mapping)}
    return {**settings, **{f"{key}.{inner}": value for key, group in nested.items() for inner, value in group.items()}}


def declared(cls: type) -> set[str]:
    """The keys of a class's settings model, if it has one."""
    fields = getattr(getattr(cls, "Settings", None), "model_fields", {})
    inner = {f"{key}.{name}" for key, field in fields.items() for name in getattr(field.annotation, "model_fields", ())}
    return {*fields, *inner}
