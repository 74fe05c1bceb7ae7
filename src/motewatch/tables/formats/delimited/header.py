"""The top of a delimited log: where the readings start, and what shape they have."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from motewatch.errors import InputError
from motewatch.tables import limits
from motewatch.tables.cells.block import NotALog
from motewatch.tables.formats.delimited.body import Body, is_value, trimmed
from motewatch.tables.formats.delimited.dialect import Dialect, find_dialect, join_quoted, kind
from motewatch.tables.formats.delimited.heading import find_heading
from motewatch.tables.names import says, speaks_of_time, tidy

_HEAD_LINES = 500  # a title block may be long
_BODY_LINES = 40
_PLAIN_NUMBER = re.compile(r"-?[0-9]*\.?[0-9]*|NaN")


@dataclass(frozen=True)
class Header:
    """The shape of a file's rows. Files with equal headers can be parsed as one."""

    dialect: Dialect
    names: tuple[str, ...]
    units: dict[str, str]
    least: int  # a row with fewer fields is damaged
    usual: int
    padded: bool
    date_mark: str  # what divides the parts of a date, since each spelling has its own order
    anchor: int = field(compare=False)  # a column in which every reading has a time or number
    fractional: tuple[str, ...] = field(compare=False)  # columns that look like measurements
    preamble: str = field(compare=False)
    titles: dict[int, str] = field(compare=False)  # lines above the readings that were not used

    def found_in(self, text: str) -> "Header | None":
        """This header for another file, if that starts in the same way but for its titles."""
        ours = self.preamble.split("\n")[:-1]
        *theirs, first = text[: 4 * len(self.preamble) + 4096].split("\n")[: len(ours) + 1]
        row = self.dialect.split(first)
        if len(theirs) != len(ours) or len(row) != self.usual or not is_value(row, self.anchor):
            return None
        changed = {n for n, (a, b) in enumerate(zip(ours, theirs, strict=True), 1) if a != b}
        named = any(line.strip() and n not in self.titles for n, line in enumerate(ours, 1))
        if _date_mark(row[self.anchor]) != self.date_mark or not changed <= set(self.titles):
            return None
        if not changed:
            return self
        titles = {number: theirs[number - 1] for number in self.titles}
        return replace(self, preamble=_text(theirs), titles=titles) if named else None


def find_header(name: str, text: str, separator: str | None, given: Sequence[str] = ()) -> Header:
    """Understand a file from the start of its text. Names that are `given` replace its own."""
    raw = _first_lines(text)
    lines = join_quoted(raw, '"')
    late = [line for line in lines if re.search(r"\d", line) and not line.startswith("#")]
    late = late[len(late) // 2 :][-_BODY_LINES:] if len(late) > 6 else late[-3:]
    if not late:
        where = f" in its first {_HEAD_LINES} lines" if len(raw) == _HEAD_LINES else ""
        raise NotALog(f"has no readings{where}" if text.strip() else "is empty")
    body = Body.of(find_dialect(late, lines[:3], separator), late)
    dialect, anchor = body.dialect, body.anchor
    start = _first_reading(lines, body)
    rest = [line for line in lines[start:] if re.search(r"[^\W\d]{3}", line)]
    if len(body.rows) < 10 and len(rest) > 10 and body.kinds[anchor] != "time":
        raise NotALog("has no table of numbers")
    names, units, titles = find_heading(name, lines[:start], text[-4096:], body)
    if given:
        names, units = _renamed(name, names, units, given)
    if sum(_is_reading(line, body) for line in titles.values()) > 3:
        raise InputError(f"{name}:{start}: the columns change: split the file here")
    # Numbers just above the readings are no title but a damaged reading, and are listed as one.
    if start in titles and _is_cut_reading(titles[start], body):
        del titles[start]
        start -= 1
    filled = sorted(len(trimmed(row)) for row in body.rows)
    return Header(
        dialect,
        names,
        units,
        least=min(len(body.kinds), filled[max(len(filled) // 10, min(2, len(filled) - 1))]),
        usual=len(body.kinds),
        padded=dialect.separator != " " and all(f"{dialect.separator} " in s for s in late[-3:]),
        date_mark=_date_mark(body.rows[0][anchor]),
        anchor=anchor,
        fractional=tuple(n for place, n in enumerate(names) if _looks_measured(n, place, body)),
        preamble=_text(raw[:start]),
        titles=titles,
    )


def _renamed(
    name: str, own: tuple[str, ...], units: dict[str, str], given: Sequence[str]
) -> tuple[tuple[str, ...], dict[str, str]]:
    """A name that is left empty stays as it was."""
    if len(given) != len(own):
        raise InputError(f"--names has {len(given)} names, but {name} has {len(own)} columns")
    names = tidy(name, (new.strip() or old for new, old in zip(given, own, strict=True)))
    return tuple(names), {
        new: units[old] for new, old in zip(names, own, strict=True) if old in units
    }


def _looks_measured(name: str, place: int, body: Body) -> bool:
    """Whether a column has plain decimals, and is neither a time nor a position."""
    cells = [row[place] for row in body.rows if place < len(row)]
    plain = all(map(_PLAIN_NUMBER.fullmatch, cells)) and any("." in cell for cell in cells)
    placing = speaks_of_time(name) or says(name, "(.* )?(lat|lon|lng|latitude|longitude|x|y|z)")
    return plain and place != body.anchor and not placing


def _text(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _date_mark(cell: str) -> str:
    return re.sub(r"[^-/.]", "", cell[:8])[:1] if kind(cell) == "time" else ""


def _first_lines(text: str) -> list[str]:
    """Enough whole lines to get past any title."""
    head = text[: text.find("\n", 2 * limits.LINE_BYTES) + 1 or None]
    return head.split("\n", _HEAD_LINES)[:_HEAD_LINES]


def _is_reading(line: str, body: Body) -> bool:
    row = body.dialect.split(line)
    timed = body.anchor < len(row) and kind(row[body.anchor]) == "time"
    return timed and "number" in map(kind, row)


def _is_cut_reading(line: str, body: Body) -> bool:
    kinds = [kind(cell) for cell in body.dialect.split(line)[1:]]
    return "number" in kinds and "text" not in kinds and line[0] in "0123456789-+:.,;"


def _first_reading(lines: list[str], body: Body) -> int:
    """The first line that is plainly a reading, or the poorer ones just above it."""
    dialect, kinds, values, anchor = body.dialect, body.kinds, body.values, body.anchor

    def anchored(line: str) -> list[str]:
        row = dialect.split(line)
        fits = not line.startswith("#") and anchor < len(row) and kind(row[anchor]) == kinds[anchor]
        return row if fits else []

    def plain(row: list[str]) -> bool:
        count = sum(is_value(row, place) for place in values)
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
