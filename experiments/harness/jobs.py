"""Make the missing runs of some experiments, and store each as it finishes."""

import sys
import threading
import time
import warnings
from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from experiments.harness.data_files import files_read
from experiments.harness.experiment import Experiment, whole_number
from experiments.harness.files import locked
from experiments.harness.identity import code_roots, describe
from experiments.harness.preflight import check_memory, check_settings
from experiments.harness.result import Result, stack
from experiments.harness.running import Record
from experiments.harness.seeding import global_generators_restored
from experiments.harness.store import Store
from experiments.harness.tracebacks import OUR_PACKAGES
from experiments.harness.workers import make_runs
from rlglue.fingerprint import own_changes_ignored
from rlglue.marks import is_marked, is_ours
from rlglue.platforms import obstacle

SAVE_SECONDS = 0.5  # a crash loses at most this much finished work
SLOW_SECONDS = 10
_HAS_MENTIONED = threading.Event()


class _Job:
    def __init__(self, experiment: Experiment, folder: Path | None, compiled: bool) -> None:
        self.experiment, self.description = experiment, describe(experiment, compiled)
        self.store = Store(folder, self.description) if folder else None
        self.records = self.store.records if self.store else {}
        self.missing = [run for run in range(experiment.runs) if run not in self.records]
        self.left = len(self.missing)
        self.unsaved: list[Record] = []

    def check(self) -> None:
        """Validate the settings, and learn which data files a user's classes read."""
        is_built_in = all(it.__module__.partition(".")[0] in OUR_PACKAGES for it in code_roots(self.experiment)[:2])
        if self.store is None or is_built_in:
            check_settings(self.experiment)
        else:
            with files_read() as paths:
                check_settings(self.experiment)
            self.store.note_data_files(paths)

    def add(self, record: Record) -> None:
        self.records[record.run] = record
        self.unsaved.append(record)
        self.left -= 1
        if not self.left:
            self.finish()

    def save(self) -> None:
        unsaved, self.unsaved = self.unsaved, []
        if self.store and unsaved:
            self.store.add(unsaved)

    def finish(self) -> None:
        self.result = Result(self.description, stack([self.records[run] for run in range(self.experiment.runs)]))
        if self.store:
            self.store.finish(self.result)
        self.unsaved = []
        self.records.clear()


def run_all(
    experiments: Sequence[Experiment],
    folders: Sequence[str | Path | None] | None = None,
    *,
    workers: int | None = None,
    compiled: bool = True,
    executor: Executor | None = None,
    lock: bool = True,
) -> list[Result]:
    """Run several experiments on one pool of workers. `lock=False` is for folders inside one that is already held."""
    workers = workers if workers is None else whole_number("workers", workers, 1)
    check_memory(experiments)
    paths = [None if it is None else Path(it).expanduser() for it in folders or [None] * len(experiments)]
    with ExitStack() as held:
        for path in sorted({path for path in paths if path and lock}):
            held.enter_context(locked(path))
        held.enter_context(global_generators_restored())
        held.enter_context(own_changes_ignored({root for it in experiments for root in code_roots(it)}))
        jobs = [_Job(experiment, path, compiled) for experiment, path in zip(experiments, paths, strict=True)]
        for job in jobs:
            job.check() if job.left else job.finish()
        _complete([job for job in jobs if job.left], workers, compiled, executor)
    for job in jobs:
        if len(jobs) == 1 or job.result.is_identical:
            for notice in job.result.notices():
                warnings.warn(notice, stacklevel=3)
    return [job.result for job in jobs]


def _complete(jobs: list[_Job], workers: int | None, compiled: bool, executor: Executor | None) -> None:
    if not jobs:
        return
    label = jobs[0].description["name"] if len(jobs) == 1 else f"{len(jobs)} experiments"
    work = [(job.experiment, job.missing) for job in jobs]
    bar = progress_bar(sum(job.left for job in jobs), label)
    saved_at = time.monotonic()
    hint = threading.Timer(SLOW_SECONDS, _mention_compiling, [[job.experiment for job in jobs] if compiled else []])
    try:
        hint.daemon = True
        hint.start()
        with closing(make_runs(work, workers, compiled, executor)) as batches:
            for batch in batches:
                for position, record in batch:
                    jobs[position].add(record)
                if bar is not None:
                    bar.update(len(batch))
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


def _mention_compiling(experiments: list[Experiment]) -> None:
    """Tell the user of a slow job, once in a process, that their plain classes could be machine code."""
    sides = dict.fromkeys(side for it in experiments for side in (it.environment, it.agent))
    plain = [side.__name__ for side in sides if not (is_ours(side) or is_marked(side))]
    if plain and not obstacle() and not _HAS_MENTIONED.is_set():
        _HAS_MENTIONED.set()
        how = "Mark the classes @compiled, or add --compile to the command"
        print(f"Plain Python is running {' and '.join(plain)}. {how}: it is often 50 times as fast.", file=sys.stderr)


def progress_bar(total: int, label: str, unit: str = "run") -> Any:
    """A tqdm bar on a terminal or in a notebook, and elsewhere None."""
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        return None
    from tqdm import tqdm

    return tqdm(total=total, desc=label, unit=unit, leave=False, delay=0.3)
