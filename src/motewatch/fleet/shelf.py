"""Readings on disk in order of node and time, from which any nodes at any times can be taken."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from motewatch.fleet.workspace import Workspace
from motewatch.network.series import Series

PIECE_SHIFT = 32  # a ticket is the number of a piece, shifted by this, plus a row of that piece

_MARKS = 256  # times drawn for each window, which sizes it to within about a tenth
_EARLIEST, _LATEST = np.iinfo(np.int64).min, np.iinfo(np.int64).max


def shelve(work: Workspace, piece: str, series: Series, nodes: Sequence[str]) -> None:
    """Keep a sorted series, with an index of where each node's readings lie."""
    layout = [("time", "i8"), ("values", "f8", series.values.shape[1:]), ("row", "u4")]
    records = np.empty(len(series.time), layout)
    records["time"], records["values"], records["row"] = series[1:]
    work.save(f"{piece}.series", records)
    starts = series.starts(len(nodes))
    present = np.flatnonzero(np.diff(starts))
    start, end = starts[present], starts[present + 1]
    index = {"node": pl.Series(nodes, dtype=pl.String).gather(present), "start": start, "end": end}
    times = {"first": series.time[start], "last": series.time[end - 1]}
    work.save(f"{piece}.index", pl.DataFrame(index | times))


class Window(NamedTuple):
    """A stretch of time, and the pieces that may have readings in it."""

    since: int
    before: int
    pieces: list[int]


class Shelf:
    """The readings of some nodes in some shelved pieces. Nodes are numbered as they are given."""

    def __init__(
        self, work: Workspace, pieces: Sequence[str], nodes: Sequence[str], channels: int
    ) -> None:
        self._work, self._pieces, self._channels = work, pieces, channels
        self._number = pl.col("node").cast(pl.Enum(nodes), strict=False).to_physical()
        self._indexes: dict[int, np.ndarray] = {}  # of the last window's pieces

    def all(self, keeps: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None) -> Series:
        """Every reading, or those that `keeps` picks by node and time, sorted."""
        pieces = range(len(self._pieces))
        return self._sorted(
            self._part(p, self._index(p), _EARLIEST, _LATEST, keeps) for p in pieces
        )

    def within(self, window: Window) -> Series:
        """The readings of a window, sorted."""
        self._indexes = indexes = {piece: self._index(piece) for piece in window.pieces}
        return self._sorted(self._part(*piece, *window[:2]) for piece in indexes.items())

    def windows(self, count: int) -> list[Window]:
        """Windows that cover all time and hold about equally many readings, however uneven."""
        held = [
            (
                piece,
                (index["end"] - index["start"]).sum(),
                index["first"].min(),
                index["last"].max(),
            )
            for piece in range(len(self._pieces))
            if len(index := self._index(piece))
        ]
        pieces, sizes, first, last = np.array(held, np.int64).reshape(-1, 4).T
        marks = map(self._drawn, pieces, _MARKS * count * sizes // sizes.sum() + 1)
        times = np.sort(np.concatenate(list(marks) or [np.zeros(1, np.int64)]))
        edges = [_EARLIEST, *times[np.arange(1, count) * len(times) // count].tolist(), _LATEST]
        return [
            Window(since, before, pieces[(last >= since) & (first < before)].tolist())
            for since, before in pairwise(edges)
        ]

    def _drawn(self, piece: int, count: int) -> np.ndarray:
        """The times of some of a piece's readings, drawn at random."""
        index = self._index(piece)
        ends = (index["end"] - index["start"]).cumsum()
        drawn = np.random.default_rng(piece).integers(ends[-1], size=count)
        node = ends.searchsorted(drawn, side="right")
        return self._records(piece)["time"][index["end"][node] - (ends[node] - drawn)]

    def _part(
        self, piece: int, index: np.ndarray, since: int, before: int, keeps: Callable | None = None
    ) -> Series:
        records = self._records(piece)
        start, end = (_first_from(records["time"], index, time) for time in (since, before))
        node, rows = index["node"].astype(np.int32).repeat(end - start), ranges(start, end)
        if keeps:
            kept = keeps(node, records["time"][rows])
            node, rows = node[kept], rows[kept]
        taken = records.take(rows)
        tickets = taken["row"].astype(np.int64) + (piece << PIECE_SHIFT)
        return Series(node, taken["time"], taken["values"], tickets)

    def _sorted(self, parts: Iterator[Series]) -> Series:
        columns = zip(Series.empty(self._channels), *parts, strict=True)
        return Series(*map(np.concatenate, columns)).sorted()

    def _index(self, piece: int) -> np.ndarray:
        if piece in self._indexes:
            return self._indexes[piece]
        index = self._work.frame(f"{self._pieces[piece]}.index")
        return index.with_columns(self._number).drop_nulls().to_numpy(structured=True)

    def _records(self, piece: int) -> np.ndarray:
        return self._work.array(f"{self._pieces[piece]}.series")


def ranges(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The numbers from each start to its end, one range after another."""
    lengths = end - start
    return (end - lengths.cumsum()).repeat(lengths) + np.arange(lengths.sum())


def _first_from(times: np.ndarray, index: np.ndarray, time: int) -> np.ndarray:
    """Each node's first row at or after `time`, by bisecting all nodes at once."""
    low = np.where(index["last"] < time, index["end"], index["start"])
    high = np.where(index["first"] >= time, index["start"], index["end"])
    while len(open_ := np.flatnonzero(low < high)):
        middle = (low[open_] + high[open_]) // 2
        early = times[middle] < time
        low[open_[early]], high[open_[~early]] = middle[early] + 1, middle[~early]
    return low
