"""Where runs are made: on threads when they are all machine code, else in processes, here, or on an executor."""

import queue
import signal
import threading
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from typing import Any

lazy import loky

from experiments.harness.execution.processor import core_count, one_blas_thread
from experiments.harness.execution.runner import Runner
from experiments.harness.record import Record
from rlglue import RLGlueError
lazy from experiments.harness.execution.shipping import ABANDONED, make_shipped_runs, new_token, pack

Work = Sequence[tuple[Runner, Sequence[int]]]  # each experiment with the runs to make
Batches = Generator[list[tuple[int, Record]]]  # finished runs, each with its experiment's position

POLL_SECONDS = 0.1
TASK_SECONDS = 0.25  # quick runs travel to other processes in batches of about this length
# Threads take turns at Python, and handing over is slow. So while runs play for less than this, one makes nearly all.
MOSTLY_PYTHON_SECONDS, REST_SECONDS = 150e-6, 0.02
MAX_TASKS = 1024  # in flight on an executor of unknown size
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def make_runs(work: Work, workers: int | None, executor: Executor | None = None) -> Batches:
    """Yield finished runs in any order, and an empty batch now and then. Closing the generator stops the rest."""
    if not work:
        return
    size = min(workers or core_count(), 4 * core_count())
    busy = min(size, sum(len(runs) for _, runs in work))
    with one_blas_thread():
        if executor is not None:
            yield from _on_executor(work, executor, 2 * workers if workers else MAX_TASKS, cores_each=1)
        elif busy == 1:
            for position, (runner, runs) in enumerate(work):
                for run in runs:
                    yield [(position, runner.make(run))]
        elif all(runner.can_use_threads() for runner, _ in work):
            yield from _on_threads(work, busy)
        else:
            with process_pool(size) as pool:
                yield from _on_executor(work, pool, 2 * busy, cores_each=max(1, core_count() // busy))


@contextmanager
def process_pool(workers: int | None = None) -> Generator[Executor]:
    """Worker processes with one BLAS thread each. They serve later jobs too, unless this one ends in an error."""
    pool = loky.get_reusable_executor(
        workers or core_count(), env=ONE_THREAD, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
    )
    try:
        yield pool
    except BaseException as error:
        pool.shutdown(wait=True, kill_workers=True)
        if isinstance(error, loky.BrokenProcessPool):
            raise RLGlueError("A worker process died: it crashed or ran out of memory. Try one worker.") from None
        raise


def _on_threads(work: Work, workers: int) -> Batches:
    tasks = deque((position, runner, run) for position, (runner, runs) in enumerate(work) for run in runs)
    finished: deque[tuple[int, Record]] = deque()
    errors: list[BaseException] = []
    stop, none_left = threading.Event(), threading.Event()

    def serve(may_rest: bool) -> None:
        typical = 0.0  # seconds of play in this thread's latest runs
        while not stop.is_set():
            try:
                position, runner, run = tasks.popleft()
            except IndexError:
                none_left.set()
                return
            try:
                record = runner.make(run, stop.is_set)
            except BaseException as error:
                errors.append(error)
                stop.set()
                return
            finished.append((position, record))
            typical += (record.seconds - typical) / 4 if typical else record.seconds
            if may_rest and typical < MOSTLY_PYTHON_SECONDS:
                none_left.wait(REST_SECONDS)

    # Daemons, so that even a compiled method that never returns cannot outlast Ctrl-C.
    threads = [threading.Thread(target=serve, args=(number > 0,), daemon=True) for number in range(workers)]
    try:
        for thread in threads:
            thread.start()
        while threads and not errors:
            threads[-1].join(POLL_SECONDS)
            if not threads[-1].is_alive():
                threads.pop()
            yield [finished.popleft() for _ in range(len(finished))]
        if errors:
            raise errors[0]
    finally:
        stop.set()


def _on_executor(work: Work, executor: Executor, limit: int, cores_each: int) -> Batches:
    waiting = deque((position, deque(runs)) for position, (_, runs) in enumerate(work))
    left = sum(len(runs) for _, runs in work)
    token = new_token()
    parcels: dict[int, bytes] = {}
    batch_sizes: dict[int, int] = {}
    under_way: dict[Future[Any], int] = {}
    done: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
    try:
        while waiting or under_way:
            while waiting and len(under_way) < limit:
                position, runs = waiting[0]
                if position not in parcels:
                    parcels = {position: pack(work[position][0], token, cores_each)}
                size = max(1, min(batch_sizes.get(position, 1), len(runs), left // limit))
                future = executor.submit(make_shipped_runs, parcels[position], [runs.popleft() for _ in range(size)])
                under_way[future], left = position, left - size
                future.add_done_callback(done.put)
                if not runs:
                    waiting.popleft()
            batch = []
            with suppress(queue.Empty):
                future = done.get(timeout=POLL_SECONDS)
                position, (records, seconds) = under_way.pop(future), future.result()
                batch_sizes[position] = int(TASK_SECONDS * len(records) / seconds)
                batch = [(position, record) for record in records]
            yield batch
    finally:
        if under_way:
            ABANDONED.add(token)
        if type(executor).__module__.partition(".")[0] != "loky":  # our own pool is killed outright
            for future in under_way:
                future.cancel()
