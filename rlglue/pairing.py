"""Introduce an agent to an environment, and choose how each is called."""

import difflib
import functools
import inspect
from collections.abc import Callable
from typing import Any

from rlglue.agent import BaseAgent
from rlglue.environment import BaseEnvironment
from rlglue.errors import ContractError, SettingsError
from rlglue.fingerprint import reach
from rlglue.marks import is_compiled
from rlglue.protocols import Agent, Environment
from rlglue.spec import Spec

AGENT_METHODS = ("agent_start", "agent_step", "agent_end", "agent_truncate")
ENVIRONMENT_METHODS = ("env_start", "env_step")
_STATE_NAMES = ("s", "state", "next_state", "obs", "observation")


def _do_nothing(*arguments: Any) -> None:
    """Stands in for a method that a class without our base class leaves out."""


@functools.lru_cache(64)
def _check_class(cls: Any, base: type) -> None:
    """Refuse a constructor that needs arguments, and slips that would go unnoticed, as a misspelt method does."""
    try:
        inspect.signature(cls).bind()
    except TypeError:
        raise ContractError(
            f"{cls.__name__} is built with no arguments. Read its settings from the dict that its init method gets."
        ) from None
    methods = [name for name in dir(cls) if not name.startswith("_") and callable(getattr(cls, name, None))]
    unwritten = [
        name for name, default in vars(base).items() if callable(default) and getattr(cls, name, default) is default
    ]
    for name in set(methods) - vars(base).keys():
        if meant := difflib.get_close_matches(name.lower(), unwritten, n=1, cutoff=0.88):
            raise ContractError(f"{cls.__name__}.{name} would never be called. Did you mean {meant[0]}?")
    if code := getattr(getattr(cls, "agent_step", None), "__code__", None):
        names = code.co_varnames[1 : code.co_argcount]
        if len(names) == 2 and names[0] in _STATE_NAMES and names[1] in ("reward", "r"):
            raise ContractError(
                f"{cls.__name__}.agent_step takes (self, {', '.join(names)}), but it is given the reward first. "
                f"Write (self, {names[1]}, {names[0]})."
            )


def create[SomeEnvironment: Environment, SomeAgent: Agent](
    environment_class: Callable[[], SomeEnvironment], agent_class: Callable[[], SomeAgent]
) -> tuple[SomeEnvironment, SomeAgent]:
    """Build the environment, then the agent."""
    if hasattr(environment_class, "agent_start") and hasattr(agent_class, "env_step"):
        raise ContractError("The environment comes first, then the agent: these two are swapped.")
    pair: list[Any] = []
    for cls, base, needed in (
        (environment_class, BaseEnvironment, "env_step"),
        (agent_class, BaseAgent, "agent_start"),
    ):
        if not callable(cls):
            raise ContractError(f"Pass the class itself, as in {type(cls).__name__}, not an instance or a name.")
        _check_class(cls, base)
        side = cls()
        if not isinstance(side, base):
            if not hasattr(side, needed):
                raise ContractError(f"{type(side).__name__} has no method {needed}, so it is no {base.__name__}.")
            for name, default in vars(base).items():
                if not name.startswith("_") and not hasattr(side, name):
                    setattr(side, name, _do_nothing if callable(default) else default)
        pair.append(side)
    return pair[0], pair[1]


def spec_of(environment: Environment) -> Spec | None:
    """The environment's self-description, which course environments lack."""
    spec = getattr(environment, "spec", None)
    return spec if isinstance(spec, Spec) else None


def with_spec(agent_info: dict[str, Any], environment: Environment, agent: type | None = None) -> dict[str, Any]:
    """The agent's settings with the initialised environment's description. The caller's dict is left alone."""
    spec = spec_of(environment)
    if spec is None:
        return agent_info
    facts = {"num_actions": spec.num_actions} if spec.num_actions else {}
    if spec.action_low and agent and "num_actions" not in agent_info and _counts_on_discrete_actions(agent):
        raise SettingsError(
            f"{agent.__name__} reads num_actions, but the actions of {type(environment).__name__} are real numbers. "
            'Their range is action_low to action_high of agent_info["spec"].'
        )
    if spec.num_states is not None:
        facts["num_states"] = spec.num_states
    for key, fact in facts.items():
        for given in (agent_info.get(key), getattr(agent_info.get("spec"), key, None)):
            if given is not None and given != fact:
                raise SettingsError(f"The agent is given {key}={given}, but {type(environment).__name__} has {fact}.")
    return {"spec": spec, **agent_info, **facts}


def reads_action_range(agent: type) -> bool:
    """Whether the class's code mentions the range of real-valued actions."""
    found = reach(agent)
    return not {"action_low", "action_high"}.isdisjoint(found.names | found.strings)


def _counts_on_discrete_actions(agent: type) -> bool:
    """A class with a settings model gives its own reason."""
    return not hasattr(agent, "Settings") and "num_actions" in reach(agent).strings and not reads_action_range(agent)


def callable_side(side: Any, methods: tuple[str, ...], compiled: bool, *, by_hand: bool = False) -> Any:
    """The object itself, or for a `@compiled` class a stand-in whose methods run as machine code."""
    if not (compiled and is_compiled(type(side))):
        return side
    from rlglue.compiler.stand_in import StandIn  # a lazy import would lead fingerprints through the whole compiler

    return StandIn(side, methods, by_hand)
