"""Some rows of a log's readings, against which the lines above them are measured."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from motewatch.tables.cells.block import NotALog
from motewatch.tables.formats.delimited.dialect import Dialect, kind

Span = tuple[int, int]  # of characters in a line


@dataclass(frozen=True)
class Body:
    """The rows, with each column's usual kind and the places of times and numbers."""

    dialect: Dialect
    lines: list[str]
    rows: list[list[str]]
    kinds: list[str]
    values: list[int]
    anchor: int  # the first column of times, or else of numbers

    @classmethod
    def of(cls, dialect: Dialect, lines: list[str]) -> "Body":
        rows = [row for row in map(dialect.split, lines) if {*map(kind, row)} & {"time", "number"}]
        # A damaged line is more often short than long.
        widths = Counter(map(len, rows))
        usual = max(widths, key=lambda width: (widths[width], width), default=0)
        columns = zip(*(row for row in rows if len(row) == usual), strict=True)
        kinds = [_usual_kind(cells) for cells in columns]
        values = [place for place, found in enumerate(kinds) if found in ("time", "number")]
        if not values:
            raise NotALog("has no table of numbers; if it should, give its --separator")
        anchor = kinds.index("time") if "time" in kinds else values[0]
        return cls(dialect, lines, [r for r in rows if is_value(r, anchor)], kinds, values, anchor)

    @property
    def width(self) -> int:
        return len(self.kinds)

    @property
    def times(self) -> list[int]:
        return [place for place, found in enumerate(self.kinds) if found == "time"]

    @cached_property
    def spans(self) -> list[Span]:
        """The characters that each column takes up; none unless blanks keep the columns apart."""
        rows = [row for line in self.lines if len(row := _spans(line)) == self.width]
        spans = [_around(cells) for cells in zip(*rows, strict=True)]
        apart = all(left[1] < right[0] for left, right in pairwise(spans))
        return spans if self.dialect.aligned and apart else []

    def by_position(self, line: str, header: str = "") -> list[str]:
        """The words of a line above aligned columns, each given to the column that it stands over.

        Names may be wider than their values, so the words of a `header` widen the columns.
        """
        spans, named = self.spans, _spans(header)
        if len(named) == len(spans):
            spans = [_around(pair) for pair in zip(spans, named, strict=True)]
        cells = [""] * len(spans)
        later = None
        words = zip(line.split(), _spans(line), strict=True) if spans else ()
        for word, (start, end) in reversed(list(words)):
            overlaps = [min(end, right) - max(start, left) for left, right in spans]
            place = overlaps.index(max(overlaps))
            # A word between two columns begins the name that goes on one space after it.
            if overlaps[place] <= 0 and later and later[0] == end + 1:
                place = later[1]
            cells[place], later = f"{word} {cells[place]}".strip(), (start, place)
        return cells


def is_value(row: list[str], place: int) -> bool:
    return place < len(row) and kind(row[place]) in ("time", "number")


def trimmed(row: list[str]) -> list[str]:
    """The row without its empty last fields."""
    return row[: max((place + 1 for place, cell in enumerate(row) if cell), default=0)]


def _usual_kind(cells: tuple[str, ...]) -> str:
    found = Counter(kind(cell) for cell in reversed(cells) if cell)
    return found.most_common(1)[0][0] if 4 * found.total() > len(cells) else ""


def _spans(line: str) -> list[Span]:
    return [word.span() for word in re.finditer(r"\S+", line.expandtabs())]


def _around(spans: tuple[Span, ...]) -> Span:
    return min(start for start, _ in spans), max(end for _, end in spans)
