"""The error of a prediction agent's values: Sutton and Barto, 2nd edition, section 9.2."""

import functools
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from experiments.harness.plan import Measure, RunStart
from rlglue import ContractError, Model, SettingsError, Spec, compiled
from rlglue.breaches import is_number
from rlglue.fingerprint import attributes_of, outer_names, reach
from rlglue.origins import LOST, origin_of
from rlglue.pairing import spec_of

DISCOUNT_NAMES = ("gamma", "discount", "discount_factor", "γ")  # the course uses the first three
FEW_FEATURES = 64


@compiled(checked=False)
class ValueGap:
    """√ Σ_s μ(s) [v_π(s) − v(s)]²   (the root of equation 9.1)"""

    def __init__(self, states: np.ndarray, mu: np.ndarray, truth: np.ndarray) -> None:
        self.states, self.mu, self.truth = states, mu, truth

    def __call__(self, agent: Any, environment: Any) -> float:
        total = 0.0
        for i in range(len(self.states)):
            error = self.truth[i] - _single(agent.state_value(int(self.states[i])))
            total += self.mu[i] * error * error
        return math.sqrt(total)


def _single(value: Any) -> Any:
    """A network often returns its one number in an array."""
    if value is None or (isinstance(value, np.ndarray) and value.size != 1):
        raise ContractError("RMSVE needs state_value to return one number.")
    return value.sum() if isinstance(value, np.ndarray) else value


@compiled(checked=False)
class LinearValueGap:
    """The same for values X w, at a cost that does not grow with the states: ‖R (w, −1)‖, where Q R = √μ (X, v_π)."""

    def __init__(self, features: np.ndarray, mu: np.ndarray, truth: np.ndarray) -> None:
        self.r = np.ascontiguousarray(np.linalg.qr(np.sqrt(mu)[:, None] * np.column_stack([features, truth]), "r"))

    def __call__(self, agent: Any, environment: Any) -> float:
        total, size = 0.0, self.r.shape[1] - 1
        for row in range(len(self.r)):
            error = self.r[row, size]
            for i in range(row, size):
                error -= self.r[row, i] * agent.weights[i]
            total += error * error
        return math.sqrt(total)


class RMSVE(Measure):
    """The root mean squared error of `agent.state_value` against the true values, from before any learning on.

    The truth comes from `environment.model()`, for the agent's `policy` and `gamma`.

    Args:
        weighting: "on_policy" weights each state by the time spent in it, which off-policy is the behaviour's.
            "uniform" weights alike all states that are not terminal.
        states: Count only these.
        true_values: One for each state, in place of the model's. With `weights` or "uniform", no model is needed.
        weights: One for each state, in place of `weighting`. They are scaled to sum to 1.
    """

    weighting: str
    states: tuple[int, ...] | None
    true_values: tuple[float, ...] | None
    weights: tuple[float, ...] | None

    def __init__(
        self,
        weighting: Literal["on_policy", "uniform"] = "on_policy",
        *,
        every: Literal["episode", "run"] | int = "episode",
        states: Sequence[int] | None = None,
        true_values: Any = None,
        weights: Any = None,
    ) -> None:
        if weighting not in ("on_policy", "uniform"):
            raise SettingsError(f'RMSVE: weighting is "on_policy" or "uniform", not {weighting!r}.')
        super().__init__(ValueGap, every, lower_is_better=True, from_start=True, bounds=(0, None))  # type: ignore[arg-type]
        vars(self).update(weighting=weighting, states=None if states is None else tuple(map(int, states)))
        vars(self).update(true_values=_numbers("true_values", true_values), weights=_numbers("weights", weights))
        if self.weights and min(self.weights) < 0:
            raise SettingsError("RMSVE: weights cannot be negative.")

    @property
    def settings(self) -> dict[str, Any]:
        given = {key: getattr(self, key) for key in ("true_values", "weights") if getattr(self, key)}
        return {"class": "RMSVE", "weighting": self.weighting, "states": self.states, **given}

    def for_run(self, start: RunStart) -> ValueGap | LinearValueGap:
        agent = start.agent
        if not callable(getattr(agent, "state_value", None)):
            raise ContractError(f"RMSVE needs the method state_value, which {type(agent).__name__} lacks.")
        mu, truth = self._weights_and_truth(start)
        if len(mu) != len(truth):
            raise SettingsError(f"RMSVE has true values for {len(truth)} states, but weights for {len(mu)}.")
        states = np.flatnonzero(mu)
        if self.states is not None:
            states = np.intersect1d(states, self.states).astype(int)
        if not len(states) or (self.states and not 0 <= min(self.states) <= max(self.states) < len(mu)):
            raise SettingsError(f"RMSVE: states must lie from 0 to {len(mu) - 1}, and some must have weight.")
        mu, truth = mu[states] / mu[states].sum(), truth[states]
        if np.isnan(truth).any():
            endless = states[np.isnan(truth)][0]
            raise SettingsError(f"RMSVE: from state {endless} the policy may never end, so it needs a gamma below 1.")
        features = agent.dense_features() if hasattr(agent, "dense_features") else None
        if features is not None and features.shape[1] <= FEW_FEATURES and states[-1] < len(features):
            return LinearValueGap(features[states], mu, truth)
        return ValueGap(states, mu, truth)

    def _weights_and_truth(self, start: RunStart) -> tuple[np.ndarray, np.ndarray]:
        """For every state."""
        environment, agent = start.environment, start.agent
        is_given = self.true_values and (self.weights or self.weighting == "uniform")
        if not callable(getattr(environment, "model", None)):
            if self.true_values and is_given:
                return np.array(self.weights or [1.0] * len(self.true_values)), np.array(self.true_values)
            raise ContractError(
                f"RMSVE needs the method model, which {type(environment).__name__} lacks. "
                'Or give it true_values, and either weights or weighting="uniform".'
            )
        model, spec = environment.model(), spec_of(environment)
        if not isinstance(model, Model):
            raise ContractError(f"{type(environment).__name__}.model() must return a Model, not {model!r:.60}.")
        discounts = itertools.chain(_discounts(agent, _settings(start)), [spec.discount if spec else None, 1.0])
        gamma = next(float(discount) for discount in discounts if discount is not None)
        policy, behaviour = (_hashable(given, model) for given in ([None, None] if is_given else _policies(start)))
        mu, truth = _from_model(model, policy, behaviour, gamma, self.weighting)
        return np.asarray(self.weights or mu), np.asarray(self.true_values or truth)


