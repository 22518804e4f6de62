"""Make the missing runs of some experiments, and store each as it finishes."""

import sys
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

lazy from tqdm import tqdm

from experiments.harness.execution.isolation import untrained
from experiments.harness.execution.preflight import check_memory, check_room_for, check_settings, runner_for
from experiments.harness.execution.processor import processor_name
from experiments.harness.execution.replay import Replay, carry_out
from experiments.harness.execution.workers import Batches, Work, make_runs
from experiments.harness.plan import LONGEST_EPISODE, AnyPlan, Plan, whole_number
from experiments.harness.record import EXHAUSTED, Record, stack
from experiments.harness.result import Result
from experiments.harness.seeding import global_generators_restored
from experiments.harness.storage.data_files import files_read
from experiments.harness.storage.files import locked
from experiments.harness.storage.identity import code_changes, describe, is_compiled_in
from experiments.harness.storage.store import Store, refusal
from rlglue import SettingsError
from rlglue.marks import is_marked, is_ours
from rlglue.platforms import obstacle

SAVE_SECONDS = 0.5  # a crash loses at most this much finished work
SLOW_SECONDS = 10
FIRST_RUNS = 3  # if these never finish an episode, the rest are not tried
_HAS_MENTIONED = threading.Event()


class _Job:
    """One experiment's part in the work."""

    def __init__(self, plan: AnyPlan, folder: Path | None, compiled: bool) -> None:
        self.plan, self.runner = plan, runner_for(plan, compiled)
        with files_read() if folder and self.runner.shared.reaches else nullcontext(set[str]()) as data_files:
            check_settings(self.runner)  # first, since initialisation may load more modules
        self.description = describe(plan, compiled)
        self.store = Store(folder, self.description, data_files) if folder else None
        if self.store:
            self.runner = replace(self.runner, checkpoints=self.store.checkpoints)
        self.records = self.store.records if self.store else {}
        self.unsaved: list[Record] = []
        self.result: Result | None = None
        self.left = 0
        self.has_ended_an_episode = False

    def missing(self) -> list[int]:
        return [] if self.result else [run for run in range(self.plan.runs) if run not in self.records]

    def begin(self) -> None:
        self.left = len(self.missing())
        self.has_ended_an_episode = not all(map(self._is_stuck, self.records.values()))
        if not self.left:
            self.finish()

    def _is_stuck(self, record: Record) -> bool:
        if record.status != EXHAUSTED or record.episodes or self.plan.total_steps:
            return False
        return (self.plan.step_budget or LONGEST_EPISODE) >= LONGEST_EPISODE

    @property
    def seems_endless(self) -> bool:
        """Whether the first runs all spent a generous budget on their first episode."""
        if self.plan.total_steps or (0 in self.records and not self._is_stuck(self.records[0])):
            return False
        first = [self.records.get(run) for run in range(min(FIRST_RUNS, self.plan.runs))]
        return all(record and self._is_stuck(record) for record in first)

    def add(self, record: Record) -> None:
        if not self.records and self.plan.runs > 1:
            check_room_for(self.plan, record)
        self.records[record.run] = record
        self.unsaved.append(record)
        self.has_ended_an_episode |= not self._is_stuck(record)
        self.left -= 1
        if not self.left and not self.seems_endless:
            self.finish()

    def save(self) -> None:
        if self.store and self.unsaved and self.has_ended_an_episode:
            unsaved, self.unsaved = self.unsaved, []
            self.store.add(unsaved)

    def finish(self) -> Result:
        if self.result is None:
            result = Result(self.description, stack([self.records[run] for run in range(self.plan.runs)]))
            result = result.scored_by(self.plan.score)
            if self.store:
                self.store.finish(result)
            self.result, self.unsaved = result, []
            self.records.clear()
        return self.result


def run_all(
    plans: Sequence[AnyPlan],
    folders: Sequence[str | Path | None] | None = None,
    *,
    workers: int | None = None,
    compiled: bool = True,
    executor: Executor | None = None,
    lock: bool = True,
    is_scratch: bool = False,
) -> list[Result]:
    """Run several experiments on one pool of workers.

    Args:
        lock: False is for folders inside one that is already held.
        is_scratch: The folders only spare work, so one whose runs do not repeat is emptied, and not refused.
    """
    workers = workers if workers is None else whole_number("workers", workers, 1)
    check_memory(plans)
    paths = [None if folder is None else Path(folder).expanduser() for folder in folders or [None] * len(plans)]
    make = partial(make_runs, workers=workers, executor=executor)
    with ExitStack() as held:
        for path in sorted({path for path in paths if path and lock}):
            held.enter_context(locked(path))
        held.enter_context(global_generators_restored())
        for agent in {plan.agent for plan in plans if isinstance(plan, Plan)}:
            held.enter_context(untrained(agent))
        jobs = [_Job(plan, path, compiled) for plan, path in zip(plans, paths, strict=True)]
        _confirm_stored(jobs, make, is_scratch)
        try:
            _complete(jobs, make)
        except KeyboardInterrupt as interrupt:
            interrupt.add_note(_what_is_kept(jobs))
            raise
        results = [job.finish() for job in jobs]
    for result in results:
        if len(jobs) == 1 or result.is_identical:
            for notice in result.notices():
                warnings.warn(notice, stacklevel=3)
    return results


