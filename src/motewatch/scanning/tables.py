"""The outputs that are made from the input's rows, whole or piece by piece."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import polars as pl
from polars.io.plugins import register_io_source

from motewatch.atomic import atomic
from motewatch.publishing.flags import Legend
from motewatch.tables.marks import Marks, blanked, marked
from motewatch.tables.write import COMPRESSION, write_csv

if TYPE_CHECKING:
    from motewatch.filling.table import Corrections
    from motewatch.publishing.netcdf import Description


class Rows(NamedTuple):
    """Some input rows, and what was found of them. Tickets are rows of the `table`."""

    table: pl.DataFrame
    marks: Marks
    reasons: pl.DataFrame
    estimates: pl.DataFrame | None = None


@dataclass(frozen=True)
class Tables:
    """`channels` are the log's, and `fractional` its columns of times with parts of a second.

    The last three are there only if a table or its format needs them.
    """

    names: list[str]
    channels: tuple[str, ...]
    judged: tuple[str, ...]  # the model's channels
    fractional: set[str]
    corrections: "Corrections | None" = None
    description: "Description | None" = None
    legend: Legend | None = None

    def frames(self, rows: Rows, names: Iterable[str]) -> Iterator[tuple[str, pl.DataFrame]]:
        """What each of some files holds for these rows."""
        readings = marked(rows.table, self.channels, self.judged, rows.marks)
        for name in names:
            match Path(name).stem:
                case "readings":
                    yield name, readings
                case "clean":
                    yield name, blanked(readings, self.channels)
                case "flags":
                    assert self.legend
                    yield name, self.legend.flags(rows.reasons, rows.table["time"])
                case _:
                    assert self.corrections and rows.estimates is not None
                    yield name, self.corrections.filled(readings, rows.reasons, rows.estimates)

    def write(self, parts: Iterable[pl.DataFrame], path: Path, header: bool = True) -> None:
        """One file. Only Parquet and NetCDF may come in several parts."""
        first = next(parts := iter(parts))
        if path.suffix == ".csv" or not self.description:
            with atomic(path) as draft:
                write_csv(first, draft, self.fractional, header)
        elif path.suffix == ".nc":
            from motewatch.publishing.netcdf import write_netcdf

            write_netcdf(chain([first], parts), path, self.description)
        else:  # each part is encoded while the next is put together
            source = register_io_source(lambda *_: chain([first], parts), schema=first.schema)
            with atomic(path) as draft:
                metadata = dict(self.description.attributes)
                source.sink_parquet(draft, compression=COMPRESSION, metadata=metadata)