def _discounts(agent: Any, settings: Mapping[str, Any]) -> Iterator[float]:
    """What may be the agent's discount, the likeliest first."""
    yield from _discounts_in({name: getattr(agent, name, None) for name in DISCOUNT_NAMES})
    yield from _discounts_in(settings)
    for holder in (agent, *attributes_of(agent).values()):  # such as self.config.gamma
        if isinstance(holder, Mapping):
            yield from _discounts_in(holder)
        elif not isinstance(holder, Spec | Model | np.ndarray):
            yield from _discounts_in({name: getattr(holder, name) for name in dir(holder) if _is_discount(name)})
    for function in reach(type(agent)).functions:  # such as GAMMA, at the top of its file
        yield from _discounts_in(outer_names(function))


def _discounts_in(values: Mapping[Any, Any]) -> Iterator[float]:
    return (float(value) for name, value in values.items() if _is_discount(name) and is_number(value))


def _is_discount(name: Any) -> bool:
    return isinstance(name, str) and name.strip("_").lower() in DISCOUNT_NAMES


def _settings(start: RunStart) -> dict[str, Any]:
    """The agent's. A saved one brings along those that the experiment leaves out."""
    origin = origin_of(start.agent)
    return {**(origin.agent_info if origin else {}), **start.plan.agent_info}


def _policies(start: RunStart) -> list[Any]:
    """The agent's `policy` and `behaviour`."""
    origin, info = origin_of(start.agent), _settings(start)
    policies = [info.get("policy"), info.get("behaviour")]
    is_unknown = start.plan.start_from and not (origin and origin.has_agent_info)
    if is_unknown and (info.get("policy", LOST) is LOST or policies[1] is LOST):
        raise SettingsError(
            'RMSVE: the saved agent has an unknown policy. Give true_values, and either weights or weighting="uniform".'
        )
    return policies


def _numbers(name: str, given: Any) -> tuple[float, ...] | None:
    if given is None:
        return None
    try:
        numbers = np.ravel(given).astype(float)
    except TypeError, ValueError:
        numbers = np.empty(0)
    if not len(numbers) or not np.isfinite(numbers).all():
        raise SettingsError(f"RMSVE: {name} needs a finite number for each state.")
    return tuple(numbers.tolist())


def _hashable(policy: Any, model: Model) -> tuple[Any, ...] | None:
    if policy is None:
        return None
    table = model.policy_table(policy)
    return table.shape, table.tobytes()


@functools.lru_cache(8)
def _from_model(
    model: Model, policy: Any, behaviour: Any, gamma: float, weighting: str
) -> tuple[np.ndarray, np.ndarray]:
    policy, behaviour = (given and np.frombuffer(given[1]).reshape(given[0]) for given in (policy, behaviour or policy))
    mu = model.state_distribution(behaviour) if weighting == "on_policy" else model.legal_actions.any(axis=1) * 1.0
    return np.maximum(mu, 0), model.state_values(policy, gamma)
