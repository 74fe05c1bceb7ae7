"""Which of the lines above a log's readings name its columns, and which gives their units.

A line is a header only if it fits the columns. Names in the wrong places are worse than none.
"""

import re
from collections import Counter
from typing import NamedTuple

from motewatch.errors import InputError
from motewatch.tables import names
from motewatch.tables.formats.delimited import metadata
from motewatch.tables.formats.delimited.body import Body, trimmed
from motewatch.tables.formats.delimited.dialect import kind

_COMMENT = re.compile(r"^(?:#+|//|%) *(?=[^\W\d]|\")")
_GAPS = (r"\s{2,}|\t", "[,;]", r"(?<=\S)\s++(?![(\[])")
_PORT = re.compile(r"(?i)(port|channel|ch|input|slot|probe)\W{0,2}\d+")
_TIME_UNIT = re.compile(r"(?i)utc|gmt|ts|[(\[].*|.*(yy|hh).*")

Rows = dict[int, list[str]]  # by the number of their line, counting from 0


class Heading(NamedTuple):
    """The columns' names and units, and the lines that gave neither, counting from 1."""

    names: tuple[str, ...]
    units: dict[str, str]
    titles: dict[int, str]


def find_heading(name: str, lines: list[str], ending: str, body: Body) -> Heading:
    """The heading of a file, given the lines above its readings and the last of its text."""
    rows = {n: row for n, line in enumerate(lines) if any(row := _labels(line, body))}
    fitting = {n: row for n in rows if (row := _fitted(n, lines, rows, body))}
    if listing := metadata.listed_names(lines, body):  # it yields only to a header below it
        below = (n for n in fitting if n > max(listing.lines) and not metadata.is_entry(lines[n]))
        fitting = {n: fitting[n] for n in below}
    # A row of names above a row of numbers, with more names below, is a table of metadata.
    timed = max((n for n, row in fitting.items() if _names_time(row, body)), default=0)
    numeric = [n for n in rows if n < timed and "number" in map(kind, rows[n])]
    fitting = {n: row for n, row in fitting.items() if n + 1 not in numeric}
    if fitting:
        best = max(fitting, key=lambda n: (_merit(fitting[n], lines[n], body), n))
        given, units, used = _stacked(best, fitting[best], lines, rows, body)
    elif listing:
        given, units, used = listing
    else:
        _check_decimal_commas(f"{name}:{len(lines) + 1}", rows, body)
        given, units, used = _sorted_to_the_end(ending, body), [], set()
    columns = names.tidy(name, _padded(given, body.width))
    stated = {c: u.strip("()[]") for c, u in zip(columns, units, strict=False) if u.strip("-")}
    return Heading(tuple(columns), stated, {n + 1: lines[n] for n in rows if n not in used})


def _labels(line: str, body: Body) -> list[str]:
    """A line above the readings, which people often divide otherwise than the readings."""
    line = _COMMENT.sub("", line)
    own, width = body.dialect.split(line), body.width
    if body.dialect.separator != " " and (len(own) == width or len(trimmed(own)) > 1):
        return own
    spare = len(own) == width + 1 and body.kinds[:2] == ["time", "number"]
    if spare and all(map(names.speaks_of_time, own[:2])):
        return [" ".join(own[:2]), *own[2:]]  # "Date Time" above one field
    if len(own) == width and not re.search(r"\t|[,;] ", line):
        return own
    splits = [[label.strip() for label in re.split(gap, line.strip())] for gap in _GAPS]
    one_time = (row for row in splits[:2] if len(row) == width - 1 and len(body.times) == 2)
    return next((row for row in splits if len(row) == width), None) or next(one_time, own)


