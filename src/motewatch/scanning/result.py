"""What a scan gives."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from motewatch.detect.engine import Verdicts
from motewatch.errors import InputError
from motewatch.report import notebook
from motewatch.scanning.in_memory import ScanInMemory
from motewatch.scanning.outputs import Destination
from motewatch.tables.marks import blanked, marked
from motewatch.tables.names import some

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result(ScanInMemory):
    """The verdicts on some logs."""

    @cached_property
    def readings(self) -> pl.DataFrame:
        """A row for each input row, in input order, with its verdict: `readings.csv`."""
        return marked(self.source.table, self.source.channels, self.model.channels, self.marks)

    @cached_property
    def clean(self) -> pl.DataFrame:
        """The input, with every failed value blanked."""
        return blanked(self.readings, self.source.channels)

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
        return self.publish(Destination(Path(out), format, clean)).paths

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
