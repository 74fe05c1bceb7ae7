"""Output files: whole or not at all, never over an input, and safe to open in a spreadsheet."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import IO, Final

import msgspec
import polars as pl

from motewatch.atomic import atomic
from motewatch.errors import InputError

COMPRESSION: Final = "snappy"  # of Parquet: every reader has it, and it is quick
_FORMULA = r"^(?:\s*[=+\-@]|[\t\r])"
_SIGNED_NUMBER = r"^ *[-+](?:[0-9][0-9.,]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)? *$"


def protect_inputs(outputs: Iterable[str | Path], inputs: Iterable[str | Path]) -> None:
    """Refuse to go on if an output is one of the input files, under any name or link."""
    existing = {_identity(path): path for path in outputs if Path(path).exists()}
    for path in inputs if existing else ():
        if Path(path).exists() and (output := existing.get(_identity(path))):
            raise InputError(f"{output} is an input and would be overwritten: use another --out")


def write_table(frame: pl.DataFrame, path: str | Path) -> None:
    """Write Parquet if the path ends in `.parquet`, and CSV otherwise."""
    with atomic(path) as draft:
        if draft.suffix.lower() == ".parquet":
            frame.write_parquet(draft, compression=COMPRESSION)
        else:
            write_csv(frame, draft, fractional(frame))


def write_csv(
    frame: pl.DataFrame, path: Path | IO[bytes], exact: Collection[str], header: bool = True
) -> None:
    """Write a table, or a part of one. The columns of times in `exact` show microseconds."""
    safe = spreadsheet_safe(frame)
    formats = {
        column.name: time_format(name in exact, bool(getattr(column.dtype, "time_zone", None)))
        for name, column in zip(frame.columns, safe, strict=True)
        if column.dtype == pl.Datetime
    }
    # The writer formats times fastest, but knows only one format.
    usual = next(iter(formats.values()), None)
    others = [safe[name].dt.to_string(f) for name, f in formats.items() if f != usual]
    safe.with_columns(others).write_csv(path, include_header=header, datetime_format=usual)


def fractional(frame: pl.DataFrame) -> list[str]:
    """The columns of times that have parts of a second."""
    times = (column for column in frame if column.dtype == pl.Datetime)
    return [column.name for column in times if (column.dt.epoch("us") % 1_000_000 != 0).any()]


def spreadsheet_safe(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with flat columns, and an apostrophe before text that would run as a formula."""
    columns = [_defused(flat_column(column)) for column in frame]
    names = _defused(pl.Series(frame.columns, dtype=pl.String))
    return pl.DataFrame(dict(zip(_distinct(names), columns, strict=True)))


def _identity(path: str | Path) -> tuple[int, int]:
    status = Path(path).stat()
    return status.st_dev, status.st_ino


def _distinct(names: Iterable[str]) -> list[str]:
    seen: dict[str, None] = {}
    for name in names:
        while name in seen:
            name = f"'{name}"
        seen[name] = None
    return list(seen)


def flat_column(column: pl.Series) -> pl.Series:
    """The column in a type that CSV can hold."""
    if isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone not in (None, "UTC"):
        return column.dt.convert_time_zone("UTC")
    if column.dtype == pl.Duration:
        return column.dt.to_string("iso")
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object):
        encode = msgspec.json.Encoder(enc_hook=str).encode
        cells = [None if cell is None else encode(cell).decode() for cell in column.to_list()]
        return pl.Series(cells, dtype=pl.String)
    return column


def _defused(column: pl.Series) -> pl.Series:
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return column
    texts = column.drop_nulls()
    # Most such columns are of a few names, and then it is quicker to look at each once.
    few = column.dtype != pl.String or texts.head(1024).n_unique() < 256
    texts = (texts.unique() if few else texts).cast(pl.String)
    suspects = texts.filter(texts.str.contains(_FORMULA))
    risky = suspects.filter(~suspects.str.contains(_SIGNED_NUMBER)).unique()
    return column.cast(pl.String).replace(risky, "'" + risky) if len(risky) else column


def time_format(exact: bool, in_utc: bool) -> str:
    """ISO 8601 with the same digits on every row, which is what other readers expect."""
    return "%Y-%m-%dT%H:%M:%S" + "%.6f" * exact + "Z" * in_utc
