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

    def __init__(self, environment: Any, agent: Any, plan: Plan) -> None:
        super().__init__(environment, agent)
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
        return self.clock, self.filled, self.earned

    def one_step(self) -> tuple[int, int, int]:
        return self.clock + 1, 0, 1


@compiled(checked=False)
class MeasuringRecorder(Recorder):
    """Also lets gauges take their measures.

    Attributes:
        offset: The clock's reading when the episode began.
    """

    looks_between = True

    def __init__(self, environment: Any, agent: Any, plan: Plan, gauges: tuple[Gauge, ...]) -> None:
        super().__init__(environment, agent, plan)
        self.gauges, self.offset = gauges, 0

    def episode(self, count: int, cap: int, total: float) -> bool:
        if not self.clock:
            for gauge in self.gauges:
                if gauge.from_start:
                    gauge.take(self.agent, self.environment)
        self.offset = self.clock if self.over else self.clock - self.steps
        super().episode(count, cap, total)
        self.between(self.steps)
        if self.over:
            self.take_those_of(EACH_EPISODE)
        return self.over

    def between(self, steps: int) -> None:
        for gauge in self.gauges:
            if self.offset + steps == gauge.due:
                gauge.due += gauge.period
                gauge.take(self.agent, self.environment)

    def conclude(self) -> None:
        self.take_those_of(AT_THE_END)

    def take_those_of(self, period: int) -> None:
        for gauge in self.gauges:
            if gauge.period == period:
                gauge.take(self.agent, self.environment)


@functools.lru_cache(16)
def _marks_and_curve(total_steps: int | None) -> tuple[np.ndarray, np.ndarray]:
    """Runs share the marks, and none writes to them."""
    marks = np.append(curve_steps(total_steps), UNLIMITED) if total_steps else np.array([UNLIMITED])
    return marks, np.full(len(marks) - 1, np.nan)
