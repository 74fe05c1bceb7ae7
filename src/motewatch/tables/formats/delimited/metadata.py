"""Names that a block of metadata gives the columns, in one list or in an entry for each."""

import re
from typing import NamedTuple

from motewatch.tables.formats.delimited.body import Body
from motewatch.tables.formats.delimited.dialect import kind

_ENTRY = re.compile(r"\W*+([^\W\d][\w .-]{0,40}?)\s*[=:]\s*(\S.*)")
_NAMES = re.compile(r"(?i)((data|column|field)\W?)?(fields|columns|names|format|variables|header)")
_UNITS = re.compile(r"(?i)((data|column|field)\W?)?units")
# `[Channel 1]`, `Column 2: Level`, `name 0 = depth` or `COLUMN3.units m`.
_NUMBERED = re.compile(
    r"(?i)\W*+(?:channel|ch|column|col|field|variable|name)[ _#]{0,2}(\d{1,4})\b"
    r"(?:[._](\w+)[\s=:]+(.*)|\s*[=:]\s*(.*)|[^=:]*\]\s*$|\s*$)"
)
_NAME = re.compile(r"(?i)identification|name|label|parameter")


class Listing(NamedTuple):
    """A name and a unit for each column, and the numbers of the lines that gave them."""

    names: list[str]
    units: list[str]
    lines: set[int]


def is_entry(line: str) -> bool:
    """Whether a line is a key and its value, such as `tz = +01` or `Site: Roof`."""
    return bool(re.match(r"[^=:,;\t(\[]*(\s=|=\s|:\s)|\W*\w+=", line)) and line[-1] != ":"


def listed_names(lines: list[str], body: Body) -> Listing | None:
    """The names, if there is one for every column, or for every column but the times."""
    for found in (_in_one_line(lines, body), _numbered(lines)):
        if names := _placed(found.names, body):
            return Listing(names, _placed(found.units, body), found.lines)
    return None


def _in_one_line(lines: list[str], body: Body) -> Listing:
    """`fields = time TA RH`, and perhaps `units = - K %`."""
    found = Listing([], [], set())
    for number, line in enumerate(lines):
        if entry := _ENTRY.fullmatch(line):
            for key, cells in ((_NAMES, found.names), (_UNITS, found.units)):
                if key.fullmatch(entry[1]) and (items := _items(entry[2], body)):
                    cells[:] = items
                    found.lines.add(number)
    return found


def _items(text: str, body: Body) -> list[str]:
    mark = next((mark for mark in ";,|\t" if mark in text), None)
    items = [item.strip(" \"'") for item in text.split(mark)]
    return items if len(items) > 1 and _placed(items, body) else []


def _numbered(lines: list[str]) -> Listing:
    names: dict[int, str] = {}
    units: dict[int, str] = {}
    used, column = set(), None
    for number, line in enumerate(lines):
        if start := _NUMBERED.match(line):
            column, key, value = int(start[1]), start[2] or "name", start[3] or start[4] or ""
            used.add(number)
        elif column is not None and (entry := _ENTRY.fullmatch(line)):
            key, value = entry.groups()
        else:
            column = None if line.lstrip().startswith("[") else column
            continue
        cells = names if _NAME.fullmatch(key) else units if re.match("(?i)units?$", key) else {}
        if kind(value.strip()) == "text" and (cells is names or cells is units):
            cells.setdefault(column, value.strip())
            used.add(number)
    order = sorted(names)
    return Listing([names[n] for n in order], [units.get(n, "") for n in order], used)


def _placed(cells: list[str], body: Body) -> list[str]:
    """The cells in their columns; none if their count fits in no way."""
    times, rest = body.times, iter(cells)
    if len(cells) == body.width:
        return cells
    if cells and len(cells) == body.width - len(times):
        return ["" if place in times else next(rest) for place in range(body.width)]
    return []
