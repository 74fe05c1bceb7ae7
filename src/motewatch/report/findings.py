"""What a scan found, without its readings: enough for every output but the readings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from motewatch.detect.model import Model
from motewatch.detect.model_file import model_to_bytes
from motewatch.report.attention import Standing, ranking
from motewatch.report.digest import Digest
from motewatch.report.page import render
from motewatch.tables.readings import Readings
from motewatch.tables.write import atomic, protect_inputs, write_table

NAMES = ("incidents.csv", "model.mw", "report.html")


@dataclass(frozen=True, eq=False)
class Findings:
    """The findings of a scan of any size, or of a live state.

    Attributes
    ----------
    incidents
        As `incidents_of` gives them.
    source
        The account of what was read. Only the schema of its table is used, so it may be empty.
    positions
        `node`, `x` and `y`, where they are known.
    command
        The words of a command that repeats the run, as the user gave them.
    """

    model: Model
    digest: Digest
    incidents: pl.DataFrame
    source: Readings
    positions: pl.DataFrame | None = None
    command: Sequence[str] = ()

    @cached_property
    def ranking(self) -> list[Standing]:
        """The nodes that have readings or incidents, those in most need of attention first."""
        return ranking(self.model, self.digest, self.incidents)

    @property
    def zoned(self) -> bool:
        """Whether times are in UTC, and not on the log's own clock."""
        return bool(getattr(self.source.table["time"].dtype, "time_zone", None))

    def html(self) -> bytes:
        """The report."""
        return render(self)

    def write(self, out: str | Path) -> list[Path]:
        """Write the incidents, model and report into a folder, and return their paths."""
        incidents, model, report = paths = checked_outputs(out, (), self.source.paths)
        time = self.source.table["time"].dtype
        flat = pl.col("start", "end").cast(time), pl.col("nodes").list.join(", ")
        write_table(self.incidents.with_columns(flat), incidents)
        for path, content in (model, model_to_bytes(self.model)), (report, self.html()):
            with atomic(path) as draft:
                draft.write_bytes(content)
        return paths


def checked_outputs(out: str | Path, tables: Iterable[str], inputs: Iterable[Path]) -> list[Path]:
    """The paths of some tables and of the findings, once it is known that none is an input.

    Call it before writing anything, so that a refusal leaves the folder as it was.
    """
    paths = [Path(out, name) for name in (*tables, *NAMES)]
    protect_inputs(paths, inputs)
    return paths
