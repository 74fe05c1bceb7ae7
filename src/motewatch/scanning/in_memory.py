"""The scan of a log that is held whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from motewatch.detect.engine import END, Engine, State
from motewatch.detect.hindsight.reasoning import revisions_of
from motewatch.detect.hindsight.revisions import revise
from motewatch.detect.learning.stages import StepsInMemory, learn
from motewatch.detect.passes import Swept
from motewatch.detect.readings.series import Series
from motewatch.detect.readings.span import ends_of, span_of
from motewatch.detect.settings import Settings
from motewatch.incidents.runs import flagged_runs
from motewatch.notes.table import Scope
from motewatch.notes.verdicts import Overruling
from motewatch.numerics.spans import inverse, take_spans
from motewatch.numerics.threads import thread_map
from motewatch.progress import Progress, quietly
from motewatch.publishing.flags import reasons_of
from motewatch.publishing.provenance import checksum
from motewatch.report.digest import Digest
from motewatch.report.findings import Findings
from motewatch.scanning.inventory import Inventory
from motewatch.scanning.job import Job
from motewatch.scanning.noting import Task
from motewatch.scanning.outputs import Destination, write_findings
from motewatch.scanning.periods.history import Thinning, with_channels
from motewatch.scanning.stages import Scan, judge_window
from motewatch.scanning.tables import Rows, Tables
from motewatch.scanning.teaching import Teaching
from motewatch.tables.account import quantities
from motewatch.tables.arrays import repeats_in, to_series
from motewatch.tables.marks import Marks, marked
from motewatch.tables.readings import Readings
from motewatch.tables.write import fractional

if TYPE_CHECKING:
    from motewatch.filling.table import Corrections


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

    _steps: StepsInMemory | None = None

    def __init__(
        self,
        source: Readings,
        job: Job,
        to: Destination | None = None,
        progress: Progress = quietly,
    ) -> None:
        nodes = source.table["node"].unique().sort().to_list()
        series = to_series(source.table, nodes, source.channels, source.second_pass).sorted()
        time, starts = series.time, series.starts(len(nodes))
        times = time[starts[:-1]], time[starts[1:] - 1], span_of(ends_of(time), len(time))
        self._in_order_of_name = series
        del series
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
        return self._findings_from(self.filled if self.job.fill else None)(self.model, digest)

    @cached_property
    def _reasons(self) -> pl.DataFrame:
        return reasons_of(self.notes, self.model, self.verdicts)

    @cached_property
    def _estimates(self) -> pl.DataFrame:
        from motewatch.filling.gaps import estimates_in

        task = partial(estimates_in, self.job.longest_gap(self.model.clock))
        return self._over_time("estimates", task, np.empty(0), self._corrections)

    @cached_property
    def filled(self) -> pl.DataFrame:
        """The input with drift taken out and gaps filled, and each change marked: `filled.csv`."""
        return self._corrections.filled(self.readings, self._reasons, self._estimates)

    @cached_property
    def readings(self) -> pl.DataFrame:
        """A row for each input row, in input order, with its verdict: `readings.csv`."""
        return marked(self.source.table, self.source.channels, self.model.channels, self.marks)

    @cached_property
    def _series(self) -> Series:
        """With the model's numbers for the nodes. It is let go once it is judged."""
        series, rows = self.__dict__.pop("_in_order_of_name"), self._rows
        renumbered = (rows != np.arange(len(rows))).any()
        return series._replace(node=rows.take(series.node)).sorted() if renumbered else series

    def _drawn(self, series: Series) -> Series:
        sampler = self.inventory.sampler(len(self.source.channels))
        if sampler.shares.min() >= 1:
            return series
        starts, order = series.starts(len(self.model.nodes)), self._rows.argsort()
        ends = starts[self._rows[order]], starts[self._rows[order] + 1]
        return Series(*take_spans(*sampler.spans(series.time, order, *ends)[1:], *series))

    def _learning(self, teaching: Teaching, history: Series) -> StepsInMemory:
        rows = np.arange(len(self.model.nodes))
        sample = teaching.sample(self._drawn(self._series), history, rows)
        self._steps = StepsInMemory(sample, len(rows))
        return self._steps

    def _swept(self) -> Swept | None:
        """What learning has done of the judging. All else that it holds is let go."""
        steps, self._steps = self._steps, None
        if steps is None or self.notes or self._past or self.job.as_mote:
            return None
        return steps.trial.of(self._series, self.model)

    def _remembered(self, thinning: Thinning) -> Series:
        return thinning.of(self._drawn(self.verdicts.series.sorted()))

    def _over_time(
        self, name: str, task: Task, reach: np.ndarray, trusting: "Corrections | None" = None
    ) -> pl.DataFrame:
        if trusting:
            series, trusted = (
                self.verdicts.series,
                trusting.trusted(self.source.table, self._reasons),
            )
            series = series._replace(values=trusted[series.ticket]).sorted()
        else:
            series = with_channels(self._series, self.source.channels, self.model.channels)
        return task(self.model, series, Scope(len(self.model.nodes)))

    def _judge(self, state: State, overruling: Overruling) -> tuple[State, pl.DataFrame]:
        engine = Engine(self.job.judging_with(self.model), state, whole=not self.job.as_mote)
        verdicts, gaps = judge_window(
            engine, self._series, self.source.channels, END, self._swept()
        )
        if self.job.looks_ahead:
            revise(self.model, revisions_of(self.model, [verdicts]), verdicts)
        self.verdicts = overruling.of(self.model, verdicts)
        return engine.state, gaps

    @cached_property
    def _fractional(self) -> set[str]:
        return set(fractional(self.source.table))

    def _checksums(self, paths: list[Path]) -> list[str]:
        return thread_map(checksum, paths)

    @contextmanager
    def _drafts(self, tables: Tables, to: Destination) -> Iterator[Path]:
        def write_tables() -> None:
            rows = Rows(self.source.table, self.marks, self._reasons, estimates)
            *readings, flags = tables.names
            for name, frame in tables.frames(rows, readings):
                tables.write([frame], drafts / name)
            # The flags name their incidents, which the other thread has been finding meanwhile.
            tables.write([self._legend.flags(self._reasons, rows.table["time"])], drafts / flags)

        estimates = self._estimates if to.fill else None
        with to.drafting() as drafts:
            jobs = write_tables, lambda: write_findings(self.findings, drafts)
            thread_map(lambda job: job(), jobs)
            yield drafts
