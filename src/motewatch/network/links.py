"""Choosing each node's neighbours, and learning what their values say of its own."""

import numpy as np

from motewatch.network.consensus import NEIGHBOURS
from motewatch.network.nearest import nearest
from motewatch.network.records import LINK
from motewatch.numerics.jit import compiled
from motewatch.numerics.threads import thread_map

_CANDIDATES = 16
_PATTERNS = 32
_AT_ONCE = 24  # channels of nodes fitted together: enough for threads, few enough for the cache
_OVERLAP = 8  # bins that two nodes must share to be compared


def choose_candidates(grid: np.ndarray, positions: np.ndarray | None) -> np.ndarray:
    """Those that each node's neighbours are chosen from, and then -1.

    They are the nearest by `positions` (NaN where unknown), or else those that move most like it.
    """
    nodes = len(grid)
    candidates = np.full((nodes, min(_CANDIDATES, nodes - 1)), -1)
    placed = np.empty(0, int) if positions is None else np.flatnonzero(~np.isnan(positions[:, 0]))
    if len(placed) < nodes:
        candidates[:] = nearest(_signatures(grid), _CANDIDATES)
    if positions is not None and len(placed) > 1:
        near = placed[nearest(positions[placed], NEIGHBOURS)]
        candidates[placed] = -1
        candidates[placed, : near.shape[1]] = near
    return candidates


def fit_links(
    grid: np.ndarray, nodes: np.ndarray, candidates: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Of each node's candidates, those that predict it best (-1 for none), and its LINK to each."""
    width = min(NEIGHBOURS, len(grid) - 1)
    neighbours = np.full((len(nodes), width), -1, np.int32)
    links = np.full((len(nodes), width, grid.shape[1]), np.nan, LINK)
    counts, size = (candidates >= 0).sum(axis=1), max(_AT_ONCE // grid.shape[1], 1)

    def choose(batch: np.ndarray) -> None:
        others, each = candidates[batch, : counts[batch[0]]], np.arange(len(batch))[:, None]
        fitted, badness = _fit(grid[nodes[batch], None], grid[others])
        best = badness.argsort(kind="stable")[:, :width]
        usable = np.isfinite(badness[each, best])
        neighbours[batch, : best.shape[1]] = np.where(usable, others[each, best], -1)
        links[batch, : best.shape[1]] = fitted[each, best]

    alike = [np.flatnonzero(counts == count) for count in set(counts.tolist())]
    thread_map(choose, (rows[i : i + size] for rows in alike for i in range(0, len(rows), size)))
    return neighbours, links


def _median(values: np.ndarray) -> np.ndarray:
    """Along the last axis, which is kept, and passing over NaN, which sorts last."""
    ordered = values.reshape(-1, values.shape[-1]).astype(np.float64, order="C")
    ordered.sort()
    return _middles(ordered).reshape(*values.shape[:-1], 1)


@compiled
def _middles(ordered: np.ndarray) -> np.ndarray:
    middles = np.empty(len(ordered))
    for row in range(len(ordered)):
        count = ordered.shape[1]
        while count > 1 and np.isnan(ordered[row, count - 1]):
            count -= 1
        middles[row] = ordered[row, (count - 1) // 2]
    return middles


def _signatures(grid: np.ndarray) -> np.ndarray:
    """How each node moves apart from the whole network, as a unit vector."""
    centred = grid - _median(grid)
    with np.errstate(all="ignore"):
        scaled = np.clip(centred / _median(np.abs(centred)), -5, 5)
    common = _median(scaled.transpose(1, 2, 0)).transpose(2, 0, 1)
    own = np.nan_to_num(scaled - common).reshape(len(grid), -1)
    if len(own) > 8 * _PATTERNS:  # the patterns that many nodes share, by subspace iteration
        patterns = own[:: len(own) // _PATTERNS][:_PATTERNS].T
        for _ in range(3):
            patterns = np.linalg.qr(own.T @ (own @ patterns)).Q
        own = own @ patterns
    return own / np.maximum(np.linalg.norm(own, axis=1, keepdims=True), 1e-9)


def _fit(mine: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Robust lines from each candidate's channels to a node's, and how poor each candidate is.

    The axes are node, candidate, channel and bin.
    """
    both = ~np.isnan(mine + theirs)
    mine, theirs = np.where(both, mine, np.nan), np.where(both, theirs, np.nan)
    with np.errstate(all="ignore"):
        y, x = mine - _median(mine), theirs - _median(theirs)
        spread = _median(np.abs(y))
        # Start from the better of two guesses: the same gain, or the ratio of the spreads.
        same, scaled = (
            np.abs(z - _median(z)) for z in (y - x, y - x * spread / _median(np.abs(x)))
        )
        sizes = np.where(_median(scaled) < _median(same), scaled, same)
        inliers = sizes <= 3 * _median(sizes)
        counts = inliers.sum(axis=-1, keepdims=True)
        y, x = (
            np.where(inliers, z - z.sum(-1, where=inliers, keepdims=True) / counts, 0)
            for z in (y, x)
        )
        xx, xy, yy = ((a * b).sum(axis=-1, keepdims=True) for a, b in ((x, x), (x, y), (y, y)))
        # Only nodes that move together show their gain. The others are taken to be alike.
        gain = np.where(xy > 0.8 * np.sqrt(xx * yy), np.sqrt(yy / xx), 1.0)
        bias = _median(mine - gain * theirs)
        misfit = _median(np.abs(mine - gain * theirs - bias))[..., 0]
        misfit = np.maximum(misfit, 0.01 * spread[..., 0]) + 1e-12
        misfit[both.sum(axis=-1) < _OVERLAP] = np.nan
        relative = misfit / np.fmin.reduce(misfit, axis=1, keepdims=True)
        badness = _median(relative)[..., 0]
    links = np.empty(misfit.shape, LINK)
    links["bias"], links["gain"], links["misfit"] = bias[..., 0], gain[..., 0], relative
    return links, np.nan_to_num(badness, nan=np.inf, posinf=np.inf)
