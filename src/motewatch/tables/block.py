"""Cells as a file gave them, before anything is known of their meaning."""

from dataclasses import dataclass, field

import polars as pl

from motewatch.errors import InputError
from motewatch.tables.readings import Skipped

# Two columns of our own. No input name can clash: control characters are taken out of those.
FILE = "\x1ffile"
LINE = "\x1fline"


class NotALog(InputError):
    """A file with no readings, such as a read-me: an error alone, but left out among logs."""


@dataclass(frozen=True)
class Block:
    """Consecutive rows, from one file or from several of the same shape.

    `cells` has the input's columns, then the number of each row's file and its line there.
    `form` says in words how the rows were stored.
    """

    cells: pl.DataFrame
    form: str
    units: dict[str, str] = field(default_factory=dict)
    skipped: tuple[Skipped, ...] = ()
    skipped_lines: int = 0

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.cells.columns[:-2])


def placed(cells: pl.DataFrame, file: int | pl.Series, lines: pl.Series) -> pl.DataFrame:
    """The cells with the columns that say where each row came from."""
    files = file if isinstance(file, pl.Series) else pl.repeat(file, len(lines), eager=True)
    return cells.hstack([files.cast(pl.UInt32).alias(FILE), lines.cast(pl.Int64).alias(LINE)])


def counting(first: int, count: int) -> pl.Series:
    return pl.int_range(first, first + count, eager=True)
