"""The scan of a log that is held whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import polars as pl

from motewatch.detect.copies import without_copies
from motewatch.detect.engine import Engine, State
from motewatch.detect.learning.stages import StepsInMemory, learn
from motewatch.detect.series import Series
from motewatch.detect.settings import Settings
from motewatch.detect.span import ends_of, span_of
from motewatch.incidents.runs import flagged_runs
from motewatch.numerics.spans import inverse, take_spans
from motewatch.numerics.threads import thread_map
from motewatch.progress import Progress, quietly
from motewatch.report.digest import Digest
from motewatch.report.findings import Findings
from motewatch.scanning.inventory import Inventory
from motewatch.scanning.job import Job
from motewatch.scanning.outputs import Destination, Tables, write_findings
from motewatch.scanning.stages import Scan, judge_window
from motewatch.tables.account import quantities
from motewatch.tables.arrays import repeats_in, to_series
from motewatch.tables.marks import Marks
from motewatch.tables.readings import Readings
from motewatch.tables.write import write_table


@cache
def warm_up() -> None:
    """Load the largest compiled loops, by learning from one reading."""
    zero = np.zeros(1, np.int64)
    reading = Series(zero.astype(np.int32), zero, np.zeros((1, 1)), zero)
    learn(reading, ["node"], ["channel"], True, Settings())


class ScanInMemory(Scan):
    """It works out no more than it is asked for.

    `verdicts` are in order of node and time, and a reading's ticket is its row of the input.
    """

    def __init__(
        self,
        source: Readings,
        job: Job,
        to: Destination | None = None,
        progress: Progress = quietly,
    ) -> None:
        nodes = source.table["node"].unique().sort().to_list()
        self._series = to_series(source.table, nodes, source.channels, source.second_pass).sorted()
        time, starts = self._series.time, self._series.starts(len(nodes))
        times = time[starts[:-1]], time[starts[1:] - 1], span_of(ends_of(time), len(time))
        super().__init__(source, Inventory(nodes, np.diff(starts), *times), job, to, progress)
        del self._series

    @cached_property
    def marks(self) -> Marks:
        """In input order."""
        return Marks.of(self.verdicts.cells).take(inverse(self.verdicts.series.ticket))

    @cached_property
    def flagged(self) -> pl.DataFrame:  # type: ignore[override]
        return flagged_runs(self.model, self.verdicts)

    @cached_property
    def flags(self) -> dict[int, int]:  # type: ignore[override]
        return self.marks.counts()

    @cached_property
    def repeats(self) -> int:  # type: ignore[override]
        series, model = self.verdicts.series, self.model
        return repeats_in(series, model.channels, quantities(self.source), len(model.nodes))

    @cached_property
    def findings(self) -> Findings:
        """All that the report shows."""
        span, rows = self.inventory.span, len(self.verdicts.cells)
        digest = Digest.of(self.model, span, self.verdicts, self.flagged, rows)
        return self._findings_from()(self.model, digest)

    def _learning(self) -> StepsInMemory:
        sample, nodes = self._series, len(self.inventory.nodes)
        sampler, starts = self.inventory.sampler(len(self.source.channels)), sample.starts(nodes)
        if sampler.shares.min() < 1:
            _, start, end = sampler.spans(sample.time, np.arange(nodes), starts[:-1], starts[1:])
            sample = Series(*take_spans(start, end, *sample))
        return StepsInMemory(without_copies(sample, nodes), nodes)

    def _judge(self, state: State, rows: np.ndarray) -> tuple[State, pl.DataFrame]:
        if (rows != np.arange(len(rows))).any():
            self._series = self._series._replace(node=rows.take(self._series.node)).sorted()
        engine = Engine(self.model, state, whole=True)
        self.verdicts, gaps = judge_window(engine, self._series, self.source.channels)
        return engine.state, gaps

    @contextmanager
    def _drafts(self, tables: Tables, to: Destination) -> Iterator[Path]:
        def write_tables() -> None:
            for name, frame in tables.frames(self.source.table, self.marks).items():
                write_table(frame, drafts / name)

        with to.drafting() as drafts:
            jobs = write_tables, lambda: write_findings(self.findings, drafts)
            thread_map(lambda job: job(), jobs)
            yield drafts
