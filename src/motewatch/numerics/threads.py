"""One thread pool for compiled loops, which release the GIL.

Numba's own `parallel=True` aborts on concurrent calls and after a fork; this does neither.
"""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numba import config

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

THREADS: int = config.NUMBA_NUM_THREADS
_WORTH_A_THREAD = 4_000_000  # multiplications; fewer take less time than waking a thread
_PARTS = 8  # for each thread, so that unequal ones even out
_thread = threading.local()

# glibc gives freed memory back, and faults it in again for the next sensor's arrays, until it has
# seen a larger block freed. It then keeps twice as much (see M_MMAP_THRESHOLD in mallopt(3)).
np.empty(30 * 2**20, np.uint8)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Keyed by process id, because a forked child inherits no threads."""
    return ThreadPoolExecutor(THREADS, "motewatch", setattr, (_thread, "serial", True))


@cache
def _background(process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "motewatch-background")


def in_background(job: Callable[[], Outcome]) -> Future[Outcome]:
    """Always on one thread: glibc gives each new one a heap of its own, and keeps it."""
    return _background(os.getpid()).submit(job)


def serially(function: Callable[[Item], Outcome], item: Item) -> Outcome:
    """Call it with `thread_map` kept to this thread, as when other tasks have the other cores."""
    before, _thread.serial = getattr(_thread, "serial", False), True
    try:
        return function(item)
    finally:
        _thread.serial = before


@cache
def _turn(process: int) -> Any:
    return threading.Lock()


def map_in_turn(function: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """`map`, for many small NumPy calls. Two threads of those mostly hand each other the GIL."""
    with _turn(os.getpid()):
        return [function(item) for item in items]


def thread_map(function: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """`map` on all cores. Within the pool it is serial, so nesting cannot deadlock."""
    items = list(items)
    if THREADS == 1 or len(items) < 2 or getattr(_thread, "serial", False):
        return [function(item) for item in items]
    return list(_pool(os.getpid()).map(function, items))


def in_parts(job: Callable[[slice], object], count: int, cost: int) -> None:
    """Run `job` on slices of `count` rows, in threads if `cost` multiplications a row repay it."""
    parts = min(_PARTS * THREADS, count, count * cost // _WORTH_A_THREAD)
    if parts < 2:
        job(slice(None))
    else:
        thread_map(job, (slice(count * i // parts, count * (i + 1) // parts) for i in range(parts)))
