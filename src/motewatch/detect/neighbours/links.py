"""Choosing each node's neighbours, and learning what their values say of its own."""

import numpy as np

from motewatch.detect.neighbours.consensus import NEIGHBOURS
from motewatch.detect.neighbours.lines import fit_lines
from motewatch.detect.neighbours.nearest import nearest, nearest_on_map
from motewatch.detect.records import LINK
from motewatch.numerics.threads import in_parts

_CANDIDATES = 16
_PATTERNS = 32
_FITTING = 200  # multiplications that take as long as fitting a line to one more bin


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
        near = placed[nearest_on_map(positions[placed], NEIGHBOURS)]
        candidates[placed] = -1
        candidates[placed, : near.shape[1]] = near
    return candidates


@np.errstate(all="ignore")
def fit_links(
    grid: np.ndarray, nodes: np.ndarray, candidates: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Of each node's candidates, those that predict it best (-1 for none), and its LINK to each."""
    lines = np.full((*candidates.shape, grid.shape[1]), np.nan, LINK)
    in_parts(
        lambda part: fit_lines(grid, nodes[part], candidates[part], lines[part]),
        len(nodes),
        _FITTING * candidates.shape[1] * grid[0].size,
    )
    lines["misfit"] /= np.fmin.reduce(lines["misfit"], axis=1, keepdims=True)
    badness = np.nan_to_num(_median(lines["misfit"])[..., 0], nan=np.inf, posinf=np.inf)
    best = np.arange(len(nodes))[:, None], badness.argsort(kind="stable")[:, :NEIGHBOURS]
    neighbours = np.where(np.isfinite(badness[best]), candidates[best], -1)
    return neighbours.astype(np.int32, order="C"), np.ascontiguousarray(lines[best])


def _median(values: np.ndarray) -> np.ndarray:
    """Along the last axis, which is kept, and passing over NaN, which sorts last."""
    ordered = np.sort(values)
    known = np.count_nonzero(ordered == ordered, axis=-1, keepdims=True)
    return np.take_along_axis(ordered, np.maximum(known - 1, 0) // 2, -1)


@np.errstate(all="ignore")
def _signatures(grid: np.ndarray) -> np.ndarray:
    """How each node moves apart from the whole network, as a unit vector."""
    centred = grid - _median(grid)
    scaled = np.clip(centred / _median(np.abs(centred)), -5, 5)
    common = _median(scaled.transpose(1, 2, 0)).transpose(2, 0, 1)
    own = np.nan_to_num(scaled - common).reshape(len(grid), -1)
    if len(own) > 8 * _PATTERNS:  # the patterns that many nodes share, by subspace iteration
        patterns = own[:: len(own) // _PATTERNS][:_PATTERNS].T
        for _ in range(3):
            patterns = np.linalg.qr(own.T @ (own @ patterns)).Q
        own = own @ patterns
    return own / np.maximum(np.linalg.norm(own, axis=1, keepdims=True), 1e-9)