def _fitted(number: int, lines: list[str], rows: Rows, body: Body) -> list[str]:
    """A line's names in their columns; none if it does not fit them."""
    line, row, width = lines[number], rows[number], body.width
    # Blanks and other marks also divide prose and metadata, so they must give the exact count.
    loose = not _is_divided(line, body)
    if loose and metadata.is_entry(line):
        return []
    if len(row) == width - 1 and (gap := _unnamed_column(row, loose, body)) is not None:
        row = [*row[:gap], "", *row[gap:]]
    elif loose and len(row) != width and len(row) not in map(len, body.rows):
        row = body.by_position(line)
        if not (_names_time(row, body) and all(row[place] for place in body.values[2:])):
            return []
    if len(row) <= body.values[-1] or not _may_name(row, body):
        return []
    if _names_time(row, body) or not body.times or not row[body.anchor]:
        return row
    # With no known word for the time, a line among others of two fields is a key and its value.
    others = {n: other for n, other in rows.items() if _is_divided(lines[n], body) != loose}
    around = (others.get(n, []) for n in (number - 1, number + 1))
    paired = width == 2 and any(len(r) == 2 and not _gives_units(r, body) for r in around)
    last = all(
        len(other) >= width - 1 or len(other) == 1 for n, other in others.items() if n > number
    )
    return row if last and not paired and [*map(kind, row)].count("number") != 1 else []


def _is_divided(line: str, body: Body) -> bool:
    """Whether a line has the readings' separator, and that is no blank."""
    return body.dialect.separator != " " and body.dialect.separator in line


def _may_name(row: list[str], body: Body) -> bool:
    """Whether most columns of values have a name, and only columns of numbers a number for one."""
    for cell, below in zip(row, body.kinds, strict=False):
        if kind(cell) == "time" or (kind(cell) == "number" and below in ("time", "text")):
            return False
    covered = sum(bool(row[place]) for place in body.values) + (not row[0])  # an index has no name
    enough = sum(map(bool, row)) >= max(1, min(2, body.width - 1))
    return enough and covered >= 0.75 * len(body.values)


def _names_time(row: list[str], body: Body) -> bool:
    over = [row[place] for place in body.times if place < len(row)] if body.times else row
    if not body.times and any(names.says(cell, "year|yy(yy)?") for cell in row):
        return True
    timed = (cell for cell in over if len(cell) < 60 and names.speaks_of_time(cell))
    return any(not names.says(cell, ".*(zone|interval|format|offset|step)") for cell in timed)


def _gives_units(row: list[str], body: Body) -> bool:
    return any(map(names.is_unit, row)) or bool(_TIME_UNIT.fullmatch(row[body.anchor]))


def _merit(row: list[str], line: str, body: Body) -> tuple[bool, float]:
    """Naming the time counts most, then distinct names; numbers, units and spare fields do not."""
    named = {cell for cell in row[: body.width] if cell and not names.is_unit(cell)}
    named = {cell for cell in named if not _PORT.fullmatch(cell)}
    numeric = sum(kind(cell) == "number" for cell in named)
    spare = max(0, len(trimmed(row)) - body.width)
    timed = _names_time(row, body)
    plain = 2 * timed - (timed and bool(_TIME_UNIT.fullmatch(row[body.anchor])))
    aside = line.startswith("#") + (not _is_divided(line, body))  # as remarks are
    return timed and bool(body.times), len(named) - numeric / 2 - spare / 4 + plain - 1.5 * aside


def _stacked(
    number: int, given: list[str], lines: list[str], rows: Rows, body: Body
) -> tuple[list[str], list[str], set[int]]:
    """A header with what the rows around it add by position: names, units, and the lines used."""
    header, used = given, {number}

    def beside(other: int) -> list[str]:
        row = rows.get(other, [])
        if body.dialect.aligned and row and len(row) != len(given):
            row = body.by_position(lines[other], lines[number])
        elif len(row) == len(rows[number]) == len(header) - 1:
            gap = header.index("")  # it lacks the same field as the header
            row = [*row[:gap], "", *row[gap:]]
        return _padded(row, len(given))

    below = (n for n in rows if n > number and any(map(names.is_unit, rows[n])))
    unit_line = next(below, None)
    for other in (number - 1, number - 2, number + 1):
        line = lines[other] if other in rows else ""
        remark = line.startswith("#") and not lines[number].startswith("#")
        if other != unit_line and not remark and not metadata.is_entry(line):
            row = beside(other)
            if _adds_to(given, row, other - number, body):
                given = _joined(row, given) if other < number else _joined(given, row)
                used.add(other)
    return (
        (given, [], used) if unit_line is None else (given, beside(unit_line), {*used, unit_line})
    )


