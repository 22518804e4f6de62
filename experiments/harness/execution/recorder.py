"""The episode loop with the bookkeeping of a whole run, compiled along with it."""

import functools
from typing import Any

import numpy as np

from experiments.harness.execution.gauges import AT_THE_END, EACH_EPISODE, Gauge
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
        earned: The rewards of all finished episodes, summed.
        marks: The clock's readings at which `curve` notes the reward so far.
    """

    def __init__(self, environment: Any, agent: Any, plan: Plan, gauges: tuple[Gauge, ...] = ()) -> None:
        super().__init__(environment, agent)
        self.gauges = gauges
        self.cap = plan.max_steps or UNLIMITED
        self.longest = plan.episode_budget or UNLIMITED
        self.last_step = plan.total_steps or UNLIMITED
        size = min(plan.episodes or self.last_step, PAGE)
        self.lengths, self.returns, self.cut_off = np.empty(size, np.int64), np.empty(size), np.empty(size, bool)
        self.marks, blank_curve = _marks_and_curve(plan.total_steps)
        self.curve = blank_curve.copy()
        self.clock = self.filled = self.marked = 0
        self.earned = 0.0

    def advance(self, stop: int, filled: int, room: int) -> tuple[int, int, float]:
        """Play until the clock reads `stop` or the page holds `room` episodes, and return (clock, filled, earned).

        It returns sooner only if an episode has used up the budget.
        """
        self.filled = filled
        for gauge in self.gauges:
            if gauge.from_start and not gauge.count:
                gauge.take(self.agent, self.environment)
        while self.clock < stop and self.filled < room:
            before = 0 if self.over else self.steps
            if before == self.longest:
                break
            pause = min(stop, self.marks[self.marked])
            for gauge in self.gauges:
                pause = min(pause, gauge.due)
            cap = min(self.cap, before + self.last_step - self.clock)
            self.episode(min(pause - self.clock, self.longest - before), cap, 0.0)
            self.clock += self.steps - before
            if self.clock == self.marks[self.marked]:
                self.curve[self.marked] = self.earned + self.total
                self.marked += 1
            if self.over:
                self.lengths[self.filled], self.returns[self.filled] = self.steps, self.total
                self.cut_off[self.filled] = not self.terminal
                self.earned += self.total
                self.filled += 1
            self.take_measures()
        return self.clock, self.filled, self.earned

    def take_measures(self) -> None:
        for gauge in self.gauges:
            is_due = self.clock == gauge.due
            if is_due:
                gauge.due += gauge.period
            if is_due or (self.over and gauge.period == EACH_EPISODE):
                gauge.take(self.agent, self.environment)

    def conclude(self) -> None:
        """Take the measures of the run's end."""
        for gauge in self.gauges:
            if gauge.period == AT_THE_END:
                gauge.take(self.agent, self.environment)

    def one_step(self) -> tuple[int, int, int]:
        return self.clock + 1, 0, 1


@functools.lru_cache(16)
def _marks_and_curve(total_steps: int | None) -> tuple[np.ndarray, np.ndarray]:
    """Runs share the marks, and none writes to them."""
    marks = np.append(curve_steps(total_steps), UNLIMITED) if total_steps else np.array([UNLIMITED])
    return marks, np.full(len(marks) - 1, np.nan)
