"""The error of a prediction agent's values: Sutton and Barto, 2nd edition, section 9.2."""

import functools
import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from experiments.harness.plan import Measure, RunStart
from rlglue import ContractError, Model, SettingsError, compiled
from rlglue.pairing import spec_of


@compiled(checked=False)
class ValueGap:
    """√ Σ_s μ(s) [v_π(s) − v(s)]²   (the root of equation 9.1)"""

    def __init__(self, states: np.ndarray, mu: np.ndarray, truth: np.ndarray) -> None:
        self.states, self.mu, self.truth = states, mu, truth

    def __call__(self, agent: Any, environment: Any) -> float:
        total = 0.0
        for i in range(len(self.states)):
            error = self.truth[i] - agent.state_value(int(self.states[i]))
            total += self.mu[i] * error * error
        return math.sqrt(total)


class RMSVE(Measure):
    """The root mean squared error of `agent.state_value` against the true values, from before any learning on.

    The truth comes from `environment.model()`, for the agent's `policy` and `gamma`.

    Args:
        weighting: "on_policy" weights each state by the time spent in it, which off-policy is the behaviour's.
            "uniform" weights alike all states that are not terminal.
        states: Count only these.
    """

    weighting: str
    states: tuple[int, ...] | None

    def __init__(
        self,
        weighting: Literal["on_policy", "uniform"] = "on_policy",
        *,
        every: Literal["episode", "run"] | int = "episode",
        states: Sequence[int] | None = None,
    ) -> None:
        if weighting not in ("on_policy", "uniform"):
            raise SettingsError(f'RMSVE: weighting is "on_policy" or "uniform", not {weighting!r}.')
        super().__init__(ValueGap, every, lower_is_better=True, from_start=True, bounds=(0, None))  # type: ignore[arg-type]
        vars(self).update(weighting=weighting, states=None if states is None else tuple(map(int, states)))

    @property
    def settings(self) -> dict[str, Any]:
        return {"class": "RMSVE", "weighting": self.weighting, "states": self.states}

    def for_run(self, start: RunStart) -> ValueGap:
        plan, environment, agent = start.plan, start.environment, start.agent
        for side, method in ((environment, "model"), (agent, "state_value")):
            if not callable(getattr(side, method, None)):
                raise ContractError(f"RMSVE needs the method {method}, which {type(side).__name__} lacks.")
        model, spec = environment.model(), spec_of(environment)
        if not isinstance(model, Model):
            raise ContractError(f"{type(environment).__name__}.model() must return a Model, not {model!r:.60}.")
        discounts = (getattr(agent, "gamma", None), getattr(agent, "discount", None), spec and spec.discount, 1.0)
        gamma = next(float(discount) for discount in discounts if discount is not None)
        policies = (_hashable(plan.agent_info.get(key), model) for key in ("policy", "behaviour"))
        return ValueGap(*_weights_and_truth(model, *policies, gamma, self.weighting, self.states))


def _hashable(policy: Any, model: Model) -> tuple[Any, ...] | None:
    if policy is None:
        return None
    table = np.asarray(model.policy_table(policy) if callable(policy) else policy, float)
    return table.shape, table.tobytes()


@functools.lru_cache(8)
def _weights_and_truth(
    model: Model, policy: Any, behaviour: Any, gamma: float, weighting: str, chosen: tuple[int, ...] | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    policy, behaviour = (given and np.frombuffer(given[1]).reshape(given[0]) for given in (policy, behaviour or policy))
    mu = model.state_distribution(behaviour) if weighting == "on_policy" else model.legal_actions.any(axis=1) * 1.0
    if chosen is not None:
        mu *= np.isin(np.arange(model.num_states), chosen)
    states, truth = np.flatnonzero(mu > 0), model.state_values(policy, gamma)
    if not len(states) or (chosen and not 0 <= min(chosen) <= max(chosen) < model.num_states):
        raise SettingsError(f"RMSVE: states must lie from 0 to {model.num_states - 1}, and some must have weight.")
    if np.isnan(truth[states]).any():
        endless = states[np.isnan(truth[states])][0]
        raise SettingsError(f"RMSVE: from state {endless} the policy may never end, so it needs a gamma below 1.")
    return states, mu[states] / mu[states].sum(), truth[states]
