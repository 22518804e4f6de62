"""Put a name to a departure, where one simple change to the update accounts for every one of them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from experiments.checking.identification.lives import Event
from experiments.checking.identification.references import agree


class Update(NamedTuple):
    """What went into one update of the reference: q ← q + α (r + γ worth − q)."""

    q: float
    alpha: float
    r: float
    gamma: float
    worth: float
    here: np.ndarray
    there: np.ndarray
    action: int

    def toward(self, target: float) -> float:
        return self.q + self.alpha * (target - self.q)

    def valuing(self, worth: float) -> float:
        return self.toward(self.r + self.gamma * worth)

    @property
    def target(self) -> float:
        return self.r + self.gamma * self.worth


Mistake = tuple[str, str, Callable[[Update], float]]  # a diagnosis, its words, and the value that results
_ANYWHERE: list[Mistake] = [
    ("wrong-sign", "it subtracts the update", lambda u: 2 * u.q - u.toward(u.target)),
    ("step-size-ignored", "it stores the target, with no step size", lambda u: u.target),
    ("wrong-update", "it has = in place of +=", lambda u: u.toward(u.target) - u.q),
    ("wrong-update", "a bracket is missing, in α · target − value", lambda u: u.alpha * u.target),
    ("wrong-update", "it does not subtract the old value", lambda u: u.q + u.alpha * u.target),
    ("wrong-update", "it adds the old value to the target", lambda u: u.q + u.alpha * (u.target + u.q)),
    ("wrong-update", "the step size multiplies only the reward", lambda u: u.alpha * u.r + u.gamma * u.worth),
]
_IN_STEP: list[Mistake] = [
    ("step-reward-ignored", "it leaves out the reward", lambda u: u.toward(u.gamma * u.worth)),
    ("no-bootstrapping", "it leaves out the next state's value", lambda u: u.toward(u.r)),
    ("discount-ignored", "it leaves out the discount", lambda u: u.toward(u.r + u.worth)),
    ("wrong-target", "it discounts the reward too", lambda u: u.toward(u.gamma * (u.r + u.worth))),
    ("wrong-target", "it discounts the reward instead", lambda u: u.toward(u.gamma * u.r + u.worth)),
    ("wrong-target", "it discounts twice", lambda u: u.valuing(u.gamma * u.worth)),
    ("wrong-target", "it subtracts the next state's value", lambda u: u.valuing(-u.worth)),
    ("wrong-update", "the discount also multiplies the old value", lambda u: u.valuing(u.worth - u.q) + u.alpha * u.q),
    ("wrong-target", "it has argmax, an index, in place of max", lambda u: u.valuing(float(u.there.argmax()))),
    ("wrong-target", "it takes the lowest next value", lambda u: u.valuing(u.there.min())),
    ("wrong-target", "it looks up the old action in the new state", lambda u: u.valuing(u.there[u.action])),
    ("no-bootstrapping", "it takes the old state's value for the new one's", lambda u: u.valuing(u.here.max())),
    ("wrong-expectation", "it takes the plain mean of the next values", lambda u: u.valuing(u.there.mean())),
    ("wrong-expectation", "it takes the plain sum of the next values", lambda u: u.valuing(u.there.sum())),
]
_AT_END: list[Mistake] = [
    ("terminal-reward-ignored", "it learns nothing from the last reward", lambda u: u.q),
    ("terminal-reward-ignored", "it leaves out the last reward", lambda u: u.toward(0.0)),
    ("wrong-target", "it discounts the last reward", lambda u: u.toward(u.gamma * u.r)),
    ("bootstraps-past-end", "it adds the last state's value", lambda u: u.valuing(u.here.max())),
    ("bootstraps-past-end", "it adds the last action's value", lambda u: u.valuing(u.q)),
    ("bootstraps-past-end", "it adds the last action's value", lambda u: u.toward(u.r + u.q)),
]


class Case(NamedTuple):
    """One departure: the values before a call, those after it, and the reference's."""

    event: Event
    before: np.ndarray
    actual: np.ndarray
    expected: np.ndarray

    @property
    def place(self) -> tuple[int, int]:
        return self.event.state, min(self.event.action, self.before.shape[1] - 1)

    def update(self, alpha: float, gamma: float) -> Update:
        q, event = self.before[self.place], self.event
        worth = (q + (self.expected[self.place] - q) / alpha - event.reward) / gamma
        rows = self.before[event.state], self.before[event.following]
        return Update(q, alpha, event.reward, gamma, worth, *rows, self.place[1])


def by_formula(cases: list[Case], alpha: float, gamma: float) -> tuple[str, str] | None:
    """The diagnosis and words of a mistaken formula that gives the agent's number in every case."""
    methods = {case.event.method for case in cases}
    if len(cases) < 3 or not (alpha and gamma) or not all(case.event.is_transition for case in cases):
        return None
    updates = [case.update(alpha, gamma) for case in cases]
    actual = np.array([case.actual[case.place] for case in cases])
    special = [] if len(methods) > 1 else _AT_END if methods == {"agent_end"} else _IN_STEP
    for diagnosis, words, result in (*special, *_ANYWHERE):
        if agree(actual, np.array([result(update) for update in updates])).all():
            return diagnosis, words
    return None


def by_place(first: Case) -> tuple[str, str] | None:
    """The same for a change in the wrong place. A sound method could also look so."""
    moved, meant = (~agree(values, first.before) for values in (first.actual, first.expected))
    if not first.event.is_transition:
        return "wrong-update", "it changes a value with no transition to learn from"
    if (stray := moved & ~meant).any():
        if stray[first.event.state].any():
            return "wrong-action", "it changes the value of an action that was not taken"
        return "wrong-state", "it changes a value of another state"
    return None


def by_size(cases: list[Case]) -> tuple[str, str] | None:
    """The same for changes that are all off by one factor."""
    changes = np.array([(case.actual - case.before)[case.place] for case in cases])
    wanted = np.array([(case.expected - case.before)[case.place] for case in cases])
    factor = changes @ wanted / (wanted @ wanted or 1)
    if len(cases) > 2 and agree(changes, factor * wanted).all() and abs(factor - 1) > 1e-3:
        if abs(factor) < 1e-9:
            return "wrong-update", "the update is never stored"
        return (
            "wrong-sign" if factor < 0 else "step-size-ignored",
            f"each change is {factor:.3g} times what it should be",
        )
    return None
