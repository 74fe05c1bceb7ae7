"""Readings on disk in order of node and time, from which any nodes at any times can be taken."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from motewatch.detect.learning.sample import Sampler
from motewatch.detect.readings.series import Series, by_node
from motewatch.detect.readings.span import ends_of, span_of
from motewatch.numerics.spans import copy_spans, firsts_from, inverse, offsets
from motewatch.numerics.spreading import equal_count_edges
from motewatch.scanning.inventory import Inventory
from motewatch.scanning.partitions.disk.workspace import Workspace

PIECE_SHIFT = 32  # a ticket is the number of a piece, shifted by this, plus a row of that piece

_COLUMNS = ("time", "values", "row")
_DRAWS = 256  # times drawn for each window, which sizes it to within about a tenth
_EARLIEST, _LATEST = np.iinfo(np.int64).min, np.iinfo(np.int64).max

Spans = Sequence[np.ndarray]  # the node, start and end of each


def store_piece(work: Workspace, piece: str, series: Series, nodes: Sequence[str]) -> None:
    """Keep a sorted series whose tickets are its rows, with an index of where each node's lie."""
    columns = series.time, series.values, series.ticket.astype(np.uint32)
    for name, column in zip(_COLUMNS, columns, strict=True):
        work.save(f"{piece}.{name}", column)
    work.save(f"{piece}.ends", ends_of(series.time))
    starts = series.starts(len(nodes))
    present = np.flatnonzero(np.diff(starts))
    start, end = starts[present], starts[present + 1]
    index = {"node": pl.Series(nodes, dtype=pl.String).gather(present), "start": start, "end": end}
    times = {"first": series.time[start], "last": series.time[end - 1]}
    work.save(f"{piece}.index", pl.DataFrame(index | times))


def take_inventory(pieces: Sequence[str], work: Workspace) -> Inventory:
    """Count the readings of all pieces, and number their nodes by name."""
    totals, ends = pl.DataFrame(), np.empty(0, np.int64)
    for piece in pieces:
        ends = ends_of(np.append(ends, work.array(f"{piece}.ends")))
        index = work.frame(f"{piece}.index").with_columns(count=pl.col("end") - pl.col("start"))
        counted = pl.concat([totals, index.select("node", "count", "first", "last")])
        totals = counted.group_by("node").agg(pl.sum("count"), pl.min("first"), pl.max("last"))
    totals = totals.sort("node")
    number = pl.col("node").cast(pl.Enum(totals["node"])).to_physical()
    for piece in pieces:
        index = work.frame(f"{piece}.index").with_columns(number).cast(pl.Int64)
        work.save(f"{piece}.spans", index.to_numpy(order="c"))
    counts, first, last = (totals[name].to_numpy() for name in ("count", "first", "last"))
    return Inventory(totals["node"].to_list(), counts, first, last, span_of(ends, counts.sum()))


def load_piece(work: Workspace, piece: str) -> Series:
    """A piece's readings in the order of their rows, with nodes numbered as in the inventory."""
    (node, start, end, *_), (time, values, row) = (
        work.array(f"{piece}.spans").T,
        _columns(work, piece),
    )
    return Series(node.astype(np.uint32).repeat(end - start), time, values, row).take(inverse(row))


def store_other_values(work: Workspace, piece: str, column: str, values: np.ndarray) -> None:
    """Keep further values, given in the order of the piece's rows, under another name."""
    work.save(f"{piece}.{column}", values.take(work.array(f"{piece}.row"), axis=0))


def _columns(work: Workspace, piece: str, values: str = "values") -> list[np.ndarray]:
    return [work.array(f"{piece}.{name}") for name in ("time", values, "row")]


class _Index(NamedTuple):
    """Where each node's readings lie in a piece, and their first and last time."""

    node: np.ndarray
    in_log: np.ndarray  # its number in the inventory
    start: np.ndarray
    end: np.ndarray
    first: np.ndarray
    last: np.ndarray


class Window(NamedTuple):
    """A stretch of time, and the pieces that may have readings in it."""

    since: int
    before: int
    pieces: list[int]


