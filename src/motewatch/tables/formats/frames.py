"""Input whose columns already have types: Parquet files and data frames."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from motewatch.errors import InputError
from motewatch.tables import limits, names
from motewatch.tables.cells.block import Block, counting, placed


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


def scan_parquet(stored: Path | bytes) -> pl.LazyFrame:
    return pl.scan_parquet(stored, glob=False, hive_partitioning=False)


def parquet_rows(file: int, name: str, path: Path, first: int, count: int) -> pl.DataFrame:
    """Some of the cells that `from_frame` gives of a Parquet file."""
    return _rows(file, name, scan_parquet(path), first, count)


def parquet_size(path: Path) -> tuple[int, int]:
    """The rows and columns that a file says it has. If it is damaged, reading will say so."""
    try:
        frame = scan_parquet(path)
        return frame.select(pl.len()).collect().item(), len(frame.collect_schema())
    except pl.exceptions.PolarsError:
        return 0, 0


def from_frame(file: int, name: str, frame: pl.LazyFrame, form: str) -> Iterator[Block]:
    """The frame in blocks of bounded size. A row's number stands for its line."""
    with _readable(name):
        rows = limits.BLOCK_CELLS // max(8, len(frame.collect_schema()))
    for first in itertools.count(0, rows):
        if (cells := _rows(file, name, frame, first, rows)).height:
            yield Block(cells, form)
        if cells.height < rows:
            return


def _rows(file: int, name: str, frame: pl.LazyFrame, first: int, count: int) -> pl.DataFrame:
    with _readable(name):
        cells = frame.slice(first, count).collect()
        return placed(_flat(name, cells), file, counting(first + 1, cells.height))


@contextmanager
def _readable(name: str) -> Iterator[None]:
    try:
        yield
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
