"""A sample of one shape of file, with what each column seems to hold."""

from dataclasses import dataclass, field

import polars as pl

from motewatch.tables import names
from motewatch.tables.cells import missing, numbers
from motewatch.tables.cells.block import FILE


@dataclass(frozen=True)
class Excerpt:
    """Rows in input order. `numbers` has the columns that are mostly numbers, as numbers."""

    where: str  # a file to name in messages
    cells: pl.DataFrame
    numbers: dict[str, pl.Series]
    decimals: dict[str, str]
    _texts: dict[str, pl.Series] = field(default_factory=dict, init=False, repr=False)

    @property
    def names(self) -> list[str]:
        return self.cells.columns[:-2]

    @property
    def files(self) -> pl.Series:
        return self.cells[FILE]

    def text(self, name: str) -> pl.Series:
        column = self.cells[name]
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object, pl.Duration):
            return pl.repeat(None, len(column), dtype=pl.String, eager=True)
        if name not in self._texts:
            self._texts[name] = column.cast(pl.String).str.strip_chars()
        return self._texts[name]

    def mostly(self, name: str, pattern: str) -> bool:
        """Whether most cells of a column that holds no numbers match the pattern."""
        return name not in self.numbers and self.mostly_text(name, pattern)

    def mostly_text(self, name: str, pattern: str) -> bool:
        return share(self.text(name).str.contains(pattern)) > 0.5

    def is_whole(self, name: str) -> bool:
        return name in self.numbers and (self.numbers[name] % 1 == 0).all()

    def steps(self, name: str, nodes: pl.Series | None = None) -> pl.Series:
        """A numeric column's changes from row to row, within each file and node."""
        keys = {"file": self.files} | ({} if nodes is None else {"node": nodes})
        rows = pl.DataFrame({"value": self.numbers[name], **keys}).drop_nulls("value")
        return rows.select(pl.col("value").diff().over(list(keys))).to_series().drop_nulls()


def share(truths: pl.Series) -> float:
    """The share that are true, of those that are known."""
    return int(truths.sum()) / max(1, truths.count())


def examine(where: str, cells: pl.DataFrame, decimal: str | None) -> Excerpt:
    data = cells[:, :-2]
    marks = dict.fromkeys(data.columns, decimal) if decimal else numbers.decimal_marks(data, where)
    found = {}
    for column in data:
        if column.dtype == pl.String and not column.str.contains(r"^\W*\d[^:]*$").any():
            continue
        values = numbers.to_numbers(column, marks.get(column.name, "."))
        values_only = missing.without_negative_marks(values)
        # A failed sensor repeats one word, where a column of text has many or no numbers.
        words = column.gather(numbers.unread(column, values))
        mostly = values.count() >= len(words) or values.n_unique() > 2 * words.n_unique() + 1
        wanted = mostly or names.says(column.name, names.VALUE)
        if wanted and values_only.count() and column.dtype != pl.Boolean:
            found[column.name] = values_only
    return Excerpt(where, cells, found, marks)
