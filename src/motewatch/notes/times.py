"""The start and end of notes, as times of the log that they speak of."""

import re
from datetime import datetime, timedelta
from typing import Any

import polars as pl

from motewatch.errors import InputError
from motewatch.notes.table import FIRST, LAST
from motewatch.tables.options import DATE_ORDERS, ReadOptions
from motewatch.tables.timing import stamps
from motewatch.tables.timing.times import EPOCH_UNITS, EPOCH_YEARS, check_zone, fixed_offset

_DAY = 86_400_000_000
_DAY_ZERO = datetime(1899, 12, 30)  # of spreadsheets


def read_times(
    starts: list[str], ends: list[str], times: Any, options: ReadOptions
) -> tuple[list[int | str], list[int | str], list[str]]:
    """Each start and end in the log's `times`, or else why it cannot be read; and any remarks.

    An end with no time of day is the last moment of that day.
    """
    text, count = pl.Series([*starts, *ends], dtype=pl.String), len(starts)
    if times == pl.Datetime:
        is_end = pl.int_range(len(text), eager=True) >= count
        read, remarks = _dates(text, is_end, bool(times.time_zone), options)
    else:
        numbers = text.str.strip_suffix(".0").cast(pl.Int64, strict=False)
        why = "is no reading's number, and the log has no times"
        read, remarks = [why if n is None else n for n in numbers], []
    return read[:count], read[count:], remarks


def period_of(start: Any, end: Any, times: Any, options: ReadOptions) -> tuple[int, int]:
    """A start and an end as a note would have them. None leaves that side open."""
    (first,), (last,), _ = read_times([str(start)], [str(end)], times, options)
    first, last = FIRST if start is None else first, LAST if end is None else last
    if isinstance(first, str):
        raise InputError(f"the start {str(start)[:50]!r} {first}")
    if isinstance(last, str):
        raise InputError(f"the end {str(end)[:50]!r} {last}")
    return max(first, FIRST), min(last, LAST)


def _dates(
    text: pl.Series, is_end: pl.Series, in_utc: bool, options: ReadOptions
) -> tuple[list[int | str], list[str]]:
    parts = stamps.fields(text := pl.Series([_from_serial(cell) for cell in text]))
    orders = [options.date_order] if options.date_order else _orders(text, parts)
    stated = [stamps.assemble(parts, order) for order in orders]
    aware, time = stated[0]["aware"], stated[0]["time"]
    doubtful = pl.select(pl.any_horizontal(False, *(time != s["time"] for s in stated))).to_series()
    whole_day = (is_end & parts["hour"].is_null()).cast(pl.Int64)
    remarks = []
    if not in_utc and aware.any():
        bare = parts.with_columns(pl.lit(None, pl.String).alias(n) for n in ("zone", "offset"))
        time = stamps.assemble(bare, orders[0])["time"]
        remarks.append("the log's times have no zone, so the notes' offsets are ignored")
    micros = time.to_physical() + whole_day * (_DAY - 1)
    if in_utc and options.timezone:
        micros = micros.zip_with(aware, _from_zone(micros, is_end, options.timezone))
    elif in_utc and (~aware & time.is_not_null()).any():
        remarks.append("times with no offset are taken as UTC")
    read: list[int | str] = []
    for cell, value, doubt in zip(text, micros, doubtful, strict=True):
        if doubt:
            read.append("has more than one reading: write it year first, or give --date-order")
        else:
            read.append(_since_1970(cell) if value is None else value)
    return read, remarks


def _orders(text: pl.Series, parts: pl.DataFrame) -> list[str]:
    """The orders that make most of the cells dates. Notes are too few to run evenly in one."""
    short = (parts["a"].str.len_bytes() <= 2) & (parts["b"].str.len_bytes() <= 2)
    marks = set(text.filter(short).str.extract(r"\d(\D)"))
    # Nobody writes month.day.year with points, and a short year comes first only with hyphens.
    usual = [
        o for o in DATE_ORDERS if (o != "mdy" or marks != {"."}) and (o != "ymd" or "-" in marks)
    ]
    counts = {order: stamps.assemble(parts, order)["time"].count() for order in usual}
    return [order for order in usual if counts[order] == max(counts.values())]


def _from_zone(micros: pl.Series, is_end: pl.Series, zone: str) -> pl.Series:
    """Local times in UTC. A note within the hour that autumn repeats covers it both times."""
    check_zone(zone)
    if (offset := fixed_offset(zone)) is not None:
        return micros - offset
    which = is_end.replace_strict({True: "latest", False: "earliest"})
    local = micros.cast(pl.Datetime("us"))
    return local.dt.replace_time_zone(zone, ambiguous=which, non_existent="null").to_physical()


def _from_serial(cell: str) -> str:
    """A spreadsheet shows a date as a count of days, once its cell has lost its format."""
    if not re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", cell):
        return cell
    time = _DAY_ZERO + timedelta(seconds=round(float(cell.replace(",", ".")) * 86_400))
    return str(time.date() if cell.isdigit() else time)


def _since_1970(cell: str) -> int | str:
    if cell.isascii() and cell.isdigit() and len(cell) < 20:
        for count in EPOCH_UNITS.values():
            if EPOCH_YEARS[0] * count <= int(cell) <= EPOCH_YEARS[1] * count:
                return int(cell) * 1_000_000 // count
    return "is no time, such as 2024-05-17 14:30"
