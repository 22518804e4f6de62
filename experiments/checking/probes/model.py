"""Does an environment's `model()` describe the steps that it takes?

Counts are judged by Chernoff's bound, under which a right model has a surprise above s with probability below e^−s.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import kl_div

from experiments.checking.inspection import same, shown
from experiments.checking.probes.environment import TOUR, EnvironmentSubject, Step
from experiments.checking.report import Fault, Skip
from rlglue import Model, RLGlueError, Spec

SUSPECT, CERTAIN = 8.0, 25.0  # surprises
LONG_TOUR = 20_000  # steps, made only if the usual tour raises a doubt


class Doubt(NamedTuple):
    surprise: float
    what: str


class Moves(NamedTuple):
    """A column for each part of the sampled transitions. `Model.END` stands for every terminal state."""

    states: np.ndarray
    actions: np.ndarray
    next_states: np.ndarray
    rewards: np.ndarray


def agreement(subject: EnvironmentSubject) -> None:
    if not callable(getattr(subject.cls, "model", None)):
        raise Skip("it has no model()")
    player = subject.begin()
    try:
        model = player.instance.model()  # type: ignore[attr-defined]
    except RLGlueError as error:
        if str(error).startswith("Model:"):
            raise Fault("wrong-model", str(error)) from None
        raise Skip(f"its model() declined: {error}") from None
    _check_form(model, subject.spec)
    surprise = max(doubts(model, subject.tour)).surprise
    if surprise < SUSPECT:
        return
    steps = TOUR if surprise > CERTAIN else LONG_TOUR
    worst = max(doubts(model, subject.play(player, steps, episodes=steps)))
    if not same(model, player.instance.model()):  # type: ignore[attr-defined]
        raise Skip("its model changes as time goes on")
    if worst.surprise > CERTAIN:
        raise Fault("wrong-model", worst.what)
    if worst.surprise == CERTAIN:
        raise Skip(f"it is too rare to be sure of, but look at this. {worst.what}")


def _check_form(model: object, spec: Spec | None) -> None:
    if not isinstance(model, Model):
        raise Fault("wrong-model", f"model() returned {shown(model)}, not a Model")
    if spec is None:
        return
    sizes = (model.num_states, model.num_actions)
    if sizes != (spec.num_states, spec.num_actions):
        wanted = (spec.num_states, spec.num_actions)
        raise Fault("wrong-model", f"The model's numbers of states and actions are {sizes}, and the spec's {wanted}")
    if (legal := spec.legal_table()) is not None and (extra := model.legal_actions & ~legal).any():
        state, action = np.argwhere(extra)[0]
        raise Fault("wrong-model", f"The model gives outcomes to action {action} in state {state}, which is illegal")


def doubts(model: Model, tour: list[Step]) -> Iterator[Doubt]:
    """The least likely count or mean of each kind, if the model is right."""
    rows = [
        (before.observation, step.action, Model.END if step.terminal else step.observation, step.reward)
        for before, step in pairwise(tour)
        if not step.is_start
    ]
    table = np.array(rows, float)
    moves = Moves(*table[:, :3].astype(int).T, table[:, 3])  # type: ignore[call-arg]
    starts = np.bincount([int(step.observation) for step in tour if step.is_start], minlength=model.num_states)
    yield _count_doubt(starts, starts.sum() * model.start, lambda state: f"Episodes began in state {state}")
    yield from _step_doubts(model, moves)


def _step_doubts(model: Model, moves: Moves) -> Iterator[Doubt]:
    """Compare outcome by outcome, and then with like outcomes pooled, since most states are visited seldom."""
    size = model.num_states
    pairs, rows, visits = np.unique(
        moves.states * model.num_actions + moves.actions, return_inverse=True, return_counts=True
    )
    states, actions = np.divmod(pairs, model.num_actions)
    chances, listed = model.probabilities[states, actions], model.next_states[states, actions]
    goes_on = np.append(model.legal_actions.any(axis=1), False)
    places = np.repeat(np.arange(len(pairs)), chances.shape[1]), np.where(goes_on[listed], listed, size).ravel()
    seen = rows, moves.next_states % (size + 1)  # an end is column `size`

    def summed(amounts: np.ndarray, where: tuple[np.ndarray, np.ndarray]) -> sparse.csr_array:
        return sparse.csr_array((amounts.ravel(), where), shape=(len(pairs), size + 1))

    chance, count = summed(chances, places), summed(np.ones(len(rows)), seen)
    row, column = (chance + count).nonzero()
    observed, expected = count[row, column], chance[row, column] * visits[row]

    def outcome(row: int, column: int) -> str:
        result = "ended the episode" if column == size else f"led to state {column}"
        return f"Action {actions[row]} in state {states[row]} {result}"

    yield (doubt := _count_doubt(observed, expected, lambda at: outcome(row[at], column[at])))
    if doubt.surprise == np.inf:
        return
    shifts = np.where(column == size, size, column - states[row])
    kinds = actions[row] * (2 * size + 1) + shifts + size  # one number for an action and a shift

    def pooled(at: int) -> str:
        action, shift = at // (2 * size + 1), at % (2 * size + 1) - size
        return f"Action {action} " + ("ended the episode" if shift == size else f"changed the state by {shift:+}")

    yield _count_doubt(np.bincount(kinds, observed), np.bincount(kinds, expected), pooled)
    promised = summed(chances * model.rewards[states, actions], places)[seen] / chance[seen]
    groups = seen[0] * (size + 1) + seen[1]
    yield _reward_doubt(moves.rewards, promised, groups, lambda at: outcome(seen[0][at], seen[1][at]))


def _count_doubt(observed: np.ndarray, expected: np.ndarray, name: Callable[[int], str]) -> Doubt:
    surprises = kl_div(observed, expected)
    at = int(surprises.argmax())
    return Doubt(surprises[at], f"{name(at)} {observed[at]:.0f} times, where the model expects {expected[at]:.3g}")


def _reward_doubt(paid: np.ndarray, promised: np.ndarray, groups: np.ndarray, name: Callable[[int], str]) -> Doubt:
    """A model gives only the mean reward of an outcome, so errors must be weighed against the noise that was seen."""
    errors = np.where(np.isclose(paid, promised, rtol=1e-6), 0.0, paid - promised)
    if not errors.any():
        return Doubt(0.0, "")
    _, first, group, counts = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    spread = np.abs(paid - paid[first][group]).max()
    sums, squares = np.bincount(group, errors), np.bincount(group, errors**2)
    sums, squares = np.append(sums, sums.sum()), np.append(squares, squares.sum())  # the last entry pools them all
    surprises = sums**2 / (2 * (squares + spread * np.abs(sums)) + 1e-300)  # in the form of Bernstein's bound
    surprises[(sums**2 > 12 * squares) & (surprises < SUSPECT)] = SUSPECT  # the bound is slow to see an error
    if not spread:  # rewards that never varied: any error is worth a word
        surprises = np.where(sums[:-1] != 0, np.maximum(surprises[:-1], CERTAIN), 0.0)
    at = int(surprises.argmax())
    if at == len(counts):
        return Doubt(
            surprises[at], f"The mean reward was {paid.mean():.3g}, where the model says {promised.mean():.3g}"
        )
    outcome, mean, wanted = name(int(first[at])), paid[group == at].mean(), promised[first[at]]
    what = f"{outcome} {counts[at]} times and paid {mean:.4g} on average, where the model says {wanted:.4g}"
    return Doubt(surprises[at], what)
