"""What a scan found, without its readings: enough for every output but the readings."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property

import polars as pl

from motewatch.detect.model import Model
from motewatch.notes.table import Notes
from motewatch.report.attention import Standing, ranking
from motewatch.report.digest import Digest
from motewatch.tables.readings import Readings


@dataclass(frozen=True, eq=False)
class Findings:
    """The findings of a scan of any size, or of a live state.

    Attributes
    ----------
    runs, members, incidents
        The merged runs, their `members_of`, and the `incidents_from` those.
    source
        The account of what was read. Only the schema of its table is used, so it may be empty.
    positions
        `node`, `x` and `y`, where they are known.
    command
        The words of a command that repeats the run, as the user gave them.
    given
        The other files that were read, by what they are, as in "Positions".
    notes, filled
        What people know, and the table of `--fill`.
    now
        For a live page, the times at which a mute counts; else it is the log's end.
    """

    model: Model
    digest: Digest
    incidents: pl.DataFrame
    source: Readings
    positions: pl.DataFrame | None = None
    command: Sequence[str] = ()
    _: KW_ONLY
    runs: pl.DataFrame
    members: pl.DataFrame
    given: Mapping[str, str] = field(default_factory=dict)
    notes: Notes = field(default_factory=Notes)
    filled: pl.DataFrame | None = None
    now: Sequence[int] = ()

    @cached_property
    def ranking(self) -> list[Standing]:
        """Every node, those in most need of attention first."""
        return ranking(self.model, self.digest, self.members, self.notes, self.now)

    @property
    def visits(self) -> pl.DataFrame:
        """The ranking as a table."""
        types = [pl.Int64, pl.String, pl.String, pl.Int64, pl.String, pl.Int64, pl.Int64]
        schema = dict(zip(Standing._fields, types, strict=True))
        ranked = pl.DataFrame(self.ranking, schema, orient="row")
        node = pl.Series("node", self.model.nodes, pl.String).gather(ranked["row"])
        since = pl.col("since").cast(self.source.table["time"].dtype)
        return ranked.select(node, "need", since, "reason", "readings", "failed")

    @property
    def zoned(self) -> bool:
        """Whether times are in UTC, and not on the log's own clock."""
        return bool(getattr(self.source.table["time"].dtype, "time_zone", None))
