"""One pass over the input that keeps a bounded sample of each shape of file."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from motewatch.tables import limits, names
from motewatch.tables.cells.block import FILE, Block, Key

_RUNS, _RUN_ROWS = 16, 128  # consecutive rows show steps, and runs far apart show the span
_MOST_PIECES = 8
_FEW = 3


@dataclass
class Shape:
    """What was seen of the blocks that have the same columns and form."""

    units: dict[str, str]
    ends: list[pl.DataFrame] | None  # of each file in each block, if they are wanted
    files: set[int] = field(default_factory=set)
    pieces: list[pl.DataFrame] = field(default_factory=list)
    rare: list[pl.DataFrame] = field(default_factory=list)
    values: dict[str, pl.Series] = field(default_factory=dict)
    quantities: dict[str, set[str]] = field(default_factory=dict)
    blocks: int = 0
    stride: int = 1
    last: pl.DataFrame | None = None

    def add(self, cells: pl.DataFrame) -> None:
        lengths, files = cells[FILE].rle().struct.unnest()
        self.files.update(files)
        self.last = _runs(cells)
        if self.ends is not None:
            self.ends.append(_copied(cells[_ends(lengths.to_numpy().astype(np.int64))]))
        if self.blocks % self.stride == 0:
            self.pieces.append(self.last)
            if len(self.pieces) > _MOST_PIECES:
                self.pieces, self.stride = self.pieces[::2], 2 * self.stride
        self.blocks += 1
        self._keep_rare_values(cells)
        self._keep_quantities(cells)

    def sample(self) -> pl.DataFrame:
        ending = [] if self.last is None else [self.last]
        rows = pl.concat([*self.pieces, *self.rare, *ending], how="vertical_relaxed")
        where = rows.columns[-2:]
        return rows.unique(where).sort(where)

    def _keep_rare_values(self, cells: pl.DataFrame) -> None:
        """A column that looks empty or constant is searched for more: its sensor may start late."""
        for column in cells[:, :-2]:
            if column.dtype.is_nested() or column.dtype == pl.Object:
                continue
            if column.name not in self.values:
                self.values[column.name] = self.pieces[0][column.name].drop_nulls().unique()
            seen = self.values[column.name].cast(column.dtype, strict=False)
            if len(seen) > _FEW or not len(rows := (~column.is_in(seen.implode())).arg_true()):
                continue
            rows = rows.filter(column.gather(rows).is_first_distinct()).head(32)
            self.rare.append(_copied(cells[rows]))
            self.values[column.name] = pl.concat([seen, self.rare[-1][column.name]])

    def _keep_quantities(self, cells: pl.DataFrame) -> None:
        """In long form every quantity becomes a column, so none may be missed."""
        if any(names.says(name, names.VALUE) for name in cells.columns):
            for column in cells:
                if column.dtype == pl.String and names.says(column.name, names.QUANTITY):
                    seen = self.quantities.setdefault(column.name, set())
                    new = set(column.drop_nulls().unique().head(limits.COLUMNS + 1)) - seen
                    if new and len(seen) <= limits.COLUMNS:
                        seen |= new
                        firsts = cells.filter(column.is_first_distinct() & column.is_in(list(new)))
                        self.rare.append(_copied(firsts))


def survey(blocks: Iterable[Block], ends: bool = False) -> dict[Key, Shape]:
    """The shapes among the blocks, each with its sample, and if asked its files' `ends`."""
    shapes: dict[Key, Shape] = {}
    for block in blocks:
        if block.cells.height:
            shapes.setdefault(block.key, Shape(block.units, [] if ends else None)).add(block.cells)
    return shapes


def _runs(cells: pl.DataFrame) -> pl.DataFrame:
    if cells.height <= _RUNS * _RUN_ROWS:
        return cells
    starts = np.linspace(0, cells.height - _RUN_ROWS, _RUNS).astype(np.int64)
    # Slices, since to gather rows would first copy the whole block into one piece.
    return _copied(pl.concat((cells.slice(start, _RUN_ROWS) for start in starts), rechunk=True))


def _ends(lengths: np.ndarray) -> np.ndarray:
    """The first and last few rows of files that have so many."""
    last, few = lengths.cumsum() - 1, np.arange(_FEW)[:, None]
    first = last + 1 - lengths
    return np.append(np.minimum(first + few, last), np.maximum(last - few, first))


def _copied(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows with text of their own. Picked rows would keep their whole block's text alive."""
    return rows.with_columns(pl.col(pl.String) + "")
