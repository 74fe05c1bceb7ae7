"""Finding the dates in a log, and whether 10/03/24 is in March, in October or in 2010."""

import re

import numpy as np
import polars as pl

from motewatch.errors import InputError
from motewatch.tables import names
from motewatch.tables.meaning.excerpt import Excerpt, share
from motewatch.tables.options import DATE_ORDERS
from motewatch.tables.timing import stamps
from motewatch.tables.timing.clock import Clock

_LIKE_A_DATE = r"(?i)\d[-/._ 年]+(\d+|[a-zä]{3,9})[-/._, 月]+\d|[a-z]{3} +\d.* \d|^\d{8}"
_FIRST = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


def written_dates(sample: Excerpt, columns: list[str], order: str | None) -> Clock | None:
    """Dates in text, or typed as dates. Of several, the first that tells most rows apart."""
    worded = [name for name in columns if name not in sample.numbers]
    daytimes = [
        name
        for name in worded
        if sample.mostly(name, stamps.TIME_OF_DAY) and not _is_dotted_date(sample, name)
    ]
    found = []
    for name in columns:
        expected = names.speaks_of_time(name) or names.is_unnamed(name) or len(columns) == 1
        if name not in daytimes and _is_date(sample, name, expected):
            used = _with_time_of_day(sample, name, daytimes)
            text = stamps.joined(sample.cells, used)
            if (parts := stamps.fields(text))["a"].count() > text.count() / 3:
                found.append((used, text, parts))
    if not found:
        return None
    most = max(text.n_unique() for _, text, _ in found)
    used, text, parts = next(entry for entry in found if entry[1].n_unique() >= 0.9 * most)
    dtype = sample.cells[used[0]].dtype
    if len(used) == 1 and dtype.is_temporal():
        return Clock("typed", used, "dates and times", aware=bool(getattr(dtype, "time_zone", 0)))
    return _spelling(sample.where, used, text, parts, order)


def _is_dotted_date(sample: Excerpt, name: str) -> bool:
    """18.03.24 could be a time of day, but would then not stay the same from row to row."""
    if not sample.mostly(name, r"^\d\d?\.(0[1-9]|1[0-2])\.[1-9]\d$"):
        return False
    return bool(re.search("dat|fecha", name, re.I)) or sample.text(name).str.tail(2).n_unique() < 9


def _is_date(sample: Excerpt, name: str, expected: bool) -> bool:
    if name not in sample.numbers:
        return share(sample.text(name).str.contains(_LIKE_A_DATE)) > 1 / 3
    compact = stamps.COMPACT + r"([012]\d([0-5]\d){0,2})?$"
    return expected and share(sample.text(name).str.contains(compact)) > 0.95


def _with_time_of_day(sample: Excerpt, date: str, daytimes: list[str]) -> tuple[str, ...]:
    """A date with no time, the nearest time of day, and any AM, PM or offset after that."""
    used, place = [date], sample.names.index
    timed = sample.mostly(date, r"\d:\d|\d{9}") and not sample.mostly(date, " 00:00:00")
    if daytimes and not timed:
        used.append(min(daytimes, key=lambda name: abs(place(name) - place(date) - 0.5)))
    after = sample.names[place(used[-1]) + 1 :][:1]
    if (daytimes or timed) and not sample.mostly(used[-1], r"(?i)[zct]$|:[\d.]+ ?[-+]\d\d"):
        used += [name for name in after if sample.mostly(name, stamps.ENDING)]
    return tuple(used)


def _spelling(
    where: str, columns: tuple[str, ...], text: pl.Series, parts: pl.DataFrame, order: str | None
) -> Clock | None:
    asked = order is not None
    order, why = (order, "as asked") if order else _order(text, parts, where)
    times = stamps.assemble(parts, order)
    if 2 * times["time"].count() <= parts["a"].count() and asked:
        example = text.filter(times["time"].is_null() & parts["a"].is_not_null())[0]
        raise InputError(f"{where}: {example!r} is no date under --date-order {order}")
    if not times["time"].count():
        return None
    example = max(text.filter(times["time"].is_not_null()).head(9), key=len)
    meaning = f"written like {example}" + (f", {_FIRST[order]}" if why else "")
    format = stamps.format_of(example, order)
    return Clock("stamp", columns, meaning, why, order, format, aware=times["aware"].any())


def _order(text: pl.Series, parts: pl.DataFrame, where: str) -> tuple[str, str]:
    """The order under which the dates run evenly, and why; no reason if they leave no doubt."""
    doubtful = (parts["a"].str.len_bytes() <= 2) & (parts["b"].str.len_bytes() <= 2)
    if not doubtful.any():
        return "ymd", ""
    example, parts = text.filter(doubtful)[0], parts.filter(doubtful)
    times = {order: stamps.assemble(parts, order)["time"] for order in DATE_ORDERS}
    best = max(times.values(), key=pl.Series.count)
    lost = best.is_null() & (times["dmy"].is_not_null() | times["mdy"].is_not_null())
    if lost.sum() > max(1, 0.02 * len(best)):
        raise InputError(
            f"{where}: some dates have the day first and some the month: "
            "read such files apart, or keep one kind with --date-order"
        )
    valid = [order for order, time in times.items() if time.count() == best.count()]
    if len(valid) == 1:
        return valid[0], "only that order gives real dates"
    spread = {order: _spread(times[order]) for order in valid}
    even = [order for order in valid if spread[order] <= 3 * min(spread.values())]
    if len(even) == 1:
        return even[0], "only in that order do the dates run evenly"
    # Nobody writes month.day.year with points, and a short year comes first only with hyphens.
    mark = re.findall(r"\d(\D)", example)[0]
    usual = [o for o in even if (o != "mdy" or mark != ".") and (o != "ymd" or mark == "-")] or even
    if all(times[order].equals(times[usual[0]]) for order in usual):
        return usual[0], "dates written like this have that order"
    choices = " or ".join(f"--date-order {o} ({times[o].drop_nulls()[0]:%d %B %Y})" for o in usual)
    raise InputError(f"{where}: the date in {example!r} has more than one reading: give {choices}")


def _spread(times: pl.Series) -> float:
    """The span in typical steps. A wrong order turns steps of a day into leaps of a month."""
    steps = np.diff(times.drop_nulls().to_physical().unique().sort().to_numpy())
    return float(steps.sum() / np.median(steps)) if len(steps) else 1.0
