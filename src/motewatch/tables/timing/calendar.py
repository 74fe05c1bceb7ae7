"""Times kept as a column for each part: year, month, day, hour and so on."""

from collections.abc import Sequence

import polars as pl

from motewatch.tables import names
from motewatch.tables.meaning.excerpt import Excerpt, share

# Each part's names and range. `mm` is a month or a minute, whichever is still wanted.
PARTS = {
    "year": ("year|yyyy|yy|yr|jahr", 1900, 2100),
    "month": ("month|mm|mo|mon|monat", 1, 12),
    "day": ("day|dd|dy|tag", 1, 31),
    "hour": ("hour|hh|hr|h|stunde", 0, 24),
    "minute": ("minute|min|mm|mn|mi", 0, 59),
    "second": ("second|sec|ss", 0, 60),
}
_DAY_OF_YEAR = "doy|day of year|julian day|jday|day"


def find_parts(sample: Excerpt, columns: Sequence[str]) -> dict[str, str]:
    """The column of each part, by name or else by range; none unless they make a date."""
    return _named(sample, columns) or _unnamed(sample, columns) or _ordinal(sample, columns)


def as_text(cells: pl.DataFrame, parts: dict[str, str]) -> pl.Series:
    """The parts written as one ISO date and time."""

    def text(part: str) -> pl.Expr:
        if part not in parts:
            return pl.lit("0")
        return pl.col(parts[part]).cast(pl.String).str.strip_chars().str.strip_suffix(".0")

    if "day of year" in parts:
        day = text("day of year").str.replace("[.,].*", "")
        date = pl.format("{}-{}", text("year"), day).str.to_date("%Y-%j", strict=False)
    else:
        date = pl.concat_str(text("year"), text("month"), text("day"), separator="-")
    clock = pl.concat_str(text("hour"), text("minute"), text("second"), separator=":")
    if "hhmm" in parts:
        clock = text("hhmm").str.zfill(4).str.replace(r"^(\d\d)(\d\d)$", "$1:$2:00")
    return cells.select(pl.concat_str(date, clock, separator=" ")).to_series()


def _named(sample: Excerpt, columns: Sequence[str]) -> dict[str, str]:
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
    if not (take("day", PARTS["day"][0]) if monthly else take("day of year", _DAY_OF_YEAR)):
        return {}
    return parts


def _unnamed(sample: Excerpt, columns: Sequence[str]) -> dict[str, str]:
    for start in range(len(columns)):
        run = list(columns[start : start + 7])
        ordinal = {"day of year": run.pop(1)} if _has_both_days(sample, run[:4]) else {}
        parts: dict[str, str] = {}
        for (part, (_, low, high)), name in zip(PARTS.items(), run, strict=False):
            if not (names.is_unnamed(name) and sample.is_whole(name)):
                break
            if share(sample.numbers[name].is_between(low, high)) < 0.99:
                break
            # Once the parts tell the rows apart, a further number is a measurement, unless 05.
            known = sample.cells.select(sample.files, *parts.values())
            padded = sample.text(name).str.contains(r"^0\d").any()
            if part in ("hour", "minute", "second") and known.is_unique().all() and not padded:
                break
            parts[part] = name
        if (
            len(parts) >= 3
            and sample.numbers[parts["year"]].n_unique() <= 1 + sample.cells.height / 10
        ):
            return parts | ordinal
    return {}


def _has_both_days(sample: Excerpt, four: list[str]) -> bool:
    """Whether unnamed columns are the year, the day of the year, the month and the day."""
    if len(four) < 4 or not all(names.is_unnamed(n) and sample.is_whole(n) for n in four):
        return False
    text = as_text(sample.cells, {"year": four[0], "month": four[2], "day": four[3]})
    days = text.str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False).dt.ordinal_day()
    return share((days == sample.numbers[four[1]]).fill_null(False)) > 0.99


def _ordinal(sample: Excerpt, columns: Sequence[str]) -> dict[str, str]:
    """Unnamed columns of the year, the day of the year and a time such as 930."""
    for three in zip(columns, columns[1:], columns[2:], strict=False):
        if all(names.is_unnamed(name) and sample.is_whole(name) for name in three):
            year, day, clock = (sample.numbers[name] for name in three)
            fits = year.is_between(1970, 2100) & day.is_between(1, 366) & clock.is_between(0, 2400)
            if share(fits & (clock % 100 < 60)) > 0.99 and share(sample.steps(three[0]) == 0) > 0.9:
                unit = "hour" if (clock <= 24).all() and day.n_unique() > 1 else "hhmm"
                return dict(zip(("year", "day of year", unit), three, strict=True))
    return {}
