"""The episode loop with the bookkeeping of a whole run, compiled along with it."""

from typing import Any

import numpy as np

from experiments.harness.plan import Plan
from experiments.harness.record import curve_steps
from rlglue import compiled
from rlglue.loop import UNLIMITED, Loop

PAGE = 4096  # episodes recorded between two returns to Python


@compiled(checked=False)
class Recorder(Loop):
    """Plays episode after episode, and writes each into a page that Python empties.

    Attributes:
        clock: Transitions made in this run.
        filled: Episodes on the page.
    """

    def __init__(self, environment: Any, agent: Any, plan: Plan) -> None:
        super().__init__(environment, agent)
        self.cap = plan.max_steps or UNLIMITED
        self.longest = plan.episode_budget or UNLIMITED
        self.last_step = plan.total_steps or UNLIMITED
        size = min(plan.episodes or self.last_step, PAGE)
        self.lengths, self.returns, self.cut_off = np.empty(size, np.int64), np.empty(size), np.empty(size, bool)
        self.marks = np.append(curve_steps(self.last_step), UNLIMITED) if plan.total_steps else _NO_MARKS
        self.curve = np.full(len(self.marks) - 1, np.nan)
        self.clock = self.filled = self.marked = 0
        self.earned = 0.0

    def advance(self, stop: int, filled: int, room: int) -> tuple[int, int]:
        """Play until the clock reads `stop` or the page holds `room` episodes, and return (clock, filled).

        It returns sooner only if an episode has used up the budget.
        """
        self.filled = filled
        while self.clock < stop and self.filled < room:
            before = 0 if self.over else self.steps
            if before == self.longest:
                break
            cap = min(self.cap, before + self.last_step - self.clock)
            self.episode(min(min(stop, self.marks[self.marked]) - self.clock, self.longest - before), cap, 0.0)
            self.clock += self.steps - before
            if self.clock == self.marks[self.marked]:
                self.curve[self.marked] = self.earned + self.total
                self.marked += 1
            if self.over:
                self.lengths[self.filled], self.returns[self.filled] = self.steps, self.total
                self.cut_off[self.filled] = not self.terminal
                self.earned += self.total
                self.filled += 1
        return self.clock, self.filled

    def one_step(self) -> tuple[int, int, int]:
        return self.clock + 1, 0, 1


_NO_MARKS = np.array([UNLIMITED])
