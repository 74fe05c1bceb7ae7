"""Whether 10/03/24 is in March, in October or in 2010."""

import re

import numpy as np
import polars as pl

from motewatch.errors import InputError
from motewatch.tables import stamps
from motewatch.tables.options import DATE_ORDERS


def date_order(text: pl.Series, parts: pl.DataFrame, where: str) -> tuple[str, str]:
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
