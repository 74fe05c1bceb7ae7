"""Robust statistics for setting limits from data that holds faults.

They are compiled, so that nodes can be learnt on all cores, and take flat C-ordered arrays.
"""

import numpy as np

from motewatch.numerics.jit import compiled, unsigned

_ENOUGH = 4096  # values from which a quantile is taken, where there are far more
_DRAWN = 7  # values from which a pivot is chosen


def median(values: np.ndarray) -> float:
    """Of any array of numbers."""
    return quantile(np.array(values, np.float64), 0.5)


@compiled
def quantile(values: np.ndarray, share: float) -> float:
    """An order statistic, as `ranked` gives it; 0 if there are no values."""
    stride = len(values) // _ENOUGH | 1
    pool = np.empty((len(values) + stride - 1) // stride)
    for i in range(len(pool)):
        pool[i] = values[unsigned(i * stride)]
    return ranked(pool, int(share * (len(pool) - 1) + 0.5)) if len(pool) else 0.0


@compiled
def ranked(pool: np.ndarray, rank: int) -> float:
    """The value that sorting would put at `rank`, with NaN taken for infinity. It spoils the pool.

    Each round counts the values on either side of a pivot, and keeps the side with the rank in it.
    Neither step has a branch to mispredict, and ties end the search early.
    """
    count, drawn = len(pool), np.empty(_DRAWN)
    for i in range(count):
        pool[i] = min(np.inf, pool[i])
    while True:
        for i in range(_DRAWN):
            value = pool[(2 * i + 1) * count // (2 * _DRAWN)]
            for j in range(i):
                drawn[j], value = min(drawn[j], value), max(drawn[j], value)
            drawn[i] = value
        # A little towards the middle from the rank, so that the smaller side is likely to stay.
        pivot, below, equal = drawn[1 + rank * (_DRAWN - 2) // count], 0, 0
        for i in range(count):
            below += pool[i] < pivot
            equal += pool[i] == pivot
        if below <= rank < below + equal:
            return pivot
        side, rank = (-1.0, rank) if rank < below else (1.0, rank - below - equal)
        kept = unsigned(0)
        for i in range(count):
            pool[kept] = value = pool[i]
            kept += unsigned(side * value > side * pivot)
        count = np.int64(kept)  # type: ignore[assignment]


@compiled
def tail_limit(sizes: np.ndarray) -> float:
    """A size that healthy data next to never reaches: the tail, carried on as a power law.

    For the absolute values of a Gaussian this is 5σ, and heavier tails get more room.
    """
    common, rare = quantile(sizes, 0.9), quantile(sizes, 0.99)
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
    later, middle = sums[width:], means[width // 2 :]
    for i in range(count - width + 1):
        middle[i] = (later[i] - sums[i]) * (1 / width)
    for i in range(width // 2):
        means[i] = middle[0]
    for i in range(count - width + 1, len(middle)):
        middle[i] = middle[count - width]
    return means


@compiled
def differences(values: np.ndarray) -> np.ndarray:
    """Each value less the one before, and 0 for the first."""
    changes = np.empty(len(values))
    for i in range(len(values) - 1):
        changes[i + 1] = values[i + 1] - values[i]
    if len(changes):
        changes[0] = 0
    return changes


@compiled
def picked(values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """`values[wanted]`, without a branch."""
    kept, count = np.empty(len(values), values.dtype), unsigned(0)
    for i in range(len(values)):
        kept[count] = values[i]
        count += unsigned(wanted[i])
    return kept[:count]


@compiled
def how_many(truths: np.ndarray) -> int:
    count = 0
    for i in range(len(truths)):
        count += truths[i]
    return count


@compiled
def extremes(values: np.ndarray) -> tuple[float, float]:
    """The least and the greatest, passing over NaN."""
    least, most = np.inf, -np.inf
    for i in range(len(values)):
        least, most = min(least, values[i]), max(most, values[i])
    return least, most


@compiled
def variance(values: np.ndarray) -> float:
    total = squares = 0.0
    for i in range(len(values)):
        total += values[i]
    mean = total / len(values)
    for i in range(len(values)):
        squares += (values[i] - mean) * (values[i] - mean)
    return squares / len(values)


@compiled
def changes(values: np.ndarray, lag: int) -> np.ndarray:
    """The size of the change in each step, over so many."""
    sizes, later = np.empty(len(values) - lag), values[lag:]
    for i in range(len(sizes)):
        sizes[i] = abs(later[i] - values[i]) / lag
    return sizes
