"""A Dask cluster as the command's executor."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from unmingle.errors import UnmingleError

_CONNECT_SECONDS = 10


@contextmanager
def dask_executor(address: str, say: Callable[[str], None]) -> Iterator[Executor]:
    """The workers of the scheduler at ``address``, such as ``tcp://host:8786``."""
    try:
        from distributed import Client
        from distributed.comm import resolve_address
    except ImportError as error:
        raise UnmingleError("--scheduler needs Dask: pip install 'unmingle[dask]'") from error
    # It logs tracebacks for faults that are reported here, or in a job's outcome, in one line.
    logging.disable()
    try:
        # A client that fails on the form of its address hangs as it closes, so that comes first.
        resolve_address(address)
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UnmingleError(f"{address}: no Dask scheduler answers there ({error})") from error
    with client:
        if not client.nthreads():
            say(f"{address}: has no workers yet; waiting for them")
        yield client.get_executor(pure=False)
