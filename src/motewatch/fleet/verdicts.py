"""Verdicts on disk: written window by window, and read back piece by piece."""

from itertools import pairwise

import numpy as np

from motewatch.fleet.shelf import PIECE_SHIFT
from motewatch.fleet.workspace import Workspace
from motewatch.network.engine import Verdicts
from motewatch.network.records import VERDICT
from motewatch.network.series import by_node

_KEPT = ("expected", "score", "flag", "kind")  # the other fields are only for neighbours
_CELL = np.dtype([(field, VERDICT[field]) for field in _KEPT])

Span = tuple[str, int, int]  # a file, and some consecutive rows of it


def keep_verdicts(work: Workspace, name: str, verdicts: Verdicts) -> dict[int, Span]:
    """Save verdicts in order of piece, and say where each piece's are."""
    tickets = verdicts.series.ticket
    piece = tickets >> PIECE_SHIFT
    records = np.empty(len(piece), [("row", "u4"), ("cells", _CELL, verdicts.cells.shape[1:])])
    records["row"] = tickets - (piece << PIECE_SHIFT)
    for field in _KEPT:
        records["cells"][field] = verdicts.cells[field]
    work.save(name, records.take(by_node(piece)))
    counts = np.bincount(piece)
    spans = enumerate(pairwise([0, *counts.cumsum().tolist()]))
    return {number: (name, start, end) for number, (start, end) in spans if start < end}


def kept_cells(work: Workspace, spans: list[Span], rows: int, channels: int) -> np.ndarray:
    """A piece's verdicts in the order of its rows. They move as bytes, which is far quicker."""
    if sum(end - start for _, start, end in spans) != rows:
        raise RuntimeError("the verdicts of a piece do not match its rows")
    cells = np.empty(rows, f"V{channels * _CELL.itemsize}")
    for name, start, end in spans:
        records = work.array(name)[start:end].view([("row", "u4"), ("cells", cells.dtype)])
        cells[records["row"]] = records["cells"]
    return cells.view(_CELL).reshape(rows, channels)
