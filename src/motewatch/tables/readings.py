"""What reading a log gives: one typed table, and an account of how it was understood."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl


@dataclass(frozen=True)
class Skipped:
    """A line that holds no reading, or a cell that holds no number."""

    file: str
    line: int
    reason: str
    text: str


@dataclass(frozen=True)
class Finding:
    """One thing understood about the input, why, and the option that would change it."""

    topic: str
    understood: str
    why: str = ""
    option: str = ""
    notable: bool = False  # worth a line even in the short account


@dataclass(frozen=True)
class Readings:
    """Sensor readings, one row for each input row, in input order.

    Attributes
    ----------
    table
        `time` (Datetime in microseconds, in UTC where the log gives offsets; Int64 where it only
        numbers its readings), `node` (String), the channels (Float64, null where there is no
        finite value), then the other input columns as they came. `time` and `node` have no nulls.
    channels
        The columns to judge.
    units
        The unit of each channel whose log names one.
    positions
        `node`, `x` and `y` on a common flat scale, where the log has coordinate columns.
    files
        The files that gave readings.
    skipped
        The lines and cells that could not be used. A very damaged log lists only some.
    skipped_lines, unread_cells
        How many of each there were in all.
    labels
        The table's names for the columns that were asked for as labels.
    paths
        The files on disk that were read, which no output may replace.
    second_pass, repeated_hours
        The rows that are of an autumn hour's second pass, and those hours, counted from 1970.
    """

    table: pl.DataFrame
    channels: tuple[str, ...]
    units: dict[str, str] = field(default_factory=dict)
    positions: pl.DataFrame | None = None
    files: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    skipped_lines: int = 0
    unread_cells: int = 0
    labels: tuple[str, ...] = ()
    paths: tuple[Path, ...] = ()
    second_pass: tuple[int, ...] = ()
    repeated_hours: tuple[int, ...] = ()
