"""Every node's trusted values in the same bins of time, on which nodes can be compared."""

from typing import Any

import numpy as np

from motewatch.detect.codes import PASS
from motewatch.detect.readings.series import Series
from motewatch.numerics.jit import borrowing
from motewatch.numerics.spreading import equal_count_edges

_BINS = 256
_TIMEKEEPERS = 64


def timekeepers(nodes: int) -> np.ndarray:
    """The few nodes whose readings set the bins, so that no step needs the whole sample."""
    return np.arange(0, nodes, -(-nodes // _TIMEKEEPERS))


def bin_edges(times: np.ndarray, nodes: int) -> np.ndarray:
    """Between bins that hold equally many of the `times` of so many nodes."""
    bins = int(np.clip(len(times) // (2 * nodes), 1, _BINS))
    return equal_count_edges(times[:: max(len(times) // 100_000, 1)], bins)


def on_grid(series: Series, cells: np.ndarray, nodes: int, edges: np.ndarray) -> np.ndarray:
    """The mean of the sorted values that passed, by node, channel and bin; NaN if none did."""
    sums, counts = np.zeros((2, nodes, cells.shape[1], len(edges) + 1))
    _add_up(
        series.node, series.time, np.ascontiguousarray(series.values), cells, edges, sums, counts
    )
    return sums / np.where(counts > 0, counts, np.nan)


@borrowing
def _add_up(
    nodes: np.ndarray,
    times: np.ndarray,
    values: np.ndarray,
    cells: Any,
    edges: np.ndarray,
    sums: np.ndarray,
    counts: np.ndarray,
) -> None:
    at = 0
    for row in range(len(times)):
        if nodes[row] != nodes[row - 1]:
            at = 0
        while at < len(edges) and edges[at] <= times[row]:
            at += 1
        for channel in range(values.shape[1]):
            if cells[row, channel].flag == PASS:
                sums[nodes[row], channel, at] += values[row, channel]
                counts[nodes[row], channel, at] += 1
