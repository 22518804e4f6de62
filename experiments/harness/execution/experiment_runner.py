"""Make an experiment's runs in this process: seed, initialise, play and clean up."""

import io
import time
import warnings
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import takewhile
from typing import Any, NamedTuple

from experiments.harness.execution.checkpoints import Checkpointer, Unusable
from experiments.harness.execution.gauges import compiled_measures
from experiments.harness.execution.isolation import kept_for_the_trained_agent
from experiments.harness.execution.processor import one_blas_thread, processor_name
from experiments.harness.execution.run import Run
from experiments.harness.execution.runner import Runner, Stopped
from experiments.harness.execution.starts import kept_arrays, note_training, started
from experiments.harness.plan import Plan, RunStart
from experiments.harness.record import DIVERGED, EXHAUSTED, FINISHED, NO_EPISODES, Record
from experiments.harness.seeding import (
    Seeds,
    agent_settings,
    global_generators,
    global_generators_restored,
    run_settings,
    seeds_of,
)
from rlglue import CompileError, Diverged
from rlglue.breaches import raise_breach
from rlglue.fingerprint import reach
from rlglue.marks import is_compiled, is_ours, is_trusted
from rlglue.pairing import create, with_spec
from rlglue.state import Snapshot

BRIEF_SECONDS = 0.01  # after only such runs, getting ready for a checkpoint would cost more than it could save
AHEAD_SECONDS = 0.001  # for initialising runs ahead, which so never take much memory
SURPRISING_SECONDS = 1.0  # for a run that follows only brief ones


def initialise(plan: Plan, seeds: Seeds, wrap: Any = dict, number: int = 0) -> tuple[Any, Any]:
    """A new environment and agent, ready for a run. Each side's settings pass through `wrap`."""
    environment, agent = create(plan.environment, plan.agent)
    try:
        environment.env_init(wrap(run_settings(plan.env_info, seeds.environment)))
        if plan.start_from:
            return started(plan, plan.start_from, number, seeds, environment, wrap)
        agent.agent_init(wrap(with_spec(agent_settings(plan.agent, plan.agent_info, seeds), environment, plan.agent)))
    except TypeError as error:
        raise_breach(error, environment, agent)
        raise
    return environment, agent


class _Turn(NamedTuple):
    """A run's hold on what runs share: how that stood before, and the way to let go of it early."""

    before: Snapshot
    let_others_in: Callable[[], None]


@dataclass
class _Lessons:
    """What the runs so far have shown.

    Attributes:
        gauged: The measures that are taken in machine code.
        program: The latest run's machine code, which is likely to fit the next.
        longest: The seconds that the longest run took.
        ready: Runs that were initialised ahead, by number.
    """

    gauged: tuple[str, ...]
    program: Any = None
    longest: float = 0.0
    ready: dict[int, Run] = field(default_factory=dict)


