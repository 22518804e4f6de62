"""The complete dynamics of a finite problem, and the exact values that follow from them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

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
        for name, dtype in (("probabilities", float), ("rewards", float), ("next_states", int), ("start", float)):
            array: np.ndarray = np.array(getattr(self, name), dtype)
            array.flags.writeable = False  # so that runs can share one model
            object.__setattr__(self, name, array)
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
        if ((self.next_states < self.END) | (self.next_states >= self.num_states)).any():
            raise SettingsError(f"Model: each next state must be Model.END, or one of 0 to {self.num_states - 1}.")
        if self.start.shape != (self.num_states,) or not np.isclose(self.start.sum(), 1) or (self.start < 0).any():
            raise SettingsError("Model: start needs a chance for each state, and they must sum to 1.")

    @classmethod
    def from_outcomes(
        cls, num_states: int, num_actions: int, outcomes: Callable[[int, int], Iterable[Outcome]], start: Any
    ) -> "Model":
        """The model in which `outcomes(state, action)` lists each (probability, reward, next state).

        `start` is the first state, or a chance for each state.
        """
        listed = {pair: list(outcomes(*pair)) for pair in np.ndindex(num_states, num_actions)}
        table = np.zeros((num_states, num_actions, max(map(len, listed.values())), 3))
        for pair, rows in listed.items():
            table[pair][: len(rows)] = np.reshape(rows, (-1, 3))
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
        """v_π, from the linear system v = r + γ P v. With γ = 1 it is NaN where the episode may never end."""
        moves, rewards = self.chain(policy)
        known = ~_may_never_end(moves) if gamma == 1 else np.ones(self.num_states, bool)
        values = np.full(self.num_states, np.nan)
        values[known] = _solve(gamma * moves[known][:, known], rewards[known])
        return values

    def state_distribution(self, policy: Any = None) -> np.ndarray:
        """μ: the share of its time that a policy spends in each state (Sutton and Barto, equations 9.2 and 9.3)."""
        moves, _ = self.chain(policy)
        reached = _leading_to(moves.T, self.start > 0)
        moves, visits = moves[reached][:, reached], np.zeros(self.num_states)
        if _may_never_end(moves).any():  # a very long life stands in for an endless one
            moves = moves * (1 - 1e-10)
        visits[reached] = _solve(moves.T, self.start[reached])
        visits *= self.legal_actions.any(axis=1)
        return visits / visits.sum()


def policy_table(policy: Any, legal: np.ndarray) -> np.ndarray:
    """π(a | s) for each state and action, given which actions are legal.

    A policy is None for uniform among the legal actions, one action for each state, or a row of chances for each state.
    """
    num_states, num_actions = legal.shape
    if policy is None:
        return legal / np.maximum(legal.sum(axis=1, keepdims=True), 1)
    try:
        table = np.array(policy, float)
    except (TypeError, ValueError):
        table = np.empty(0)
    if table.shape == (num_states,):
        table = (table[:, None] == np.arange(num_actions)).astype(float)
    if table.shape != legal.shape:
        raise SettingsError(
            f"A policy needs an action for each of the {num_states} states, or for each a row of {num_actions} chances."
        )
    is_live = legal.any(axis=1)
    if (
        is_wrong := is_live
        & ~(np.isclose((table * legal).sum(axis=1), 1) & ((table == 0) | (table > 0) & legal).all(axis=1))
    ).any():
        raise SettingsError(f"In state {is_wrong.argmax()}, the policy's chances of the legal actions must sum to 1.")
    return np.where(legal, table, 0.0)


def _solve(matrix: Any, constants: np.ndarray) -> np.ndarray:
    """The x for which x = constants + matrix · x."""
    from scipy import sparse
    from scipy.sparse.linalg import spsolve

    if not len(constants):
        return constants
    return np.atleast_1d(spsolve(sparse.csc_array(sparse.identity(len(constants)) - matrix), constants))


def _leading_to(moves: Any, targets: np.ndarray) -> np.ndarray:
    """Whether each state can reach one of the targets."""
    from scipy.sparse.csgraph import dijkstra

    if not targets.any():
        return targets
    return np.isfinite(dijkstra(moves.T, indices=np.flatnonzero(targets), unweighted=True, min_only=True))


def _may_never_end(moves: Any) -> np.ndarray:
    can_end = _leading_to(moves, moves.sum(axis=1) < 1 - 1e-12)
    return _leading_to(moves, ~can_end)
