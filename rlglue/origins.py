"""The settings with which an agent was initialised, remembered beside it, so that a saved agent can name them."""

import weakref
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from rlglue.errors import SettingsError
from rlglue.marks import is_in_our_packages
from rlglue.pairing import spec_of
from rlglue.spec import Spec

LOST = object()  # stands for a setting that could not be saved


class Origin(NamedTuple):
    """Where an agent was trained. `environment` is the name of a class, and `seeds` are its run's, if known.

    Attributes:
        is_users_environment: Whether the class is the user's own. It may have the name of a built-in one.
        earlier_stages: How many times the agent was saved and then trained further.
    """

    agent_info: Mapping[str, Any]
    environment: str
    env_info: Mapping[str, Any]
    spec: Spec | None
    seeds: Any = None
    is_users_environment: bool = False
    earlier_stages: int = 0

    @classmethod
    def of(
        cls, agent_info: Mapping[str, Any], environment: Any, env_info: Mapping[str, Any], seeds: Any = None
    ) -> Origin:
        """The origin of an agent on this initialised environment."""
        kind = type(environment)
        is_users = not is_in_our_packages(kind.__module__)
        return cls(dict(agent_info), kind.__name__, dict(env_info), spec_of(environment), seeds, is_users)

    @property
    def has_agent_info(self) -> bool:
        return all(value is not LOST for value in self.agent_info.values())


_ORIGINS: dict[int, Origin] = {}  # by id, since an agent need not be hashable


def note_origin(agent: object, origin: Origin) -> None:
    with suppress(TypeError):  # a class with __slots__ may allow no weak reference
        if id(agent) not in _ORIGINS:
            weakref.finalize(agent, _ORIGINS.pop, id(agent), None)
        _ORIGINS[id(agent)] = origin


def origin_of(agent: object) -> Origin | None:
    """None for an agent that was initialised by hand."""
    return _ORIGINS.get(id(agent))


def require_same_shape(agent: object, environment: object, spec: Spec | None) -> None:
    """Refuse an environment whose observations or actions are not of the kind that the agent was trained on."""
    origin = origin_of(agent)
    if origin and origin.spec and spec and _shape(origin.spec) != _shape(spec):
        raise SettingsError(
            f"This {type(agent).__name__} was trained on {origin.environment}, with {_shape(origin.spec)}. "
            f"It does not fit {type(environment).__name__}, which has {_shape(spec)}."
        )


def _shape(spec: Spec) -> str:
    observations = f"{spec.num_states} states" if spec.num_states else f"observations of length {len(spec.low)}"
    actions = f"{spec.num_actions} actions" if spec.num_actions else f"real actions of length {len(spec.action_low)}"
    return f"{observations} and {actions}"
