"""Who does the tasks of a large scan."""

from collections.abc import Callable, Generator, Sequence
from typing import Protocol, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Crew(Protocol):
    """Does `size` tasks at a time. A task may be done twice, so it must write the same files."""

    size: int
    remote: bool  # whether tasks run in other processes

    def map(self, task: Callable[[Item], Outcome], items: Sequence[Item]) -> Generator[Outcome]:
        """The outcome of each item, in order. Closing it gives up the tasks not yet begun."""


class Solo:
    """This process, a task at a time: each holds a partition, and the engine has threads."""

    size, remote = 1, False

    def map(self, task: Callable[[Item], Outcome], items: Sequence[Item]) -> Generator[Outcome]:
        yield from map(task, items)
