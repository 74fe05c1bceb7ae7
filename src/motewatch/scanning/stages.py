"""The stages of a scan, in order, whether its readings are held in memory or kept on disk."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from motewatch.detect.engine import END, Engine, State, Verdicts
from motewatch.detect.learning.stages import Steps, run_steps
from motewatch.detect.model import Model
from motewatch.detect.series import Series
from motewatch.incidents.grouping import incidents_of
from motewatch.incidents.runs import all_silences, silent_runs
from motewatch.progress import Progress
from motewatch.report.digest import Digest
from motewatch.report.findings import Findings
from motewatch.scanning.inventory import Inventory
from motewatch.scanning.job import Job
from motewatch.scanning.outputs import Destination, Outputs, Tables
from motewatch.tables.account import Extent
from motewatch.tables.arrays import as_written
from motewatch.tables.matching import coordinates
from motewatch.tables.read import noting_strays
from motewatch.tables.readings import Readings


class Scan(ABC):
    """Making one learns and judges. A subclass says how to get at the readings.

    Attributes
    ----------
    source, inventory
        What was read, and how it was understood. No output may replace the source's `paths`.
    model, state
        What was learnt, or the model that was given; and where its nodes are left.
    silences, flagged
        The runs in which nodes sent nothing, and the merged runs of flags.
    flags, repeats
        How many readings got each flag, and how many have the node and time of another.
    """

    format = "csv"  # of the tables, unless another is asked for
    flagged: pl.DataFrame
    flags: dict[int, int]
    repeats: int

    def __init__(
        self,
        source: Readings,
        inventory: Inventory,
        job: Job,
        to: Destination | None,
        progress: Progress,
    ) -> None:
        nodes, span, ends = inventory.nodes, inventory.span, inventory.ends
        self.model, self.positions = job.first_model(source, nodes), job.positions_for(source)
        source = replace(source, paths=job.inputs(source, self.model))
        self.source, self.inventory, self.job = noting_strays(source, span != ends), inventory, job
        if to:  # a refusal should come before the work
            to.paths(to.format or self.format, source.paths)

        if job.model is None:
            progress("Learning", 0.15)
            self.model = run_steps(self._learning(), self.model, coordinates(self.positions, nodes))

        progress("Judging", 0.4)
        rows = np.array([self.model.index[node] for node in nodes], np.int32)
        self.state, gaps = self._judge(job.first_state(self.model, rows, inventory.last), rows)
        self.silences = all_silences(self.model, gaps, self.state.latest, span, ends[0])

    @cached_property
    def runs(self) -> pl.DataFrame:
        """The merged runs of silence and of flags."""
        return pl.concat([self.silences, self.flagged])

    @cached_property
    def incidents(self) -> pl.DataFrame:
        """A row for each incident, in order of onset: `incidents.csv`."""
        return as_written(self._incidents, self.source)

    @cached_property
    def _incidents(self) -> pl.DataFrame:
        """With the engine's times, by which they are drawn."""
        found = incidents_of(self.model, self.runs, self.source.units)
        return found.with_columns(pl.col("start", "end").cast(self.source.table["time"].dtype))

    def publish(self, to: Destination) -> Outputs:
        """Write every output, and then put them all in place."""
        format, source, inventory = to.format or self.format, self.source, self.inventory
        to.paths(format, source.paths)
        if self.job.state:
            to.protect_earlier(self.flags)
        tables = Tables(to.tables(format), source.channels, self.model.channels)
        with self._drafts(tables, to) as drafts:
            paths = to.publish(drafts, format, source.paths)
        ends = pl.Series(inventory.ends).cast(source.table["time"].dtype)
        extent = Extent(int(inventory.counts.sum()), len(inventory.nodes), self.repeats, *ends)
        source = replace(source, table=source.table.clear())
        return Outputs(paths, self.flags, self.incidents, self.model, source, extent)

    def _findings_from(self) -> Callable[[Model, Digest], Findings]:
        """The findings but for their two large parts, so that a worker can be sent the rest."""
        known: dict[str, Any] = {"positions": self.positions, "command": self.job.command}
        known |= {"runs": self.runs}
        return partial(Findings, incidents=self._incidents, source=self.source, **known)

    @abstractmethod
    def _learning(self) -> Steps:
        """The steps of learning, on the log's sample."""

    @abstractmethod
    def _judge(self, state: State, rows: np.ndarray) -> tuple[State, pl.DataFrame]:
        """`judge_window` on all readings, given their nodes' model rows: the state and the gaps."""

    @abstractmethod
    def _drafts(self, tables: Tables, to: Destination) -> AbstractContextManager[Path]:
        """A folder in which the tables and the findings have been written."""


def judge_window(
    engine: Engine, series: Series, channels: tuple[str, ...], until: int = END
) -> tuple[Verdicts, pl.DataFrame]:
    """The final verdicts and the `silent_runs` of sorted readings with a log's `channels`.

    They are the whole log, or else some nodes' next stretch of time, which ends at `until`.
    """
    if channels != (wanted := engine.model.channels):  # a saved model may have others
        columns = np.array([channels.index(name) if name in channels else -1 for name in wanted])
        values = np.where(columns < 0, np.nan, series.values.take(columns, 1))
        series = series._replace(values=values)
    gaps = silent_runs(engine.model, series, engine.state.latest)
    return engine.advance(series, until), gaps
