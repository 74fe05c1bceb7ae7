"""Verdicts on disk: written window by window, and read back piece by piece."""

from itertools import pairwise

import numpy as np

from motewatch.detect.series import by_node
from motewatch.numerics.spans import inverse, offsets
from motewatch.scanning.partitions.store import PIECE_SHIFT
from motewatch.scanning.partitions.workspace import Workspace
from motewatch.tables.marks import Marks

_COLUMNS = ("row", *Marks._fields)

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
