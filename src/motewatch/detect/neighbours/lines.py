"""Robust straight lines from one node's values to another's."""

import math
from typing import Any

import numpy as np

from motewatch.detect.statistics import ranked
from motewatch.numerics.jit import compiled

_OVERLAP = 8  # bins that two nodes must share to be compared


@compiled
def fit_lines(grid: np.ndarray, nodes: np.ndarray, candidates: np.ndarray, lines: Any) -> None:
    """Fill a LINK for each node, candidate and channel, with the misfit in the channel's unit."""
    room = np.empty((5, grid.shape[2]))
    for i in range(len(nodes)):
        for k in range(candidates.shape[1]):
            for channel in range(grid.shape[1] if candidates[i, k] >= 0 else 0):
                mine, theirs, count = grid[nodes[i], channel], grid[candidates[i, k], channel], 0
                for bin_ in range(len(mine)):
                    room[0, count], room[1, count] = mine[bin_], theirs[bin_]
                    count += not math.isnan(mine[bin_] + theirs[bin_])
                if count >= _OVERLAP:
                    _fit(room[0, :count], room[1, :count], room[2:], lines[i, k, channel])


@compiled
def _middle(
    y: np.ndarray, gain: float, x: np.ndarray, pool: np.ndarray, sizes: np.ndarray
) -> tuple[float, float]:
    """The median of y − gain × x, and of the `sizes` by which they differ from it."""
    count = len(y)
    for i in range(count):
        pool[i] = sizes[i] = y[i] - gain * x[i]
    middle = ranked(pool[:count], (count - 1) // 2)
    for i in range(count):
        pool[i] = sizes[i] = abs(sizes[i] - middle)
    return middle, ranked(pool[:count], (count - 1) // 2)


@compiled
def _fit(y: np.ndarray, x: np.ndarray, room: np.ndarray, line: Any) -> None:
    pool, sizes, scaled = room[0], room[1], room[2]
    (y_middle, spread), (x_middle, their_spread) = (
        _middle(y, 0.0, x, pool, sizes),
        _middle(x, 0.0, x, pool, sizes),
    )
    # Start from the better of two guesses: the same gain, or the ratio of the spreads.
    line.gain = 1.0
    line.bias, line.misfit = _middle(y, line.gain, x, pool, sizes)
    usual, other = line.misfit, _middle(y, spread / their_spread, x, pool, scaled)[1]
    if other < usual:
        usual, sizes = other, scaled

    count = xs = ys = xx = xy = yy = 0.0
    for i in range(len(y)):
        if sizes[i] <= 3 * usual:
            across, up = x[i] - x_middle, y[i] - y_middle
            count, xs, ys = count + 1, xs + across, ys + up
            xx, xy, yy = xx + across * across, xy + across * up, yy + up * up
    xx, xy, yy = xx - xs * xs / count, xy - xs * ys / count, yy - ys * ys / count
    # Only nodes that move together show their gain. The others are taken to be alike.
    if min(xx, yy) > 0 and xy > 0.8 * math.sqrt(xx * yy):
        line.gain = math.sqrt(yy / xx)
        line.bias, line.misfit = _middle(y, line.gain, x, pool, sizes)
    line.misfit = max(line.misfit, 0.01 * spread) + 1e-12
