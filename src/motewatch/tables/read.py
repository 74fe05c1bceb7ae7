"""Reading logs: files give blocks of cells, a survey of the blocks gives a plan, and each block is
converted by the plan.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import accumulate, chain
from typing import Any

import polars as pl

from motewatch.errors import InputError
from motewatch.tables import limits, names
from motewatch.tables.cells.block import Block
from motewatch.tables.convert import Converted, Converter, in_any_order
from motewatch.tables.formats.logs import Logs
from motewatch.tables.meaning.plan import Plan, make_plan
from motewatch.tables.options import ReadOptions
from motewatch.tables.overlap import overlapped
from motewatch.tables.positions import flat, read_positions
from motewatch.tables.readings import Finding, Readings

__all__ = ["read", "read_all", "read_if_small", "read_positions"]

_INFERRED = ReadOptions()
_LEAST = 5  # values that a reading costs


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
    return read_all(Logs(source, options), options)


def read_all(logs: Logs, options: ReadOptions) -> Readings:
    blocks = list(logs.blocks(typed=True))
    return _read(logs, _plan(logs, blocks, options), blocks)


def read_if_small(logs: Logs, options: ReadOptions) -> Readings | None:
    """`read`, or None as soon as the logs turn out to be too large to scan in memory."""
    blocks: list[Block] = []

    def sizes() -> Iterator[tuple[int, int]]:
        for block in logs.blocks(typed=True):
            blocks.append(block)
            yield block.cells.height, len(block.key.names)

    if _too_large(logs.stated_sizes()) or _too_large(sizes()):
        return None
    plan = _plan(logs, blocks, options)
    # A reading costs two values more than it has.
    width = _LEAST * len(plan.channels) if plan.wide else max(len(plan.channels) + 2, _LEAST)
    values = width * sum(block.cells.height for block in blocks)
    return _read(logs, plan, blocks) if values <= limits.HELD_VALUES else None


def _plan(logs: Logs, blocks: list[Block], options: ReadOptions) -> Plan:
    """The plan. If a column that came as numbers is no plain channel, the blocks are read anew."""
    plan = make_plan(logs, blocks, options)
    if all(map(plan.can_convert, blocks)):
        return plan
    blocks.clear()
    blocks += logs
    return make_plan(logs, blocks, options)


def _too_large(sizes: Iterable[tuple[int, int]]) -> bool:
    """Whether tables of so many rows and columns are, which is said as early as can be."""
    rows = cells = 0
    for height, width in sizes:
        rows, cells = rows + height, cells + height * width
        if cells > limits.HELD_CELLS or _LEAST * rows > limits.HELD_VALUES:
            return True
    return False


def _read(logs: Logs, plan: Plan, blocks: list[Block]) -> Readings:
    held = dict(enumerate(blocks))
    blocks.clear()

    def convert(plan: Plan, run: list[int]) -> dict[int, tuple[Converted, None]]:
        converter, done = Converter(plan), {}
        for number in run:
            if part := converter.convert(held[number]):
                done[number] = part, None
            if len(run) == 1 and (not part or part.is_final):
                del held[number]  # its text is let go as soon as it can be
        return done

    done = in_any_order(
        plan, len(held), lambda plan, runs: overlapped(partial(convert, plan, r) for r in runs)
    )
    readings = gathered(logs, plan, [part for part, _ in done])
    if readings.table.is_empty():
        raise no_readings(logs, readings)
    return readings


def no_readings(logs: Logs, readings: Readings) -> InputError:
    first = "".join(f": line {s.line} has {s.reason}" for s in readings.skipped[:1])
    return InputError(f"{logs.names[0]} has no readings{first}")


def noting_strays(readings: Readings, strays: bool) -> Readings:
    understood = "a few readings are dated far from all others: check the clocks"
    finding = Finding("time", understood, "they are judged, but not drawn", notable=True)
    return replace(readings, findings=(*readings.findings, finding)) if strays else readings


def gathered(logs: Logs, plan: Plan, parts: list[Converted]) -> Readings:
    """Converted blocks as one table, with one account."""
    markers: dict[float, dict[str, None]] = {}
    for part in parts:
        for channel, marks in part.marks.items():
            for marker in marks:
                markers.setdefault(marker, {})[channel] = None
    why = "no other value comes near it" if plan.markers is None else "as asked"
    findings = [
        Finding("missing", f"{marker:g} in {names.some(list(channels))}", why, "--missing", True)
        for marker, channels in sorted(markers.items())
    ]
    if any(part.repeated_hours is not None for part in parts):
        understood = "an autumn hour comes twice: give --timezone to tell the two apart"
        findings.append(Finding("time", understood, notable=True))
    starts = accumulate((part.table.height for part in parts), initial=0)
    second_pass = (p.second_pass + start for p, start in zip(parts, starts, strict=False))
    places = [part.places for part in parts if part.places is not None and part.places.height]
    order = {name: number for number, name in enumerate(plan.files)}
    skipped = (entry for part in parts for entry in part.skipped)
    return Readings(
        pl.concat([part.table for part in parts]),
        plan.judged,
        {} if plan.wide else plan.units,
        flat(places) if places else None,
        tuple(plan.files[file] for file in sorted(plan.file_nodes)),
        (*plan.findings, *findings),
        tuple(sorted(skipped, key=lambda entry: (order[entry.file], entry.line))),
        sum(part.skipped_lines for part in parts),
        sum(part.unread_cells for part in parts),
        plan.labels,
        paths=tuple(dict.fromkeys(source.path for source in logs.sources)),
        second_pass=tuple(chain.from_iterable(second_pass)),
        repeated_hours=tuple({hour for part in parts for hour in part.repeated_hours or ()}),
    )
