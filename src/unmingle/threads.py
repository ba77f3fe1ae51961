"""Using several cores on one recording.

Blocks go to threads whole, and each matrix product runs on one thread. That scales better than
threaded products, and the result is the same to the last bit on any number of cores.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

In = TypeVar("In")
Out = TypeVar("Out")

# Each thread holds a block, so more would cost memory while reading and writing set the pace.
_MOST_THREADS = 4
_controller = cache(ThreadpoolController)
_lock = threading.Lock()
_limit = ExitStack()
_holders = 0


def default_threads() -> int:
    """The cores that this process may use, up to four."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_THREADS)


@contextmanager
def single_threaded_products() -> Iterator[None]:
    """Hold BLAS to one thread. The limit is the whole process's, so the last to leave lifts it."""
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()


def ordered_map(function: Callable[[In], Out], items: Iterable[In], threads: int) -> Iterator[Out]:
    """``map`` on several threads, which takes items only as fast as it can use them."""
    with single_threaded_products():
        if threads == 1:
            yield from map(function, items)
            return
        with ThreadPoolExecutor(threads) as pool:
            running: deque[Future[Out]] = deque()
            for item in items:
                running.append(pool.submit(function, item))
                if len(running) > threads:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
