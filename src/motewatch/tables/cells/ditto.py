"""Dates and nodes that are written once and left blank below, as in a sheet kept by hand."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from motewatch.tables import names
from motewatch.tables.cells.block import FILE, LINE
from motewatch.tables.meaning import find_node
from motewatch.tables.meaning.excerpt import Excerpt, share
from motewatch.tables.timing import stamps


def find(sample: Excerpt) -> list[str]:
    """The columns of dates or nodes that start filled, and are then often blank."""
    gappy = (c.name for c in sample.cells[:, :-2] if c.null_count() > 0.4 * len(c))
    return [name for name in gappy if sample.text(name)[0] and _may_ditto(sample, name)]


def _may_ditto(sample: Excerpt, name: str) -> bool:
    text = sample.text(name).drop_nulls()
    if names.says(name, find_node.NAMED):
        return text.n_unique() > 1
    if share(text.str.contains(r"\d:\d") & ~text.str.contains(" 00:00:00")) > 0.5:
        return False
    timed = (sample.mostly(n, stamps.TIME_OF_DAY) or names.speaks_of_time(n) for n in sample.names)
    return share(text.str.contains(stamps.STAMP)) > 0.5 and any(
        is_timed and other != name for other, is_timed in zip(sample.names, timed, strict=True)
    )


@dataclass
class Filler:
    """Carries cells down within each file, block after block. Empty rows stay empty."""

    last: dict[tuple[int, str], object] = field(default_factory=dict)

    def fill(self, cells: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
        used = pl.any_horizontal(pl.exclude(FILE, LINE).is_not_null())
        for name in columns if cells.height else ():
            first, final = cells[FILE][0], cells[FILE][-1]
            above = pl.lit(self.last.get((first, name)), cells[name].dtype)
            filled = pl.col(name).forward_fill().over(FILE)
            filled = filled.fill_null(pl.when(pl.col(FILE) == first).then(above))
            self.last[final, name] = cells.select(filled.last()).item()
            cells = cells.with_columns(pl.when(used).then(filled).alias(name))
        return cells
