"""Which columns tell the time, and how."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from motewatch.errors import InputError
from motewatch.tables import calendar, names, stamps
from motewatch.tables.date_order import date_order
from motewatch.tables.options import ReadOptions
from motewatch.tables.sample import Sample, share

COUNTER = (
    r"#|(row|line|record|rec|reading|sample|entry|packet|frame|scan|seq|sequence|step|tick|obs)"
    r" (#|id|no|nr|num|number|index|count|counter)|row|record|seq|sequence|index|idx|f cnt|fcnt"
)
_PER_SECOND = {"seconds": 1, "milliseconds": 10**3, "microseconds": 10**6, "nanoseconds": 10**9}
_ELAPSED = r"t|s|ms|secs?|seconds?|milliseconds|minutes?|hours?|days?|(reading|sample|step|cycle)"


@dataclass(frozen=True)
class Clock:
    """How to get times from a block's cells.

    `kind` is `stamp` (text, in one column or several), `calendar` (a column for each part),
    `typed`, `epoch`, `serial` (spreadsheet days), `daytime` (no date), `elapsed`, `number` or
    `rows` (nothing but the order of rows).
    """

    kind: str
    columns: tuple[str, ...] = ()
    meaning: str = ""
    why: str = ""
    order: str = "ymd"
    format: str | None = None
    parts: tuple[str, ...] = ()
    per_second: float = 1
    aware: bool = False  # the cells give their offset from UTC
    zone: str | None = None  # of cells that do not
    decimal: str = "."

    @property
    def numbered(self) -> bool:
        return self.kind in ("number", "rows")

    @property
    def dated(self) -> bool:
        return self.kind in ("stamp", "calendar", "typed", "epoch", "serial")


def find_clock(
    sample: Sample,
    given: Sequence[str],
    free: Sequence[str],
    nodes: pl.Series | None,
    options: ReadOptions,
) -> Clock:
    """The best clock among the `given` columns, or else among the `free` ones."""
    columns = list(given) or sorted(free, key=lambda name: not names.speaks_of_time(name))
    clock = (
        _written(sample, columns, options)
        or _numeric_date(sample, columns, bool(given))
        or _calendar(sample, columns if given else free)
        or _undated(sample, columns, bool(given), nodes)
    )
    if clock is None:
        unread = [
            c for c in columns if given or (names.speaks_of_time(c) and c not in sample.numbers)
        ]
        for name in unread:
            text = sample.text(name).drop_nulls()
            if given or share(text.str.contains(r"\d\D+\d")) > 0.5:
                raise InputError(
                    f"{sample.where}: cannot read {next(iter(text), '')!r} in column {name!r} as a "
                    "time: write it like 2024-03-10 14:30:00, or name another column with --time"
                )
        return Clock("rows", meaning="the order of the rows", why="no column tells the time")
    stated = re.search(
        r"(?:GMT|UTC) ?([-+]\d\d?(?::?\d\d)?)?(?![a-zA-Z])", " ".join(clock.columns), re.I
    )
    zone = options.timezone or (stated and (stated[1] or "UTC"))
    decimal = sample.decimals.get(clock.columns[0], ".")
    return replace(clock, zone=zone if clock.dated else None, decimal=decimal)


def joined(cells: pl.DataFrame, columns: Sequence[str]) -> pl.Series:
    """The text of a date and of the columns that complete it."""
    date, *rest = (pl.col(name).cast(pl.String) for name in columns)
    if rest:  # a spreadsheet's date comes with a midnight of its own
        date = date.str.strip_suffix(".000000").str.strip_suffix(" 00:00:00")
    return cells.select(pl.concat_str(date, *rest, separator=" ") if rest else date).to_series()


def _matches(sample: Sample, name: str, pattern: str) -> bool:
    return share(sample.text(name).str.contains(pattern)) > 0.5


def _written(sample: Sample, columns: list[str], options: ReadOptions) -> Clock | None:
    """Dates in text, or typed as dates. Of several, the one that tells most rows apart."""
    worded = [name for name in columns if name not in sample.numbers]
    daytimes = [name for name in worded if _matches(sample, name, stamps.TIME_OF_DAY)]
    found = []
    for name in columns:
        compact = names.speaks_of_time(name) or bool(daytimes) or len(columns) == 1
        if name in worded:
            dated = _matches(
                sample,
                name,
                r"(?i)\d[-/._ 年]+(\d+|[a-z]{3,9})[-/._, 月]+\d|[a-z]{3} +\d.* \d|^\d{8}",
            )
        else:
            dated = (
                compact
                and share(sample.text(name).str.contains(stamps.COMPACT + r"(\d\d){0,3}$")) > 0.95
            )
        if not dated or (name in daytimes and not names.says(name, "date|datum")):
            continue
        used = [name]
        others = [other for other in daytimes if other != name]
        if (others and not _matches(sample, name, r"\d:\d")) or (
            others and _matches(sample, name, " 00:00:00")
        ):
            place = sample.names.index(name)
            used.append(min(others, key=lambda other: abs(sample.names.index(other) - place - 0.5)))
            after = sample.names[sample.names.index(used[1]) + 1 :][:1]
            used += [a for a in after if _matches(sample, a, r"(?i)^([ap]m|utc|[-+]\d\d:?\d\d)$")]
        text = joined(sample.cells, used)
        parts = stamps.fields(text)
        if parts["a"].count() > text.count() / 2:
            found.append((used, text, parts))
    if not found:
        return None
    most = max(text.n_unique() for _, text, _ in found)
    used, text, parts = next(entry for entry in found if entry[1].n_unique() >= 0.9 * most)
    dtype = sample.cells[used[0]].dtype
    if len(used) == 1 and dtype.is_temporal():
        aware = bool(getattr(dtype, "time_zone", None))
        return Clock("typed", tuple(used), "dates and times", aware=aware)
    order, why = (
        (options.date_order, "as asked")
        if options.date_order
        else date_order(text, parts, sample.where)
    )
    times = stamps.assemble(parts, order)
    if not times["time"].count():
        if options.date_order:
            raise InputError(
                f"{sample.where}: {text.drop_nulls()[0]!r} is no date in the order {order}"
            )
        return None
    example = max(text.filter(times["time"].is_not_null()).head(9), key=len)
    spelt = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}[order]
    meaning = f"written like {example}" + (f", {spelt}" if why else "")
    format = stamps.format_of(example, order)
    return Clock("stamp", tuple(used), meaning, why, order, format, aware=times["aware"].any())


def _numeric_date(sample: Sample, columns: list[str], given: bool) -> Clock | None:
    for name in (name for name in columns if name in sample.numbers):
        values = sample.numbers[name]
        named = given or names.speaks_of_time(name) or names.says(name, "t|dt")
        if not named and not names.is_unnamed(name):
            continue
        for unit, count in _PER_SECOND.items():
            recent = values.is_between((1e8 if named else 9e8) * count, 4.2e9 * count)
            if share(recent) > 0.5 and (named or _ascends(sample, name)):
                why = "only that unit gives dates of our time"
                meaning = f"{unit} since 1970"
                return Clock("epoch", (name,), meaning, why, per_second=count, aware=True)
        fine = (values * 1000 - (values * 1000).round()).abs() > 1e-3
        if named and share(values.is_between(30_000, 60_000)) > 0.99:
            if "date" in names.words(name) or fine.any():
                why = "as spreadsheets store dates"
                return Clock("serial", (name,), "days since 1900", why, per_second=1 / 86_400)
    return None


def _calendar(sample: Sample, columns: Sequence[str]) -> Clock | None:
    parts = calendar.find_parts(sample, columns)
    if not parts:
        return None
    return Clock("calendar", tuple(parts.values()), ", ".join(parts), parts=tuple(parts))


def _undated(
    sample: Sample, columns: list[str], given: bool, nodes: pl.Series | None
) -> Clock | None:
    for name in columns:
        if _matches(sample, name, stamps.TIME_OF_DAY):
            return Clock(
                "daytime", (name,), "times of day, counted from 1 January 1970", "there is no date"
            )
        if sample.cells[name].dtype == pl.Duration:
            return Clock("elapsed", (name,), "time elapsed, counted from 1 January 1970")
    for name in (name for name in columns if name in sample.numbers):
        named = names.speaks_of_time(name) or names.says(name, f"{COUNTER}|{_ELAPSED}")
        leading = names.is_unnamed(name) and name == sample.names[0] and sample.is_whole(name)
        if not given and not (
            (named or leading) and len(sample.numbers) > 1 and _counts(sample, name, nodes)
        ):
            continue
        if sample.is_whole(name):
            return Clock("number", (name,), "reading numbers", "there are no dates")
        units = {
            r"ms|millis\w*": 1e3,
            r"min\w*": 1 / 60,
            r"h|hours?": 1 / 3600,
            "days?": 1 / 86_400,
        }
        count = next((n for u, n in units.items() if re.search(rf"(?i)(^|[\W_])({u})\b", name)), 1)
        return Clock(
            "elapsed", (name,), "time elapsed, counted from 1 January 1970", per_second=count
        )
    return None


def _ascends(sample: Sample, name: str) -> bool:
    steps = sample.steps(name)
    moves = steps.filter(steps != 0)
    return len(moves) > 0 and not 0.2 < share(moves > 0) < 0.8


def _counts(sample: Sample, name: str, nodes: pl.Series | None) -> bool:
    """Whether the column only goes up. One that starts again would interleave the rows."""
    steps = sample.steps(name, nodes)
    if not (steps < 0).any():
        return share(steps > 0) > 0.1 or steps.is_empty()
    rows = pl.DataFrame({"file": sample.files, "node": nodes, "value": sample.numbers[name]})
    timed = names.says(name, "t|time|timestamp") or names.says(name, COUNTER)
    return timed and share(rows.is_unique()) > 0.9 and share(steps < 0) > 0.01
