"""A task done on all stored readings: group by group, in windows of time that overlap."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from motewatch.detect.model import Model
from motewatch.detect.model_file import model_from_bytes, model_to_bytes
from motewatch.notes.table import FIRST, LAST, Scope
from motewatch.scanning.noting import Task
from motewatch.scanning.partitions.disk.store import Store
from motewatch.scanning.partitions.disk.workspace import Workspace
from motewatch.scanning.partitions.groups import Group, renumbering, split
from motewatch.scanning.partitions.model_parts import model_part
from motewatch.scanning.partitions.reading import StoredLog
from motewatch.scanning.partitions.tasks import Runner
from motewatch.scanning.periods.history import with_channels

# What to give back of a window's table, which has a name to be saved under.
Keep = Callable[[Workspace, str, pl.DataFrame], pl.DataFrame]


@dataclass(frozen=True)
class Pass:
    """`column` names the stored values to take, which are of these `channels`."""

    name: str
    task: Task
    channels: tuple[str, ...]
    column: str = "values"
    keep: Keep | None = None

    def run(
        self, runner: Runner, log: StoredLog, model: Model, reach: np.ndarray, done: float
    ) -> pl.DataFrame:
        """`reach` is how far beyond a window each node looks, and `done` the scan's progress."""
        rows = np.array([model.index[node] for node in log.inventory.nodes], np.int32)
        counts = np.bincount(rows, log.inventory.counts, len(model.nodes)).astype(np.int64)
        limit = runner.sizes.rows(len(self.channels))
        # What lies beyond the ends of a window may be as much again as lies within.
        beyond = np.minimum(2 * reach / np.maximum(model.intervals, 1), counts).astype(np.int64)
        tasks = []
        for group in split(model.neighbours, counts, beyond + 1, limit, runner.workers):
            numbers = renumbering(group.rows, len(model.nodes))[rows]
            store = partial(Store, pieces=log.names, numbers=numbers, column=self.column)
            windows = int(counts[group.rows].sum()) // limit + 1
            part = model_to_bytes(model_part(model, group))
            margin = int(reach[group.rows[: group.own]].max())
            tasks.append(partial(self._through, store, group, part, windows, margin))
        return pl.concat(runner.run(("Judging", done, done), tasks, self.name, pl.DataFrame))

    def _through(
        self,
        opened: Callable[..., Store],
        group: Group,
        part: bytes,
        windows: int,
        margin: int,
        work: Workspace,
    ) -> pl.DataFrame:
        model, store = model_from_bytes(part), opened(work, channels=len(self.channels))
        found = []
        for number, window in enumerate(store.windows(windows, margin)):
            scope = Scope(group.own, max(window.since, FIRST), min(window.before, LAST))
            wider = window._replace(since=scope.since - margin, before=scope.before + margin)
            series = with_channels(store.within(wider), self.channels, model.channels)
            table = self.task(model, series, scope)
            if "node" in table.columns:
                table = table.with_columns(
                    node=pl.Series(group.rows, dtype=pl.Int32)[table["node"]]
                )
            name = f"{self.name}/{group.rows[0]}-{number}"
            found.append(self.keep(work, name, table) if self.keep else table)
        return pl.concat(found)
