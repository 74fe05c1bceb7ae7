"""Greedy pivoted Cholesky: the few points whose span lies nearest a given feature vector."""

import numpy as np

from motewatch.numerics.kernels import Kernel, pack

_NEGLIGIBLE = 1e-9  # of a point's squared norm; below it the point is already in the span


def choose_pivots(kernel: Kernel, points: np.ndarray, target: np.ndarray, most: int) -> np.ndarray:
    """Indices of at most `most` points, each taking all it can of what is left of a vector a.

    `target` holds ⟨a, φ(point)⟩ for each point.
    """
    unspanned = kernel.diagonal(points)
    floor = _NEGLIGIBLE * unspanned + np.finfo(float).tiny
    residual = target.copy()
    blocks, _ = pack(points, target)
    factor = np.empty((min(most, len(points)), len(points)))
    pivots: list[int] = []
    for rank in range(len(factor)):
        gain = np.where(unspanned > floor, residual**2 / np.maximum(unspanned, floor), -1)
        pivot = int(gain.argmax())
        if pivots and gain[pivot] < 0:
            break
        norm = np.sqrt(max(unspanned[pivot], floor[pivot]))
        values = kernel.matrix(points[pivot : pivot + 1], blocks)[0, : len(points)]
        factor[rank] = (values - factor[:rank, pivot] @ factor[:rank]) / norm
        residual -= residual[pivot] / norm * factor[rank]
        unspanned -= factor[rank] ** 2
        pivots.append(pivot)
    return np.array(pivots)
