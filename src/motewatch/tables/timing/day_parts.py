"""Columns that add the time of day to a bare date: `14:30`, `14.30`, `1430`, `14.5`, `52200`."""

import re
from collections.abc import Sequence
from itertools import product

import polars as pl

from motewatch.tables import names
from motewatch.tables.cells.numbers import to_numbers
from motewatch.tables.meaning.excerpt import Excerpt, share
from motewatch.tables.timing import stamps
from motewatch.tables.timing.calendar import PARTS

_ZONE = "utc|gmt|local|lst|std"
_NAMED = (
    rf"(({_ZONE}|start|decimal) )?({PARTS['hour'][0]}|time|time of day|hhmm(ss)?|hr ?mn|(uhr)?zeit"
    rf"|heure|h?ora|tijd|uur|tid)( ({_ZONE}|ending|beginning|\d))?"
)
_FRACTIONS = {"ms|msecs?|milliseconds?": 1e-3, "usecs?|microsec.*": 1e-6, "nsecs?|nanosec.*": 1e-9}
_SECONDS = {"hour": 3600, "minute": 60, "second": 1} | _FRACTIONS
_REWRITES = (
    (r"^(.*\d:\d\d) ?(?:- |–|to ) ?\d\d?:\d\d$", "$1"),  # an interval counts from its start
    (r"^(\d\d?) ?h ?(\d\d)$", "$1:$2"),
    (r"^(\d\d)(\d\d) ?(?:UTC|Z)$", "$1:$2"),
    (r"(?i)^(\d\d?)(?: ?h| ?([ap]m))$", "$1:00$2"),
)


def find(
    sample: Excerpt, columns: Sequence[str], given: bool, after: str | None
) -> tuple[tuple[str, str], ...]:
    """The columns, each with its unit. `after` stands next to a date that many rows share."""
    for name in columns:
        named = given or is_named(sample, name) or name == after
        text = _as_clock(sample.text(name)) if named else sample.text(name)
        if name not in sample.numbers and share(text.str.contains(stamps.TIME_OF_DAY)) > 0.5:
            return ((name, "text"),)
    numeric = [name for name in columns if name in sample.numbers]
    smaller = [(n, unit) for unit in ("minute", "second") for n in _called(numeric, unit)[:1]]
    hours = [n for n in numeric if is_named(sample, n) or (n == after and is_clock(sample, n))]
    for name in hours or [n for n in numeric if given and n not in dict(smaller)]:
        if unit := _unit(sample, name):
            whole_hours = unit == "hour" and sample.is_whole(name)
            return ((name, unit), *(smaller if whole_hours else ()))
    if given:
        return tuple(smaller)
    # Minutes or seconds since midnight must go round the day, as `min` is also a least value.
    for name, unit in smaller:
        since = seconds(sample.numbers[name], unit) // 3600
        if name == after and sample.is_whole(name) and set(since.drop_nulls()) == set(range(24)):
            return ((name, unit),)
    return ()


def is_named(sample: Excerpt, name: str) -> bool:
    """Whether the name is a time of day's. `H` and `HR` are also humidity, height and pulse."""
    if names.says(name, "h|hr") and name in sample.numbers:
        return sample.is_whole(name) and sample.numbers[name].is_between(0, 24).all()
    return names.says(name, _NAMED)


def fraction(sample: Excerpt, columns: Sequence[str]) -> tuple[tuple[str, str], ...]:
    """A column that divides the second."""
    for name, unit in product(filter(sample.is_whole, columns), _FRACTIONS):
        parts = sample.numbers[name] * _FRACTIONS[unit]
        if names.says(name, unit) and parts.is_between(0, 1, "left").all():
            return ((name, unit),)
    return ()


def is_clock(sample: Excerpt, name: str) -> bool:
    """Whether numbers go round the day, as hours, `14.30` or `1430`, whatever their name."""
    unit = _unit(sample, name) if name in sample.numbers else None
    if unit is None or (unit != "hh.mm" and not sample.is_whole(name)):
        return False
    # Things are numbered from 1 too, so a `plot` from 1 to 24 is no hour.
    if unit == "hour" and 0.0 not in sample.numbers[name] and not re.match(r"column_|..?$", name):
        return False
    steps, values = sample.steps(name), sample.numbers[name].drop_nulls()
    hours = (seconds(values, unit) // 3600).n_unique()
    padded = unit == "hhmm" and sample.mostly_text(name, r"^\d{4}$") and len(values) < 360
    round_the_day = hours == 24 or (unit.startswith("hhmm") and hours > (1 if padded else 5))
    return round_the_day and not 0.2 < share(steps.filter(steps != 0) > 0) < 0.8


def seconds(cells: pl.Series, unit: str) -> pl.Series:
    """The seconds since midnight that a column adds."""
    if unit == "text":
        return stamps.time_of_day(_as_clock(cells.cast(pl.String))).to_physical() / 1e6
    values = to_numbers(cells.str.replace(",", ".") if cells.dtype == pl.String else cells)
    if unit in _SECONDS:  # a few decimals of an hour are only near the second that they mean
        return _snapped(values * 3600) if unit == "hour" else values * _SECONDS[unit]
    if unit == "day":
        return (values % 1 * 86_400).round()
    digits = (values * {"hh.mm": 10_000, "hhmm": 100, "hhmmss": 1}[unit]).round(6)
    return digits // 10_000 * 3600 + digits // 100 % 100 * 60 + digits % 100


def _snapped(seconds: pl.Series) -> pl.Series:
    whole = seconds.round()
    return whole.zip_with((seconds - whole).abs() < 0.2, seconds)


def _called(columns: Sequence[str], part: str) -> list[str]:
    return [name for name in columns if names.says(name, rf"(?:{PARTS[part][0]})s?(?: \d)?")]


def _as_clock(text: pl.Series) -> pl.Series:
    if text.head(99).str.contains(stamps.TIME_OF_DAY).all() and text.head(99).count():
        return text
    text = text.str.strip_chars()
    for pattern, replacement in _REWRITES:
        text = text.str.replace(pattern, replacement)
    return text


def _unit(sample: Excerpt, name: str) -> str | None:
    """How a column of numbers spells the time of day, if it can."""
    values = seconds(sample.cells[name], "second").drop_nulls()
    if not values.is_between(0, 240_000).all():
        return None
    if (values > 24).any():
        packed = (values % 100 < 60).all() and (values // 100 % 100 < 60).all()
        if packed:
            return "hhmmss" if (values > 2400).any() else "hhmm"
        return "second" if (values > 2400).any() and (values <= 86_400).all() else None
    hundredths = (values * 100).round(6) % 100
    # Decimal hours would pass .59, unless they are all halves.
    minutes = hundredths.is_in([*map(float, range(60))]).all() and (hundredths % 50 != 0).any()
    if minutes and ((values > 1).any() or sample.mostly_text(name, r"^\d\d\D\d\d$")):
        return "hh.mm"
    fraction = (values < 1).all() and not sample.is_whole(name) and not _called([name], "hour")
    return "day" if fraction else "hour"
