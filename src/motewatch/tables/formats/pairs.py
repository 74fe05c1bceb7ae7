"""Lines that name their own values, as serial consoles print them: `temp=21.5 hum=40`."""

import re

import polars as pl

from motewatch.tables import limits
from motewatch.tables.cells.block import Block, placed
from motewatch.tables.formats import records
from motewatch.tables.formats.delimited.dialect import kind
from motewatch.tables.readings import Skipped

_PAIR = re.compile(r"(?<![^\s,;|])([^\W\d][\w.]{0,40}+) ?[=:] {0,9}([^\s,;|=]+)")
_LINE_PROTOCOL = re.compile(r"([^\s,=]+)([, ][^\s=]+=.*) (\d{10,19})")  # InfluxDB's


def is_pairs(text: str) -> bool:
    """Whether most of the first lines are pairs, under names that come again and again."""
    head = text[:16_384]
    if not _PAIR.search(head[-1024:]):
        return False
    lines = [line for line in head.split("\n") if line.strip()]
    found = [record for record in map(_record, lines) if record]
    keys = {key for record in found for key in record}
    return len(found) > 0.8 * len(lines) and 2 * len(keys) <= sum(map(len, found))


def from_pairs(file: int, name: str, first_line: int, text: str) -> Block:
    rows, lines, skipped = [], [], []
    for number, line in enumerate(text.split("\n"), first_line):
        if record := _record(line):
            rows.append(record)
            lines.append(number)
        elif line.strip():
            skipped.append(Skipped(name, number, "no named numbers", line[:200]))
    cells = placed(records.as_cells(name, rows), file, pl.Series(lines, dtype=pl.Int64))
    return Block(cells, "names with values", {}, tuple(skipped[: limits.LISTED]), len(skipped))


def _record(line: str) -> dict[str, str]:
    """A line's pairs and any time before them; nothing if that would leave a number unread."""
    if point := _LINE_PROTOCOL.fullmatch(line):
        fields = re.sub(r"(=-?\d+)[iu](?=,|$)", r"\1", point[2])
        line = f"time={point[3]} measurement={point[1]}{fields}"
    lead, *parts = _PAIR.split(line)
    record = dict(zip(parts[::3], parts[1::3], strict=True))
    lead = lead.strip(" \t,;|->:[]")
    lost = re.search(r"\d", "".join(parts[2::3])) or 3 * len(record) < len(parts)
    if lost or kind(lead) == "text" or "number" not in map(kind, record.values()):
        return {}
    return {"time": lead} | record if lead else record
