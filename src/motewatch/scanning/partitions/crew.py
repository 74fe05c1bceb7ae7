"""Who does the tasks of a large scan."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Protocol, TypeVar

from motewatch.numerics.threads import THREADS, serially

_MOST = 4  # partitions held at once; further cores work within each

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Crew(Protocol):
    """Does `size` tasks at a time. A task may be done twice, so it must write the same files."""

    size: int
    remote: bool  # whether tasks run in other processes

    def map(self, task: Callable[[Item], Outcome], items: Sequence[Item]) -> Generator[Outcome]:
        """The outcome of each item, in order. Closing it gives up the tasks not yet begun."""


class Threads:
    """Threads of this process."""

    size, remote = min(THREADS, _MOST), False

    def map(self, task: Callable[[Item], Outcome], items: Sequence[Item]) -> Generator[Outcome]:
        busy = min(self.size, len(items)) >= THREADS
        with ThreadPoolExecutor(self.size) as pool:
            yield from pool.map(partial(serially, task) if busy else task, items)