def _adds_to(given: list[str], row: list[str], offset: int, body: Body) -> bool:
    """Whether a row so many lines from the header holds more of its names."""
    words = [cell for place, cell in enumerate(row) if cell and place != body.anchor]
    if not words or len(row) != len(given) or all(map(names.is_unit, words)):
        return False
    if {*map(kind, words)} & {"time", "number"} and not (offset == 1 and _repeated(given)):
        return False
    if 2 * sum(bool(_PORT.fullmatch(word)) for word in words) >= len(words):
        return True
    if _repeated(given):
        return _repeated(_joined(row, given)) < _repeated(given)
    if abs(offset) > 1 or len(set(words)) < 2:  # one title over all adds nothing
        return False
    if offset == 1:
        unnamed = not given[body.anchor] and bool(row[body.anchor])
        return not _gives_units(row, body) and (unnamed or _both_time(given, row, body))
    return bool(given[body.anchor] and not row[body.anchor] and not row[0]) or _both_time(
        given, row, body
    )


def _both_time(one: list[str], other: list[str], body: Body) -> bool:
    return bool(body.times) and _names_time(one, body) and _names_time(other, body)


def _repeated(row: list[str]) -> int:
    named = [cell for cell in row if cell]
    return len(named) - len(set(named))


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    joined, group, copies = list[str](), "", Counter(lower)
    for top, bottom in zip(upper, lower, strict=True):
        group = top or group  # a merged cell spans names that come more than once
        if names.speaks_of_time(bottom) and not names.speaks_of_time(top) and not joined:
            top = group = ""  # the corner holds the logger's name
        joined.append(f"{group if bottom and copies[bottom] > 1 else top} {bottom}".strip())
    return joined


def _padded(row: list[str], width: int) -> list[str]:
    return row + [""] * (width - len(row))


def _sorted_to_the_end(ending: str, body: Body) -> list[str]:
    """Sorting a file's lines leaves its header below the readings."""
    rows = map(body.dialect.split, ending.split("\n")[1:][-6:])
    worded = (row for row in rows if len(row) == body.width and {*map(kind, row)} == {"text"})
    return next((row for row in worded if any(map(names.speaks_of_time, row))), [])


def _check_decimal_commas(where: str, rows: Rows, body: Body) -> None:
    """Refuse rows that have more fields than their header since commas also divide numbers."""
    given = rows[max(rows)] if rows else []
    numbers = (cell for row in body.rows for cell in row if kind(cell) == "number")
    short = 1 < len(given) < body.width <= 2 * len(given) and {*map(kind, given)} == {"text"}
    if short and body.dialect.separator == "," and not any("." in number for number in numbers):
        raise InputError(
            f"{where}: the rows have {body.width} fields and the header {len(given)}. If the "
            "numbers have decimal commas, save the file with semicolons between its fields"
        )


def _unnamed_column(given: list[str], loose: bool, body: Body) -> int | None:
    """The time of day after a date, or a first column of row names, as R writes them."""
    times = body.times
    timed = [place for place, label in enumerate(given) if names.speaks_of_time(label)]
    if not body.kinds[-1]:  # the rows only end in a separator
        return None
    if len(times) > len(timed) and times[1:2] == [times[0] + 1]:
        return times[1] if timed or not loose else None
    if times:
        return 0 if times[0] == (timed[0] + 1 if timed else 0) else None
    firsts = [row[0] for row in body.rows]
    counted = all(map(str.isdecimal, firsts)) and len(set(firsts)) == len(firsts)
    pointed = body.dialect.separator != "," or "." in "".join(body.rows[0])
    return 0 if counted and pointed and not timed else None
