"""The pieces of the input, put together again with what was found of them."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from motewatch.filling.gaps import ESTIMATES
from motewatch.publishing.flags import REASONS
from motewatch.report.payload import MOST_FILLED
from motewatch.scanning.partitions.disk.marks import Span, load_by_piece, load_marks, spans_by_piece
from motewatch.scanning.partitions.disk.store import store_other_values
from motewatch.scanning.partitions.disk.workspace import Workspace
from motewatch.scanning.partitions.reading import StoredLog, table_of
from motewatch.scanning.partitions.tasks import Runner
from motewatch.scanning.tables import Rows, Tables

if TYPE_CHECKING:
    from motewatch.filling.table import Corrections


@dataclass(frozen=True)
class Part:
    """A piece, and where to find all that belongs to it."""

    number: int
    name: str
    empty: pl.DataFrame  # the input's table, with no rows
    nodes: pl.Series
    channels: tuple[str, ...]
    reasons: list[Span]
    marks: list[Span] = field(default_factory=list)
    origins: list[Span] = field(default_factory=list)  # in the input
    estimates: list[Span] = field(default_factory=list)

    def rows(self, work: Workspace) -> Rows:
        table = table_of(work, self.name, self.empty, self.nodes, self.channels)
        return Rows(
            table,
            load_marks(work, self.marks, table.height),
            load_by_piece(work, self.reasons, REASONS),
            load_by_piece(work, self.estimates, ESTIMATES),
        )


def parts_of(log: StoredLog, marks: list[dict[int, Span]], reasons: pl.DataFrame) -> list[Part]:
    shared = log.source.table, pl.Series(log.inventory.nodes), log.source.channels
    spans = spans_by_piece(reasons)
    parts = [Part(n, piece.name, *shared, spans[n]) for n, piece in enumerate(log.pieces)]
    for window in marks:
        for number, span in window.items():
            parts[number].marks.append(span)
    done: Counter[int] = Counter()
    for part, piece in zip(parts, log.pieces, strict=True):
        for file, count in piece.files:
            part.origins.append((log.files[file], done[file], done[file] + count))
            done[file] += count
    return parts


def with_estimates(parts: list[Part], places: pl.DataFrame) -> list[Part]:
    spans = spans_by_piece(places)
    return [replace(part, estimates=spans[part.number]) for part in parts]


def store_trusted(runner: Runner, parts: list[Part], by: "Corrections", column: str) -> None:
    """Keep the values that may be trusted in the store, beside those that were read."""
    tasks = [partial(_store_trusted, by, column, part) for part in parts]
    runner.run(("Writing", 0.8, 0.8), tasks, f"{column}/stored")


def _store_trusted(by: "Corrections", column: str, part: Part, work: Workspace) -> None:
    table, _, reasons, _ = part.rows(work)
    store_other_values(work, part.name, column, by.trusted(table, reasons))


def some_changes(runner: Runner, parts: list[Part], tables: Tables) -> pl.DataFrame:
    """As many changed rows of the filled table as the report can show, taken evenly."""
    most = MOST_FILLED // len(parts) + 1
    tasks = [partial(_some_changes, tables, most, part) for part in parts]
    return pl.concat(runner.run(("Writing", 0.8, 0.8), tasks))


def _some_changes(tables: Tables, most: int, part: Part, work: Workspace) -> pl.DataFrame:
    [(_, filled)] = tables.frames(part.rows(work), ["filled"])
    changed = filled.filter(pl.any_horizontal(pl.selectors.enum().is_not_null()))
    return changed.gather_every(changed.height // most + 1)
