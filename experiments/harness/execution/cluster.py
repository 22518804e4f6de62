"""Dask distributed as an executor."""

import sys
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager

from rlglue import RLGlueError

CONNECT_SECONDS = 10


@contextmanager
def connect(address: str) -> Iterator[Executor]:
    """An executor on the scheduler at `address`. It starts no cluster of its own and listens on no port."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise RLGlueError('A cluster needs Dask. In the checkout, run: pip install ".[cluster]"') from None
    if not address.strip():
        raise RLGlueError("The cluster's address is empty.")
    try:
        client = Client(address.strip(), timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RLGlueError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            print("The cluster has no workers yet. Waiting for them.", file=sys.stderr)
        try:
            yield client.get_executor(pure=False)
        except (KilledWorker, CancelledError) as error:
            raise RLGlueError(
                f"The cluster gave a run up ({type(error).__name__}). With --out, run again to resume."
            ) from None
