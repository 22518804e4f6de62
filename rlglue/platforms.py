"""Whether this installation can make machine code. Where it cannot, `@compiled` classes run as plain Python."""

import functools
import multiprocessing
import sys
import sysconfig

# Compiled code reads CPython's memory, so each release has to pass tests/core/test_layouts.py first.
NEWEST_PYTHON = (3, 15)
LLVMLITE = "0.50"  # as in pyproject.toml


@functools.cache
def obstacle() -> str | None:
    """Why nothing can be compiled here, or None if it can."""
    if sys.implementation.name != "cpython" or sys.maxsize < 2**32:
        return "the compiler needs a 64-bit CPython"
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        return "the compiler does not support free-threaded Python"
    if sys.version_info[:2] > NEWEST_PYTHON:
        return "the compiler supports Python up to {}.{}".format(*NEWEST_PYTHON)
    try:
        import llvmlite
    except ImportError:
        return "llvmlite is not installed (there is none for Intel Macs or for Windows on Arm)"
    if not llvmlite.__version__.startswith(f"{LLVMLITE}."):
        return f"the compiler needs llvmlite {LLVMLITE}, not {llvmlite.__version__}"
    return None


@functools.cache
def can_compile() -> bool:
    """Whether there is no obstacle. If there is one, the user is told once, and not again by each worker process."""
    if obstacle() and multiprocessing.parent_process() is None:
        print(f"Note: everything runs as plain Python, which is much slower, because {obstacle()}.", file=sys.stderr)
    return obstacle() is None
