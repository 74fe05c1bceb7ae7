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
        in_time = _is_sorted(self.node.take(rows), self.time.take(rows))
        return rows if in_time else np.lexsort((self.time, self.node))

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
    """A stable order by node. NumPy sorts 16-bit keys in linear time."""
    narrow = len(node) > 1000 and node.max() < 2**16
    return (node.astype(np.uint16) if narrow else node).argsort(kind="stable")