class Store:
    """The readings of some nodes in some stored pieces.

    `numbers` has the number to give each node of the inventory, or -1 if it is not wanted.
    """

    def __init__(
        self,
        work: Workspace,
        pieces: Sequence[str],
        numbers: np.ndarray,
        channels: int,
        column: str = "values",
    ) -> None:
        self._column = column
        self._work, self._pieces, self._numbers, self._channels = work, pieces, numbers, channels

    def sample(self, sampler: Sampler) -> Series:
        """The readings that a sampler of the whole inventory picks, sorted."""
        spans = {}
        for piece in range(len(self._pieces)):
            index = self._index(piece)
            index = _Index(*np.compress(sampler.may_keep(index.in_log, *index[-2:]), index, axis=1))
            if len(index.node):
                which, *ends = sampler.spans(
                    self._times(piece), index.in_log, index.start, index.end
                )
                spans[piece] = index.node[which], *ends
        return self._spliced(spans)

    def within(self, window: Window) -> Series:
        """The readings of a window, sorted."""
        spans = {}
        for piece in window.pieces:
            times, (node, _, start, end, *_) = self._times(piece), self._index(piece)
            edges = (np.full(len(node), time) for time in window[:2])
            spans[piece] = node, *(firsts_from(times, start, end, edge) for edge in edges)
        return self._spliced(spans)

    def windows(self, count: int, margin: int = 0) -> list[Window]:
        """Windows that cover all time and hold about equally many readings, however uneven.

        Their pieces are also those within a `margin` of them.
        """
        held = [
            (piece, (index.end - index.start).sum(), index.first.min(), index.last.max())
            for piece in range(len(self._pieces))
            if len((index := self._index(piece)).node)
        ]
        pieces, sizes, first, last = np.array(held, np.int64).reshape(-1, 4).T
        drawn = map(self._drawn, pieces, _DRAWS * count * sizes // sizes.sum() + 1)
        times = np.concatenate(list(drawn) or [np.zeros(1, np.int64)])
        edges = [_EARLIEST, *equal_count_edges(times, count).tolist(), _LATEST]
        return [
            Window(
                since, before, pieces[(last + margin >= since) & (first - margin < before)].tolist()
            )
            for since, before in pairwise(edges)
        ]

    def _drawn(self, piece: int, count: int) -> np.ndarray:
        """The times of some of a piece's readings, drawn at random."""
        index = self._index(piece)
        ends = (index.end - index.start).cumsum()
        drawn = np.random.default_rng(piece).integers(ends[-1], size=count)
        node = ends.searchsorted(drawn, side="right")
        return self._times(piece)[index.end[node] - (ends[node] - drawn)]

    def _spliced(self, spans: Mapping[int, Spans]) -> Series:
        """Each span is copied once, straight to its place among its node's."""
        if not spans:
            return Series.empty(self._channels)
        nodes, starts, ends = zip(*spans.values(), strict=True)
        node, counts = np.concatenate(nodes).astype(np.int32), [len(each) for each in nodes]
        order = by_node(node)
        lengths = (np.concatenate(ends) - np.concatenate(starts))[order]
        places, rows = offsets(lengths)[inverse(order)], int(lengths.sum())
        time, values = np.empty(rows, np.int64), np.empty((rows, self._channels))
        row = np.empty(rows, np.uint32)
        columns: tuple[np.ndarray, ...] = time, values, row
        for piece, to in zip(spans, np.split(places, np.cumsum(counts)), strict=False):
            stored = _columns(self._work, self._pieces[piece], self._column)
            for source, target in zip(stored, columns, strict=True):
                copy_spans(source, spans[piece][1], spans[piece][2], target, to)
        tickets = (np.array(list(spans)) << PIECE_SHIFT).repeat(counts)[order].repeat(lengths)
        tickets += row
        return Series(node[order].repeat(lengths), time, values, tickets).sorted()

    def _index(self, piece: int) -> _Index:
        spans = self._work.array(f"{self._pieces[piece]}.spans")
        node = self._numbers[spans[:, 0]]
        return _Index(node[node >= 0], *np.ascontiguousarray(spans[node >= 0].T))

    def _times(self, piece: int) -> np.ndarray:
        return self._work.array(f"{self._pieces[piece]}.time")
