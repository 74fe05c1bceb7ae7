"""Input whose columns already have types: Parquet files and data frames."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from motewatch.errors import InputError
from motewatch.tables import limits, names
from motewatch.tables.block import Block, counting, placed
from motewatch.tables.formats.sources import Source, contents


def is_frame(source: object) -> bool:
    pandas = any(kind.__module__.startswith("pandas") for kind in type(source).__mro__)
    return pandas or isinstance(source, pl.DataFrame | pl.LazyFrame)


def to_polars(frame: Any) -> pl.DataFrame:
    """A Polars or pandas frame as Polars. An index that says something becomes columns."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    frame = frame.to_frame() if frame.ndim == 1 else frame
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)
    frame = frame.set_axis(names.tidy("the frame", map(str, frame.columns)), axis=1)
    periods = [name for name, dtype in frame.dtypes.items() if dtype.name.startswith("period")]
    frame = frame.assign(**{name: frame[name].dt.to_timestamp() for name in periods})
    # A column of objects may mix numbers with words, which Arrow refuses.
    mixed = {name: "string" for name, dtype in frame.dtypes.items() if dtype == "object"}
    return pl.from_pandas(frame.astype(mixed))


def scan_parquet(source: Source) -> pl.LazyFrame:
    stored = contents(source) if source.packed else source.path.absolute()
    return pl.scan_parquet(stored, glob=False, hive_partitioning=False)


def from_frame(file: int, name: str, frame: pl.LazyFrame, form: str) -> Iterator[Block]:
    """The frame in blocks of bounded size. A row's number stands for its line."""
    try:
        rows = limits.BLOCK_CELLS // max(8, len(frame.collect_schema()))
        first = 0
        while (cells := frame.slice(first, rows).collect()).height:
            yield Block(placed(_flat(name, cells), file, counting(first + 1, cells.height)), form)
            first += rows
            if cells.height < rows:
                break
    except pl.exceptions.PolarsError as error:
        raise InputError(f"cannot read {name}: {str(error).splitlines()[0]}") from None


def _flat(name: str, cells: pl.DataFrame) -> pl.DataFrame:
    cells.columns = names.tidy(name, cells.columns)
    extended = (column for column in cells if isinstance(column.dtype, pl.BaseExtension))
    cells = cells.with_columns(column.ext.storage() for column in extended)
    while nested := [column for column, dtype in cells.schema.items() if dtype == pl.Struct]:
        cells = cells.unnest(nested, separator=".")
        cells.columns = names.tidy(name, cells.columns)
    worded = (c for c in cells if c.dtype in (pl.Categorical, pl.Enum, pl.Null))
    return cells.with_columns(column.cast(pl.String) for column in worded)
