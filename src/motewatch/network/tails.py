"""Robust statistics for setting limits from data that holds faults."""

import numpy as np


def quantiles(values: np.ndarray, *shares: float) -> list[float]:
    """Order statistics; zeros if there are no values. Far quicker than `np.quantile`."""
    if not len(values):
        return [0.0] * len(shares)
    ordered = np.sort(values)
    return [float(ordered[int(share * (len(ordered) - 1) + 0.5)]) for share in shares]


def median(values: np.ndarray) -> float:
    return quantiles(values, 0.5)[0]


def tail_limit(sizes: np.ndarray) -> float:
    """A size that healthy data next to never reaches: the tail, carried on as a power law.

    For the absolute values of a Gaussian this is 5σ, and heavier tails get more room.
    """
    common, rare = quantiles(sizes, 0.9, 0.99)
    return rare * min(max(rare / common, 1.5), 2.5) ** 1.5 if common else 4 * rare


def running_median(values: np.ndarray) -> np.ndarray:
    """The median of each five values, by a network of minima and maxima."""
    padded = np.concatenate([values[2:0:-1], values, values[-2:-4:-1]])
    a, b, c, d, e = (padded[shift : shift + len(values)] for shift in range(5))
    low = np.maximum(np.minimum(a, b), np.minimum(d, e))
    high = np.minimum(np.maximum(a, b), np.maximum(d, e))
    return np.maximum(np.minimum(low, high), np.minimum(np.maximum(low, high), c))


def running_mean(values: np.ndarray, width: int) -> np.ndarray:
    """The mean of the `width` values around each, or of those nearest to it at the ends."""
    width = min(width, len(values))
    sums = np.concatenate([[0.0], values.cumsum()])
    means = (sums[width:] - sums[:-width]) / width
    return means.take(np.arange(len(values)) - width // 2, mode="clip")


def differences(values: np.ndarray) -> np.ndarray:
    """Each value less the one before, and 0 for the first; for booleans, whether they differ."""
    changes = np.zeros_like(values)
    (np.not_equal if values.dtype == bool else np.subtract)(values[1:], values[:-1], changes[1:])
    return changes
