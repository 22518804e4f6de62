"""Send an experiment to another process or machine, with the user's own code in the parcel."""

import functools
import io
import linecache
import marshal
import pickle
import random
import sys
import time
from collections.abc import Sequence
from pkgutil import resolve_name
from types import CodeType
from typing import Any

import cloudpickle
import numpy as np

from experiments.harness.execution.running import Record, make_run
from experiments.harness.execution.tracebacks import OUR_PACKAGES, is_ours, keep_user_traceback
from experiments.harness.experiment import Experiment
from experiments.harness.seeding import random_module
from experiments.harness.storage.identity import code_roots
from rlglue import RLGlueError
from rlglue.compiler.source import with_source
from rlglue.fingerprint import Reach, is_installed, reach


def _python_generator() -> random.Random:
    return random_module()._inst


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if type(value) is CodeType:  # cloudpickle would blank its file name, which tracebacks and the compiler need
            return marshal.loads, (marshal.dumps(value),)
        if value is random:
            return random_module, ()
        # After `from random import choice`, a copy of the generator behind it would escape the run's seed.
        if value is random._inst:
            return _python_generator, ()
        if value is np.random.mtrand._rand:
            return resolve_name, ("numpy.random.mtrand:_rand",)
        return super().reducer_override(value)


def pack(experiment: Experiment, compiled: bool) -> bytes:
    """The experiment with the user's classes by value, as they are now, and with their source."""
    reaches = [*map(reach, code_roots(experiment)), Reach((experiment.env_info, experiment.agent_info))]
    names = {name for it in reaches for name in it.modules if name.partition(".")[0] not in OUR_PACKAGES}
    modules = [sys.modules[name] for name in names - cloudpickle.list_registry_pickle_by_value() if name in sys.modules]
    functions = [function for it in reaches for function in it.functions]
    files = {with_source(function).__code__.co_filename for function in functions}
    sources = {file: linecache.getlines(file) for file in files if not (is_ours(file) or is_installed(file))}
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        _Pickler(buffer := io.BytesIO()).dump(experiment)
        return pickle.dumps((buffer.getvalue(), compiled, sources, _built_in_code(experiment), sys.path))
    except (pickle.PicklingError, TypeError) as error:
        raise RLGlueError(f"The experiment cannot be sent to a worker process ({error}). Use one worker.") from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _built_in_code(experiment: Experiment) -> list[str]:
    """Our own classes travel by name, so the worker's copy of them must be the same."""
    classes = [base for side in (experiment.environment, experiment.agent) for base in side.__mro__]
    return [reach(cls).digest for cls in classes if cls.__module__.partition(".")[0] in OUR_PACKAGES]


@functools.lru_cache(1)  # unpickling a class anew changes it in place, so an older parcel cannot be kept
def _unpack(parcel: bytes) -> tuple[Experiment, bool]:
    pickled, compiled, sources, built_in_code, search_path = pickle.loads(parcel)
    sys.path += [folder for folder in search_path if folder not in sys.path and "-packages" not in folder]
    for file, lines in sources.items():
        linecache.cache[file] = (sum(map(len, lines)), None, lines, file)  # no time stamp: never read it again
    experiment = pickle.loads(pickled)
    if _built_in_code(experiment) != built_in_code:
        raise RLGlueError(
            "A worker has other rlglue-lab code or another Python than this process. Restart or match it."
        )
    return experiment, compiled


def make_shipped_runs(parcel: bytes, runs: Sequence[int]) -> tuple[list[Record], float]:
    """What a worker does with a task. It returns the records and the time that they took."""
    try:
        experiment, compiled = _unpack(parcel)
        began = time.perf_counter()
        return [make_run(experiment, run, compiled) for run in runs], time.perf_counter() - began
    except (Exception, SystemExit) as error:
        raise keep_user_traceback(error) from error.__cause__
    finally:
        sys.stdout.flush()  # what the runs printed comes before the job's own last line
