"""What every stage of a large scan works with."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from motewatch.progress import Progress
from motewatch.scanning.partitions.crew import Crew, Item, Outcome
from motewatch.scanning.partitions.sizes import Sizes
from motewatch.scanning.partitions.workspace import Workspace

Stage = tuple[str, float, float]  # its name, and the shares of the scan done before and after


@dataclass(frozen=True)
class Site:
    """A place to work, a crew, and someone to tell.

    `hands` and `sizes` are those of the crew that began the scan, so a second try cuts it up alike.
    """

    work: Workspace
    crew: Crew
    hands: int
    sizes: Sizes
    progress: Progress

    def run(
        self,
        stage: Stage,
        task: Callable[[Workspace, Item], Outcome],
        items: Sequence[Item],
    ) -> list[Outcome]:
        """Do a task for each item."""
        name, start, end = stage
        outcomes: list[Outcome] = []
        self.progress(name, start)
        with closing(self.crew.map(partial(_checked, task, self.work), items)) as coming:
            for outcome in coming:
                outcomes.append(outcome)
                self.progress(name, start + (end - start) * len(outcomes) / len(items))
        return outcomes


def _checked(task: Callable[[Workspace, Item], Outcome], work: Workspace, item: Item) -> Outcome:
    work.check()
    return task(work, item)
