"""The top of a delimited log: where the readings start, and which line above names them."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import zip_longest

from motewatch.errors import InputError
from motewatch.tables import names
from motewatch.tables.block import NotALog
from motewatch.tables.dialect import Dialect, find_dialect, kind

_HEAD_LINES = 500  # a title block may be long
_BODY_LINES = 40


@dataclass(frozen=True)
class Header:
    """The shape of a file's rows. Files with equal headers can be parsed as one."""

    dialect: Dialect
    names: tuple[str, ...]
    units: dict[str, str]
    least: int  # a row with fewer fields is damaged
    usual: int
    padded: bool
    anchor: int = field(compare=False)  # a column in which every reading has a time or number
    preamble: str = field(compare=False)
    titles: dict[int, str] = field(compare=False)  # lines above the readings that were not used

    def opens(self, text: str) -> bool:
        """Whether another file's text starts in just this way."""
        start = len(self.preamble)
        if not text.startswith(self.preamble):
            return False
        row = self.dialect.split(text[start : text.find("\n", start)])
        return len(row) == self.usual and _is_value(row, self.anchor)


def find_header(name: str, text: str, separator: str | None) -> Header:
    """Understand a file from the start of its text."""
    lines = _first_lines(text)
    body = [line for line in lines if re.search(r"\d", line) and not line.startswith("#")]
    body = body[len(body) // 2 :][-_BODY_LINES:] if len(body) > 6 else body[-3:]
    if not body:
        raise NotALog(f"{name} has no readings" if text.strip() else f"{name} is empty")
    dialect = find_dialect(body, separator)
    rows = [
        row for row in map(dialect.split, body) if any(_is_value(row, i) for i in range(len(row)))
    ]
    if not rows:
        raise NotALog(f"{name} has no table of numbers; if it should, give its --separator")
    usual = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    kinds = [_usual_kind(c) for c in zip(*(r for r in rows if len(r) == usual), strict=True)]
    values = [place for place, found in enumerate(kinds) if found in ("time", "number")]
    if not values:
        raise NotALog(f"{name} has no column of numbers")
    anchor = kinds.index("time") if "time" in kinds else values[0]
    rows = [row for row in rows if _is_value(row, anchor)]
    start = _first_reading(lines, dialect, kinds, values, anchor)

    above = {
        n: _labels(line, dialect, usual) for n, line in enumerate(lines[:start]) if line.strip()
    }
    above = {n: row for n, row in above.items() if any(row)}
    heading = _heading(above, values, usual)
    given = above[heading] if heading is not None else _heading_at_end(text, dialect, usual)
    below = [n for n in above if heading is not None and n > heading]
    unit_line = next((n for n in below if any(map(names.is_unit, above[n]))), None)
    shift = _unnamed_lead(name, start + 1, given, rows, kinds, dialect)
    columns = names.tidy(name, (n or "" for n, _ in zip_longest(_shifted(given, shift), kinds)))
    units = _shifted(above[unit_line], shift) if unit_line is not None else []
    filled = sorted(len(_trimmed(row)) for row in rows)
    return Header(
        dialect,
        tuple(columns),
        {c: unit.strip("()[]") for c, unit in zip(columns, units, strict=False) if unit.strip("-")},
        least=min(usual, filled[max(len(filled) // 10, min(2, len(filled) - 1))]),
        usual=usual,
        padded=dialect.separator != " " and all(f"{dialect.separator} " in b for b in body[-3:]),
        anchor=anchor,
        preamble="".join(f"{line}\n" for line in lines[:start]),
        titles={n + 1: lines[n] for n in above if n not in (heading, unit_line)},
    )


def _first_lines(text: str) -> list[str]:
    """Enough whole lines to get past any title."""
    head = text[: text.find("\n", 1 << 18) + 1 or None]
    return head.split("\n", _HEAD_LINES)[:_HEAD_LINES]


def _is_value(row: list[str], place: int) -> bool:
    return place < len(row) and kind(row[place]) in ("time", "number")


def _usual_kind(cells: tuple[str, ...]) -> str:
    found = Counter(kind(cell) for cell in reversed(cells) if cell)
    return found.most_common(1)[0][0] if 4 * found.total() > len(cells) else ""


def _trimmed(row: list[str]) -> list[str]:
    return row[: max((place + 1 for place, cell in enumerate(row) if cell), default=0)]


def _first_reading(
    lines: list[str], dialect: Dialect, kinds: list[str], values: list[int], anchor: int
) -> int:
    """The first line that is plainly a reading, or the poorer ones just above it."""

    def anchored(line: str) -> list[str]:
        row = dialect.split(line)
        fits = not line.startswith("#") and anchor < len(row) and kind(row[anchor]) == kinds[anchor]
        return row if fits else []

    def plain(row: list[str]) -> bool:
        count = sum(_is_value(row, place) for place in values)
        return len(row) >= len(kinds) and count >= max(min(2, len(values)), len(values) / 2)

    start = next((n for n, line in enumerate(lines) if plain(anchored(line))), None)
    if start is None:
        start = next((n for n, line in enumerate(lines) if anchored(line)), 0)
    for number in reversed(range(start)):
        if anchored(lines[number]):
            start = number
        elif lines[number].strip():
            break
    return start


def _labels(line: str, dialect: Dialect, width: int) -> list[str]:
    """A line above the readings, which people often divide otherwise than the readings."""
    line = re.sub(r"^(?:#+|//|%) *(?=[^\W\d]|\")", "", line)
    own = dialect.split(line)
    if len(own) == width or (len(_trimmed(own)) > 1 and dialect.separator != " "):
        return own
    for pattern in (r"\s{2,}|\t", r"\s*[,;]\s*", r"\s+(?![(\[])"):
        if len(other := re.split(pattern, line.strip())) == width:
            return other
    return own


def _heading(above: dict[int, list[str]], values: list[int], width: int) -> int | None:
    """The line with the most distinct names over the values, and the later of equals."""

    def timed(row: list[str]) -> bool:
        return any(len(cell) < 40 and names.speaks_of_time(cell) for cell in row)

    def possible(row: list[str]) -> bool:
        covered = sum(place < len(row) and bool(row[place]) for place in values)
        if sum(map(bool, row)) < min(2, width - 1) or any(kind(cell) == "time" for cell in row):
            return False
        worded = all(kind(cell) != "number" for cell in row)
        if worded and len(row) > 1 and all(row) and len(row) >= width / 2:
            return True
        return len(row) >= width - 1 and covered >= len(values) - (worded and len(row) == width)

    def merit(number: int) -> tuple[float, int]:
        row = _trimmed(above[number])
        named = {cell for cell in row[:width] if cell and not names.is_unit(cell)}
        numeric = sum(kind(cell) == "number" for cell in named)
        return len(named) - numeric / 2 - max(0, len(row) - width) / 4 + 2 * timed(row), number

    candidates = [number for number, row in above.items() if possible(row)]
    return max(candidates, key=merit, default=None)


def _heading_at_end(text: str, dialect: Dialect, width: int) -> list[str]:
    """Sorting a file's lines leaves its header below the readings."""
    rows = map(dialect.split, text[-4096:].split("\n")[1:][-6:])
    worded = (row for row in rows if len(row) == width and {*map(kind, row)} == {"text"})
    return next((row for row in worded if any(map(names.speaks_of_time, row))), [])


def _unnamed_lead(
    name: str,
    line: int,
    given: list[str],
    rows: list[list[str]],
    kinds: list[str],
    dialect: Dialect,
) -> int | None:
    """Where a header that is a name short lacks it, unless that is at the end."""
    width = Counter(len(_trimmed(row)) for row in rows).most_common(1)[0][0]
    if not given or len(given) >= width:
        return None
    if len(given) == width - 1:
        pairs = [place for place in range(1, width) if kinds[place - 1] == kinds[place] == "time"]
        if pairs:
            return pairs[0]
        timed = [place for place, label in enumerate(given) if names.speaks_of_time(label)]
        if "time" in kinds:
            if kinds.index("time") == (timed[0] + 1 if timed else 0):
                return 0
        elif dialect.separator != "," or any("." in cell for row in rows for cell in row):
            if not timed and len({row[0] for row in rows if row[0].isdigit()}) == len(rows):
                return 0
    if dialect.separator == "," and not any("." in row[-1] + row[-2] for row in rows if row[1:]):
        raise InputError(
            f"{name}:{line}: the rows have {width} fields and the header {len(given)}. "
            "If the numbers have decimal commas, save the file with semicolons between its fields"
        )
    return None


def _shifted(labels: list[str], place: int | None) -> list[str]:
    return labels if place is None else [*labels[:place], "", *labels[place:]]
