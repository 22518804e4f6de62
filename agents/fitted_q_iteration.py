"""Fitted Q iteration: Ernst, Geurts and Wehenkel (2005), "Tree-Based Batch Mode Reinforcement Learning"."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
from pydantic import Field

from agents.policies import epsilon_greedy
from agents.regressors import Regressor, RegressorSettings, make_regressor
from rlglue import BaseAgent, ContractError, Diverged, SettingsError
from rlglue.settings import DiscountSettings

MOST_DIMENSIONS = 4  # that the default number of transitions can cover


class FittedQSettings(DiscountSettings, RegressorSettings):
    obeys_legal_actions = False

    gamma: float = Field(0.95, ge=0, le=1, description=DiscountSettings.model_fields["gamma"].description)
    stopping: Literal["bound", "plateau"] = Field("bound", description="The stopping rule.")
    tolerance: float = Field(0.05, gt=0, lt=1, description="Bound: stop once gamma^N is at most this.")
    threshold: float = Field(0.01, gt=0, description="Plateau: the mean change in Q that counts as small.")
    patience: int = Field(5, ge=1, description="Plateau: how many small changes in a row.")
    min_iterations: int = Field(20, ge=1, description="Plateau: never stop before this N.")
    max_iterations: int = Field(200, ge=1, description="Stop at this N under either rule.")
    epsilon: float = Field(0.0, ge=0, le=1, description="Probability of a random action.")
    refit_every: int | None = Field(
        10_000, ge=1, description="Fit anew to all its own transitions after so many more; None only acts."
    )


class FittedQIteration(BaseAgent):
    """Q_N is the regression of r + γ max_a′ Q_{N−1}(s′, a′) on s, with one regressor for each action, from Q_0 = 0.

    `fit` learns from a batch of transitions. As an agent it acts on the latest Q, at random before there is one, and
    fits to its own experience every `refit_every` steps. An action that no transition took keeps the value 0.

    Attributes:
        changes: For N = 1, 2, ..., the mean of |Q_N − Q_{N−1}| over all actions at the live next states.
    """

    Settings = FittedQSettings

    def agent_init(self, agent_info: dict[str, Any]) -> None:
        self.settings = self.Settings.read(self, agent_info)
        self.num_actions = self.settings.environment(self).num_actions
        if self.settings.gamma == 1 and "gamma" not in agent_info:
            raise SettingsError(
                f"{type(self).__name__} looks ahead as far as its discount reaches, and this environment has none. "
                "Set gamma: 0.95 reaches about 60 steps, and 0.99 about 300."
            )
        self.rng, self.fitting_rng = np.random.default_rng(self.settings.seed).spawn(2)
        make_regressor(self.settings, self.fitting_rng)  # one that cannot be made shows now, not at the first fit
        self.regressors: dict[int, Regressor] = {}
        self.changes: list[float] = []
        self.experience: list[tuple[Any, ...]] = []
        self.width = 0

    def fit(self, transitions: Sequence[Any]) -> int:
        """Iterate until the stopping rule fires, and return N. The argument is as for `iterate`."""
        return next(n for n in self.iterate(transitions) if self.has_stopped(self.settings.stopping))

    def iterate(self, transitions: Sequence[Any]) -> Iterator[int]:
        """Compute Q_1, Q_2, ... from (states, actions, rewards, next states, terminal), and yield each N."""
        states, actions, rewards, next_states, terminal = _checked(transitions, self.num_actions)
        rows = {int(action): np.flatnonzero(actions == action) for action in np.unique(actions)}
        inputs, live = {action: states[own] for action, own in rows.items()}, next_states[~terminal]
        regressors = {action: make_regressor(self.settings, self.fitting_rng) for action in rows}
        next_q, self.changes = np.zeros((self.num_actions, len(live))), []
        while True:
            targets = rewards.copy()  # a terminal state is worth nothing
            targets[~terminal] += self.settings.gamma * next_q.max(axis=0)
            for action, regressor in regressors.items():
                regressor.fit(inputs[action], targets[rows[action]])
            self.regressors, self.width = regressors, states.shape[1]
            previous, next_q = next_q, self.values(live).T
            self.changes.append(float(np.abs(next_q - previous).mean()) if len(live) else 0.0)
            yield len(self.changes)

    def has_stopped(self, rule: str) -> bool:
        """Whether a rule is met at the present N. Both can be asked along one sequence.

        "bound": exact iteration has ‖Q_N − Q*‖ ≤ γᴺ ‖Q*‖, and γᴺ is within the tolerance.
        "plateau": the latest changes are all small. Changes also dip while a sparse reward is still spreading, hence
        the patience and the least N.
        """
        settings, n = self.settings, len(self.changes)
        if rule not in ("bound", "plateau"):
            raise ContractError(f"The stopping rules are 'bound' and 'plateau', not {rule!r}.")
        if n >= settings.max_iterations:
            return True
        if rule == "bound":
            return settings.gamma**n <= settings.tolerance
        is_late = n >= max(settings.min_iterations, settings.patience)
        return is_late and max(self.changes[-settings.patience :]) < settings.threshold

    def values(self, states: Any) -> np.ndarray:
        """Q(s, a), with a row for each of many states."""
        states = _rows(states)
        if self.regressors and states.shape[1] != self.width:
            raise ContractError(f"Q was fitted to states of {self.width} entries, not {states.shape[1]}.")
        q = np.zeros((self.num_actions, len(states)))
        for action, regressor in self.regressors.items() if len(states) else ():
            predicted = np.ravel(regressor.predict(states))
            if len(predicted) != len(states):
                raise ContractError(f"predict must return one number a row, not {len(predicted)} for {len(states)}.")
            q[action] = predicted
        if not np.isfinite(q).all():
            raise Diverged("The fitted values are no longer finite.")
        return q.T

    def action_values(self, observation: Any) -> np.ndarray:
        """Q(s, ·)."""
        return self.values([observation])[0]

    def agent_start(self, observation: Any) -> int:
        if (
            np.size(observation) > MOST_DIMENSIONS
            and not self.regressors
            and "refit_every" not in self.settings.model_fields_set
        ):
            raise SettingsError(
                f"{type(self).__name__}: {self.settings.refit_every:,} transitions are too few for "
                f"{np.size(observation)} dimensions. Set refit_every, or call fit with transitions of your own."
            )
        self.state = np.array(observation, float)
        self.action = epsilon_greedy(self.action_values(observation), self.num_actions, self.settings.epsilon, self.rng)
        return self.action

    def agent_step(self, reward: float, observation: Any) -> int:
        self.remember(reward, np.array(observation, float), terminal=False)
        return self.agent_start(observation)

    def agent_end(self, reward: float) -> None:
        self.remember(reward, self.state, terminal=True)

    def remember(self, reward: float, next_state: np.ndarray, *, terminal: bool) -> None:
        if self.settings.refit_every:
            self.experience.append((self.state, self.action, reward, next_state, terminal))
            if len(self.experience) % self.settings.refit_every == 0:
                self.fit(list(zip(*self.experience, strict=True)))


def _rows(states: Any) -> np.ndarray:
    states = np.asarray(states, float)
    return states if states.ndim == 2 else states.reshape(len(states), -1)


def _checked(transitions: Sequence[Any], num_actions: int) -> tuple[np.ndarray, ...]:
    try:
        states, actions, rewards, next_states, terminal = (np.asarray(column, float) for column in transitions)
        states, next_states = _rows(states), _rows(next_states)
        is_aligned = states.shape == next_states.shape and actions.shape == rewards.shape == terminal.shape
    except TypeError, ValueError:
        is_aligned = False
    if not (is_aligned and states.size and actions.shape == (len(states),) and np.isin(terminal, (0, 1)).all()):
        raise ContractError(
            "Transitions are five numeric arrays of one length, at least 1: "
            "states, actions, rewards, next states, and whether each is terminal."
        )
    if not np.isin(actions, range(num_actions)).all():
        raise ContractError(f"The transitions' actions must be the indices 0 to {num_actions - 1}.")
    if not all(np.abs(column).max(initial=0) < 1e38 for column in (states, rewards, next_states[terminal == 0])):
        raise ContractError("The transitions hold a state or reward that is not finite in single precision.")
    return states, actions, rewards, next_states, terminal == 1
