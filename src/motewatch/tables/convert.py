"""From blocks of cells to readings, by a plan."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import TypeVar

import polars as pl

from motewatch.errors import InputError
from motewatch.tables import limits, nodes
from motewatch.tables.cells import ditto, missing, numbers, units
from motewatch.tables.cells.block import FILE, LINE, Block, check_cells, check_header
from motewatch.tables.meaning.layout import Layout
from motewatch.tables.meaning.plan import Plan
from motewatch.tables.positions import places
from motewatch.tables.readings import Skipped
from motewatch.tables.timing.autumn import Autumn, hours_of
from motewatch.tables.timing.times import Timeline, stated_times

_DAY = 86_400_000_000

Outcome = TypeVar("Outcome")
Nights = set[tuple[int, str, int]]  # the file, node and day of each on which clocks may go back


@dataclass
class Converted:
    """A block's rows in the plan's columns, with the file of each, and what was left aside."""

    table: pl.DataFrame = field(default_factory=pl.DataFrame)
    files: pl.Series = field(default_factory=pl.Series)
    places: pl.DataFrame | None = None
    second_pass: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.UInt32))
    repeated_hours: tuple[int, ...] | None = None  # not None if any hour comes twice
    nights: Nights = field(default_factory=set)  # in this block, and those converted before it
    tallies: dict[str, missing.Tally] = field(default_factory=dict)
    marks: dict[str, tuple[float, ...]] = field(default_factory=dict)  # that were taken out
    skipped: list[Skipped] = field(default_factory=list)
    skipped_lines: int = 0
    unread_cells: int = 0

    @property
    def is_final(self) -> bool:
        """Whether no other block can bear on this one."""
        return not self.nights and not any(tally.marks.any() for tally in self.tallies.values())


def in_any_order(
    plan: Plan,
    count: int,
    convert: Callable[[Plan, list[list[int]]], Iterable[dict[int, tuple[Converted, Outcome]]]],
) -> list[tuple[Converted, Outcome]]:
    """Convert so many blocks each by itself; and once more the few on which others bear.

    `convert` takes runs of blocks' numbers. It gives each run a `Converter` of its own, and says
    what came of each block.
    """
    layouts = plan.layouts.values()
    ordered = any(layout.clock.kind in ("rows", "daytime") or layout.dittoed for layout in layouts)
    runs = [list(range(count))] if ordered else [[number] for number in range(count)]
    done = {number: block for run in convert(plan, runs) for number, block in run.items()}
    parts = {number: part for number, (part, _) in done.items()}

    marks = missing.marks_in(part.tallies for part in parts.values())
    wrong = {n for n, part in parts.items() if part.tallies and part.marks != _held(marks, part)}
    blocks = Counter(night for part in parts.values() for night in part.nights)
    linked = [n for n, part in parts.items() if any(blocks[night] > 1 for night in part.nights)]
    if ordered:
        again = runs if wrong else []
    else:
        again = [run for run in (linked, *([n] for n in sorted(wrong - {*linked}))) if run]
    for run in convert(replace(plan, marks=marks), again) if again else ():
        done |= run
    return list(done.values())


def _held(marks: dict[str, tuple[float, ...]], part: Converted) -> dict[str, tuple[float, ...]]:
    """Those of each channel's marks that a block has."""
    held = {
        name: tuple(m for m in missing.MARKS[tally.marks > 0].tolist() if m in marks[name])
        for name, tally in part.tallies.items()
        if name in marks
    }
    return {name: found for name, found in held.items() if found}


