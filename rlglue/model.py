"""The complete dynamics of a finite problem, and the exact values that follow from them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from rlglue.chains import leading_to, paid_for_ever, solve, traps
from rlglue.errors import SettingsError

Outcome = tuple[float, float, int]  # probability, reward, next state


@dataclass(frozen=True, eq=False)
class Model:
    """What an environment's optional `model()` returns. States and actions are numbered as in its `Spec`.

    The first three arrays have the shape (states, actions, outcomes). An action with fewer outcomes than others is
    padded with probabilities of 0. An illegal action has none, and neither has any action of a terminal state.

    Attributes:
        probabilities: The chance of each outcome.
        rewards: Its expected reward.
        next_states: Where it leads. `Model.END` ends the episode.
        start: For each state, the chance that an episode starts there.
    """

    END: ClassVar[int] = -1

    probabilities: np.ndarray
    rewards: np.ndarray
    next_states: np.ndarray
    start: np.ndarray

    def __post_init__(self) -> None:
        for name in ("probabilities", "rewards", "next_states", "start"):
            try:
                object.__setattr__(self, name, np.array(getattr(self, name), float))
            except TypeError, ValueError:
                raise SettingsError(f"Model: {name} must be an array of numbers, with rows of one length.") from None
        self._check()
        vars(self).update(probabilities=_summing_to_one(self.probabilities), next_states=self.next_states.astype(int))
        for array in vars(self).values():
            array.flags.writeable = False  # so that runs can share one model

    def _check(self) -> None:
        if self.probabilities.ndim != 3 or not self.probabilities.shape == self.rewards.shape == self.next_states.shape:
            raise SettingsError(
                "Model: probabilities, rewards and next_states need one shape, (states, actions, outcomes)."
            )
        totals = self.probabilities.sum(axis=2)
        is_wrong = ~(np.isclose(totals, 1) | (totals == 0)) | (self.probabilities < 0).any(axis=2)
        if is_wrong.any():
            state, action = np.argwhere(is_wrong)[0]
            raise SettingsError(f"Model: the outcomes of action {action} in state {state} need chances that sum to 1.")
        if not np.isfinite(self.rewards).all():
            raise SettingsError("Model: every reward must be finite.")
        if (
            not ((self.next_states >= self.END) & (self.next_states < self.num_states)).all()
            or (self.next_states % 1).any()
        ):
            raise SettingsError(f"Model: each next state must be Model.END, or one of 0 to {self.num_states - 1}.")
        if self.start.shape != (self.num_states,) or not np.isclose(self.start.sum(), 1) or (self.start < 0).any():
            raise SettingsError("Model: start needs a chance for each state, and they must sum to 1.")

    @classmethod
    def from_outcomes(
        cls, num_states: int, num_actions: int, outcomes: Callable[[int, int], Iterable[Outcome]], start: Any
    ) -> Model:
        """The model in which `outcomes(state, action)` lists each (probability, reward, next state).

        `start` is the first state, or a chance for each state.
        """
        listed = {pair: list(outcomes(*pair)) for pair in np.ndindex(num_states, num_actions)}
        table = np.zeros((num_states, num_actions, max(map(len, listed.values())), 3))
        for (state, action), rows in listed.items():
            try:
                table[state, action, : len(rows)] = np.array(rows, float).reshape(len(rows), 3)
            except TypeError, ValueError:
                raise SettingsError(
                    f"Model: outcomes({state}, {action}) must list (probability, reward, next state), not {rows!r:.60}."
                ) from None
        chances = np.arange(num_states) == start if np.ndim(start) == 0 else start
        return cls(table[..., 0], table[..., 1], table[..., 2], chances)

    @property
    def num_states(self) -> int:
        return self.probabilities.shape[0]

    @property
    def num_actions(self) -> int:
        return self.probabilities.shape[1]

    @property
    def legal_actions(self) -> np.ndarray:
        """Whether each action can be taken in each state."""
        return self.probabilities.sum(axis=2) > 0

    def backup(self, values: np.ndarray, gamma: float) -> np.ndarray:
        """q(s, a) = Σ p(s′, r | s, a) [r + γ v(s′)], for all states and actions. An illegal action gets 0."""
        next_values = np.append(values, 0.0)[self.next_states]  # END picks the 0
        return (self.probabilities * (self.rewards + gamma * next_values)).sum(axis=2)

    def policy_table(self, policy: Any = None) -> np.ndarray:
        """A policy as π(a | s) for each state and action. See `policy_table`."""
        return policy_table(policy, self.legal_actions)

    def chain(self, policy: Any = None) -> tuple[Any, np.ndarray]:
        """Under a policy: the sparse matrix of chances from state to state, and each state's expected reward."""
        from scipy import sparse

        chances = self.policy_table(policy)[..., None] * self.probabilities
        goes_on = (chances > 0) & (self.next_states != self.END)
        places = np.nonzero(goes_on)[0], self.next_states[goes_on]
        moves = sparse.csr_array((chances[goes_on], places), shape=(self.num_states, self.num_states))
        return moves, (chances * self.rewards).sum(axis=(1, 2))

    def state_values(self, policy: Any = None, gamma: float = 1.0) -> np.ndarray:
        """v_π, from the linear system v = r + γ P v. With γ = 1 it is NaN where the rewards may never end."""
        if not 0 <= gamma <= 1:
            raise SettingsError(f"gamma must be a number from 0 to 1, not {gamma!r}.")
        moves, rewards = self.chain(policy)
        values, to_solve = np.zeros(self.num_states), np.ones(self.num_states, bool)
        if gamma == 1:
            values[paid_for_ever(moves, rewards)] = np.nan
            to_solve = (values == 0) & (traps(moves) < 0)  # a trap with no rewards is worth 0
        values[to_solve] = solve(gamma * moves[to_solve][:, to_solve], rewards[to_solve])
        return values

    def state_distribution(self, policy: Any = None) -> np.ndarray:
        """μ: the share of its time that a policy spends in each state (Sutton and Barto, equations 9.2 and 9.3)."""
        moves, _ = self.chain(policy)
        reached = leading_to(moves.T, self.start > 0)
        moves, visits = moves[reached][:, reached], np.zeros(self.num_states)
        if (traps(moves) >= 0).any():  # a very long life stands in for an endless one
            moves = moves * (1 - 1e-10)
        visits[reached] = solve(moves.T, self.start[reached]).clip(min=0)
        visits *= self.legal_actions.any(axis=1)
        return visits / visits.sum()


