"""Greedy pivoted Cholesky: the few points whose span lies nearest a given feature vector."""

import numpy as np

from motewatch.numerics.jit import compiled
from motewatch.numerics.kernels import Kernel, fill_row, pack

_NEGLIGIBLE = 1e-9  # of a point's squared norm; below it the point is already in the span


def choose_pivots(kernel: Kernel, points: np.ndarray, target: np.ndarray, most: int) -> np.ndarray:
    """Indices of at most `most` points, each taking all it can of what is left of a vector a.

    `target` holds ⟨a, φ(point)⟩ for each point.
    """
    unspanned = kernel.diagonal(points)
    floor = _NEGLIGIBLE * unspanned + np.finfo(float).tiny
    blocks, row = pack(points, target)
    factor, pivots = np.empty((min(most, len(points)), len(points))), np.empty(most, np.int64)
    given = points, blocks, *kernel, target.copy(), unspanned, floor
    return pivots[: _eliminate(*given, factor, row, pivots)]


@compiled
def _eliminate(
    points: np.ndarray,
    blocks: np.ndarray,
    gamma: float,
    degree: int,
    coef0: float,
    residual: np.ndarray,
    unspanned: np.ndarray,
    floor: np.ndarray,
    factor: np.ndarray,
    row: np.ndarray,
    pivots: np.ndarray,
) -> int:
    """Fill in `pivots` and the `factor`, and say how many there are."""
    for rank in range(len(factor)):
        pivot, best = 0, -1.0
        for i in range(len(points)):
            gain = residual[i] * residual[i] / unspanned[i] if unspanned[i] > floor[i] else -1.0
            if gain > best:
                pivot, best = i, gain
        if rank and best < 0:
            return rank
        fill_row(points, pivot, blocks, gamma, degree, coef0, row)
        for earlier in range(rank):
            share = factor[earlier, pivot]
            for i in range(len(points)):
                row[i] -= share * factor[earlier, i]
        norm = np.sqrt(max(unspanned[pivot], floor[pivot]))
        taken, pivots[rank] = residual[pivot] / norm, pivot
        for i in range(len(points)):
            factor[rank, i] = value = row[i] / norm
            residual[i] -= taken * value
            unspanned[i] -= value * value
    return len(factor)
