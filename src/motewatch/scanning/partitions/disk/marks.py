"""Verdicts on disk: written window by window, and read back piece by piece."""

from collections import defaultdict
from itertools import pairwise

import numpy as np
import polars as pl

from motewatch.detect.readings.series import by_node
from motewatch.numerics.spans import inverse, offsets
from motewatch.scanning.partitions.disk.store import PIECE_SHIFT
from motewatch.scanning.partitions.disk.workspace import Workspace
from motewatch.tables.marks import Marks

_COLUMNS = ("row", *Marks._fields)
_PLACES = pl.Schema({"piece": pl.Int64, "name": pl.String, "start": pl.Int64, "end": pl.Int64})

Span = tuple[str, int, int]  # a file, and some consecutive rows of it


def save_marks(work: Workspace, name: str, tickets: np.ndarray, marks: Marks) -> dict[int, Span]:
    """Save marks in order of piece, and say where each piece's are."""
    piece = (tickets >> PIECE_SHIFT).astype(np.int32)
    order = by_node(piece)
    columns = tickets.astype(np.uint32).take(order), *marks.take(order)
    for column, array in zip(_COLUMNS, columns, strict=True):
        work.save(f"{name}.{column}", array)
    spans = enumerate(pairwise(offsets(np.bincount(piece)).tolist()))
    return {number: (name, start, end) for number, (start, end) in spans if start < end}


def load_marks(work: Workspace, spans: list[Span], rows: int) -> Marks:
    """A piece's marks, in the order of its rows."""
    if sum(end - start for _, start, end in spans) != rows:
        raise RuntimeError("the verdicts of a piece do not match its rows")
    row, *marks = (
        np.concatenate([work.array(f"{name}.{column}")[start:end] for name, start, end in spans])
        for column in _COLUMNS
    )
    return Marks(*marks).take(inverse(row))


def save_by_piece(work: Workspace, name: str, table: pl.DataFrame) -> pl.DataFrame:
    """Save a table of numbers with tickets. Says which rows of the file `name` each `piece` has."""
    table = table.sort("ticket", maintain_order=True)
    work.save(name, table.to_numpy(structured=True))
    pieces, counts = np.unique(table["ticket"].to_numpy() >> PIECE_SHIFT, return_counts=True)
    ends = offsets(counts)
    return pl.DataFrame(
        dict(zip(_PLACES, (pieces, [name] * len(pieces), ends[:-1], ends[1:]), strict=True)),
        _PLACES,
    )


def spans_by_piece(places: pl.DataFrame) -> defaultdict[int, list[Span]]:
    spans = defaultdict(list)
    for piece, name, start, end in places.rows():
        spans[piece].append((name, start, end))
    return spans


def load_by_piece(work: Workspace, spans: list[Span], schema: pl.Schema) -> pl.DataFrame:
    """A piece's rows of such tables, in which tickets are now rows of the piece."""
    parts = [work.array(name)[start:end] for name, start, end in spans]
    if not parts:
        return schema.to_frame()
    table = pl.DataFrame(
        {name: np.concatenate([p[name] for p in parts]) for name in schema}, schema
    )
    return table.with_columns(pl.col("ticket") % (1 << PIECE_SHIFT))
