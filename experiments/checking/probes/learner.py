"""Two ways to question a learning rule without knowing which it is.

Both compare twins: agents with the same seed whose lives differ in one thing. Any other difference between them is
then caused by that thing, in whatever order the agent draws its random numbers.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from experiments.checking.inspection import same
from experiments.checking.probes.subject import STATES, AgentSubject, Player
from experiments.checking.report import Skip
from experiments.checking.settings import KNOBS

PRIZE = 100.0  # large beside any usual initial value
PATIENCE = (40, 400, 2400)  # steps; replay and batch methods learn nothing at first
VOTES = 24
ENDLESS = 2**62


class Response:
    """How twins differ after one was rewarded and the other punished, by the same script.

    Attributes:
        actions: What the script returned for the rewarded twin.
        clear: A difference above this is no noise.
    """

    def __init__(self, twins: list[Player], actions: Any, by_values: bool) -> None:
        self.twins, self.actions, self.by_values = twins, actions, by_values
        self.clear = 1e-6 * PRIZE if by_values else 0.6
        self._rows: dict[int, np.ndarray] = {}

    def at(self, state: int) -> np.ndarray:
        """For each action, the difference in its value, or else in the share of choices that it gets."""
        if state not in self._rows:
            self._rows[state] = self._leaning(self.twins[0], state) - self._leaning(self.twins[1], state)
        return self._rows[state]

    def favours(self, state: int, action: int, sign: int = 1) -> bool:
        """Whether that action clearly gained, and more than any other."""
        row = sign * self.at(state)
        return bool(row[action] > self.clear and row[action] > np.delete(row, action).max() + self.clear)

    def _leaning(self, player: Player, state: int) -> np.ndarray:
        if self.by_values:
            return player.values(state)
        count = player.subject.num_actions
        return np.bincount([player.ask(state) for _ in range(VOTES)], minlength=count)[:count] / VOTES


@dataclass
class Learner:
    """An agent whose learning rule is under test."""

    subject: AgentSubject

    def respond(self, script: Callable[[Player, float], Any], run: int, ask: bool = False, **knobs: Any) -> Response:
        """Play `script(player, reward)` to greedy twins. With `ask`, go by their choices even if they have values."""
        self.require_distinct_states()
        twins, actions = [], []
        for reward in (PRIZE, -PRIZE):
            twins.append(self.subject.begin(run, epsilon=0.0, **knobs))
            actions.append(script(twins[-1], reward))
        return Response(twins, actions[0], by_values=self.subject.has_values and not ask)

    def require_distinct_states(self) -> None:
        if len({repr(observation) for observation in self.subject.stage.observations}) < STATES:
            raise Skip(f"it needs {STATES} different observations")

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
        return not self.subject.keys("discount") and not self.is_given("discount")

    def is_given(self, knob: str) -> bool:
        """Whether the user set it."""
        return any(key in self.subject.settings for key in KNOBS[knob])

    def need(self, knob: str) -> str:
        """The agent's name for a knob, or a skip."""
        if keys := self.subject.keys(knob):
            return keys[0]
        raise Skip(f"it reads no setting called {' or '.join(KNOBS[knob][:3])}")
