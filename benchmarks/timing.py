"""How the benchmarks measure and what they report."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).parents[1]
PEER_PYTHON = os.environ.get("PEER_PYTHON", str(ROOT / ".venv-peers/bin/python"))  # the one that has JAX


class Row(NamedTuple):
    """One measurement of ours, and that of a peer in the same unit if there is one."""

    what: str
    unit: str
    ours: float
    peer_name: str = ""
    peer: float | None = None
    target: str = ""


def figure(value: float) -> str:
    """Three significant digits."""
    return f"{value / 1e6:.3g} M" if value >= 1e6 else f"{float(f'{value:.3g}'):,g}"


def seconds(work: Callable[[], Any], repeats: int = 3, clock: Callable[[], float] = time.perf_counter) -> float:
    """The median time of `work`. Call it once beforehand if it compiles."""
    times = []
    for _ in range(repeats):
        began = clock()
        work()
        times.append(clock() - began)
    return statistics.median(times)


def run_peer(module: str, *arguments: object, python: str = sys.executable) -> dict[str, Any]:
    """Run a program of benchmarks/peers on one thread, and return the JSON line that it prints."""
    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [python, "-m", f"benchmarks.peers.{module}", *map(str, arguments)]
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | one_thread, stdout=subprocess.PIPE, encoding="utf-8", check=True
    )
    return json.loads(done.stdout.splitlines()[-1])


def command_seconds(arguments: str, folder: str, cache: str | None = None) -> float:
    """The time of one `rlglue` command in `folder`. An empty folder as `cache` makes it compile."""
    variables = os.environ | ({"NUMBA_CACHE_DIR": cache} if cache else {})
    variables.pop("PYTHONDONTWRITEBYTECODE", None)  # an installation has its bytecode
    command = [str(Path(sys.executable).with_name("rlglue")), *arguments.split()]
    return seconds(lambda: subprocess.run(command, cwd=folder, env=variables, check=True, capture_output=True), 1)


def steps_per_second(experiment: Any, repeats: int = 3, **options: Any) -> float:
    """The warm rate of `experiment.run`, everything included, on one worker unless the options say otherwise."""
    options = {"workers": 1, **options}
    steps = experiment.run(**options).summary()["steps"]
    return steps / seconds(lambda: experiment.run(**options), repeats)
