"""What a scan gives."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from motewatch.detect.engine import Verdicts
from motewatch.errors import InputError
from motewatch.notes.times import period_of
from motewatch.report import notebook
from motewatch.scanning.in_memory import ScanInMemory
from motewatch.scanning.outputs import STEMS, Destination, nodes_to_visit, proposed_notes
from motewatch.tables.marks import blanked
from motewatch.tables.names import some

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from xarray import Dataset


class Result(ScanInMemory):
    """The verdicts on some logs."""

    @cached_property
    def clean(self) -> pl.DataFrame:
        """The input, with every failed value blanked."""
        return blanked(self.readings, self.source.channels)

    @cached_property
    def flagged_values(self) -> pl.DataFrame:
        """A row for each flagged value, with why it is flagged: `flags.csv`."""
        flags = self._legend.flags(self._reasons, self.source.table["time"])
        return flags.cast({pl.selectors.enum(): pl.String})

    @property
    def nodes_to_visit(self) -> pl.DataFrame:
        """The nodes that need attention, the most pressing first: `nodes_to_visit.csv`."""
        return nodes_to_visit(self.findings)

    @property
    def proposed_notes(self) -> pl.DataFrame:
        """Likely visits, as rows for a table of notes: `proposed_notes.csv`."""
        return proposed_notes(self.findings)

    def to_xarray(self, table: str = "readings") -> "Dataset":
        """The "readings", "clean" or "filled" table, as xarray opens it from a NetCDF file."""
        from motewatch.publishing.netcdf import as_dataset

        if table not in STEMS:
            raise InputError(f"the table is one of {', '.join(STEMS)}, not {table!r}")
        return as_dataset(getattr(self, table), self._description())

    def plot_node(
        self, node: str, channels: Sequence[str] | None = None, start: Any = None, end: Any = None
    ) -> "Figure":
        """A Matplotlib figure of a node's channels over time, by default its first eight.

        `start` and `end` are dates, times or text, read as those of a note are.
        """
        from motewatch.report.charts.plots import plot_node

        series, cells = self._verdicts_of(node)
        first, last = period_of(start, end, self.source.table["time"].dtype, self.job.options)
        if not len(rows := np.flatnonzero((series.time >= first) & (series.time <= last))):
            raise InputError(f"node {node!r} has no readings in that period")
        return plot_node(self.model, Verdicts(series.take(rows), cells[rows]), channels)

    def plot_boundary(self, node: str, channels: Sequence[str] | None = None) -> "Figure":
        """A Matplotlib figure of a node's joint boundary, in the plane of two channels."""
        from motewatch.report.charts.plots import plot_boundary

        return plot_boundary(self.model, self._verdicts_of(node), channels)

    def write(
        self, out: str | Path, format: str = "csv", clean: bool = False, fill: bool | None = None
    ) -> list[Path]:
        """Write the outputs into a folder, and return their paths. `fill` is as in the scan."""
        fill = self.job.fill if fill is None else fill
        return self.publish(Destination(Path(out), format, clean, fill)).paths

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
