"""Before a folder is reused, make some of its runs again. No fingerprint covers all that code can depend on."""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

import numpy as np

from experiments.harness.execution.runner import Runner
from experiments.harness.execution.workers import Batches, Work
from experiments.harness.plan import AnyPlan, Plan
from experiments.harness.record import FINISHED, UNDER_WAY, Record, first_difference
from experiments.harness.storage.format_1 import UNKNOWN_PROCESSOR
from experiments.harness.storage.identity import code_changes, source_changes, version_changes
from experiments.harness.storage.store import Store

ROUTINE_SECONDS = 2.0  # of replay in a whole job, when nothing is known to have changed
DOUBTFUL_SECONDS = 60.0  # when something has, but nothing that the experiment is known to use
LEAST_SECONDS = 0.05  # for each experiment


def no_longer_than(plan: AnyPlan, records: Sequence[Record]) -> AnyPlan:
    """The experiment, given up once a run outlasts these. It has differed by then."""
    if not isinstance(plan, Plan) or any(record.status != FINISHED for record in records):
        return plan
    longest = max(
        int(record.arrays.get("total.steps", record.arrays.get("steps", np.zeros(1))).sum()) for record in records
    )
    return replace(plan, step_budget=min(plan.step_budget or longest + 1, longest + 1))


@dataclass
class Replay:
    """The check of one folder.

    Attributes:
        changes: What is not as it was.
        records: The stored runs, or starts of runs, to make again.
        departure: The first difference found.
        repeated: The runs that were made again to their end.
    """

    runner: Runner
    store: Store
    changes: list[str]
    records: dict[int, Record]
    departure: str = field(default="", init=False)
    repeated: set[int] = field(default_factory=set, init=False)

    @classmethod
    def of(cls, runner: Runner, store: Store, processor: str | None, share: float) -> Replay:
        """Choose what to replay, in this `share` of the job's time. `processor` is that of any runs to be added."""
        assert store.stored is not None
        records = dict(sorted(store.records.items()))
        in_code = code_changes(store.stored, store.manifest)
        others = source_changes(store.stored, store.manifest) + version_changes(store.stored, store.manifest)
        if processor and (
            earlier := {record.processor for record in records.values()} - {processor, UNKNOWN_PROCESSOR}
        ):
            others.append(f"the processor was {' or '.join(sorted(earlier))} and is now {processor}")
        seconds = max(LEAST_SECONDS, share * (DOUBTFUL_SECONDS if others else ROUTINE_SECONDS))
        if in_code:
            seconds = math.inf
        else:
            if not records and (
                saved := next(filter(None, map(store.checkpoints.read, store.checkpoints.saved_runs())), None)
            ):
                records = {saved[0].run: saved[0]}
            records = dict(_lasting(records, seconds if others else 0))
        plan = no_longer_than(runner.plan, list(records.values())) if records else runner.plan
        return cls(replace(runner, plan=plan, checkpoints=None, time_limit=seconds), store, in_code + others, records)

    @property
    def is_thorough(self) -> bool:
        """Whether every finished run was made again, to its end."""
        return self.repeated >= self.store.records.keys()

    def causes(self) -> list[str]:
        unknown = (
            "either something that the classes read has changed, or they draw random numbers that "
            'do not come from info["seed"]'
        )
        return [*(self.changes or [unknown]), f"made again, {self.departure}"]


def _lasting(records: dict[int, Record], seconds: float) -> Iterator[tuple[int, Record]]:
    """The first runs, until they have taken so long."""
    for run, record in records.items():
        yield run, record
        if (seconds := seconds - record.seconds) <= 0:
            return


def carry_out(replays: Sequence[Replay], make_runs: Callable[[Work], Batches], to_the_end: bool) -> None:
    """Note each folder's first departure. Unless `to_the_end`, stop at the first of all."""
    if changes := dict.fromkeys(change for replay in replays if replay.records for change in replay.changes):
        count = sum(len(replay.records) for replay in replays)
        print(
            f"Checking {count} stored runs by making them again, since {'; '.join(list(changes)[:3])}.", file=sys.stderr
        )
    replays = [replay for replay in replays if replay.records]
    with closing(make_runs([(replay.runner, list(replay.records)) for replay in replays])) as batches:
        for batch in batches:
            for position, made in batch:
                replay = replays[position]
                if made.status != UNDER_WAY:
                    replay.repeated.add(made.run)
                if difference := first_difference(replay.records[made.run], made):
                    replay.departure = f"run {made.run} differs: {difference}"
                    if not to_the_end:
                        return
