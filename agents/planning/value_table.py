"""The table that dynamic programming sweeps over, with its model laid out for speed."""

from collections.abc import Callable

import numpy as np

from agents.planning.problems import SweepSettings
from rlglue import Model, compiled, kernel
from rlglue.marks import in_python
from rlglue.pairing import callable_side


@in_python(lambda chances, states, values, first, last: chances[first:last] @ values[states[first:last]])
@kernel(reorder=True)
def _expectation(chances: np.ndarray, states: np.ndarray, values: np.ndarray, first: int, last: int) -> float:
    total = 0.0
    for outcome in range(first, last):
        total += chances[outcome] * values[states[outcome]]
    return total


@compiled(checked=False)
class ValueTable:
    """V, which starts at 0.

    Attributes:
        states: Those that are not terminal.
        chances, next_states: The outcomes that do not end the episode, in one long list. Those of a state and action
            lie from `firsts` up to `lasts`.
    """

    def __init__(self, model: Model, settings: SweepSettings) -> None:
        self.gamma, self.in_place, self.compiled = settings.gamma, settings.in_place, settings.compiled
        self.num_actions, self.legal = model.num_actions, model.legal_actions
        self.states: np.ndarray = np.flatnonzero(self.legal.any(axis=1))
        self.rewards = (model.probabilities * model.rewards).sum(axis=2)
        goes_on = (model.probabilities > 0) & (model.next_states != Model.END)
        self.chances, self.next_states = model.probabilities[goes_on], model.next_states[goes_on].astype(np.uint32)
        counts = goes_on.sum(axis=2)
        self.lasts = counts.cumsum().reshape(counts.shape)
        self.firsts = self.lasts - counts
        self.values, self.new_values = np.zeros(model.num_states), np.zeros(model.num_states)
        self.delta = 0.0

    def fast(self, method: str) -> Callable[..., float]:
        """A method as machine code."""
        return getattr(callable_side(self, (method,), self.compiled), method)

    def q(self, state: int, action: int) -> float:
        """Σ_{s′, r} p(s′, r | s, a) [r + γ V(s′)]"""
        first, last = self.firsts[state, action], self.lasts[state, action]
        onward = _expectation(self.chances, self.next_states, self.values, first, last)
        return self.rewards[state, action] + self.gamma * onward

    def write(self, state: int, value: float) -> None:
        self.delta = max(self.delta, abs(value - self.values[state]))
        if self.in_place:
            self.values[state] = value
        else:
            self.new_values[state] = value

    def end_sweep(self) -> float:
        """Return the sweep's largest change."""
        if not self.in_place:
            self.values[:] = self.new_values
        delta, self.delta = self.delta, 0.0
        return delta
