"""Reading logs, whole or in batches.

Both go the same way: files give blocks of cells, a survey of the blocks gives a plan, and each
block is converted by the plan. `read` keeps the blocks between the two passes, and
`read_batches` parses them again.
"""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from motewatch.errors import InputError
from motewatch.tables import frames, names
from motewatch.tables.block import Block
from motewatch.tables.convert import Converted, Converter
from motewatch.tables.logs import Logs
from motewatch.tables.options import ReadOptions
from motewatch.tables.plan import Plan, make_plan
from motewatch.tables.positions import flat, read_positions
from motewatch.tables.readings import Finding, Readings
from motewatch.tables.sources import Source, readable
from motewatch.tables.times import repeats_an_hour

__all__ = ["estimate_rows", "read", "read_batches", "read_positions"]

_INFERRED = ReadOptions()


def read(source: Any, options: ReadOptions = _INFERRED) -> Readings:
    """Read logs into one table.

    Parameters
    ----------
    source
        A path, several paths, a folder, ``"-"`` for standard input, or a Polars or pandas frame.
    options
        Overrides for what is inferred.

    Raises
    ------
    InputError
        If there are no readings, or if they can be understood in more than one way.
    """
    logs = Logs(source, options)
    blocks = list(logs)
    plan = make_plan(logs, blocks, options)
    # Each block's text is let go as soon as it is converted.
    parts = list(_converted(plan, (blocks.pop(0) for _ in range(len(blocks)))))
    readings = _readings(logs, plan, parts)
    if readings.table.is_empty():
        first = "".join(f": line {s.line} has {s.reason}" for s in readings.skipped[:1])
        raise InputError(f"{logs.names[0]} has no readings{first}")
    if (
        readings.table["time"].dtype == pl.Datetime
        and not plan.in_utc
        and repeats_an_hour(readings.table)
    ):
        understood = "an autumn hour comes twice: give --timezone to tell the two apart"
        findings = (*readings.findings, Finding("time", understood, notable=True))
        return replace(readings, findings=findings)
    return readings


def read_batches(
    source: Any, options: ReadOptions = _INFERRED, rows: int = 1_000_000
) -> Iterator[Readings]:
    """Read logs in bounded memory. Together the batches are the table that `read` gives.

    A batch has at most `rows` rows, all from `files[0]`, starting at that file's `first_row`.
    Each skipped line is reported with one batch. `positions` covers the nodes seen so far.
    """
    logs = Logs(source, options)
    plan = make_plan(logs, logs, options)
    done: dict[int, int] = {}
    pending: list[Converted] = []
    seen: pl.DataFrame | None = None
    for part in _converted(plan, logs):
        if part.places is not None:
            both = part.places if seen is None else pl.concat([seen, part.places])
            seen = both.unique("node", keep="first", maintain_order=True)
        pending.append(replace(part, places=seen))
        if part.table.is_empty():
            continue
        whole, pending, start = _readings(logs, plan, pending), [], 0
        for count, file in part.files.rle().struct.unnest().iter_rows():
            for offset in range(0, count, rows):
                table = whole.table.slice(start + offset, min(rows, count - offset))
                first_row = done.get(file, 0) + offset
                yield replace(whole, table=table, files=(plan.files[file],), first_row=first_row)
                whole = replace(whole, skipped=(), skipped_lines=0, unread_cells=0)
            done[file] = done.get(file, 0) + count
            start += count
    if pending:
        last = _readings(logs, plan, pending)
        yield replace(last, files=(plan.files[-1],), first_row=done.get(len(plan.files) - 1, 0))


def estimate_rows(source: Any, options: ReadOptions = _INFERRED) -> int:
    """About how many rows the input has, from the start of a few files. Standard input counts 0."""
    if frames.is_frame(source):
        return frames.to_polars(source).height
    several = isinstance(source, Iterable) and not isinstance(source, str)
    paths = [path for path in (source if several else [source]) if _is_stored(path)]
    sources = Logs(paths, options).sources if paths else []
    chosen = sorted(sources, key=lambda source: -source.size)[:: 1 + len(sources) // 8]
    per_byte = sum(map(_rows_in, chosen)) / max(1, sum(source.size for source in chosen))
    return round(per_byte * sum(source.size for source in sources))


def _is_stored(path: Any) -> bool:
    """Whether looking at the path leaves it to be read again, as a pipe does not."""
    return str(path) != "-" and (Path(path).is_file() or Path(path).is_dir())


def _rows_in(source: Source) -> float:
    if source.parquet:
        return frames.count_rows(source)
    with readable(source.name), source.open() as stream:
        head = stream.read(1 << 20)
    lines = max(head.count(b"\n"), head.count(b"\r"))
    if len(head) < 1 << 20:
        return lines
    return lines * source.size / len(zlib.compress(head) if source.packed else head)


def _converted(plan: Plan, blocks: Iterable[Block]) -> Iterator[Converted]:
    return filter(None, map(Converter(plan).convert, blocks))


def _readings(logs: Logs, plan: Plan, parts: list[Converted]) -> Readings:
    markers: dict[float, dict[str, None]] = {}
    for part in parts:
        for marker, channels in part.markers.items():
            markers.setdefault(marker, {}).update(dict.fromkeys(channels))
    why = "no other value comes near it" if plan.markers is None else "as asked"
    findings = [
        Finding("missing", f"{marker:g} in {names.some(list(channels))}", why, "--missing", True)
        for marker, channels in sorted(markers.items())
    ]
    places = [part.places for part in parts if part.places is not None and part.places.height]
    order = {name: number for number, name in enumerate(plan.files)}
    skipped = (entry for part in parts for entry in part.skipped)
    return Readings(
        pl.concat([part.table for part in parts]),
        ("value",) if plan.wide else tuple(plan.channels.values()),
        {} if plan.wide else plan.units,
        flat(places) if places else None,
        tuple(plan.files[file] for file in sorted(plan.file_nodes)),
        (*plan.findings, *findings),
        tuple(sorted(skipped, key=lambda entry: (order[entry.file], entry.line))),
        sum(part.skipped_lines for part in parts),
        sum(part.unread_cells for part in parts),
        plan.labels,
        paths=tuple(dict.fromkeys(source.path for source in logs.sources)),
    )
