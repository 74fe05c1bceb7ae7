"""Numbers and lists in plain words, and HTML in which text stays text."""

import re
from collections.abc import Iterable
from html import escape

import numpy as np

_MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"


class Html(str):
    """Markup. Any other string that goes into a `tag` is escaped."""


def tag(name: str, *children: object, style: str = "") -> Html:
    """An element of class `style`."""
    opening = f'{name} class="{style}"' if style else name
    return Html(f"<{opening}>{joined(children)}</{name}>")


def joined(children: Iterable[object]) -> Html:
    return Html("".join(c if isinstance(c, Html) else escape(str(c)) for c in children))


def table(heads: Iterable[str], rows: Iterable[Iterable[object]], style: str = "") -> Html:
    head = tag("thead", tag("tr", *(tag("th", head) for head in heads)))
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    return tag("div", tag("table", head, body, style=style), style="scroll")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(part: int, whole: int) -> str:
    """Never 0% for some, nor 100% for nearly all."""
    if part in (0, whole):
        return "100%" if part else "0%"
    share = 100 * part / whole
    return "<0.1%" if share < 0.1 else ">99.9%" if share > 99.9 else f"{share:.1f}%"


def moment(time: int, clock: bool) -> str:
    """As the page's scripts write it."""
    if not clock:
        return f"reading {time:,}"
    year, month, day, hour = re.split("(?<=.)[-T]", str(np.datetime64(time // 60_000_000, "m")))
    return f"{int(day)} {_MONTHS[3 * int(month) - 3 :][:3]} {year} {hour}"


def period(start: int, end: int, clock: bool, zoned: bool) -> str:
    if not clock:
        return f"readings {start:,} to {end:,}"
    ends = np.array([start, end], "datetime64[us]").astype("datetime64[m]").astype(str)
    return " to ".join(ends).replace("T", " ") + (" UTC" if zoned else "")
