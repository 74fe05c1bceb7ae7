"""Every node's trusted values in the same bins of time, on which nodes can be compared."""

import numpy as np

from motewatch.detect.codes import PASS
from motewatch.detect.readings.series import Series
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
    bins, passed = len(edges) + 1, cells["flag"] == PASS
    places = series.node * bins + edges.searchsorted(series.time, "right")
    grid = np.empty((nodes, cells.shape[1], bins))
    for channel, (values, kept) in enumerate(zip(series.values.T, passed.T, strict=True)):
        sums, counts = (np.bincount(places[kept], w, nodes * bins) for w in (values[kept], None))
        grid[:, channel] = (sums / np.where(counts > 0, counts, np.nan)).reshape(nodes, bins)
    return grid
