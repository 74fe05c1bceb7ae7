"""Every node's trusted values in the same bins of time, on which nodes can be compared."""

from typing import Any

import numpy as np

from motewatch.detect.codes import PASS
from motewatch.detect.series import Series
from motewatch.numerics.jit import compiled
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
    _add_up(series.starts(nodes), series.time, series.values, cells, edges, sums, counts)
    return sums / np.where(counts > 0, counts, np.nan)


@compiled
def _add_up(
    starts: np.ndarray,
    times: np.ndarray,
    values: np.ndarray,
    cells: Any,
    edges: np.ndarray,
    sums: np.ndarray,
    counts: np.ndarray,
) -> None:
    for node in range(len(sums)):
        bin_ = 0
        for row in range(starts[node], starts[node + 1]):
            while bin_ < len(edges) and edges[bin_] <= times[row]:
                bin_ += 1
            for channel in range(values.shape[1]):
                if cells[row, channel].flag == PASS:
                    sums[node, channel, bin_] += values[row, channel]
                    counts[node, channel, bin_] += 1
