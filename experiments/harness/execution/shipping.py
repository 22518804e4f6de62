"""Send an experiment to another process or machine, with the user's own code in the parcel."""

import functools
import importlib
import io
import linecache
import marshal
import math
import os
import pickle
import random
import sys
import time
import uuid
from collections.abc import Sequence
from dataclasses import replace
from pkgutil import resolve_name
from types import CodeType, LazyImportType
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from experiments.harness.execution.processor import one_blas_thread
from experiments.harness.execution.runner import Runner
from experiments.harness.execution.tracebacks import is_our_file, keep_user_traceback
from experiments.harness.plan import AnyPlan, all_settings
from experiments.harness.record import Record
from experiments.harness.seeding import random_module
from experiments.harness.storage.identity import users_modules
from rlglue import RLGlueError
from rlglue.compiler.source import with_source
from rlglue.fingerprint import Reach, is_installed, is_library, reach
from rlglue.marks import is_in_our_packages

ABANDONED: set[str] = set()  # the tokens of interrupted jobs, for an executor whose threads are in this process
_PROCESS = uuid.uuid4().hex
_MODULES_AT_START = set(users_modules())
_PARENT = os.getppid()
_fresh_since = time.time()


def _python_generator() -> random.Random:
    return random_module()._inst


def _lazy_import(name: str) -> Any:
    exec(f"lazy import {name} as module", namespace := dict[str, Any]())
    return namespace["module"]


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if type(value) is CodeType:  # cloudpickle would blank its file name, which tracebacks and the compiler need
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, sentinel) and not is_library(value.__module__):  # a worker has no such script or notebook
            return sentinel, (value.__name__,)
        if isinstance(value, LazyImportType):  # it cannot be imported, which matters only once it is used
            return _lazy_import, (repr(value).split("'")[1],)
        if value is random:
            return random_module, ()
        # After `from random import choice`, a copy of the generator behind it would escape the run's seed.
        if value is random._inst:
            return _python_generator, ()
        if value is np.random.mtrand._rand:
            return resolve_name, ("numpy.random.mtrand:_rand",)
        return super().reducer_override(value)


class _Parcel(NamedTuple):
    pickled: bytes
    token: str
    cores: int
    sources: dict[str, list[str]]
    built_in_code: list[str]
    search_path: list[str]


def new_token() -> str:
    """A name for one job, which also tells the process that sent it."""
    return f"{_PROCESS} {os.getpid()} {uuid.uuid4().hex}"


def pack(runner: Runner, token: str, cores: int) -> bytes:
    """The experiment with the user's classes by value, as they are now, and with their source."""
    plan = runner.plan.portable()
    reaches = [*map(reach, plan.code()), Reach(all_settings(plan))]
    # A module that a function imports for itself may hold values that its file does not.
    packages = {name.partition(".")[0] for found in reaches for name in found.imports}
    imported = {name: sys.modules[name] for name in users_modules() if name.partition(".")[0] in packages}
    reaches.append(Reach(tuple(imported.values())))
    names = {name for found in reaches for name in found.modules if not is_in_our_packages(name)}
    modules = [sys.modules[name] for name in names - cloudpickle.list_registry_pickle_by_value() if name in sys.modules]
    files = {with_source(function).__code__.co_filename for found in reaches for function in found.functions}
    sources = {file: linecache.getlines(file) for file in files if not (is_our_file(file) or is_installed(file))}
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        _Pickler(buffer := io.BytesIO()).dump((replace(runner, plan=plan), imported))
        return pickle.dumps(_Parcel(buffer.getvalue(), token, cores, sources, _built_in_code(plan), sys.path))
    except (pickle.PicklingError, TypeError) as error:
        raise RLGlueError(f"The experiment cannot be sent to a worker process ({error}). Use one worker.") from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _built_in_code(plan: AnyPlan) -> list[str]:
    """Our own classes travel by name, so the worker's copy of them must be the same."""
    classes = [base for code, _ in plan.parts().values() for base in getattr(code, "__mro__", [code])]
    return [reach(cls).digest for cls in classes if is_in_our_packages(cls.__module__)]


def _forget_edited_modules() -> None:
    """A worker outlives its job. If any of the user's modules has been edited since, all are imported anew."""
    global _fresh_since
    modules = {name: file for name, file in users_modules().items() if name not in _MODULES_AT_START}
    stamps = [
        max(file.stat().st_mtime, file.stat().st_ctime) if file.exists() else math.inf for file in modules.values()
    ]
    if max(stamps, default=0) >= _fresh_since - 2:  # some file systems round times to two seconds
        for name in modules:
            del sys.modules[name]
        _fresh_since = time.time()
    importlib.invalidate_caches()


@functools.lru_cache(1)  # unpickling a class anew changes it in place, so an older parcel cannot be kept
def _unpack(packed: bytes) -> tuple[Runner, str]:
    parcel = pickle.loads(packed)
    is_from_elsewhere = not parcel.token.startswith(f"{_PROCESS} {os.getpid()} ")
    if is_from_elsewhere:
        _forget_edited_modules()
        os.environ["LOKY_MAX_CPU_COUNT"] = str(parcel.cores)  # the trees and scikit-learn take it for the cores
    sys.path += [folder for folder in parcel.search_path if folder not in sys.path and "-packages" not in folder]
    for file, lines in parcel.sources.items():
        linecache.cache[file] = (sum(map(len, lines)), None, lines, file)  # no time stamp: never read it again
    runner, imported = pickle.loads(parcel.pickled)
    if is_from_elsewhere:
        sys.modules.update(imported)
        one_blas_thread()
    if _built_in_code(runner.plan) != parcel.built_in_code:
        raise RLGlueError(
            "A worker has other rlglue-lab code or another Python than this process. Restart or match it."
        )
    return runner, parcel.token


def _is_unwanted(token: str) -> bool:
    """Whether the job was interrupted, or the command that started this worker was killed."""
    is_orphan = token.split()[1] == str(_PARENT) != str(os.getppid())
    return token in ABANDONED or is_orphan or _dask_has_cancelled()


def _dask_has_cancelled() -> bool:
    """Dask cannot stop a task that has begun. It only marks it, once no client wants the result."""
    if (distributed := sys.modules.get("distributed")) is None:
        return False
    try:
        worker = distributed.get_worker()
        return worker.state.tasks[worker.get_current_task()].state == "cancelled"
    except ValueError, AttributeError:  # this is no task of Dask's
        return False


def make_shipped_runs(parcel: bytes, runs: Sequence[int]) -> tuple[list[Record], float]:
    """What a worker does with a task. It returns the records and the time that they took."""
    try:
        runner, token = _unpack(parcel)
        began = time.perf_counter()
        records = [runner.make(run, functools.partial(_is_unwanted, token)) for run in runs]
        return records, time.perf_counter() - began
    except (Exception, SystemExit) as error:
        raise keep_user_traceback(error) from error.__cause__
    finally:
        sys.stdout.flush()  # what the runs printed comes before the job's own last line
