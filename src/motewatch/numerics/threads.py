"""One thread pool for compiled loops, which release the GIL.

Numba's own `parallel=True` aborts on concurrent calls and after a fork; this does neither.
"""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from numba import config

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

THREADS: int = config.NUMBA_NUM_THREADS
_NAME = "motewatch-pool"


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Keyed by process id, because a forked child inherits no threads."""
    return ThreadPoolExecutor(THREADS, _NAME)


def thread_map(function: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """`map` on all cores. Within the pool it is serial, so nesting cannot deadlock."""
    items = list(items)
    if THREADS == 1 or len(items) < 2 or threading.current_thread().name.startswith(_NAME):
        return [function(item) for item in items]
    return list(_pool(os.getpid()).map(function, items))