def policy_table(policy: Any, legal: np.ndarray) -> np.ndarray:
    """π(a | s) for each state and action, given which actions are legal.

    A policy is None for uniform among the legal actions, one action for each state, or a row of chances for each state.
    A function from a state to its action or row will do too.
    """
    num_states, num_actions = legal.shape
    if policy is None:
        return legal / np.maximum(legal.sum(axis=1, keepdims=True), 1)
    if callable(policy):
        policy = [policy(state) for state in range(num_states)]
    try:
        table = np.array(policy, float)
    except TypeError, ValueError:
        table = np.empty(0)
    if table.shape == (num_states,):
        table = (table[:, None] == np.arange(num_actions)).astype(float)
    if table.shape != legal.shape:
        raise SettingsError(
            f"A policy needs an action for each of the {num_states} states, or for each a row of {num_actions} chances."
        )
    is_right = np.isclose(table.sum(axis=1), 1) & np.where(legal, table >= 0, table == 0).all(axis=1)
    if (is_wrong := legal.any(axis=1) & ~is_right).any():
        raise SettingsError(f"In state {is_wrong.argmax()}, the policy's chances of the legal actions must sum to 1.")
    return _summing_to_one(np.where(legal, table, 0.0))


def _summing_to_one(chances: np.ndarray) -> np.ndarray:
    """Rescale rows that were typed with few digits. What they lack would otherwise pass for a chance of ending."""
    totals = chances.sum(axis=-1, keepdims=True)
    return chances / np.where((totals > 0) & (abs(totals - 1) > 1e-14), totals, 1)
