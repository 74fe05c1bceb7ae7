"""Blocks are worked on two at a time: between Polars's parallel steps, one leaves cores idle."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

Outcome = TypeVar("Outcome")

_AT_ONCE = 2


def overlapped(jobs: Iterable[Callable[[], Outcome]]) -> Iterator[Outcome]:
    """The outcome of each job, in order. Only a few are begun before they are asked for."""
    jobs = iter(jobs)
    first = deque(islice(jobs, 2))
    if len(first) < 2:
        yield from (job() for job in first)
        return
    begun: deque[Future[Outcome]] = deque()
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for job in chain((first.popleft() for _ in range(2)), jobs):
            begun.append(pool.submit(job))
            if len(begun) > _AT_ONCE:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
