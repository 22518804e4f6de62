"""What dynamic programming finds, and how values become a policy."""

from dataclasses import dataclass, field

import numpy as np

from agents.policies import ILLEGAL
from rlglue import Model
from rlglue.chains import can_end_at_once, leading_to, steps_to, traps

TIE = 1e-9  # values that differ by less, relative to their size if that is above 1, count as equal


@dataclass(frozen=True, eq=False)
class Solution:
    """Values, and the policy that is greedy for them.

    Attributes:
        values: v(s). A terminal state has 0.
        action_values: q(s, a), one step ahead of `values`. An illegal action has −∞.
        greedy: Whether each action is among the best in each state.
        policy: One of those for each state: the lowest, unless the episode could then never end.
        sweeps: How many were made.
        history: With `history=True`, row k holds the values after k sweeps. Otherwise it has no rows.
        policies: Those that policy iteration evaluated, in order.
    """

    values: np.ndarray
    action_values: np.ndarray = field(repr=False)
    greedy: np.ndarray = field(repr=False)
    policy: np.ndarray
    sweeps: int
    history: np.ndarray = field(repr=False)
    policies: list[np.ndarray] = field(default_factory=list, repr=False)


def action_values(model: Model, values: np.ndarray, gamma: float) -> np.ndarray:
    return np.where(model.legal_actions, model.backup(values, gamma), ILLEGAL)


def greedy_actions(q: np.ndarray) -> np.ndarray:
    """Whether each action is among the best of its row."""
    best = q.max(axis=1, keepdims=True)
    return (q > ILLEGAL) & (q >= best - TIE * np.maximum(abs(best), 1))


def improved(model: Model, policy: np.ndarray, values: np.ndarray, gamma: float) -> np.ndarray:
    """π′(s) = argmax_a q(s, a)   (equation 4.9)

    An action that is still among the best stays, or equally good policies could take turns for ever (Exercise 4.4).
    """
    greedy = greedy_actions(action_values(model, values, gamma))
    stays = greedy & (policy == 1)
    return greedy_policy(model, np.where(stays.any(axis=1, keepdims=True), stays, greedy), values, gamma)


def greedy_policy(model: Model, greedy: np.ndarray, values: np.ndarray, gamma: float) -> np.ndarray:
    """One greedy action for each state. With γ = 1, waiting ties with going on, but never collects the value."""
    return _choose(model, greedy, is_done=(abs(values) <= TIE) & (gamma == 1))


def heading_for_the_end(model: Model) -> np.ndarray:
    """A policy that ends wherever any can."""
    return _choose(model, model.legal_actions, is_done=traps(model.chain()[0]) >= 0, always_head=True)


def _choose(model: Model, allowed: np.ndarray, is_done: np.ndarray, always_head: bool = False) -> np.ndarray:
    """The lowest allowed action. Where that could never end, the one that is likeliest to get nearer to an end."""
    lowest = allowed.argmax(axis=1)
    moves, _ = model.chain(lowest)
    keeps_lowest = is_done if always_head else leading_to(moves, can_end_at_once(moves) | is_done)
    if keeps_lowest.all():
        return lowest
    moves, _ = model.chain(allowed / np.maximum(allowed.sum(axis=1, keepdims=True), 1))
    steps = steps_to(moves, can_end_at_once(moves) | is_done)
    is_nearer = np.append(steps, -1)[model.next_states] < steps[:, None, None]  # END picks the −1
    chances = (model.probabilities * is_nearer).sum(axis=2)
    return np.where(keeps_lowest, lowest, np.where(allowed, chances, -1).argmax(axis=1))