class Converter:
    """Converts the blocks of one pass, which must come in order."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.timeline = Timeline()
        self.autumn = Autumn()
        self.filler = ditto.Filler()
        named = [plan.file_nodes.get(file) for file in range(len(plan.files))]
        self.file_nodes = pl.Series("node", named, pl.String)

    def _nights(self) -> Nights:
        """The nights in the blocks so far whose times depend on the order of their rows."""
        day = pl.col("time").to_physical() // _DAY
        kept = self.timeline.recent.get("autumn"), self.autumn.seen
        nights = (rows.select(FILE, "node", day).unique() for rows in kept if rows is not None)
        return {night for rows in nights for night in rows.rows()}

    def convert(self, block: Block) -> Converted | None:
        """The block's readings, or None if its files were left out."""
        plan, layout = self.plan, self.plan.layout(block)
        if layout is None:
            return None
        result = Converted(skipped=list(block.skipped), skipped_lines=block.skipped_lines)
        cells = self.filler.fill(plan.cells(block), layout.dittoed)
        rows = stated_times(cells, layout.clock).hstack([self._nodes(cells, layout), cells[FILE]])
        if layout.clock.kind == "rows":
            cells, rows = self._keep(cells, rows, ~_is_header(cells, layout), "no numbers", result)
        cells, rows = self._keep(cells, rows, rows["time"].is_not_null(), "no time", result)
        cells, rows = self._keep(cells, rows, rows["node"].is_not_null(), "no node", result)
        self._check_zones(cells, rows, layout)
        rows = rows.with_columns(time=self.timeline.settle(rows, layout.clock))
        gap = f"no such time in {layout.clock.zone}"
        cells, rows = self._keep(cells, rows, rows["time"].is_not_null(), gap, result)

        time = rows["time"]
        if plan.in_utc:
            time = time.to_physical().cast(pl.Datetime("us", "UTC"))
        carried = [
            _column(cells, layout, n, dtype).alias(to) for n, (to, dtype) in plan.carried.items()
        ]
        values = self._channels(cells, layout, result)
        result.files = cells[FILE]
        if plan.wide:
            result.table, result.files = _a_node_a_column(time, values, carried, result.files)
        else:
            channels = [
                (values[name] if name in values else _blank(pl.Float64(), cells.height)).alias(to)
                for name, to in plan.channels.items()
            ]
            result.table = pl.DataFrame([time, rows["node"], *channels, *carried])
            if layout.coordinates:
                result.places = places(rows["node"], cells, layout.coordinates, layout.decimals)
        if layout.clock.local:
            readings = result.table[:, : 2 + len(plan.judged)]
            result.second_pass = self.autumn.second_pass(readings, result.files)
            if self.autumn.repeated:
                result.repeated_hours = hours_of(readings["time"].gather(result.second_pass))
        result.nights = self._nights()
        return result

    def _nodes(self, cells: pl.DataFrame, layout: Layout) -> pl.Series:
        if not layout.node:
            return self.file_nodes.gather(cells[FILE])
        ids = nodes.ids(cells, layout.node).alias("node")
        if not self.plan.renamed:
            return ids
        renamed = {f"{file}:{id}": name for (file, id), name in self.plan.renamed.items()}
        keys = cells[FILE].cast(pl.String) + ":" + ids
        return keys.replace_strict(renamed, default=None).fill_null(ids).alias("node")

    def _keep(
        self,
        cells: pl.DataFrame,
        rows: pl.DataFrame,
        good: pl.Series,
        reason: str,
        result: Converted,
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Only the good rows. The others are listed, unless they are empty."""
        if good.all():
            return cells, rows
        bad = cells.filter(~good)
        bad = bad.filter(pl.any_horizontal(pl.exclude(FILE, LINE).is_not_null()))
        result.skipped_lines += bad.height
        header = cells.columns[:-2]
        for *row, file, line in bad.head(limits.LISTED).iter_rows():
            texts = ["" if cell is None else str(cell).strip() for cell in row]
            check_header(f"{self.plan.files[file]}:{line}", texts, header)
            why = "the header again" if header[0] in texts else reason
            result.skipped.append(Skipped(self.plan.files[file], line, why, ",".join(texts)[:200]))
        return cells.filter(good), rows.filter(good)

    def _check_zones(self, cells: pl.DataFrame, rows: pl.DataFrame, layout: Layout) -> None:
        odd = rows["aware"] != layout.clock.aware
        if layout.clock.zone is None and odd.any():
            *_, file, line = cells.filter(odd).row(0)
            raise InputError(
                f"{self.plan.files[file]}:{line}: some times give their offset from UTC and some "
                "do not: give the zone of those that do not with --timezone"
            )

    def _channels(
        self, cells: pl.DataFrame, layout: Layout, result: Converted
    ) -> dict[str, pl.Series]:
        shared = [
            n for n in layout.carried if n in self.plan.channels and n not in self.plan.carried
        ]
        plain = shared if layout.quantity else [*layout.channels, *shared]
        values = {name: self._numbers(cells, name, name, layout, result) for name in plain}
        if layout.quantity:
            values |= self._quantities(cells, layout.quantity, layout, result)
        if (given := self.plan.markers) is not None:
            held = {name: tuple(m for m in given if m in column) for name, column in values.items()}
            result.marks = {name: marks for name, marks in held.items() if marks}
        else:
            result.tallies = {name: missing.Tally.of(column) for name, column in values.items()}
            known = self.plan.marks
            result.marks = _held(
                missing.marks_in([result.tallies]) if known is None else known, result
            )
        return values | {n: missing.without(values[n], marks) for n, marks in result.marks.items()}

    def _quantities(
        self, cells: pl.DataFrame, quantity: str, layout: Layout, result: Converted
    ) -> dict[str, pl.Series]:
        check_cells(f"column {quantity!r}", cells.height, len(layout.quantities))
        name, of = layout.channels[0], nodes.spelt(cells[quantity])
        if not layout.cell_units:
            value = self._numbers(cells, name, name, layout, result)
            return {
                n: pl.select(pl.when(of == n).then(value)).to_series() for n in layout.quantities
            }
        own = ((n, cells.with_columns(pl.when(of == n).then(name))) for n in layout.quantities)
        return {n: self._numbers(rows, name, n, layout, result) for n, rows in own}

    def _numbers(
        self, cells: pl.DataFrame, name: str, channel: str, layout: Layout, result: Converted
    ) -> pl.Series:
        unit = self.plan.cell_units.get(channel, "")
        values = numbers.to_numbers(cells[name], layout.decimals.get(name, "."), unit)
        unread = numbers.unread(cells[name], values)
        if len(unread) and unit:
            foreign = unread.filter(units.exponents(cells[name].gather(unread), unit).is_null())
            for cell, file, line in cells.select(name, FILE, LINE)[foreign.head(1)].rows():
                raise InputError(
                    f"{self.plan.files[file]}:{line}: {cell[:60]!r} is not in {unit}, as other "
                    f"values of {channel!r} are: convert them to one unit"
                )
        if len(unread):
            listed = unread.head(max(0, limits.LISTED - result.unread_cells))
            result.unread_cells += len(unread)
            result.skipped += [
                Skipped(self.plan.files[file], line, f"no number for {name}", cell[:200])
                for cell, file, line in cells.select(name, FILE, LINE)[listed].iter_rows()
            ]
        return values


def _is_header(cells: pl.DataFrame, layout: Layout) -> pl.Series:
    """Rows that repeat the header, which no time gives away in a log that has none."""
    first = cells[layout.channels[0]].cast(pl.String).str.strip_chars()
    return (
        first.is_in(cells.columns).fill_null(False) & first.cast(pl.Float64, strict=False).is_null()
    )


def _column(cells: pl.DataFrame, layout: Layout, name: str, dtype: pl.DataType) -> pl.Series:
    if name in layout.carried:
        return cells[name].cast(dtype, strict=False)
    return _blank(dtype, cells.height)


def _blank(dtype: pl.DataType, rows: int) -> pl.Series:
    return pl.Series(dtype=dtype).extend_constant(None, rows)


def _a_node_a_column(
    time: pl.Series, values: dict[str, pl.Series], carried: list[pl.Series], files: pl.Series
) -> tuple[pl.DataFrame, pl.Series]:
    """A row for each cell, in the order of reading: along each row, then down."""
    cell = pl.int_range(len(time) * len(values), eager=True)
    row, column = cell // len(values), cell % len(values)
    value = pl.concat(list(values.values())).gather(column * len(time) + row).alias("value")
    node = pl.Series("node", list(values)).gather(column)
    table = pl.DataFrame([time.gather(row), node, value, *(c.gather(row) for c in carried)])
    return table, files.gather(row)
