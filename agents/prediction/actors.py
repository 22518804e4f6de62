"""Following a given policy, with importance ratios: Sutton and Barto, 2nd edition, section 5.5.

An actor draws A from the behaviour b, and returns it with ρ = π(A | S) / b(A | S). On-policy, b = π and ρ = 1.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from pydantic import Field, SkipValidation

from agents.features.table import state_index
from agents.policies.softmax import sample
from rlglue import ContractError, Fixed, SettingsError, compiled
from rlglue.model import policy_table
from rlglue.settings import DiscountSettings


class PolicySettings(DiscountSettings):
    policy: SkipValidation[Any] = Field(
        None,
        description="The policy to evaluate: for each state an action or a row of chances, or a function from an "
        "observation to either. By default uniform.",
    )


class OffPolicySettings(PolicySettings):
    behaviour: SkipValidation[Any] = Field(None, description="The policy to follow, in the same forms; else `policy`.")


@compiled(checked=False)
class TableActor:
    """For discrete states. `thresholds` holds the running sums of b(· | s), and `ratios` holds ρ."""

    def __init__(self, thresholds: np.ndarray, ratios: np.ndarray, rng: np.random.Generator) -> None:
        self.thresholds, self.ratios, self.rng = thresholds, ratios, rng
        self.num_actions = Fixed(ratios.shape[1])

    def choose(self, observation: int) -> tuple[int, float]:
        """A and ρ."""
        state, action = state_index(observation, len(self.ratios)), 0
        if self.num_actions > 1:
            drawn = self.rng.random()
            for passed in range(self.num_actions - 1):
                action += int(drawn >= self.thresholds[state, passed])
        return action, float(self.ratios[state, action])


@compiled(checked=False)
class FunctionActor:
    """For vector observations. A policy is a function that returns an action or a row of chances, or None."""

    def __init__(
        self, policy: Callable | None, behaviour: Callable | None, num_actions: int, rng: np.random.Generator
    ) -> None:
        self.policy, self.behaviour, self.num_actions, self.rng = policy, behaviour, num_actions, rng
        self.pi, self.b = np.full(num_actions, 1 / num_actions), np.zeros(num_actions)

    def choose(self, observation: Any) -> tuple[int, float]:
        """A and ρ."""
        if self.policy is not None:
            _write_chances(self.policy(observation), self.pi)
        if self.behaviour is None:
            return sample(self.pi, self.num_actions, self.rng), 1.0
        _write_chances(self.behaviour(observation), self.b)
        for action in range(self.num_actions):
            if self.pi[action] > 0 and self.b[action] == 0:
                raise SettingsError(f"The policy may take action {action} where the behaviour never does.")
        action = sample(self.b, self.num_actions, self.rng)
        return action, float(self.pi[action] / self.b[action])


def _write_chances(choice: Any, chances: np.ndarray) -> None:
    total = 0.0
    for action in range(len(chances)):
        if isinstance(choice, (list, tuple, np.ndarray)):
            chances[action] = choice[action] if len(choice) == len(chances) and choice[action] >= 0 else np.nan
        else:
            chances[action] = 1.0 if choice == action else 0.0
        total += chances[action]
    if not abs(total - 1) < 1e-5:
        raise ContractError(f"A policy must return an action below {len(chances)}, or as many chances that sum to 1.")


def make_actor(settings: PolicySettings, agent: object, rng: np.random.Generator) -> TableActor | FunctionActor:
    """The actor for the settings `policy` and, if there is one, `behaviour`."""
    spec, policy, behaviour = settings.environment(agent), settings.policy, getattr(settings, "behaviour", None)
    if spec.num_states is None:
        if not all(given is None or callable(given) for given in (policy, behaviour)):
            raise SettingsError(f"{type(agent).__name__}: with vector observations, a policy must be a function.")
        return FunctionActor(policy, behaviour, spec.num_actions, rng)
    if policy is None and behaviour is None and spec.legal_actions is None:
        return TableActor(*_uniform_tables(spec.num_states, spec.num_actions), rng)
    legal = np.ones((spec.num_states, spec.num_actions), bool) if spec.legal_actions is None else spec.legal_actions
    pi = policy_table(policy, np.array(legal))
    return TableActor(*_tables(pi, pi if behaviour is None else policy_table(behaviour, np.array(legal))), rng)


@functools.lru_cache(8)  # every run asks
def _uniform_tables(num_states: int, num_actions: int) -> tuple[np.ndarray, np.ndarray]:
    uniform = np.full((num_states, num_actions), 1 / num_actions)
    return _tables(uniform, uniform)


def _tables(pi: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if (is_missed := (pi > 0) & (b == 0)).any():
        state, action = np.argwhere(is_missed)[0]
        raise SettingsError(f"In state {state} the policy may take action {action}, but the behaviour never does.")
    sums = b.cumsum(axis=1)
    thresholds = np.where(sums < sums[:, -1:], sums, np.inf)  # so that rounding never picks an impossible action
    ratios = np.divide(pi, b, out=np.zeros_like(pi), where=b > 0)
    thresholds.flags.writeable = ratios.flags.writeable = False
    return thresholds, ratios
