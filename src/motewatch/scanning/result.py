"""What a scan gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from motewatch.detect.engine import Verdicts
from motewatch.detect.model import Model
from motewatch.errors import InputError
from motewatch.incidents.grouping import incidents_of
from motewatch.incidents.runs import flagged_runs
from motewatch.numerics.spans import inverse
from motewatch.numerics.threads import thread_map
from motewatch.report import notebook
from motewatch.report.digest import Digest
from motewatch.report.findings import Findings
from motewatch.scanning.outputs import Destination, write_findings
from motewatch.tables.marks import Marks, blanked, marked
from motewatch.tables.names import some
from motewatch.tables.readings import Readings
from motewatch.tables.write import write_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The verdicts on some logs.

    Attributes
    ----------
    source
        What was read, and how it was understood.
    model
        What was learnt, or the model that was given.
    verdicts
        In order of node and time. A reading's ticket is its row of the input.
    silences
        The runs in which nodes sent nothing.
    span
        The first and last time, but for readings whose clocks were far out.
    positions
        `node`, `x` and `y`, where they are known.
    command
        The words of a command that repeats the scan.
    """

    source: Readings
    model: Model
    verdicts: Verdicts
    silences: pl.DataFrame
    span: tuple[int, int]
    positions: pl.DataFrame | None = None
    command: tuple[str, ...] = ()

    @cached_property
    def readings(self) -> pl.DataFrame:
        """A row for each input row, in input order, with its verdict: `readings.csv`."""
        marks = Marks.of(self.verdicts.cells).take(inverse(self.verdicts.series.ticket))
        return marked(self.source.table, self.source.channels, self.model.channels, marks)

    @cached_property
    def runs(self) -> pl.DataFrame:
        """The merged runs of silence and of flags."""
        return pl.concat([self.silences, flagged_runs(self.model, self.verdicts)])

    @cached_property
    def incidents(self) -> pl.DataFrame:
        """A row for each incident, in order of onset: `incidents.csv`."""
        found = incidents_of(self.model, self.runs, self.source.units)
        return found.with_columns(pl.col("start", "end").cast(self.source.table["time"].dtype))

    @cached_property
    def clean(self) -> pl.DataFrame:
        """The input, with every failed value blanked."""
        return blanked(self.readings, self.source.channels)

    @cached_property
    def findings(self) -> Findings:
        """All that the report shows."""
        model = self.model
        digest = Digest.of(model, self.span, self.verdicts, self.runs)
        return Findings(model, digest, self.incidents, self.source, self.positions, self.command)

    def plot_node(self, node: str, channels: Sequence[str] | None = None) -> "Figure":
        """A Matplotlib figure of a node's channels over time, by default its first eight."""
        from motewatch.report.plots import plot_node

        return plot_node(self.model, self._verdicts_of(node), channels)

    def plot_boundary(self, node: str, channels: Sequence[str] | None = None) -> "Figure":
        """A Matplotlib figure of a node's joint boundary, in the plane of two channels."""
        from motewatch.report.plots import plot_boundary

        return plot_boundary(self.model, self._verdicts_of(node), channels)

    def write(self, out: str | Path, format: str = "csv", clean: bool = False) -> list[Path]:
        """Write the readings, incidents, model and report into a folder, and return their paths."""
        to, inputs = Destination(Path(out), format, clean), self.source.paths
        to.paths(format, inputs)

        def write_tables(drafts: Path) -> None:
            for name in to.tables(format):
                write_table(getattr(self, Path(name).stem), drafts / name)

        with to.drafting() as drafts:
            jobs = write_tables, lambda drafts: write_findings(self.findings, drafts)
            thread_map(lambda job: job(drafts), jobs)
            return to.publish(drafts, format, inputs)

    def __repr__(self) -> str:
        return f"<Result. {notebook.as_text(self.findings)}>"

    def _repr_html_(self) -> str:
        return notebook.as_html(self.findings)

    def _verdicts_of(self, node: str) -> Verdicts:
        series, cells = self.verdicts
        rows = np.flatnonzero(series.node == self.model.index.get(str(node), -1))
        if not len(rows):
            nodes = some(self.source.table["node"].unique().sort().to_list())
            raise InputError(f"no node {node!r}: there are {nodes}")
        return Verdicts(series.take(rows), cells[rows])
