"""How a log's lines divide into fields: by the mark that leaves its numbers and times whole."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from motewatch.tables import limits, names
from motewatch.tables.timing import stamps

_NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_NUMBER = re.compile(
    r"[-+−(]?(?:\d[\d.,'\xa0\u202f]*(?: \d{3}[.,]\d+)?|[.,]\d+)(?:e[-+]?\d+)?[-)]?"
    r"(?: ?[°%℃µμa-z/]{1,4})?|nan",
    re.I,
)
_TIME = re.compile(
    "|".join(p.removeprefix("(?i)") for p in (stamps.STAMP, stamps.TIME_OF_DAY))
    + r"|\d{8}[T_ ]\d{4,6}Z?$|[\d:]{4,8},? \d+[-/.]\d+[-/.]\d+$|[a-z]{3} [a-z]{3} +\d+ [\d:]{8} .*",
    re.I,
)
_LIKE_A_READING = re.compile(r"\W?\d[\d:./T-]*[,;\t| ].*\d")
_ZEROS = str.maketrans("123456789", "000000000")
csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES * limits.QUOTED_LINES))


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    aligned: bool = False  # a run of blanks is one separator

    def split(self, line: str) -> list[str]:
        """One record's fields, without padding."""
        if self.aligned:
            line = line.replace("\t", " ").strip()
        if self.quote not in line or line.count(self.quote) % 2:
            fields = line.split() if self.aligned else line.split(self.separator)
        else:
            padded = self.aligned or self.separator != " "
            options = {"delimiter": self.separator, "quotechar": self.quote}
            try:
                fields = next(csv.reader([line], skipinitialspace=padded, **options))  # type: ignore[arg-type]
            except csv.Error:  # a line break outside the quotes
                fields = [line]
        return [field.strip() for field in fields]

    def __str__(self) -> str:
        if self.aligned:
            return "text aligned with blanks"
        return f"text divided by {_NAMES.get(self.separator, repr(self.separator))}"


def join_quoted(lines: list[str], quote: str) -> list[str]:
    """The lines with each quoted cell that runs on joined to its first, leaving the others empty.

    The quotes must open and close a field, so that a stray one costs only its own line.
    """
    opens = re.compile(rf"(?:^|[,;\t| ]){quote}(?:[^{quote}]|{quote}{quote})*+$")
    closes = re.compile(rf"(?:[^{quote}]|{quote}{quote})*+{quote}(?:$|[,;\t| ])")
    joined = list(lines)
    for first, last in pairwise(n for n, line in enumerate(lines) if line.count(quote) % 2):
        near = joined[first] and last - first <= limits.QUOTED_LINES
        if not near or any(map(_LIKE_A_READING.match, lines[first + 1 : last])):
            continue
        if closes.match(lines[last]) and opens.search(lines[first]):
            joined[first : last + 1] = ["\n".join(lines[first : last + 1])] + [""] * (last - first)
    return joined


def kind(cell: str) -> str:
    """`time`, `number`, `text`, or nothing for an empty cell."""
    return _kind(cell.translate(_ZEROS)) if len(cell) < 96 else "text"


@lru_cache(maxsize=4096)
def _kind(shape: str) -> str:
    shape = shape.strip("\"'[]")
    if _TIME.match(shape):
        return "time"
    return "number" if _NUMBER.fullmatch(shape) else "text" if shape else ""


def find_dialect(lines: list[str], top: list[str], separator: str | None) -> Dialect:
    """The dialect of the lines, which should be mostly readings, below the `top` lines."""
    quoted = sum(bool(re.search(r"(?:^|[,;\t| ])'[^']*'(?:$|[,;\t| ])", line)) for line in lines)
    quote = "'" if 2 * quoted > len(lines) and not any('"' in line for line in lines) else '"'
    present = [mark for mark in _NAMES if 2 * sum(mark in line for line in lines) >= len(lines)]
    headed = [m for m in present if m != " " and _is_headed(Dialect(m, quote), lines, top)]
    marks = [separator] if separator else headed or present or [","]
    fits = {mark: _fit(Dialect(mark, quote, aligned=mark == " "), lines) for mark in marks}
    best = max(marks, key=lambda mark: fits[mark][0] if mark != " " else -1)
    if " " in fits:
        # Spaces also divide remarks, and find numbers in them, so they must do clearly better.
        (digits, texts), (rival_digits, rival_texts) = fits[" "], fits[best]
        better = digits > 2 * rival_digits or (digits > rival_digits and texts <= rival_texts)
        if better and (best in ",\t" or not rival_digits):
            best = " "
    dialect = Dialect(best, quote)
    if best == " " and _is_aligned([dialect.split(line) for line in lines]):
        return Dialect(" ", quote, aligned=True)
    return dialect


def _is_headed(dialect: Dialect, lines: list[str], top: list[str]) -> bool:
    """Whether a line of names, one of them the time's, has as many fields as the readings."""
    width = Counter(len(dialect.split(line)) for line in lines).most_common(1)[0][0]
    rows = (row for row in map(dialect.split, top) if len(row) == width > 1)
    worded = (row for row in rows if {*map(kind, row)} <= {"text", ""})
    return any(len(cell) < 20 and names.speaks_of_time(cell) for row in worded for cell in row)


def _fit(dialect: Dialect, lines: list[str]) -> tuple[int, int]:
    """How many digits fall in fields that are numbers or times, and how many fields are text."""
    cells = [cell for line in lines for cell in dialect.split(line.translate(_ZEROS))]
    texts = [cell for cell in cells if kind(cell) == "text"]
    return "".join(cells).count("0") - "".join(texts).count("0"), len(texts)


def _is_aligned(rows: list[list[str]]) -> bool:
    """Whether two spaces are padding. Otherwise they are where a field was lost."""
    width, agreeing = Counter(map(len, rows)).most_common(1)[0]
    if any("\t" in cell for row in rows for cell in row):
        return True
    filled = Counter(sum(map(bool, row)) for row in rows).most_common(1)[0][1]
    full = [row for row in rows if len(row) == width]
    padding = any(not any(row[place] for row in full) for place in range(width - 1))
    return filled > agreeing or (padding and filled == agreeing)
