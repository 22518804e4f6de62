"""Name a breach of the contract. The loop checks little as it goes; when it fails, what it held is examined here."""

import inspect
import traceback
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from rlglue.errors import CompileError, ContractError, RLGlueError
from rlglue.pairing import spec_of
from rlglue.protocols import Agent, Environment
from rlglue.spec import Spec

_ARGUMENTS = {
    "agent_init": ("agent_info",),
    "agent_start": ("observation",),
    "agent_step": ("reward", "observation"),
    "agent_end": ("reward",),
    "env_init": ("env_info",),
    "env_start": (),
    "env_step": ("action",),
}


def check_first_observation(observation: Any) -> None:
    """Refuse what Gymnasium's `reset` returns."""
    if type(observation) is tuple and len(observation) == 2 and isinstance(observation[1], dict):
        raise ContractError(
            "env_start returned (observation, info), as Gymnasium's reset does. Return the observation alone, "
            "and from env_step return (reward, observation, terminal) in place of Gymnasium's five values."
        )


def wrong_outcome(count: int | None) -> ContractError:
    """The error for an `env_step` that returned `count` values, or with None no tuple at all."""
    what = "no tuple" if count is None else f"{count} values"
    message = f"env_step returned {what}, but must return (reward, observation, terminal)."
    if count == 5:
        message += (
            " Gymnasium's five values (observation, reward, terminated, truncated, info) do not fit: "
            "put the reward first, and cut an episode off with `self.truncated = True`."
        )
    return ContractError(message)


def raise_breach(error: Exception, environment: Environment, agent: Agent) -> None:
    """Raise a `ContractError` if a breach explains this error. Otherwise just return."""
    if isinstance(error, RLGlueError) and not isinstance(error, CompileError):  # a wrong kind of value may not compile
        return
    for name, arguments in _ARGUMENTS.items():
        side = agent if name.startswith("agent") else environment
        try:
            inspect.signature(getattr(side, name)).bind(*arguments)
        except TypeError:
            if isinstance(error, TypeError):
                wanted = ", ".join(("self", *arguments))
                raise ContractError(f"{type(side).__name__}.{name} must take ({wanted}).") from None
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__") in ("rlglue.loop", "rlglue.rl_glue"):
            _examine(frame.f_locals, environment)
    _examine_use_of_real_action(error, environment)


def _examine(variables: Mapping[str, Any], environment: Environment) -> None:
    spec = spec_of(environment)
    if "outcome" in variables:
        outcome = variables["outcome"]
        if not isinstance(outcome, tuple | list) or len(outcome) != 3:
            raise wrong_outcome(len(outcome) if isinstance(outcome, tuple | list) else None) from None
        if not is_number(outcome[0]):
            order = "(reward, observation, terminal), in that order"
            raise ContractError(f"env_step returned the reward {outcome[0]!r}. It must return {order}.") from None
    if spec and "action" in variables and not has_form_of_action(variables["action"], spec):
        raise ContractError(f"The agent chose action {variables['action']!r}, but {actions_of(spec)}.") from None
    if spec and "observation" in variables:
        observation = variables["observation"]
        if spec.num_states and not is_number(observation):
            raise ContractError(f"The observation {observation!r} is no state index: {states_of(spec)}.") from None
        if spec.low and not hasattr(observation, "__len__"):
            raise ContractError(f"The observation {observation!r} is no vector, as the spec promises.") from None


def _examine_use_of_real_action(error: Exception, environment: Environment) -> None:
    """Explain an `env_step` that takes a float for an array, or an array for a float."""
    spec = spec_of(environment)
    is_in_step = any(frame.f_code.co_name == "env_step" for frame, _ in traceback.walk_tb(error.__traceback__))
    if is_in_step and spec and len(spec.action_low) == 1 and isinstance(error, TypeError | ValueError):
        error.add_note(
            "env_step gets a real action in the form of the spec's bounds: a float for action_low=-1, and an "
            f"array for action_low=(-1,). Here it is {'a float' if spec.scalar_action else 'an array'}."
        )


def states_of(spec: Spec) -> str:
    """A clause that says what discrete states are."""
    return f"with num_states={spec.num_states}, each state is one number from 0, such as row * width + column"


def actions_of(spec: Spec) -> str:
    """A clause that says what the actions are."""
    if not spec.action_low:
        return f"the actions are the integers 0 to {spec.num_actions - 1}"
    count = len(spec.action_low)
    return "an action is a real number" if count == 1 else f"an action is an array of {count} real numbers"


def has_form_of_action(action: Any, spec: Spec) -> bool:
    """Whether a value is as many numbers as an action has, whatever their size."""
    if not spec.action_low:
        return is_number(action)
    entries = np.array(action, object).ravel()
    return len(entries) == len(spec.action_low) and all(map(is_number, entries))


def is_number(value: Any) -> bool:
    """Whether a value will do as a reward, an action or a state index."""
    return isinstance(value, Real | np.bool_) or (isinstance(value, np.ndarray) and not value.ndim)
