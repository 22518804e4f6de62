"""What can be asked of a learning rule that is none of the known ones.

These probes compare twins: agents with the same seed whose lives differ in one thing. Any other difference between them
is then caused by that thing, in whatever order the agent draws its random numbers.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from experiments.checking.inspection import leaves, same
from experiments.checking.probes.subject import AgentSubject, Player
from experiments.checking.report import Fault, Skip
from experiments.checking.settings import KNOBS, declared
from rlglue.fingerprint import instructions

PATIENCE = (40, 400, 2400)  # steps; replay and batch methods learn nothing at first
VOTES, TRIALS = 24, 16
ENDLESS = 2**62
_IDLE = {"RESUME", "NOP", "LOAD_CONST", "RETURN_VALUE", "RETURN_CONST"}


@dataclass
class Twins:
    """An agent whose learning rule is under test."""

    subject: AgentSubject

    def differ(self, first: Mapping[str, Any], second: Mapping[str, Any], length: int = 4, steps: int = 0) -> bool:
        """Whether twins with these knobs, or this `pay`, ever differ in a choice or a value."""

        def record(steps: int, pay: tuple[int, int] = (1, 1), **knobs: Any) -> list[Any]:
            return self.subject.record(self.subject.begin(**knobs), steps, length, pay)

        spans = [steps] if steps else [self.patience, max(400, 2 * self.patience)]
        return any(not same(record(span, **first), record(span, **second)) for span in spans)

    def matters(self, first: Mapping[str, Any], second: Mapping[str, Any], length: int = 4) -> bool:
        """`differ` under rewards of either sign, since under one of them a greedy agent may never change its mind."""
        return any(self.differ({**first, "pay": pay}, {**second, "pay": pay}, length) for pay in ((1, 1), (-1, -1)))

    @cached_property
    def patience(self) -> int:
        """The steps after which rewards have shown in its choices or values, or 0 if they never do."""
        return next((steps for steps in PATIENCE if self.differ({}, {"pay": (-1, -1)}, steps=steps)), 0)

    @property
    def is_bandit(self) -> bool:
        """Whether nothing says that it is meant for episodes with delayed rewards."""
        return not self.subject.keys("discount")

    def need(self, knob: str) -> str:
        """The agent's name for a knob, or a skip."""
        if keys := self.subject.keys(knob):
            return keys[0]
        raise Skip(f"it reads no setting called {' or '.join(KNOBS[knob][:3])}")


def learning(twins: Twins) -> None:
    if twins.patience:
        return
    subject, held = twins.subject, []
    for sign in (1, -1):
        player = subject.begin()
        subject.record(player, pay=(sign, sign))
        held.append(leaves(player.instance))
    if subject.keys("step_size") and subject.seen_actions and same(held[0], held[1]):
        raise Fault("never-learns", "It reads a step size, but opposite rewards left all its numbers the same")
    raise Skip(f"rewards changed neither its choices nor any action_values in {PATIENCE[-1]:,} steps")


def terminal_reward(twins: Twins) -> None:
    if twins.differ({}, {"pay": (1, -1)}):
        return
    code = getattr(getattr(twins.subject.cls, "agent_end", None), "__code__", None)
    if twins.is_bandit and (code is None or {name for name, _ in instructions(code)} <= _IDLE):
        raise Skip("it has no discount and its agent_end is empty, as suits tasks that never end")
    raise Fault("terminal-reward-ignored", "Opposite rewards in agent_end made no difference to it")


def step_reward(twins: Twins) -> None:
    if twins.differ({}, {"pay": (-1, 1)}):
        return
    if twins.is_bandit:
        raise Skip("it has no discount and learns only in agent_end, as suits episodes of one step")
    raise Fault("step-reward-ignored", "Opposite rewards in agent_step made no difference to it")


def credit(twins: Twins) -> None:
    """In episodes of one step, one twin is paid for some actions and the other for the rest."""
    subject, backwards = twins.subject, 0
    if subject.message or (subject.has_state_values and not hasattr(subject.cls, "greedy_action")):
        raise Skip("it predicts state values under a fixed policy")
    for run in range(TRIALS):
        leanings = [_leaning(subject.begin(run), sign, max(twins.patience, 80)) for sign in (1, -1)]
        if leanings[0] > leanings[1]:
            return
        if leanings[0] == leanings[1] and run > backwards + 2:
            break
        if (backwards := backwards + (leanings[0] < leanings[1])) == TRIALS - 2:
            raise Fault("wrong-sign", "Over many episodes, the actions that paid became less attractive")
    raise Skip("episodes of one step do not move its choices clearly")


def _leaning(player: Player, sign: int, episodes: int) -> float:
    """How far it comes to favour its first action, or if actions are real, those above its usual one."""
    is_real = player.subject.stage.is_real
    first = np.median([player.ask(0) for _ in range(VOTES)]) if is_real else player.ask(0)

    def side(action: float) -> int:
        return 1 if (action > first if is_real else action == first) else -1

    for _ in range(episodes):
        player.end(sign * side(player.start(0)))
    return sum(side(player.ask(0)) for _ in range(VOTES))


def step_size(twins: Twins) -> None:
    key, tested = twins.need("step_size"), False
    for method, length in (("agent_step", ENDLESS), ("agent_end", 1)):
        if twins.differ({}, {"pay": (-1, -1)}, length):
            try:
                matters = twins.matters({}, {"step_size": 0.0}, length)
            except Skip, ArithmeticError:
                matters = twins.matters({}, {"step_size": 1e-9}, length)
            if not matters and key in declared(twins.subject.cls):
                raise Skip(f"{key} has no effect here, and may be for another of its kinds of fit")
            if not matters:
                raise _ignored(twins, "step_size", f"With {key}=0, {method} learned exactly as before")
            tested = True
    if not tested:
        raise Skip("it learns from neither endless episodes nor those of one step")


def _ignored(twins: Twins, knob: str, happened: str) -> Exception:
    """The course's bandits inherit an agent_init that reads settings which only some of them use."""
    if twins.is_bandit and "agent_init" not in vars(twins.subject.cls):
        return Skip(f"only its base class reads {twins.need(knob)}")
    return Fault(f"{knob.replace('_', '-')}-ignored", happened)


def epsilon(twins: Twins) -> None:
    key = twins.need("epsilon")
    if not twins.differ({"epsilon": 0.0}, {"epsilon": 0.9}):
        raise _ignored(twins, "epsilon", f"With {key}=0 and {key}=0.9 it made exactly the same choices")


def discount(twins: Twins) -> None:
    key = twins.need("discount")
    if not twins.matters({"discount": 0.1}, {"discount": 0.95}):
        raise Fault("discount-ignored", f"With {key}=0.1 and {key}=0.95 it did exactly the same")


def termination(twins: Twins) -> None:
    subject, key = twins.subject, twins.need("discount")
    if subject.keys("planning"):
        raise Skip("a model may plan with transitions that it never saw")
    starts = [leaves(subject.begin(discount=discount).instance) for discount in (0.1, 0.95)]
    if any(leaf.ndim and not same(leaf, starts[1].get(path)) for path, leaf in starts[0].items()):
        raise Skip("its first values or tables depend on the discount")
    if not twins.differ({}, {"pay": (1, -1)}, length=1):
        raise Skip("it learns nothing from episodes of one step")
    if twins.differ({"discount": 0.1}, {"discount": 0.95}, length=1, steps=3 * twins.patience):
        raise Fault("bootstraps-past-end", f"In episodes of a single step, {key} changed what it learned")
