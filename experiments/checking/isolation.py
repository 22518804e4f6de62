"""Check each file in a process of its own, so that one that hangs or crashes costs only its own row."""

import csv
import dataclasses
import io
import json
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from experiments.checking.report import Outcome, Report
from experiments.harness.analysis.tables import csv_text
from experiments.harness.execution.workers import ONE_THREAD

_ROOT = str(Path(__file__).parents[2])
_QUIET = {"MPLBACKEND": "Agg"} | ONE_THREAD


@dataclass
class Checked:
    """What became of one file, class or built-in name.

    Attributes:
        problem: Why it could not be checked to the end, if so.
        is_usage: Whether that is a fault of the command, such as a wrong name or setting.
        notes: What of a notebook had to be left out.
    """

    target: str
    reports: list[Report] = field(default_factory=list)
    problem: str = ""
    is_usage: bool = False
    seconds: float = 0.0
    notes: list[str] = field(default_factory=list)

    @property
    def status(self) -> str:
        statuses = {report.status for report in self.reports}
        return (
            "error" if self.problem else next((each for each in ("findings", "unexamined") if each in statuses), "ok")
        )

    def text(self, brief: bool) -> str:
        lines = [report.text(brief=brief) for report in self.reports]
        if not brief or self.status != "ok":
            lines += [f"note: {note}" for note in self.notes]
        if self.problem:
            lines.append(f"ERROR {self.problem}")
        return "\n  ".join([self.target, *"\n".join(lines).splitlines()])


def check_all(targets: Sequence[str], job: dict[str, Any], limit: float, workers: int) -> Generator[Checked]:
    """Each target's outcome, in order. `job` holds the arguments of `worker.check_target`."""
    stop = threading.Event()
    memory = psutil.virtual_memory().total // (2 * min(workers, len(targets)))
    with ThreadPoolExecutor(workers) as pool:
        try:
            yield from pool.map(lambda target: _check_one(target, job, limit, memory, stop), targets)
        finally:
            stop.set()


def _check_one(target: str, job: dict[str, Any], limit: float, memory: int, stop: threading.Event) -> Checked:
    checked, began = Checked(target), time.monotonic()
    if stop.is_set():
        return checked
    with tempfile.TemporaryDirectory(prefix="rlglue-check-", ignore_cleanup_errors=True) as folder:
        job_file, log = Path(folder, "job"), Path(folder, "log")
        job_file.write_bytes(pickle.dumps({"target": target, **job}))
        log.touch()
        # -P: a random.py or numpy.py in the current folder must not replace the real one.
        command = [sys.executable, "-P", "-m", "experiments.checking.worker", str(job_file), str(log)]
        search_path = os.pathsep.join(filter(None, [_ROOT, os.environ.get("PYTHONPATH")]))
        streams: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        variables = os.environ | _QUIET | {"PYTHONPATH": search_path}
        process = psutil.Popen(command, env=variables, start_new_session=True, **streams)
        ending = _supervise(process, limit, memory, stop)
        lines = log.read_text(encoding="utf-8").split("\n")[:-1]  # a killed process may leave half a line
    doing, is_done = "starting", False
    for event in map(json.loads, lines):
        doing, is_done = event.get("doing", doing), event.get("done", False)
        checked.problem, checked.is_usage = event.get("problem", checked.problem), event.get("is_usage", False)
        checked.notes += event.get("notes", ())
        if report := event.get("report"):
            outcomes = [Outcome(*outcome) for outcome in report["outcomes"]]
            checked.reports.append(Report(**report | {"outcomes": outcomes}))
    if not is_done:
        checked.problem = ending.format(doing=doing)
    return dataclasses.replace(checked, seconds=time.monotonic() - began)


def _supervise(process: psutil.Popen, limit: float, memory: int, stop: threading.Event) -> str:
    """Wait for a process, and end it if need be. The result explains an early end."""
    deadline = time.monotonic() + limit
    try:
        while not stop.is_set() and time.monotonic() < deadline:
            with suppress(psutil.TimeoutExpired):
                return f"Its process ended with status {int(process.wait(0.1))} while {{doing}}."
            if sum(map(_memory_of, _family(process))) > memory:
                return f"It took more than {memory / 1e9:.1f} GB while {{doing}}. Look for a loop that never ends."
        return f"It was still {{doing}} after {limit:g} s. Look for a loop that never ends, or raise --time-limit."
    finally:
        for member in _family(process):
            with suppress(psutil.Error):
                member.kill()
        with suppress(psutil.Error):
            process.wait(5)


def _family(process: psutil.Popen) -> set[psutil.Process]:
    """A process and all that it started. One whose parent has ended is no descendant, but is still in the session."""
    family: set[psutil.Process] = {process}
    with suppress(psutil.Error):
        family.update(process.children(recursive=True))
    for pid in psutil.pids() if os.name == "posix" else ():
        with suppress(OSError, psutil.Error):
            if pid != process.pid and os.getsid(pid) == process.pid:
                family.add(psutil.Process(pid))
    return family


def _memory_of(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:  # it has just ended
        return 0


def csv_of(all_checked: Sequence[Checked]) -> bytes:
    """A row for each target. The byte-order mark lets Excel read the Greek letters."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(
        ["file", "status", "classes", "failed", "passed", "skipped", "diagnoses", "details", "seconds", "algorithms"]
    )
    for checked in all_checked:
        reports = checked.reports
        counts = [sum(len(report.probes(status)) for report in reports) for status in ("failed", "passed", "skipped")]
        diagnoses = " ".join(diagnosis for report in reports for diagnosis in report.diagnoses)
        details = [f"{report.name}: {finding.text}" for report in reports for finding in report.findings]
        details += [f"{report.name}: unexamined: {report.unexamined}." for report in reports if report.unexamined]
        algorithms = "; ".join(report.algorithm for report in reports if report.algorithm)
        names = " ".join(report.name for report in reports)
        cells = [
            checked.target,
            checked.status,
            names,
            *counts,
            diagnoses,
            " ".join([*details, *checked.notes, checked.problem]),
        ]
        writer.writerow(
            [*(csv_text(str(cell).strip()) for cell in cells), f"{checked.seconds:.1f}", csv_text(algorithms)]
        )
    return text.getvalue().encode("utf-8-sig", errors="replace")
