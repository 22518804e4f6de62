"""What making a run in this process takes, whether of an experiment or of a trial."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property

from experiments.harness.execution.checkpoints import Unusable
from experiments.harness.execution.isolation import SharedState
from experiments.harness.plan import AnyPlan, all_settings
from experiments.harness.record import Record
from experiments.harness.seeding import (
    Seeds,
    global_generators,
    seeds_of,
)
from experiments.harness.storage.checkpoint_files import CheckpointFiles
from rlglue import SettingsError
from rlglue.errors import Unforeseen
from rlglue.state import Snapshot


class Stopped(Exception):
    """The job was interrupted, so this run is dropped unfinished."""


@contextmanager
def blamed_on(plan: AnyPlan, run: int, seeds: Seeds) -> Iterator[None]:
    """Add to any error what is needed to repeat it."""
    try:
        yield
    except SettingsError:
        raise  # no seed is to blame
    except (Exception, SystemExit) as error:
        error.add_note(
            f"In run {run} of seed {plan.seed} (agent seed {seeds.agent}, environment seed {seeds.environment})."
        )
        raise


@dataclass(frozen=True)
class Runner:
    """Makes the runs of one experiment or trial. It lasts for one job.

    Attributes:
        checkpoints: Where long runs are saved, if anywhere.
        time_limit: Return what a run has produced after so many seconds. It is for replays.
    """

    plan: AnyPlan
    compiled: bool
    checkpoints: CheckpointFiles | None = None
    time_limit: float = math.inf

    @cached_property
    def shared(self) -> SharedState:
        return SharedState(self.plan.code(), all_settings(self.plan))

    @property
    def is_built_in(self) -> bool:
        """Whether runs can do without being kept apart."""
        return False

    def can_use_threads(self) -> bool:
        return False

    @contextmanager
    def alone(self, seeds: Seeds) -> Iterator[Snapshot]:
        """Meanwhile one run has the global generators, and all else that runs could share, to itself."""
        with global_generators(seeds), self.shared.lent(seeds.shared) as before:
            yield before

    def make(self, number: int, is_stopped: Callable[[], bool] | None = None) -> Record:
        """Make one run. `is_stopped` is given where other threads may be making runs too."""
        seeds = seeds_of(self.plan.seed, number)
        while True:
            with blamed_on(self.plan, number, seeds), ExitStack() as turn:
                try:
                    before = None if self.is_built_in else turn.enter_context(self.alone(seeds))
                    with self.shared.guarded(self.plan.runs):
                        return self._make(number, seeds, before, is_stopped, let_others_in=turn.close)
                except (Unforeseen, Unusable):  # either has been dealt with, and the seeds give the same run again
                    continue

    def _make(
        self,
        number: int,
        seeds: Seeds,
        before: Snapshot | None,
        is_stopped: Callable[[], bool] | None,
        let_others_in: Callable[[], None],
    ) -> Record:
        raise NotImplementedError
