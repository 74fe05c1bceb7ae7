"""Which columns tell the time, and how."""

import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from motewatch.errors import InputError
from motewatch.tables import names
from motewatch.tables.meaning.excerpt import Excerpt, share
from motewatch.tables.meaning.roles import COUNTER
from motewatch.tables.options import ReadOptions
from motewatch.tables.timing import calendar, day_parts, stamps
from motewatch.tables.timing.clock import Clock
from motewatch.tables.timing.dates import written_dates
from motewatch.tables.timing.times import EPOCH_UNITS, EPOCH_YEARS, stated_times

_ELAPSED = r"t|s|ms|secs?|seconds?|milliseconds|minutes?|hours?|days?|reading|sample|step|cycle"
_ELAPSED_UNITS = {r"ms|millis\w*": 1e3, r"min\w*": 1 / 60, "h|hours?": 1 / 3600, "days?": 1 / 86400}
_ZONE = re.compile(r"(?:GMT|UTC) ?([-+]\d\d?(?::?\d\d)?)?(?![a-z])", re.I)
_NO_DATES = "there are no dates"


def find_clock(
    sample: Excerpt,
    given: Sequence[str],
    free: Sequence[str],
    nodes: pl.Series | None,
    options: ReadOptions,
) -> Clock:
    """The best clock among the `given` columns, or else among the `free` ones."""
    columns = list(given) or sorted(free, key=lambda name: not names.speaks_of_time(name))
    clock = (
        written_dates(sample, columns, options.date_order)
        or _numeric_date(sample, columns, bool(given))
        or _calendar(sample, given or free)
    )
    if clock:
        clock = _with_hours(sample, clock, given or free, bool(given))
        stated = _ZONE.search(" ".join(clock.sources))
        clock = replace(clock, zone=options.timezone or (stated and (stated[1] or "UTC")))
    else:
        _refuse_unread(sample, columns, bool(given))
        clock = _daytime(sample, columns) or _count(sample, columns, bool(given), nodes)
    if not clock:
        return Clock("rows", meaning="the order of the rows", why="no column tells the time")
    if unused := [name for name in given if name not in clock.sources]:
        raise InputError(
            f"{sample.where}: --time: cannot read {_example(sample, unused[0])!r} in column "
            f"{unused[0]!r} as a part of the time in {' + '.join(clock.sources)}"
        )
    return replace(clock, decimal=sample.decimals.get(clock.columns[0], "."))


def _numeric_date(sample: Excerpt, columns: list[str], given: bool) -> Clock | None:
    for name in (name for name in columns if name in sample.numbers):
        values = sample.numbers[name]
        named = given or names.speaks_of_time(name) or names.says(name, "t|dt|secs?")
        if not named and not (names.is_unnamed(name) and _runs_one_way(sample, name)):
            continue
        first, last = EPOCH_YEARS
        for unit, count in EPOCH_UNITS.items():
            if share(values.is_between(first * count, last * count)) > 0.4:
                meaning, why = f"{unit} since 1970", "only that unit gives dates of our time"
                return Clock("epoch", (name,), meaning, why, per_second=count, aware=True)
        # Seconds are logged to a few decimals, where an hour as part of a day has many.
        days = "date" in names.words(name) or ((values - values.round(3)).abs() > 1e-6).any()
        if days and share(values.is_between(30_000, 60_000)) > 0.99:
            return Clock("serial", (name,), "days since 1900", "as spreadsheets store dates")
    return None


def _calendar(sample: Excerpt, columns: Sequence[str]) -> Clock | None:
    if parts := calendar.find_parts(sample, columns):
        return Clock("calendar", tuple(parts.values()), ", ".join(parts), parts=tuple(parts))
    return None


