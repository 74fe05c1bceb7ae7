"""Times kept as a column for each part: year, month, day, hour and so on."""

from collections.abc import Sequence

import polars as pl

from motewatch.tables import names, stamps
from motewatch.tables.sample import Sample, share

# Each part's names and range. `mm` is a month or a minute, whichever is still wanted.
PARTS = {
    "year": ("year|yyyy|yy|yr|jahr", 1900, 2100),
    "month": ("month|mm|mo|mon|monat", 1, 12),
    "day": ("day|dd|dy|tag", 1, 31),
    "hour": ("hour|hh|hr|h|stunde", 0, 24),
    "minute": ("minute|min|mm|mn|mi", 0, 59),
    "second": ("second|sec|ss", 0, 60),
}
DAY_OF_YEAR = "doy|day of year|julian day|jday|day"


def find_parts(sample: Sample, columns: Sequence[str]) -> dict[str, str]:
    """The column of each part, by name or else by range; none unless they make a date."""
    return _named(sample, columns) or _unnamed(sample, columns)


def as_text(cells: pl.DataFrame, parts: dict[str, str]) -> pl.Series:
    """The parts written as one ISO date and time."""

    def text(part: str) -> pl.Expr:
        if part not in parts:
            return pl.lit("0")
        return pl.col(parts[part]).cast(pl.String).str.strip_chars().str.strip_suffix(".0")

    if "day of year" in parts:
        date = pl.format("{}-{}", text("year"), text("day of year")).str.to_date(
            "%Y-%j", strict=False
        )
    else:
        date = pl.concat_str(text("year"), text("month"), text("day"), separator="-")
    if "time of day" in parts:
        clock = text("time of day").str.zfill(4).str.replace(r"^(\d\d)(\d\d)$", "$1:$2")
    else:
        clock = pl.concat_str(text("hour"), text("minute"), text("second"), separator=":")
    return cells.select(pl.concat_str(date, clock, separator=" ")).to_series()


def _named(sample: Sample, columns: Sequence[str]) -> dict[str, str]:
    parts: dict[str, str] = {}

    def take(part: str, pattern: str) -> bool:
        for name in columns:
            if name not in parts.values() and names.says(name, rf"(?:{pattern})(?: \d)?"):
                parts[part] = name
                return True
        return False

    if not take("year", PARTS["year"][0]):
        return {}
    monthly = take("month", PARTS["month"][0])
    if not (take("day", PARTS["day"][0]) if monthly else take("day of year", DAY_OF_YEAR)):
        return {}
    for part in ("hour", "minute", "second"):
        if not take(part, PARTS[part][0]):
            break
    if "minute" not in parts and ("hour" in parts or take("hour", "time|hhmm|hour minute")):
        hours = sample.text(parts["hour"])
        if share(hours.str.contains(rf"{stamps.TIME_OF_DAY}|^\d{{3,4}}$")) > 0.5:
            parts["time of day"] = parts.pop("hour")
    return parts


def _unnamed(sample: Sample, columns: Sequence[str]) -> dict[str, str]:
    for start in range(len(columns)):
        parts = {}
        for (part, (_, low, high)), name in zip(PARTS.items(), columns[start:], strict=False):
            if not (names.is_unnamed(name) and sample.is_whole(name)):
                break
            if share(sample.numbers[name].is_between(low, high)) < 0.99:
                break
            # Once the parts tell the rows apart, a further small number is a measurement.
            known = sample.cells.select(sample.files, *parts.values())
            if (
                part in ("minute", "second", "hour")
                and part != "second"
                and known.is_unique().all()
            ):
                break
            parts[part] = name
        if (
            len(parts) >= 3
            and sample.numbers[parts["year"]].n_unique() <= 1 + sample.cells.height / 10
        ):
            return parts
    return {}
