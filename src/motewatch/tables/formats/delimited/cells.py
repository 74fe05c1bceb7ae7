"""From the lines of delimited logs to cells of text, with every damaged line accounted for."""

from dataclasses import dataclass
from functools import partial

import polars as pl

from motewatch.tables import limits
from motewatch.tables.cells.block import Block, check_cells, check_header, counting, placed
from motewatch.tables.formats.delimited.dialect import Dialect, join_quoted
from motewatch.tables.formats.delimited.header import Header
from motewatch.tables.formats.text import Text
from motewatch.tables.readings import Skipped


@dataclass(frozen=True)
class Piece:
    """Consecutive lines of one file."""

    file: int
    name: str
    text: Text


def parse(pieces: list[Piece], header: Header, typed: bool = False) -> Block:
    """Parse pieces of the same shape in one go, which is what makes many small files quick.

    If `typed`, the columns that look like measurements come as numbers where they can.
    """
    unended = [not piece.text.data.endswith(b"\n") for piece in pieces]
    counts = pl.Series([piece.text.feeds for piece in pieces]) + pl.Series(unended).cast(pl.Int64)
    texts = (piece.text.data + b"\n" * cut for piece, cut in zip(pieces, unended, strict=True))
    text, total = b"".join(texts), int(counts.sum())
    numeric = header.fractional if typed else ()
    cells = _regular(text, total, header, numeric)
    if cells is None and numeric:
        cells = _regular(text, total, header, numeric := ())
    block = partial(
        Block,
        form=str(header.dialect),
        units=header.units,
        date_mark=header.date_mark,
        typed=numeric,
    )
    if cells is None:
        cut = counts.cum_sum().filter(unended) - 1
        rows, cells, damaged = _irregular(pieces[0].name, text, header, cut)
    else:
        if len(pieces) == 1:
            lines = counting(pieces[0].text.first_line, total)
            return block(placed(cells, pieces[0].file, lines))
        rows, damaged = counting(0, total), None

    starts = counts.cum_sum() - counts
    shifts = pl.Series([piece.text.first_line for piece in pieces]) - starts

    def owners(rows: pl.Series) -> pl.Series:
        return starts.search_sorted(rows, side="right") - 1

    skipped, count = [], 0
    if damaged is not None:
        count, listed = damaged.height, damaged.head(limits.LISTED)
        for owner, (row, line, fields) in zip(owners(listed["row"]), listed.rows(), strict=True):
            name, number = pieces[owner].name, row + shifts[owner]
            check_header(f"{name}:{number}", header.dialect.split(line), list(header.names))
            reason = f"{fields} field{'s' * (fields != 1)}, where readings have {header.usual}"
            skipped.append(Skipped(name, number, reason, line[:200]))
    owner, files = owners(rows), pl.Series([piece.file for piece in pieces])
    cells = placed(cells, files.gather(owner), rows + shifts.gather(owner))
    return block(cells, skipped=tuple(skipped), skipped_lines=count)


def _regular(
    text: bytes, lines: int, header: Header, numeric: tuple[str, ...]
) -> pl.DataFrame | None:
    """The cells, if every line is one whole row, as in nearly every log."""
    dialect, width = header.dialect, len(header.names)
    if dialect.aligned or lines * width > len(text):
        return None
    quoted = dialect.quote.encode() in text
    if quoted and header.padded:
        return None
    try:
        cells = pl.read_csv(
            text,
            has_header=False,
            separator=dialect.separator,
            quote_char=dialect.quote if quoted else None,
            schema=dict.fromkeys(header.names, pl.String) | dict.fromkeys(numeric, pl.Float64),
        )
    except pl.exceptions.PolarsError:  # a row is too long, a quote is astray, or a number is none
        return None
    # Polars pads short rows, so an empty last cell calls for a count of the separators.
    whole = not cells[:, -1].null_count() or text.count(dialect.separator.encode()) == lines * (
        width - 1
    )
    if cells.height != lines or not whole:
        return None
    return _stripped(cells) if header.padded else cells


def _irregular(
    name: str, text: bytes, header: Header, cut: pl.Series
) -> tuple[pl.Series, pl.DataFrame, pl.DataFrame]:
    """The rows that hold readings, their cells, and the lines that are damaged."""
    dialect, width = header.dialect, len(header.names)
    line, fields = pl.col("line"), pl.col("fields")
    lines = pl.read_lines(text, row_index_name="row").cast({"row": pl.Int64})
    if dialect.quote.encode() in text:
        lines = _records(lines["line"].to_list(), dialect)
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
    # Loggers may leave off empty last fields, but a line that breaks off is not trusted.
    broken = pl.col("row").is_in(cut.implode()) | (line.str.count_matches(dialect.quote) % 2 == 1)
    good = (count >= pl.when(broken).then(header.usual).otherwise(header.least)) & (spare == "")
    lines = lines.filter(fields.list.join("").str.contains(r"\S")).with_columns(good=good)
    short = lines.filter(~pl.col("good") & ~broken & (count < header.usual))
    if short.height and (whole := lines.filter(pl.col("good") & (count >= header.usual))).height:
        ended = _ended_early(short, whole)
        lines = lines.with_columns(pl.col("good") | pl.col("row").is_in(ended.implode()))
    kept = lines.filter("good")
    check_cells(name, kept.height, width)
    cells = kept.select(
        fields.list.get(place, null_on_oob=True).alias(column)
        for place, column in enumerate(header.names)
    )
    cells = _stripped(cells) if header.padded else cells.select(pl.all().replace("", None))
    return kept["row"], cells, lines.filter(~pl.col("good")).select("row", "line", count)


def _ended_early(short: pl.DataFrame, whole: pl.DataFrame) -> pl.Series:
    """The short rows that lack only their last fields.

    Had an earlier field been lost, the row's last number would belong to a later column. So it
    must be much nearer to its own column than to those, in the nearest whole row.
    """

    def number(cell: pl.Expr) -> pl.Expr:
        return cell.str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False)

    check_cells("the short rows", short.height, whole["fields"].list.len().first() or 0)  # type: ignore[arg-type]
    beside = short.join_asof(whole.select("row", near="fields"), on="row", strategy="nearest")
    fields = pl.col("fields")
    rest = beside.select(
        "row",
        last=number(fields.list.last()),
        near=pl.col("near").list.slice(fields.list.len() - 1),
    )
    off = (number(pl.col("near")) - pl.col("last")).abs()
    fits = (2 * off.first() < off.slice(1).min().fill_null(float("inf"))).alias("fits")
    return rest.explode("near").group_by("row").agg(fits).filter("fits")["row"]


def _records(lines: list[str], dialect: Dialect) -> pl.DataFrame:
    records = join_quoted(lines, dialect.quote)
    # Building a list column from Python is slow, so each record's fields go over as one text.
    fields = pl.Series(["\0".join(dialect.split(record)) if record else "" for record in records])
    rows = counting(0, len(records))
    return pl.DataFrame({"row": rows, "line": records, "fields": fields.str.split("\0")})


def _stripped(cells: pl.DataFrame) -> pl.DataFrame:
    return cells.with_columns(pl.col(pl.String).str.strip_chars().replace("", None))
