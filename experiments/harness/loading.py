"""Read back whatever a folder holds."""

from pathlib import Path
from typing import Any

from experiments.harness.search.benchmark_results import Benchmark
from experiments.harness.search.conditions import Conditions
from experiments.harness.search.sweep_files import inside, read_finished, read_sweep
from experiments.harness.storage.files import BENCHMARK, SWEEP, StoreError
from experiments.harness.storage.store import load_result
from rlglue import RLGlueError


def load(folder: str | Path) -> Any:
    """The `Result`, `Sweep`, `Conditions` or `Benchmark` stored in a folder. Nothing is imported or unpickled."""
    folder = Path(folder).expanduser()
    if not ((folder / BENCHMARK).is_file() or (folder / SWEEP).is_file()):
        return load_result(folder)
    try:
        return _read_benchmark(folder) if (folder / BENCHMARK).is_file() else _read_sweeps(folder)
    except RLGlueError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise StoreError(f"The files in {folder} are damaged or edited ({type(error).__name__}: {error}).") from None


def _read_sweeps(folder: Path) -> Any:
    stored = read_finished(folder / SWEEP, "rows", "conditions")
    if "rows" in stored:
        return read_sweep(folder)
    return Conditions([read_sweep(inside(folder, name)) for name in stored["conditions"]])


def _read_benchmark(folder: Path) -> Benchmark:
    stored = read_finished(folder / BENCHMARK, "environments")
    sweeps = {
        environment: {agent: read_sweep(inside(folder, name)) for agent, name in names.items()}
        for environment, names in stored["environments"].items()
    }
    bounds = {name: (float(low), float(high)) for name, (low, high) in stored["bounds"].items()}
    found = Benchmark(sweeps, stored["tune"], bounds)
    if len({scores.shape for scores in found.scores.values()}) > 1:
        raise ValueError("the agents have different numbers of runs")
    return found
