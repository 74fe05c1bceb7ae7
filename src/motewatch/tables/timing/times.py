"""From cells to times, by a clock already found."""

import re
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import polars as pl

from motewatch.errors import InputError
from motewatch.tables.cells.block import FILE
from motewatch.tables.cells.numbers import to_numbers
from motewatch.tables.timing import calendar, day_parts, stamps
from motewatch.tables.timing.clock import Clock

EPOCH_UNITS = {"seconds": 1, "milliseconds": 10**3, "microseconds": 10**6, "nanoseconds": 10**9}
EPOCH_YEARS = (3e8, 4.2e9)  # 1979 to 2103, in seconds

_MICROS = pl.Datetime("us")
_DAY = 86_400_000_000
_SERIAL_1970 = 25_569
_RANGE = (-8 * 10**15, 8 * 10**15)  # 1716 to 2223, in microseconds


def stated_times(cells: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    """Each row's `time` taken by itself, null if unreadable, and whether it is `aware` of UTC."""
    times = _main_times(cells, clock)
    for column, unit in clock.within_day:
        micros = (day_parts.seconds(cells[column], unit) * 1e6).clip(0, _DAY)
        later = times["time"].to_physical() + micros.round().cast(pl.Int64)
        times = times.with_columns(time=later.cast(_MICROS))
    return times


def _main_times(cells: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    if clock.kind == "stamp":
        return stamps.parse(stamps.joined(cells, clock.columns), clock.order, clock.format)
    if clock.kind == "calendar":
        text = calendar.as_text(cells, dict(zip(clock.parts, clock.columns, strict=True)))
        return stamps.parse(text, "ymd", "%Y-%m-%d %H:%M:%S")
    if clock.kind == "daytime":
        time = stamps.time_of_day(cells[clock.columns[0]])
    elif clock.kind == "rows":
        time = pl.zeros(cells.height, pl.Int64, eager=True)
    else:
        time = _counted(cells[clock.columns[0]], clock)
    return time.to_frame("time").with_columns(aware=clock.aware)


def _counted(column: pl.Series, clock: Clock) -> pl.Series:
    if column.dtype == pl.Duration:
        return column.dt.total_microseconds().cast(_MICROS)
    if column.dtype.is_temporal():
        return column.dt.epoch("us").cast(_MICROS)
    values = to_numbers(column, clock.decimal)
    if clock.kind == "number":
        return values.round().cast(pl.Int64, strict=False)
    if clock.kind == "serial":  # a few decimals of a day are only near the second that they mean
        seconds = (values - _SERIAL_1970) * 86_400
        whole = (seconds - seconds.round()).abs() < 0.05
        micros = seconds.round().zip_with(whole, seconds.round(3)) * 1e6
    elif clock.kind == "epoch":
        micros = _since_1970(values, clock.per_second)
    else:
        micros = values * (1e6 / clock.per_second)
    exact = micros.round().cast(pl.Int64, strict=False)
    if clock.per_second == 10**9:  # nanoseconds have more digits than a float
        exact = (
            (column.cast(pl.Int64, strict=False) // 1000)
            .zip_with(values > 1e17, exact)
            .fill_null(exact)
        )
    return exact.set(~exact.is_between(*_RANGE).fill_null(True), None).cast(_MICROS)


def _since_1970(values: pl.Series, per_second: float) -> pl.Series:
    """Microseconds. A value that is a date of our time only in another unit has that unit."""
    first, last = EPOCH_YEARS
    micros = values * (1e6 / per_second)
    if not values.is_between(first * per_second, last * per_second).all():
        for count in EPOCH_UNITS.values():
            theirs = values.is_between(first * count, last * count)
            micros = (values * (1e6 / count)).zip_with(theirs, micros)
    return micros


def check_zone(zone: str | None) -> None:
    if zone is not None and fixed_offset(zone) is None:
        try:
            ZoneInfo(zone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise InputError(
                f"--timezone: {zone!r} is neither a zone such as Europe/Zurich nor an offset "
                "such as +01:00"
            ) from None


def fixed_offset(zone: str) -> int | None:
    """A fixed zone's offset in microseconds."""
    found = re.fullmatch(r"(?i)(?:utc|gmt|(?=[-+]))(?:([-+])([01]?\d)(?::?([0-5]\d))?)?", zone)
    if not found:
        return None
    minutes = 60 * int(found[2] or 0) + int(found[3] or 0)
    return (-minutes if found[1] == "-" else minutes) * 60_000_000


@dataclass
class Timeline:
    """What the order of rows adds to their times. It remembers enough to go block by block."""

    recent: dict[str, pl.DataFrame] = field(default_factory=dict)

    def settle(self, rows: pl.DataFrame, clock: Clock) -> pl.Series:
        """The final times of rows that have `time`, `aware`, `node` and their file."""
        if clock.kind == "rows":
            return self._running(rows, pl.lit(1, pl.Int64), "rows")
        if clock.kind == "daytime":
            rows = rows.with_columns(pl.col("time").to_physical())
            midnight = (pl.col("time").diff() < -_DAY // 2).cast(pl.Int64)
            return (rows["time"] + _DAY * self._running(rows, midnight, "days")).cast(_MICROS)
        if clock.zone is None or clock.numbered or rows["aware"].all():
            return rows["time"]
        if (offset := fixed_offset(clock.zone)) is not None:
            local = (rows["time"].to_physical() - offset).cast(_MICROS)
        else:
            local = self._from_zone(rows, clock.zone)
        return rows["time"].zip_with(rows["aware"], local)

    def _running(self, rows: pl.DataFrame, step: pl.Expr, topic: str) -> pl.Series:
        """The running total of a step, for each node of each file."""
        rows = rows.select(FILE, "node", "time", total=pl.lit(None, pl.Int64))
        before = self.recent.get(topic, rows.clear())
        rows = pl.concat([before, rows])
        total = pl.coalesce("total", step, 0).cum_sum().over(FILE, "node")
        rows = rows.with_columns(total=total)
        self.recent[topic] = rows.unique([FILE, "node"], keep="last")
        return rows["total"].slice(before.height)

    def _from_zone(self, rows: pl.DataFrame, zone: str) -> pl.Series:
        """Local times in UTC. In the hour that autumn repeats, a step back starts the second."""
        early, late = (
            rows["time"]
            .dt.replace_time_zone(zone, ambiguous=which, non_existent="null")
            .to_physical()
            for which in ("earliest", "latest")
        )
        twice = (early != late).arg_true()
        if len(twice):
            doubtful = rows[twice].select(FILE, "node", "time")
            before = self.recent.get("autumn", doubtful.clear())
            doubtful = self.recent["autumn"] = pl.concat([before, doubtful])
            newest_first = early.diff().sign().sum() < 0
            step = pl.col("time").to_physical().diff() * (-1 if newest_first else 1)
            turn = pl.when((step < 0).any()).then(step < 0).otherwise(step == 0).fill_null(False)
            turned = (turn.cum_sum() > 0).over(FILE, "node", pl.col("time").dt.date())
            second = doubtful.select(turned != newest_first).to_series().slice(before.height)
            early = early.scatter(twice.filter(second), late.gather(twice.filter(second)))
        return early.cast(_MICROS)
