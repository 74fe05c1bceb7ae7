"""From cells to numbers: a plain cast for nearly all, and mending for the few that fail it."""

import polars as pl

from motewatch.errors import InputError
from motewatch.tables.cells import units
from motewatch.tables.options import Names, listed

# The negative numbers that loggers write for "no value". The positive ones are in missing.py.
MARKERS = (
    *(-99.0, -99.9, -99.99, -200.0, -999.0, -999.9, -999.99, -6999.0, -7999.0, -8888.0),
    *(-9999.0, -9999.9, -9999.99, -32767.0, -32768.0, -99999.0, -99999.9, -999999.0),
)
_NO_VALUE = (
    r"(?i)^[\s\"']*(?:|n/?a|#n/a|nan|[-+]?inf(?:inity)?|null|none|nil|unavailable|unknown|missing"
    r"|[-–—?.]+)[\s\"']*$"
)
_GROUPED = r"^[-+]?[1-9][0-9]{0,2}(?:MARK[0-9]{3})+(?:POINT[0-9]*)?$"
_EITHER = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"  # 1,013 and 1.013 each have two readings


def to_numbers(cells: pl.Series, decimal: str = ".", unit: str | None = None) -> pl.Series:
    """The cells as Float64, null where there is no finite number, or none in the given unit."""
    if cells.dtype != pl.String:
        if not (cells.dtype.is_numeric() or cells.dtype == pl.Boolean):
            return pl.repeat(None, len(cells), dtype=pl.Float64, eager=True).alias(cells.name)
        return _finite(cells.cast(pl.Float64))
    cell = pl.first()
    if decimal == ",":
        cell = pl.when(~cell.str.contains(".", literal=True)).then(
            cell.str.replace(",", ".", literal=True)
        )
    numbers = evaluate(cells, cell.cast(pl.Float64, strict=False))
    if numbers.null_count() > cells.null_count():
        failed = (numbers.is_null() & cells.is_not_null()).arg_true()
        numbers = numbers.scatter(failed, _mended(cells.gather(failed), decimal, unit))
    return _finite(numbers)


def evaluate(cells: pl.Series, expression: pl.Expr) -> pl.Series:
    """An expression of `pl.first()` on one column, on all cores when the column is long."""
    query = cells.to_frame().lazy().select(expression.alias(cells.name))
    return query.collect(engine="streaming" if len(cells) > 50_000 else "in-memory").to_series()


def unread(cells: pl.Series, numbers: pl.Series) -> pl.Series:
    """The rows whose cell says something that is neither a number nor a word for "no value"."""
    if cells.dtype != pl.String or numbers.null_count() == cells.null_count():
        return pl.Series(dtype=pl.UInt32)
    rows = (numbers.is_null() & cells.is_not_null()).arg_true()
    return rows.filter(~cells.gather(rows).str.contains(_NO_VALUE))


def decimal_marks(cells: pl.DataFrame, where: str) -> dict[str, str]:
    """The decimal mark of each text column: by its own numbers, or else by the other columns'."""
    texts = [column for column in cells if column.dtype == pl.String]
    if not any(column.str.contains(",", literal=True).any() for column in texts):
        return {}
    plain = {c.name: c.to_frame().select(_plain(pl.first())).to_series() for c in texts}
    votes = {name: _votes(column) for name, column in plain.items()}
    overall = sum(votes.values())
    for name, column in plain.items():
        doubtful = column.filter(column.str.contains(_EITHER) & column.str.contains(","))
        if len(doubtful) and not votes[name] and not overall:
            raise InputError(
                f"{where}: {doubtful[0]} in column {name!r} may have a decimal comma or a "
                "thousands comma: say which with --decimal , or --decimal ."
            )
    return {name: "," if (vote or overall) > 0 else "." for name, vote in votes.items()}


def given_markers(missing: Names) -> tuple[float, ...] | None:
    """The numbers of `--missing`. Words need no mention, as no word is a number."""
    if missing is None:
        return None
    parts = [part for text in listed(missing) for part in text.split(",")]
    return tuple(to_numbers(pl.Series(parts, dtype=pl.String)).drop_nulls())


def _finite(numbers: pl.Series) -> pl.Series:
    if numbers.sum() * 0 == 0:  # one pass shows that there is no NaN or infinity
        return numbers
    return evaluate(numbers, pl.when(pl.first().is_finite()).then(pl.first()))


def _plain(cell: pl.Expr) -> pl.Expr:
    """A number as people and spreadsheets write it, less its padding, unit and odd minus."""
    return (
        units.normal(cell)
        .str.replace(units.AFTER_NUMBER, "${1}")
        .str.replace(r"^[−–]", "-")
        .str.replace(r"^\(([0-9., ]+)\)$|^([0-9., ]+)-$", "-${1}${2}")
        .str.replace_all(r"[ '’]([0-9]{3})\b", "${1}")
    )


def _grouped(cell: pl.Expr, mark: str, point: str) -> pl.Expr:
    return cell.str.contains(_GROUPED.replace("MARK", f"[{mark}]").replace("POINT", f"[{point}]"))


def _votes(plain: pl.Series) -> int:
    """Cells that can only have a decimal comma, less those that can only have a point."""
    sure = plain.filter(~plain.str.contains(_EITHER))
    commas, points = (
        int(sure.str.contains(rf"^[-+]?[0-9{other}]*[{mark}][0-9]+(?:[eE][-+]?[0-9]+)?$").sum())
        for mark, other in (",.", ".,")
    )
    return commas - points


def _mended(cells: pl.Series, decimal: str, unit: str | None) -> pl.Series:
    """A cell with only one reading gets that one. The column's mark settles the others."""
    distinct = cells.unique()
    cell = pl.first()
    settled = ~cell.str.contains(_EITHER)
    number = (
        pl.when(_grouped(cell, ",", ".") & (settled | (decimal == ".")))
        .then(cell.str.replace_all(",", "", literal=True))
        .when(_grouped(cell, ".", ",") & (settled | (decimal == ",")))
        .then(cell.str.replace_all(".", "", literal=True))
        .otherwise(cell)
        .str.replace(",", ".", literal=True)
    )
    text = evaluate(evaluate(distinct, _plain(cell)), number)
    if unit is not None:
        text += units.exponents(distinct, unit)
    numbers = text.cast(pl.Float64, strict=False)
    return cells.replace_strict(distinct, numbers, return_dtype=pl.Float64)
