"""What a scan found, without its readings: enough for every output but the readings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from motewatch.detect.model import Model
from motewatch.report.attention import Standing, ranking
from motewatch.report.digest import Digest
from motewatch.tables.readings import Readings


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
