"""Robust statistics for setting limits from data that holds faults."""

import numpy as np

from motewatch.numerics.jit import compiled

_ENOUGH = 4096  # values from which quantiles are taken, where there are far more


def quantiles(values: np.ndarray, *shares: float) -> list[float]:
    """Order statistics; zeros if there are no values. Far quicker than `np.quantile`."""
    if not len(values):
        return [0.0] * len(shares)
    ordered = values[:: len(values) // _ENOUGH | 1].copy()
    ordered.sort()
    last = len(ordered) - 1
    return [float(ordered[int(share * last + 0.5)]) for share in shares]


def median(values: np.ndarray) -> float:
    return quantiles(values, 0.5)[0]


def tail_limit(sizes: np.ndarray) -> float:
    """A size that healthy data next to never reaches: the tail, carried on as a power law.

    For the absolute values of a Gaussian this is 5σ, and heavier tails get more room.
    """
    common, rare = quantiles(sizes, 0.9, 0.99)
    return rare * min(max(rare / common, 1.5), 2.5) ** 1.5 if common else 4 * rare


@compiled
def running_median(values: np.ndarray) -> np.ndarray:
    """The median of each five values, by minima and maxima; at the ends, of the nearest five."""
    medians = np.empty(len(values))
    for i in range(len(values) - 4):
        a, b, c, d, e = values[i], values[i + 1], values[i + 2], values[i + 3], values[i + 4]
        low, high = max(min(a, b), min(d, e)), min(max(a, b), max(d, e))
        medians[i + 2] = max(min(low, high), min(max(low, high), c))
    medians[0] = medians[1] = medians[2]
    medians[-1] = medians[-2] = medians[-3]
    return medians


@compiled
def running_mean(values: np.ndarray, width: int) -> np.ndarray:
    """The mean of the `width` values around each, or of those nearest to it at the ends."""
    count, width = len(values), min(width, len(values))
    sums, means = np.empty(count + 1), np.empty(count)
    sums[0] = total = 0.0
    for i in range(count):
        total += values[i]
        sums[i + 1] = total
    for i in range(count):
        first = min(max(i - width // 2, 0), count - width)
        means[i] = (sums[first + width] - sums[first]) * (1 / width)
    return means


def differences(values: np.ndarray) -> np.ndarray:
    """Each value less the one before, and 0 for the first; for booleans, whether they differ."""
    changes = np.empty(len(values), values.dtype)
    changes[:1] = 0
    (np.not_equal if values.dtype == bool else np.subtract)(values[1:], values[:-1], changes[1:])
    return changes
