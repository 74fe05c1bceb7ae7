"""Readings as the engine takes them: arrays in order of node, then time."""

from typing import NamedTuple

import numpy as np

from motewatch.numerics.jit import compiled


class Series(NamedTuple):
    """Readings of many nodes.

    `node` (int32) indexes the model's nodes, `time` (int64) is in microseconds or is a reading
    number, `values` (float64) has a column for each channel with NaN where there is no value, and
    `ticket` (int64) is the caller's own number for the reading, which its verdict carries.
    """

    node: np.ndarray
    time: np.ndarray
    values: np.ndarray
    ticket: np.ndarray

    @classmethod
    def empty(cls, channels: int) -> "Series":
        none = np.empty(0, np.int64)
        return cls(np.empty(0, np.int32), none, np.empty((0, channels)), none)

    def take(self, rows: np.ndarray) -> "Series":
        return Series(*(column.take(rows, axis=0) for column in self))

    def split(self, count: int) -> tuple["Series", "Series"]:
        """The first `count` readings, and the rest."""
        return Series(*(c[:count] for c in self)), Series(*(c[count:] for c in self))

    def sorted(self) -> "Series":
        """In order of node, then time; ties keep their order."""
        return self if self.is_sorted() else self.take(self.order())

    def is_sorted(self) -> bool:
        return _is_sorted(self.node, self.time)

    def order(self) -> np.ndarray:
        """The rows that `sorted` takes."""
        rows = by_node(self.node)
        series = Series(self.node.take(rows), self.time.take(rows), self.values, self.ticket)
        return rows if series.is_sorted() else rows.take(series._in_time())

    def _in_time(self) -> np.ndarray:
        """The order of rows that are by node already. A stable sort is quick on what nearly is."""
        node, time, rows = self.node, self.time, np.arange(len(self.node))
        starts = self.starts(node[-1] + 1)
        for unsorted in set(node[1:][(time[1:] < time[:-1]) & (node[1:] == node[:-1])].tolist()):
            start, end = starts[unsorted : unsorted + 2]
            rows[start:end] = start + time[start:end].argsort(kind="stable")
        return rows

    def starts(self, nodes: int) -> np.ndarray:
        """Where each node's rows start, and where the last one's end."""
        return self.node.searchsorted(np.arange(nodes + 1, dtype=np.int32))


@compiled
def _is_sorted(node: np.ndarray, time: np.ndarray) -> bool:
    for row in range(1, len(node)):
        if node[row] < node[row - 1] or (node[row] == node[row - 1] and time[row] < time[row - 1]):
            return False
    return True


def by_node(node: np.ndarray) -> np.ndarray:
    """A stable order by node, in linear time."""
    rows = np.empty(len(node), np.int64)
    _count_out(node, np.zeros(node.max(initial=0) + 2, np.int64), rows)
    return rows


@compiled
def _count_out(node: np.ndarray, places: np.ndarray, rows: np.ndarray) -> None:
    for row in range(len(node)):
        places[node[row] + 1] += 1
    for k in range(1, len(places)):
        places[k] += places[k - 1]
    for row in range(len(node)):
        rows[places[node[row]]] = row
        places[node[row]] += 1
