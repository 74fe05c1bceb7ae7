"""The account of a log: what was understood, for people and for programs."""

import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any, NamedTuple, TextIO

import polars as pl

from motewatch.tables.names import some
from motewatch.tables.readings import Readings

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Extent(NamedTuple):
    """How much some logs hold. `repeats` counts the rows with the node and time of another."""

    rows: int
    nodes: int
    repeats: int
    start: datetime | int
    end: datetime | int

    @classmethod
    def of(cls, readings: Readings) -> "Extent":
        table = readings.table
        repeats = count_repeats(table, quantities(readings))
        span = table.select(start=pl.min("time"), end=pl.max("time")).row(0)
        return cls(table.height, len(_nodes(readings)), repeats, *span)


def quantities(readings: Readings) -> tuple[str, ...]:
    """The channels of a log in long form, where each has rows of its own; else none."""
    long_form = any(finding.topic == "channels" for finding in readings.findings)
    return readings.channels if long_form else ()


def count_repeats(table: pl.DataFrame, quantities: Sequence[str]) -> int:
    """Rows with the node and time of an earlier one. In long form, with its quantity too."""
    rows = table.select("node", "time")
    kinds = [rows.filter(table[name].is_not_null()) for name in quantities] or [rows]
    return sum(kind.height - kind.n_unique() for kind in kinds)


def facts(readings: Readings) -> dict[str, Any]:
    """Everything that was understood, as plain data."""
    table, extent = readings.table, Extent.of(readings)
    start, end = _span(extent)
    return {
        "files": list(readings.files),
        "rows": table.height,
        "nodes": _nodes(readings),
        "start": start,
        "end": end,
        "repeated_times": extent.repeats,
        "channels": list(readings.channels),
        "units": readings.units,
        "ranges": {name: [table[name].min(), table[name].max()] for name in readings.channels},
        "missing": {name: table[name].null_count() for name in readings.channels},
        "carried": table.columns[2 + len(readings.channels) :],
        "findings": [asdict(finding) for finding in readings.findings],
        "skipped_lines": readings.skipped_lines,
        "unread_cells": readings.unread_cells,
        "skipped": [asdict(skipped) for skipped in readings.skipped],
    }


def print_account(
    readings: Readings,
    *,
    full: bool = False,
    file: TextIO | None = None,
    extent: Extent | None = None,
) -> None:
    """Print the short account, or the full one with its reasons and options.

    With an `extent`, the short account needs no rows in the table.
    """
    file = file or sys.stdout
    encoding = file.encoding or "utf-8"
    for line in _full(readings) if full else _short(readings, extent or Extent.of(readings)):
        # Names come from the log, and must not drive the terminal.
        shown = _CONTROL.sub(lambda found: repr(found[0])[1:-1], line)
        print(shown.encode(encoding, "backslashreplace").decode(encoding), file=file)


def _short(readings: Readings, extent: Extent) -> Iterator[str]:
    yield _headline(readings, extent)
    yield f"Channels: {some(readings.channels, 12)}"
    if carried := readings.table.columns[2 + len(readings.channels) :]:
        yield f"Carried along: {some(carried)}"
    yield from _repeated(extent.repeats)
    notable = [finding for finding in readings.findings if finding.notable]
    for finding in notable[:8]:
        yield f"{finding.topic.capitalize()}: {finding.understood}"
    if len(notable) > 8:
        yield f"... and {len(notable) - 8:,} more: see motewatch inspect"
    yield from _skipped(readings, 3, "motewatch inspect")


def _full(readings: Readings) -> Iterator[str]:
    known = facts(readings)
    yield _headline(readings, Extent.of(readings))
    yield f"Nodes: {some(known['nodes'], 30)}"
    yield from _repeated(known["repeated_times"])
    yield from ("", "Channels (--channels)")
    width = max(map(len, readings.channels))
    for name, (low, high) in known["ranges"].items():
        span = "no values" if low is None else f"{low:g} to {high:g} {readings.units.get(name, '')}"
        yield f"  {name:{width}}  {span.strip()}, {known['missing'][name]:,} missing"
    yield from ("", "Understood")
    for finding in readings.findings:
        why = f": {finding.why}" if finding.why else ""
        option = f" ({finding.option})" if finding.option else ""
        yield f"  {finding.topic:9} {finding.understood}{why}{option}"
    if readings.skipped:
        yield ""
    yield from _skipped(readings, 50, "--json")


def _headline(readings: Readings, extent: Extent) -> str:
    start, end = _span(extent)
    return (
        f"Read {_count(extent.rows, 'row')} of {_count(extent.nodes, 'node')} "
        f"from {_count(len(readings.files), 'file')}, "
        f"{'readings ' if isinstance(start, int) else ''}{start} to {end}"
    )


def _skipped(readings: Readings, most: int, more: str) -> Iterator[str]:
    lines, cells = readings.skipped_lines, readings.unread_cells
    counts = [f"{_count(lines, 'line')} with no reading"] if lines else []
    counts += [f"{_count(cells, 'cell')} with no number, taken as missing"] if cells else []
    if counts:
        yield f"Skipped {' and '.join(counts)}"
    for skipped in readings.skipped[:most]:
        text = " ".join(skipped.text.split())[:60]
        yield f"  {skipped.file}:{skipped.line}: {skipped.reason}: {text}"
    if lines + cells > most:
        yield f"  ... and {lines + cells - most:,} more: see {more}"


def _repeated(rows: int) -> Iterator[str]:
    if rows:
        yield f"Repeated times: {_count(rows, 'row')} with the node and time of another"


def _nodes(readings: Readings) -> list[str]:
    return readings.table["node"].rle().struct.field("value").unique(maintain_order=True).to_list()


def _span(extent: Extent) -> list[Any]:
    ends = extent.start, extent.end
    return [end.isoformat() if isinstance(end, datetime) else end for end in ends]


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
