"""From the lines of delimited logs to cells of text, with every damaged line accounted for."""

from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from motewatch.tables import limits
from motewatch.tables.block import Block, counting, placed
from motewatch.tables.header import Header
from motewatch.tables.readings import Skipped


@dataclass(frozen=True)
class Piece:
    """Consecutive lines of one file."""

    file: int
    name: str
    first_line: int
    text: str
    titles: dict[int, str]


def parse(pieces: list[Piece], header: Header) -> Block:
    """Parse pieces of the same shape in one go, which is what makes many small files quick."""
    texts = [piece.text if piece.text.endswith("\n") else f"{piece.text}\n" for piece in pieces]
    counts = pl.Series([text.count("\n") for text in texts])
    text, total = "".join(texts), int(counts.sum())
    cells = _regular(text, total, header)
    if cells is None:
        rows, cells, damaged = _irregular(text, header)
    else:
        rows, damaged = counting(0, total), None

    starts = counts.cum_sum() - counts
    shifts = pl.Series([piece.first_line for piece in pieces]) - starts

    def owners(rows: pl.Series) -> pl.Series:
        return starts.search_sorted(rows, side="right") - 1

    skipped = [
        Skipped(piece.name, line, "above the readings", title[:200])
        for piece in pieces
        for line, title in piece.titles.items()
    ]
    count = len(skipped)
    if damaged is not None:
        count, listed = count + damaged.height, damaged.head(limits.LISTED)
        for owner, (row, line, fields) in zip(owners(listed["row"]), listed.rows(), strict=True):
            reason = f"{fields} field{'s' * (fields != 1)}, where readings have {header.usual}"
            skipped.append(Skipped(pieces[owner].name, row + shifts[owner], reason, line[:200]))
    if len(pieces) == 1:
        cells = placed(cells, pieces[0].file, rows + shifts[0])
    else:
        owner = owners(rows)
        files = pl.Series([piece.file for piece in pieces])
        cells = placed(cells, files.gather(owner), rows + shifts.gather(owner))
    return Block(cells, str(header.dialect), header.units, tuple(skipped), count)


def _regular(text: str, lines: int, header: Header) -> pl.DataFrame | None:
    """The cells, if every line is one whole row, as in nearly every log."""
    dialect, width = header.dialect, len(header.names)
    if dialect.aligned or lines * header.usual > len(text):
        return None
    quoted = dialect.quote in text
    if quoted and header.padded:
        return None
    try:
        cells = pl.read_csv(
            text.encode(),
            has_header=False,
            separator=dialect.separator,
            quote_char=dialect.quote if quoted else None,
            schema=dict.fromkeys(header.names, pl.String),
        )
    except pl.exceptions.PolarsError:  # a row is too long, or a quote is astray
        return None
    # Polars pads short rows, so an empty last cell calls for a count of the separators.
    whole = not cells[:, -1].null_count() or text.count(dialect.separator) == lines * (width - 1)
    if cells.height != lines or not whole:
        return None
    return _stripped(cells) if header.padded else cells


def _irregular(text: str, header: Header) -> tuple[pl.Series, pl.DataFrame, pl.DataFrame]:
    """The rows that hold readings, their cells, and the lines that are damaged."""
    dialect, width = header.dialect, len(header.names)
    line, fields = pl.col("line"), pl.col("fields")
    lines = pl.read_lines(text.encode(), row_index_name="row").cast({"row": pl.Int64})
    if dialect.quote in text:
        lines = _records(lines["line"].to_list(), header)
    else:
        split = line.str.split(dialect.separator)
        if dialect.separator == " ":
            runs = line.str.extract_all(r"\S+")
            # Where single spaces give the right count, two together are a lost field.
            single = (split.list.len() == header.usual) & (not dialect.aligned)
            split = pl.when(single).then(split).otherwise(runs)
        lines = lines.filter(line != "").with_columns(fields=split)
    count = fields.list.len()
    spare = fields.list.slice(width).list.join("").str.strip_chars()
    good = (count >= header.least) & (spare == "")
    lines = lines.filter(fields.list.join("").str.contains(r"\S")).with_columns(good=good)
    kept = lines.filter("good")
    cells = kept.select(
        fields.list.get(place, null_on_oob=True).alias(name)
        for place, name in enumerate(header.names)
    )
    cells = _stripped(cells) if header.padded else cells.select(pl.all().replace("", None))
    return kept["row"], cells, lines.filter(~pl.col("good")).select("row", "line", count)


def _records(lines: list[str], header: Header) -> pl.DataFrame:
    """Lines joined where a quoted cell runs on. A stray quote costs only its own line."""
    dialect = header.dialect
    open_ = [row for row, line in enumerate(lines) if line.count(dialect.quote) % 2]
    ends = dict(pairwise(open_))
    records, row = [], 0
    while row < len(lines):
        line, end = lines[row], ends.get(row, row)
        if row < end <= row + limits.QUOTED_LINES:
            joined = "\n".join(lines[row : end + 1])
            apart = all(len(dialect.split(lines[n])) >= header.usual > 1 for n in (row, end))
            if not apart and header.least <= len(dialect.split(joined)) <= len(header.names):
                records.append((row, joined, dialect.split(joined)))
                row = end + 1
                continue
        records.append((row, line, dialect.split(line)))
        row += 1
    rows, texts, fields = zip(*records, strict=True)
    # Building a list column from Python is slow, so the fields go over as one text.
    joined_fields = pl.Series(["\0".join(record) for record in fields]).str.split("\0")
    return pl.DataFrame({"row": rows, "line": texts, "fields": joined_fields})


def _stripped(cells: pl.DataFrame) -> pl.DataFrame:
    return cells.select(pl.all().str.strip_chars().replace("", None))