@dataclass(frozen=True)
class ExperimentRunner(Runner):
    plan: Plan

    @cached_property
    def is_built_in(self) -> bool:
        """Our own classes keep nothing in globals, and draw no global random numbers. Neither may what they call."""
        sides = (self.plan.agent, self.plan.environment)
        return all(is_ours(cls) and is_trusted(cls) for cls in sides) and self.shared.is_harmless

    @cached_property
    def _compiled_sides(self) -> int:
        return sum(self.compiled and is_compiled(side) for side in (self.plan.agent, self.plan.environment))

    @cached_property
    def _lessons(self) -> _Lessons:
        return _Lessons(compiled_measures(self.plan) if self._compiled_sides == 2 else ())

    @cached_property
    def _code(self) -> list[Any]:
        return [value for root in self.plan.code() for value in reach(root).code]

    def _new_run(self, number: int, seeds: Seeds) -> Run:
        sides = initialise(self.plan, seeds, number=number)
        return Run(RunStart(self.plan, number, seeds, *sides, self._compiled_sides > 0), self._lessons.gauged)

    def _next_run(self, number: int, seeds: Seeds) -> Run:
        """Built-in classes are initialised for several runs in a row, while that code is in the processor's cache."""
        ready = self._lessons.ready
        if run := ready.pop(number, None):
            return run
        deadline, run = time.monotonic() + AHEAD_SECONDS, self._new_run(number, seeds)
        if self.is_built_in and self._lessons.longest and not self.plan.start_from:
            ready.clear()
            for later in takewhile(lambda _: time.monotonic() < deadline, range(number + 1, self.plan.runs)):
                ready[later] = self._new_run(later, seeds_of(self.plan.seed, later))
        return run

    def attempt[Outcome](self, number: int, seeds: Seeds, work: Callable[[], Outcome]) -> Outcome:
        """A measure that the compiler refuses is taken in Python. Users' own functions are the first suspects."""
        while gauged := self._lessons.gauged:
            try:
                return super().attempt(number, seeds, work)
            except CompileError:
                self._lessons.ready.clear()
                ours = tuple(name for name in gauged if self.plan.measures[name].settings)
                self._lessons.gauged, self._lessons.program = ours if ours != gauged else (), None
        return super().attempt(number, seeds, work)

    def can_use_threads(self) -> bool:
        """Whether all is machine code that calls no Python and shares nothing with other runs."""
        if self._compiled_sides < 2:
            return False
        if self.is_built_in or self.plan.keep_agents or len(self._lessons.gauged) < len(self.plan.measures):
            return self.is_built_in
        seeds = seeds_of(self.plan.seed, 0)

        def is_self_contained() -> bool:
            with self.alone(seeds) as before, redirect_stdout(io.StringIO()):
                trial = self._new_run(0, seeds)
                with trial.opened():
                    answer = _leaves_others_alone(trial, before)
                trial.environment.env_cleanup()
            return answer

        return self.attempt(0, seeds, is_self_contained)

    def make(self, number: int, is_stopped: Callable[[], bool] | None = None) -> Record:
        seeds = seeds_of(self.plan.seed, number)
        make = self._make if self.is_built_in else self._make_in_turn
        return self.attempt(number, seeds, partial(make, number, seeds, is_stopped))

    def _make_in_turn(self, number: int, seeds: Seeds, is_stopped: Callable[[], bool] | None) -> Record:
        with ExitStack() as turn:
            before = turn.enter_context(self.alone(seeds))
            with self.shared.guarded(self.plan.runs):
                return self._make(number, seeds, is_stopped, _Turn(before, turn.close))

    def _make(
        self, number: int, seeds: Seeds, is_stopped: Callable[[], bool] | None, turn: _Turn | None = None
    ) -> Record:
        if self.plan.start_from and self.plan.start_from.has_diverged(number):
            return Record(number, DIVERGED, 0.0, processor_name(self._compiled_sides > 0), dict(NO_EPISODES))
        run, lessons, checkpointer = self._next_run(number, seeds), self._lessons, None
        if self.checkpoints and not 0 < lessons.longest < BRIEF_SECONDS:
            checkpointer = Checkpointer(self.checkpoints, run, self._code, turn and turn.before)
            checkpointer.resume()

        def goes_on() -> bool:
            if is_stopped and is_stopped():
                raise Stopped
            seconds = time.monotonic() - began
            if checkpointer:
                checkpointer.save_if_due()
            elif self.checkpoints and seconds > SURPRISING_SECONDS:  # start again, ready for checkpoints
                lessons.longest = seconds
                raise Unusable
            return seconds < self.time_limit

        with run.opened(lessons.program):
            lessons.program = run.mirror and run.mirror.version
            if is_stopped and turn and _leaves_others_alone(run, turn.before):
                copies = run.mirror.take_generators_along()
                if checkpointer:
                    checkpointer.use_copies(copies)
                turn.let_others_in()
            began = time.monotonic()
            run.play(goes_on)
            lessons.longest = max(lessons.longest, time.monotonic() - began)
        record = run.record()
        if self.plan.keep_agents and run.status in (FINISHED, EXHAUSTED):
            record.arrays |= kept_arrays(run.start, uses_global_generators=turn is not None)
        run.environment.env_cleanup()
        run.agent.agent_cleanup()
        return record

    def train(self, number: int, seeds: Seeds) -> tuple[Any, Any]:
        """Make a run, and return its agent and environment without cleaning them up."""

        def trained() -> Run:
            with global_generators(seeds), kept_for_the_trained_agent(self.plan.agent, self.shared):
                self.shared.seed(seeds.shared)
                run = self._new_run(number, seeds)
                with run.opened():
                    run.play(lambda: True)
            if run.status == DIVERGED:
                raise Diverged(f"Run {number} diverged, so it leaves no trained agent.")
            return run

        with global_generators_restored(), one_blas_thread():
            run = self.attempt(number, seeds, trained)
        if run.status == EXHAUSTED:
            warnings.warn(f"Run {number} exhausted its budget after {run.record().episodes} episodes.", stacklevel=3)
        note_training(run.start)
        return run.agent, run.environment


def _leaves_others_alone(run: Run, before: Snapshot) -> bool:
    """Whether an open run needs nothing more of Python, nor of what runs share."""
    return not (run.needs_python or run.plan.keep_agents or before.changed())
