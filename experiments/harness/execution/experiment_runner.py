"""Make an experiment's runs in this process: seed, initialise, play and clean up."""

import io
import time
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from experiments.harness.execution.checkpoints import Checkpointer
from experiments.harness.execution.isolation import kept_for_the_trained_agent
from experiments.harness.execution.processor import one_blas_thread
from experiments.harness.execution.run import Run
from experiments.harness.execution.runner import Runner, Stopped, blamed_on
from experiments.harness.plan import Plan
from experiments.harness.record import DIVERGED, EXHAUSTED, Record
from experiments.harness.seeding import (
    Seeds,
    agent_settings,
    global_generators,
    global_generators_restored,
    run_settings,
    seeds_of,
)
from rlglue import Diverged
from rlglue.breaches import raise_breach
from rlglue.errors import Unforeseen
from rlglue.fingerprint import reach
from rlglue.marks import is_compiled, is_ours, is_trusted
from rlglue.pairing import create, with_spec
from rlglue.state import Snapshot

BRIEF_SECONDS = 0.01  # after only such runs, getting ready for a checkpoint would cost more than it could save


def initialise(plan: Plan, seeds: Seeds, wrap: Any = dict) -> tuple[Any, Any]:
    """A new environment and agent, ready for a run. Each side's settings pass through `wrap`."""
    environment, agent = create(plan.environment, plan.agent)
    try:
        environment.env_init(wrap(run_settings(plan.env_info, seeds.environment)))
        agent.agent_init(wrap(with_spec(agent_settings(plan.agent, plan.agent_info, seeds), environment, plan.agent)))
    except TypeError as error:
        raise_breach(error, environment, agent)
        raise
    return environment, agent


@dataclass(frozen=True)
class ExperimentRunner(Runner):
    plan: Plan

    @cached_property
    def is_built_in(self) -> bool:
        """Our own classes keep nothing in globals, and draw no global random numbers. Neither may what they call."""
        sides = (self.plan.agent, self.plan.environment)
        return all(is_ours(cls) and is_trusted(cls) for cls in sides) and self.shared.is_harmless

    @cached_property
    def _pace(self) -> SimpleNamespace:
        return SimpleNamespace(longest=0.0)

    @cached_property
    def _code(self) -> list[Any]:
        return [value for root in self.plan.code() for value in reach(root).code]

    def can_use_threads(self) -> bool:
        """Whether all is machine code that calls no Python and shares nothing with other runs."""
        if not (self.compiled and is_compiled(self.plan.agent) and is_compiled(self.plan.environment)):
            return False
        if self.is_built_in or self.plan.measures:
            return self.is_built_in
        seeds = seeds_of(self.plan.seed, 0)
        with blamed_on(self.plan, 0, seeds), self.alone(seeds) as before, redirect_stdout(io.StringIO()):
            trial = Run(self.plan, 0, *initialise(self.plan, seeds), self.compiled)
            with trial.opened():
                is_self_contained = not (trial.needs_python or before.changed())
            trial.environment.env_cleanup()
        return is_self_contained

    def _make(
        self,
        number: int,
        seeds: Seeds,
        before: Snapshot | None,
        is_stopped: Callable[[], bool] | None,
        let_others_in: Callable[[], None],
    ) -> Record:
        run = Run(self.plan, number, *initialise(self.plan, seeds), self.compiled)
        checkpointer = None
        if self.checkpoints and not 0 < self._pace.longest < BRIEF_SECONDS:
            checkpointer = Checkpointer(self.checkpoints, run, self._code, before)
            checkpointer.resume()

        def goes_on() -> bool:
            if is_stopped and is_stopped():
                raise Stopped
            if checkpointer:
                checkpointer.save_if_due()
            return time.monotonic() - began < self.time_limit

        with run.opened():
            if is_stopped and before and not (run.needs_python or before.changed()):
                copies = run.mirror.take_generators_along()
                if checkpointer:
                    checkpointer.use_copies(copies)
                let_others_in()
            began = time.monotonic()
            run.play(goes_on)
            self._pace.longest = max(self._pace.longest, time.monotonic() - began)
        record = run.record()
        run.environment.env_cleanup()
        run.agent.agent_cleanup()
        return record

    def train(self, number: int, seeds: Seeds) -> tuple[Any, Any]:
        """Make a run, and return its agent and environment without cleaning them up."""
        with global_generators_restored(), one_blas_thread(), blamed_on(self.plan, number, seeds):
            while True:
                with global_generators(seeds), kept_for_the_trained_agent(self.plan.agent, self.shared):
                    self.shared.seed(seeds.shared)
                    run = Run(self.plan, number, *initialise(self.plan, seeds), self.compiled)
                    try:
                        with run.opened():
                            run.play(lambda: True)
                        break
                    except Unforeseen:
                        continue
            if run.status == DIVERGED:
                raise Diverged(f"Run {number} diverged, so it leaves no trained agent.")
        if run.status == EXHAUSTED:
            warnings.warn(f"Run {number} exhausted its budget after {run.record().episodes} episodes.", stacklevel=3)
        return run.agent, run.environment