def _with_hours(sample: Excerpt, clock: Clock, columns: Sequence[str], given: bool) -> Clock:
    """A clock with any columns that divide its days, or its seconds."""
    others = [name for name in columns if name not in clock.columns]
    ordinal = dict(zip(clock.parts, clock.columns, strict=False)).get("day of year")
    if not others and not ordinal:
        return clock
    clock = replace(clock, decimal=sample.decimals.get(clock.columns[0], "."))
    micros = stated_times(sample.cells, clock)["time"].to_physical()
    shared = micros.n_unique() <= len(micros) / 2
    following = sample.names[max(map(sample.names.index, clock.columns)) + 1 :]
    if (micros % 86_400_000_000 != 0).any():
        zeros = any((sample.numbers[n] == 0).all() for n in following[:1] if n in sample.numbers)
        divided = (given or shared or zeros) and (micros % 1_000_000 == 0).all()
        return replace(clock, within_day=day_parts.fraction(sample, others) if divided else ())
    within = day_parts.find(sample, others, given, following[0] if shared and following else None)
    if not within and ordinal and not sample.is_whole(ordinal):
        within = ((ordinal, "day"),)
    for name in others if shared and not within and not given else ():
        if day_parts.is_named(sample, name) and sample.text(name).drop_nulls().n_unique() > 1:
            raise InputError(
                f"{sample.where}: cannot read {_example(sample, name)!r} in column {name!r} as a "
                "time of day: write it like 14:30, or name only the date with --time"
            )
    return replace(clock, within_day=within)


def _example(sample: Excerpt, name: str) -> str:
    return next(iter(sample.text(name).drop_nulls()), "")[:60]


def _refuse_unread(sample: Excerpt, columns: list[str], given: bool) -> None:
    """Times in a spelling that is not known must not pass for a log that has none."""
    for name in columns:
        if name in sample.numbers or sample.mostly(name, stamps.TIME_OF_DAY):
            continue
        timed = names.speaks_of_time(name) and sample.mostly(name, r"\d\D+\d")
        if sample.cells[name].dtype != pl.Duration and (given or timed):
            example = _example(sample, name)
            raise InputError(
                f"{sample.where}: cannot read {example!r} in column {name!r} as a time: "
                "write it like 2024-03-10 14:30:00, or name another column with --time"
            )


def _daytime(sample: Excerpt, columns: list[str]) -> Clock | None:
    for name in columns:
        if sample.mostly(name, stamps.TIME_OF_DAY):
            return Clock("daytime", (name,), "times of day, from 1 January 1970", _NO_DATES)
        if sample.cells[name].dtype == pl.Duration:
            return _elapsed(name)
    return None


def _count(
    sample: Excerpt, columns: list[str], given: bool, nodes: pl.Series | None
) -> Clock | None:
    for name in (name for name in columns if name in sample.numbers):
        named = names.speaks_of_time(name) or names.says(name, f"{COUNTER}|{_ELAPSED}")
        leading = names.is_unnamed(name) and name == sample.names[0]
        if given or ((named or leading) and _only_rises(sample, name, nodes)):
            if sample.is_whole(name):
                return Clock("number", (name,), "reading numbers", _NO_DATES)
            return _elapsed(name)
    return None


def _elapsed(name: str) -> Clock:
    units = (
        n for unit, n in _ELAPSED_UNITS.items() if re.search(rf"(?i)(^|[\W_])({unit})\b", name)
    )
    meaning = "time elapsed, from 1 January 1970"
    return Clock("elapsed", (name,), meaning, _NO_DATES, per_second=next(units, 1))


def _runs_one_way(sample: Excerpt, name: str) -> bool:
    steps = sample.steps(name)
    moves = steps.filter(steps != 0)
    return len(moves) > 0 and not 0.2 < share(moves > 0) < 0.8


def _only_rises(sample: Excerpt, name: str, nodes: pl.Series | None) -> bool:
    """Whether a column can order the rows. One that starts again would interleave them."""
    if len(sample.numbers) == 1:
        return False
    steps = sample.steps(name, nodes)
    if not (steps < 0).any():
        return steps.is_empty() or (steps > 0).any()
    rows = pl.DataFrame({"file": sample.files, "node": nodes, "value": sample.numbers[name]})
    shuffled = share(rows.is_unique()) > 0.9 and share(steps < 0) > 0.01
    return shuffled and names.says(name, f"time|timestamp|{COUNTER}")
