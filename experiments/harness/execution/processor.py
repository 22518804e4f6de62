"""The machine that makes the runs. Another kind of processor may round the last bits otherwise."""

import functools
import platform
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil
lazy from loky import cpu_count
lazy from threadpoolctl import ThreadpoolController

from rlglue.fingerprint import digest
lazy from rlglue.compiler.machine import processor

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@functools.cache
def processor_name(compiled: bool) -> str:
    """The system and the instructions that NumPy uses, and for compiled runs the processor that the code is for."""
    extensions = np.show_config("dicts")["SIMD Extensions"]
    name = f"{platform.system()} {platform.machine()} {[*extensions['baseline'], *extensions.get('found', ())][-1]}"
    if not compiled:
        return name
    _, model, features = processor()
    return f"{name} {model} {digest(features)[:6]}"


def core_count() -> int:
    """The cores that this process may use, which in a container or under Slurm are not all of the machine's."""
    return cpu_count()


def memory_size() -> int:
    """The bytes of memory that this process may use, which in a container are not all of the machine's."""
    sizes = [psutil.virtual_memory().total]
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no container, or no limit
            sizes.append(int(Path(file).read_bytes()))
    return min(sizes)


def one_blas_thread() -> Any:
    """From now until the end of a `with`, large NumPy products are summed in the same order on any number of cores."""
    return _thread_pools(len(sys.modules)).limit(limits=1)


@functools.lru_cache(1)
def _thread_pools(modules_loaded: int) -> Any:
    """Finding them takes milliseconds, and only an import can bring a new one."""
    return ThreadpoolController()
