"""Running the tasks of a large scan."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from motewatch.numerics.threads import THREADS, serially
from motewatch.progress import Progress
from motewatch.scanning.partitions.disk.workspace import Workspace
from motewatch.scanning.partitions.sizes import Sizes

_MOST = 4  # partitions held at once; further cores work within each

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Task = Callable[[Workspace], Outcome]
Stage = tuple[str, float, float]  # its name, and the shares of the scan done before and after


class Executor:
    """Does `size` tasks at a time, in threads. A task that is done twice must write the same."""

    size = min(THREADS, _MOST)
    remote = False  # whether tasks run in other processes

    def map(self, task: Callable[[Item], Outcome], items: Sequence[Item]) -> Generator[Outcome]:
        """The outcome of each item, in order. Closing it gives up the tasks not yet begun."""
        busy = min(self.size, len(items)) >= THREADS
        with ThreadPoolExecutor(self.size) as pool:
            yield from pool.map(partial(serially, task) if busy else task, items)


@dataclass(frozen=True)
class Runner:
    """Gives an executor tasks to do in a workspace, and tells of their progress.

    `workers` and `sizes` are those that the scan began with, so a second try cuts it up alike.
    """

    work: Workspace
    executor: Executor
    workers: int
    sizes: Sizes
    progress: Progress

    def run(
        self, stage: Stage, tasks: Sequence[Task[Outcome]], name: str = "", kind: Any = None
    ) -> list[Outcome]:
        """Do the tasks. With a `name`, their outcomes, of type `kind`, are kept for another try."""
        doing, start, end = stage
        outcomes: list[Outcome] = []
        self.progress(doing, start)
        items = [(task, name and f"{name}-{number}") for number, task in enumerate(tasks)]
        with closing(self.executor.map(partial(_run, self.work, kind), items)) as coming:
            for outcome in coming:
                outcomes.append(outcome)
                self.progress(doing, start + (end - start) * len(outcomes) / len(tasks))
        return outcomes


def _run(work: Workspace, kind: Any, item: tuple[Task[Outcome], str]) -> Outcome:
    task, name = item
    work.check()
    return work.once(name, kind, partial(task, work)) if name else task(work)