def _confirm_stored(jobs: list[_Job], make: Callable[[Work], Batches], is_scratch: bool) -> None:
    """Replay what the folders hold. If any is refused, all stay untouched."""
    reused = [(job, job.store) for job in jobs if job.store and job.store.stored]
    replays = []
    for job, store in reused:
        processor = processor_name(is_compiled_in(job.description)) if job.missing() else None
        replays.append(Replay.of(job.runner, store, processor, share=1 / len(reused)))
    carry_out(replays, make, to_the_end=is_scratch)
    for replay in replays:
        if replay.departure and replay.store.records and not is_scratch:
            raise refusal(replay.store.folder, replay.causes())
    for replay in replays:
        store = replay.store
        if store.stored and (replay.departure or code_changes(store.stored, store.manifest)):
            for run in store.checkpoints.saved_runs():
                print(f"Run {run} starts again: its checkpoint may not be of this code.", file=sys.stderr)
                store.checkpoints.remove(run)
        if replay.departure:
            store.clear()
        elif replay.changes:
            store.accept(unconfirmed=[] if replay.is_thorough else replay.changes)


def _complete(jobs: list[_Job], make: Callable[[Work], Batches]) -> None:
    for job in jobs:
        job.begin()
    for reason in _reasons_for_no_checkpoint(jobs):
        print(f"The runs that were under way start again, since {reason}.", file=sys.stderr)
    if not jobs:
        return
    first, others = jobs[0], jobs[1:]
    _make(jobs, make, lambda job: job.missing(), until=lambda: first.seems_endless)
    if first.seems_endless:  # one setting of many may well be stuck, so each of the others gets a try

        def has_hope() -> bool:
            return any(job.has_ended_an_episode for job in others)

        _make(others, make, lambda job: [run for run in job.missing() if run == 0], until=has_hope)
        if not has_hope():
            for job in jobs:
                if job.store and not job.has_ended_an_episode:
                    job.store.clear()
            raise SettingsError(_never_ends(first.plan))
        _make(jobs, make, lambda job: job.missing(), until=lambda: False)


def _never_ends(plan: Any) -> str:
    return (
        f"{plan.label} did not finish one episode of {plan.environment.__name__} in "
        f"{plan.step_budget or LONGEST_EPISODE:,} steps, in any of its first runs, so the job was stopped. If the task "
        "never ends, give total_steps in place of episodes. If the agent is stuck, let it explore, or cut episodes off "
        "with max_steps. If episodes really are this long, give a larger step_budget."
    )


def _make(
    jobs: list[_Job], make: Callable[[Work], Batches], runs_of: Callable[[_Job], list[int]], until: Callable[[], bool]
) -> None:
    """Make some runs of each job, and hand them to it."""
    jobs = [job for job in jobs if runs_of(job)]
    work = [(job.runner, runs_of(job)) for job in jobs]
    if not jobs or until():
        return
    bar = progress_bar(
        sum(len(runs) for _, runs in work), jobs[0].plan.label if len(jobs) == 1 else f"{len(jobs)} experiments"
    )
    saved_at = time.monotonic()
    hint = threading.Timer(SLOW_SECONDS, _mention_compiling, [[job.plan for job in jobs if job.runner.compiled]])
    try:
        hint.daemon = True
        hint.start()
        with closing(make(work)) as batches:
            for batch in batches:
                for position, record in batch:
                    jobs[position].add(record)
                if bar is not None:
                    bar.update(len(batch))
                if until():
                    break
                if time.monotonic() - saved_at > SAVE_SECONDS:
                    for job in jobs:
                        job.save()
                    saved_at = time.monotonic()
    finally:
        hint.cancel()
        if bar is not None:
            bar.close()
        for job in jobs:
            job.save()


def _reasons_for_no_checkpoint(jobs: list[_Job]) -> list[str]:
    stores = [job.store for job in jobs if job.store and not job.result]
    return list(dict.fromkeys(reason for store in stores for reason in store.checkpoints.unsaved_runs().values()))


def _what_is_kept(jobs: list[_Job]) -> str:
    if not any(job.store for job in jobs):
        return "Nothing was stored. With --out, or store= in Python, an interrupted job can be resumed."
    finished = sum(job.plan.runs - job.left for job in jobs)
    saved = sum(len(job.store.checkpoints.saved_runs()) for job in jobs if job.store and not job.result)
    kept = f"{finished} of {sum(job.plan.runs for job in jobs)} runs are stored, and checkpoints of {saved} more."
    reason = next(iter(_reasons_for_no_checkpoint(jobs)), None)
    redone = "Any other run starts again" + (f", since {reason}." if reason else ".")
    return f"{kept} The same command goes on from there. {redone}"


def _mention_compiling(plans: list[AnyPlan]) -> None:
    """Tell the user of a slow job, once in a process, that their plain classes could be machine code."""
    sides = dict.fromkeys(side for plan in plans if isinstance(plan, Plan) for side in (plan.environment, plan.agent))
    plain = [side.__name__ for side in sides if not (is_ours(side) or is_marked(side))]
    if plain and not obstacle() and not _HAS_MENTIONED.is_set():
        _HAS_MENTIONED.set()
        how = "Mark the classes @compiled, or add --compile to the command"
        print(f"Plain Python is running {' and '.join(plain)}. {how}: it is often 50 times as fast.", file=sys.stderr)


def progress_bar(total: int, label: str, unit: str = "run") -> Any:
    """A tqdm bar on a terminal or in a notebook, and elsewhere None."""
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        return None
    return tqdm(total=total, desc=label, unit=unit, leave=False, delay=0.3)
