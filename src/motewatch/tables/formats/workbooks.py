"""Workbooks, turned into delimited text so that titles and headers are found in one way."""

import fastexcel
import polars as pl

from motewatch.errors import InputError


def sheets_as_text(name: str, workbook: bytes, only: str | None) -> dict[str, bytes]:
    """Each visible sheet that has cells, or the one asked for, with a line for each row."""
    try:
        book = fastexcel.read_excel(workbook)
        chosen = [s for s in book.sheet_names if only is None or s.casefold() == only.casefold()]
        if not chosen:
            raise InputError(f"{name} has no sheet {only!r}: it has {', '.join(book.sheet_names)}")
        texts = {sheet: _text(book, sheet, hidden=only is not None) for sheet in chosen}
    except fastexcel.FastExcelError as error:
        raise InputError(f"cannot read {name}: {str(error).splitlines()[0]}") from None
    return {sheet: text for sheet, text in texts.items() if text} or {"": b""}


def _text(book: fastexcel.ExcelReader, name: str, hidden: bool) -> bytes:
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    if not sheet.width or (sheet.visible != "visible" and not hidden):
        return b""
    # As text a number is rounded to nine decimals, so numbers are fetched a second time.
    exact = pl.DataFrame(book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float"))
    cells = pl.DataFrame(sheet)
    columns = []
    for text, number in zip(cells, exact, strict=True):
        rounded = pl.lit(text).cast(pl.Float64, strict=False) != number
        cell = pl.when(rounded).then(number.cast(pl.String)).otherwise(text)
        # A time of day is stored as a time on the calendar's day zero.
        cell = cell.str.strip_prefix("1899-12-31 ").str.replace_all(r"\s*[\r\n]\s*", " ")
        columns.append(cell.alias(text.name))
    return cells.select(columns).write_csv(include_header=False, separator="\t").encode()
