"""What making a run in this process takes, whether of an experiment or of a trial."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from experiments.harness.execution.checkpoints import Unusable
from experiments.harness.execution.isolation import SharedState
from experiments.harness.plan import AnyPlan, all_settings
from experiments.harness.record import Record
from experiments.harness.seeding import (
    Seeds,
    global_generators,
)
from experiments.harness.storage.checkpoint_files import CheckpointFiles
from rlglue import SettingsError
from rlglue.errors import Unforeseen
from rlglue.state import Snapshot


class Stopped(Exception):
    """The job was interrupted, so this run is dropped unfinished."""


def _blame(error: BaseException, plan: AnyPlan, run: int, seeds: Seeds) -> None:
    """Add to an error what is needed to repeat it. No seed is to blame for a bad setting."""
    if not isinstance(error, SettingsError):
        error.add_note(
            f"In run {run} of seed {plan.seed} (agent seed {seeds.agent}, environment seed {seeds.environment})."
        )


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

    def can_use_threads(self) -> bool:
        return False

    @contextmanager
    def alone(self, seeds: Seeds) -> Iterator[Snapshot]:
        """Meanwhile one run has the global generators, and all else that runs could share, to itself."""
        with global_generators(seeds), self.shared.lent(seeds.shared) as before:
            yield before

    def make(self, number: int, is_stopped: Callable[[], bool] | None = None) -> Record:
        """Make one run. `is_stopped` is given where other threads may be making runs too."""
        raise NotImplementedError

    def attempt[Outcome](self, number: int, seeds: Seeds, work: Callable[[], Outcome]) -> Outcome:
        """Do a run's work, from the start again for as long as it asks for that."""
        while True:
            try:
                return work()
            except Unforeseen, Unusable:  # either has been dealt with, and the seeds give the same run again
                continue
            except (Exception, SystemExit) as error:
                _blame(error, self.plan, number, seeds)
                raise
