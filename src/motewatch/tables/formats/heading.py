"""Which of the lines above a log's readings names its columns, and which gives their units."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest

from motewatch.errors import InputError
from motewatch.tables import names
from motewatch.tables.formats.dialect import Dialect, kind


@dataclass(frozen=True)
class Body:
    """Some rows of readings, with each column's usual kind and the places of times and numbers."""

    dialect: Dialect
    rows: list[list[str]]
    kinds: list[str]
    values: list[int]
    anchor: int


def find_heading(
    name: str, lines: list[str], ending: str, body: Body
) -> tuple[tuple[str, ...], dict[str, str], dict[int, str]]:
    """The columns' names, their units, and the other lines by number."""
    above = {n: row for n, line in enumerate(lines) if any(row := _labels(line, body))}
    possible = [number for number, row in above.items() if _may_name(row, body)]
    heading = max(possible, key=lambda number: (_merit(above[number], body), number), default=None)
    given = _sorted_to_the_end(ending, body) if heading is None else above[heading]
    below = [number for number in above if heading is not None and number > heading]
    unit_line = next((n for n in below if any(map(names.is_unit, above[n]))), None)
    units = [] if unit_line is None else above[unit_line]
    used = {heading, unit_line}
    for upper in () if heading is None else (heading - 1, heading):
        rows = [above.get(number, []) for number in (upper, upper + 1) if number != unit_line]
        if len(rows) == 2 and (stacked := _stacked(rows[0], rows[1], body)):
            given, used = stacked, used | {upper, upper + 1}

    if (gap := _missing_name(f"{name}:{len(lines) + 1}", given, body)) is not None:
        given, units = ([*labels[:gap], "", *labels[gap:]] for labels in (given, units))
    columns = names.tidy(name, given + [""] * (len(body.kinds) - len(given)))
    stated = {c: u.strip("()[]") for c, u in zip(columns, units, strict=False) if u.strip("-")}
    return tuple(columns), stated, {n + 1: lines[n] for n in above if n not in used}


def trimmed(row: list[str]) -> list[str]:
    """The row without its empty last fields."""
    return row[: max((place + 1 for place, cell in enumerate(row) if cell), default=0)]


def _labels(line: str, body: Body) -> list[str]:
    """A line above the readings, which people often divide otherwise than the readings."""
    line = re.sub(r"^(?:#+|//|%) *(?=[^\W\d]|\")", "", line)
    own, width = body.dialect.split(line), len(body.kinds)
    spare = body.dialect.separator == " " and len(own) == width + 1
    if spare and body.kinds[:2] == ["time", "number"] and all(map(names.speaks_of_time, own[:2])):
        return [" ".join(own[:2]), *own[2:]]  # "Date Time" above one field
    if len(own) == width or (len(trimmed(own)) > 1 and body.dialect.separator != " "):
        return own
    for pattern in (r"\s{2,}|\t", "[,;]", r"(?<=\S)\s++(?![(\[])"):
        if len(other := re.split(pattern, line.strip())) == width:
            return [label.strip() for label in other]
    return own


def _may_name(row: list[str], body: Body) -> bool:
    width, kinds = len(body.kinds), {*map(kind, row)}
    if sum(map(bool, row)) < max(1, min(2, width - 1)) or "time" in kinds:
        return False
    one_word = width == 2 and " " not in row[0]
    if kinds == {"text"} and (one_word or len(row) >= max(2, width / 3)):
        return True
    covered = sum(place < len(row) and bool(row[place]) for place in body.values)
    unnamed_index = len(row) == width and not row[0]
    return len(row) >= width - 1 and covered + unnamed_index >= 0.75 * len(body.values)


def _merit(row: list[str], body: Body) -> float:
    """Distinct names count for a line; numbers, units and fields too many do not."""
    width = len(body.kinds)
    named = {cell for cell in row[:width] if cell and not names.is_unit(cell)}
    numeric = sum(kind(cell) == "number" for cell in named)
    timed = any(len(cell) < 40 and names.speaks_of_time(cell) for cell in row)
    return len(named) - numeric / 2 - max(0, len(trimmed(row)) - width) / 4 + 2 * timed


def _stacked(upper: list[str], lower: list[str], body: Body) -> list[str]:
    """Names written over two rows, the upper of which is blank above the time."""
    words = [cell for cell in upper if cell]
    if not len(body.kinds) == len(lower) >= len(upper) > body.anchor or len(words) < 2:
        return []
    if upper[0] or upper[body.anchor] or not lower[body.anchor] or all(map(names.is_unit, words)):
        return []
    if {*map(kind, words)} != {"text"} or not {*map(kind, lower)} <= {"text", ""}:
        return []
    if len(set(words)) == 1 and len(set(lower)) == len(lower):  # one title over all adds nothing
        return []
    joined, group, copies = [], "", Counter(lower)
    for top, bottom in zip_longest(upper, lower, fillvalue=""):
        group = top or group  # a merged cell spans names that come more than once
        joined.append(f"{group if bottom and copies[bottom] > 1 else top} {bottom}".strip())
    return joined


def _sorted_to_the_end(ending: str, body: Body) -> list[str]:
    """Sorting a file's lines leaves its header below the readings."""
    rows = map(body.dialect.split, ending.split("\n")[1:][-6:])
    worded = (row for row in rows if len(row) == len(body.kinds) and {*map(kind, row)} == {"text"})
    return next((row for row in worded if any(map(names.speaks_of_time, row))), [])


def _missing_name(where: str, given: list[str], body: Body) -> int | None:
    """The place where a short header lacks a name, unless that is at the end."""
    width = Counter(len(trimmed(row)) for row in body.rows).most_common(1)[0][0]
    if not given or len(given) >= width:
        return None
    if len(given) == width - 1 and (place := _unnamed_column(given, body)) is not None:
        return place
    numbers = (c for row in body.rows for c in row if kind(c) == "number")
    if body.dialect.separator == "," and not any("." in number for number in numbers):
        raise InputError(
            f"{where}: the rows have {width} fields and the header {len(given)}. If the numbers "
            "have decimal commas, save the file with semicolons between its fields"
        )
    return None


def _unnamed_column(given: list[str], body: Body) -> int | None:
    """The time of day after a date, or a first column of row names, as R writes them."""
    times = [place for place, found in enumerate(body.kinds) if found == "time"]
    timed = [place for place, label in enumerate(given) if names.speaks_of_time(label)]
    if len(times) > len(timed) and times[1:2] == [times[0] + 1]:
        return times[1]
    if times:
        return 0 if times[0] == (timed[0] + 1 if timed else 0) else None
    firsts = [row[0] for row in body.rows]
    counted = all(map(str.isdecimal, firsts)) and len(set(firsts)) == len(firsts)
    pointed = body.dialect.separator != "," or "." in "".join(body.rows[0])
    return 0 if counted and pointed and not timed else None
