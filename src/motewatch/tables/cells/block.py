"""Cells as a file gave them, before anything is known of their meaning."""

from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from motewatch.errors import InputError
from motewatch.tables import limits
from motewatch.tables.meaning.spellings import changes_columns
from motewatch.tables.readings import Skipped

# Two columns of our own. No input name can clash: control characters are taken out of those.
FILE = "\x1ffile"
LINE = "\x1fline"


class NotALog(InputError):
    """A file with no readings, such as a read-me: an error alone, but left out among logs.

    The message is what follows the file's name.
    """


class Key(NamedTuple):
    """What blocks must share to be understood in the same way."""

    names: tuple[str, ...]
    form: str
    date_mark: str
    describing: tuple[str, ...]

    def respelt(self, spellings: dict[str, str]) -> "Key":
        names, describing = (
            tuple(spellings.get(name, name) for name in each)
            for each in (self.names, self.describing)
        )
        return self._replace(names=names, describing=describing)


@dataclass(frozen=True)
class Block:
    """Consecutive rows, from one file or from several of the same shape.

    `cells` has the input's columns, then the number of each row's file and its line there.
    `form` says in words how the rows were stored. `describing` has the columns that the format
    itself shows to be no measurements, such as flags or a station's height.
    """

    cells: pl.DataFrame
    form: str
    units: dict[str, str] = field(default_factory=dict)
    skipped: tuple[Skipped, ...] = ()
    skipped_lines: int = 0
    date_mark: str = ""
    describing: tuple[str, ...] = ()
    typed: tuple[str, ...] = ()  # columns of text that were parsed straight to numbers

    @property
    def key(self) -> Key:
        return Key(tuple(self.cells.columns[:-2]), self.form, self.date_mark, self.describing)


def check_cells(name: str, rows: int, columns: int) -> None:
    """Refuse a small input that would spread into a vast and nearly empty table."""
    if rows * columns > limits.SPARSE_CELLS:
        raise InputError(
            f"{name}: {rows:,} rows that each fill few of {columns:,} columns are past the limit "
            f"of {limits.SPARSE_CELLS:,} cells at a time"
        )


def check_header(where: str, row: list[str], header: list[str]) -> None:
    """Refuse to read on below a second header that names other columns."""
    if changes_columns(row, header):
        raise InputError(f"{where}: the columns change: split the file here")


def placed(cells: pl.DataFrame, file: int | pl.Series, lines: pl.Series) -> pl.DataFrame:
    """The cells with the columns that say where each row came from."""
    files = (
        file
        if isinstance(file, pl.Series)
        else pl.repeat(file, len(lines), dtype=pl.UInt32, eager=True)
    )
    return cells.hstack([files.cast(pl.UInt32).alias(FILE), lines.cast(pl.Int64).alias(LINE)])


def counting(first: int, count: int) -> pl.Series:
    return pl.int_range(first, first + count, eager=True)
