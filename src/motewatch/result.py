"""What a scan gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from motewatch.errors import InputError
from motewatch.network.codes import MISSING, NOT_EVALUATED
from motewatch.network.engine import Verdicts
from motewatch.network.incidents import incidents_of
from motewatch.network.model import Model
from motewatch.numerics.threads import thread_map
from motewatch.report import notebook
from motewatch.report.digest import Digest
from motewatch.report.findings import Findings, checked_outputs
from motewatch.tables.names import some
from motewatch.tables.readings import Readings
from motewatch.tables.verdicts import blanked, qc_columns, to_series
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
    cells
        A VERDICT record for each input row and each of the model's channels.
    runs
        The merged runs of flags and of silence.
    positions
        `node`, `x` and `y`, where they are known.
    command
        The words of a command that repeats the scan.
    """

    source: Readings
    model: Model
    cells: np.ndarray
    runs: pl.DataFrame
    positions: pl.DataFrame | None = None
    command: tuple[str, ...] = ()

    @cached_property
    def readings(self) -> pl.DataFrame:
        """A row for each input row, in input order, with its verdict: `readings.csv`."""
        table, qc = self.source.table, qc_columns(self.cells, self.model.channels)
        flags = [
            qc[f"{name}_qc"]
            if name in self.model.channels
            else table[name]
            .is_null()
            .replace_strict({True: MISSING, False: NOT_EVALUATED}, return_dtype=pl.Int8)
            .alias(f"{name}_qc")
            for name in self.source.channels
        ]
        return table.hstack([*qc[:, : -len(self.model.channels)], *flags])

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
        series = to_series(self.source.table, model.nodes, model.channels)
        span = series.time.min(), series.time.max()
        digest = Digest.of(model, span, Verdicts(series, self.cells), self.runs)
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
        tables = {f"readings.{format}": self.readings}
        tables |= {f"clean.{format}": self.clean} if clean else {}
        paths = checked_outputs(out, tables, self.source.paths)
        jobs: list[Callable] = [lambda: self.findings.write(out)]
        jobs += [partial(write_table, table, Path(out, name)) for name, table in tables.items()]
        thread_map(lambda job: job(), jobs)
        return paths

    def __repr__(self) -> str:
        return f"<Result. {notebook.as_text(self.findings)}>"

    def _repr_html_(self) -> str:
        return notebook.as_html(self.findings)

    def _verdicts_of(self, node: str) -> Verdicts:
        table = self.source.table
        rows = (table["node"] == str(node)).arg_true().to_numpy()
        if not len(rows):
            nodes = some(table["node"].unique().sort().to_list())
            raise InputError(f"no node {node!r}: there are {nodes}")
        series = to_series(table[rows], self.model.nodes, self.model.channels).sorted()
        return Verdicts(series, self.cells[rows[series.ticket]])
