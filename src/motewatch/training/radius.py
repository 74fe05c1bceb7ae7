"""The radius that leaves a share ν of the training rows outside."""

import math

import numpy as np

from motewatch.boundary import KernelSum
from motewatch.errors import InputError

_GUARD = 1 + 1e-12  # 0.29 × 100 is 28.999…
_QUICKER_THAN_BOUNDS = 1_000_000  # multiplications


def radius_rank(count: int, nu: float) -> int:
    """The place, in rising order, that has ⌊νn⌋ of n places above it."""
    return max(count - 1 - int(nu * count * _GUARD), 0)


def squared_radius(
    distances: np.ndarray, nu: float, weights: np.ndarray | None = None, method: str = "select"
) -> float:
    """The (⌊νn⌋ + 1)-th largest distance; the least, at ν = 1.

    Only a greater distance is outside, so ties are inside, and at most ⌊νn⌋ rows are out.

    Parameters
    ----------
    distances : ndarray of shape (n,)
    nu : float
    weights : ndarray of shape (n,), optional
        How many rows each distance stands for.
    method : {"select", "sort"}
        Linear-time selection (LADQS) or sorting (LADS). The result is the same.
    """
    if weights is None:
        rank = radius_rank(len(distances), nu)
        ordered = np.sort(distances) if method == "sort" else np.partition(distances, rank)
        return _finite(ordered[rank])
    allowance = nu * weights.sum() * _GUARD
    while method == "select" and len(distances) > 2048:
        half = len(distances) // 2
        near, far = np.split(np.argpartition(distances, half), [half])
        far_weight = weights[far].sum()
        kept, allowance = (
            (far, allowance) if far_weight > allowance else (near, allowance - far_weight)
        )
        distances, weights = distances[kept], weights[kept]
    order = distances.argsort()[::-1]
    outside = weights[order].cumsum().searchsorted(allowance, side="right")
    return _finite(distances[order[min(outside, len(order) - 1)]])


def _finite(radius: float) -> float:
    if not math.isfinite(radius):
        raise InputError("the training rows hold NaN, infinity, or values too large to square")
    return float(radius)


def squared_radius_from_sums(
    head: KernelSum,
    rows: np.ndarray,
    sums: tuple[np.ndarray, np.ndarray],
    nu: float,
    weights: np.ndarray,
    method: str = "select",
) -> float:
    """`squared_radius` of `head.distance(rows)`, given kernel sums and bounds on their errors.

    The radius lies between the radii of the distances' two bounds, so only the rows whose own
    interval meets that one are scored.
    """
    if len(rows) * head.centres.size < _QUICKER_THAN_BOUNDS:
        return squared_radius(head.distance(rows), nu, weights, method)
    low, high = head.bounds(rows, *sums)
    least, most = (squared_radius(bound, nu, weights, method) for bound in (low, high))
    doubtful = np.flatnonzero((high >= least) & (low <= most))
    share = (nu * weights.sum() * _GUARD - weights[low > most].sum()) / weights[doubtful].sum()
    return squared_radius(head.distance(rows[doubtful]), share, weights[doubtful], method)
