"""Estimates across the gaps in one sensor's values.

A straight line across a gap misses only how the signal bent on the way. Predictors, such as a
neighbour, bent too. Ridge regression learns how the sensor's bends follow theirs, from stretches
nearby that are as long as the gap. Where nothing predicts the bends, the line is what remains.
"""

from typing import NamedTuple

import numpy as np

from motewatch.numerics.spans import ranges

_PRESENT = 0.75  # the share of a gap in which a predictor must have values
_RIDGE = 4.0  # the prior, as a number of independent stretches in which nothing was related
_WELL_EXPLAINED = 0.05  # the share of the bends' variance left, below which that prior fades
_LEAST_RIDGE = 0.003  # against predictors that all but repeat each other
_STRETCHES = 6  # independent ones, without which nothing is learnt
_WILD = 5  # root mean squares, at which a bend is cut so that one odd value cannot decide
_MOST = 24  # predictors


class Predictors(NamedTuple):
    """A row for each predictor: its `values` with no gaps, and where it really has one."""

    values: np.ndarray
    known: np.ndarray


def bridged(
    time: np.ndarray, values: np.ndarray, left: np.ndarray, right: np.ndarray, by: Predictors
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Estimates for the rows between each `left` and `right`, which are rows that have values.

    Gives those rows, their estimates, and which predictors each drew on.
    """
    rows, gap = ranges(left + 1, right), np.arange(len(left)).repeat(right - left - 1)
    totals = by.known.cumsum(axis=1)
    present = (totals[:, right - 1] - totals[:, left]) >= _PRESENT * (right - left - 1)
    present &= by.known[:, left] & by.known[:, right]
    weights = np.zeros(present.shape)
    lags = 2 ** np.rint(np.log2((right - left) / 2)).astype(np.int64)
    for lag in np.unique(lags).tolist():
        weights[:, lags == lag] = _weights(time, values, by.values, lag, present[:, lags == lag])
    ends = left[gap], right[gap]
    bends = by.values[:, rows] - _line(time, by.values, rows, *ends)
    estimates = _line(time, values, rows, *ends) + (weights[:, gap] * bends).sum(axis=0)
    return rows, estimates, weights[:, gap] != 0


def _line(
    time: np.ndarray, values: np.ndarray, rows: np.ndarray, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    share = (time[rows] - time[left]) / np.maximum(time[right] - time[left], 1)
    start = values.take(left, axis=-1)
    return start + share * (values.take(right, axis=-1) - start)


@np.errstate(over="ignore")  # what is too large to square gets no weight
def _weights(
    time: np.ndarray, values: np.ndarray, predictors: np.ndarray, lag: int, present: np.ndarray
) -> np.ndarray:
    """The predictors' weights for each gap, learnt from bends over `lag` rows to either side."""
    weights = np.zeros(present.shape)
    rows = np.arange(lag, len(time) - lag, lag // 8 + 1)  # closer stretches would tell no more
    rows = rows[~np.isnan(values[rows - lag] + values[rows] + values[rows + lag])]
    stretches = len(rows) * (lag // 8 + 1) / lag
    if stretches < _STRETCHES or not present.any():
        return weights
    lengths = time[rows + lag] - time[rows - lag]
    rows = rows[lengths <= 2 * np.median(lengths)]  # not across a silence
    both = np.vstack([predictors, values])
    bends = both[:, rows] - _line(time, both, rows, rows - lag, rows + lag)
    scales = np.sqrt(np.square(bends).mean(axis=1))
    scales[~(scales > 0)] = np.inf
    bends = (bends / scales[:, None]).clip(-_WILD, _WILD)
    related = bends[:-1] @ bends[-1] / len(rows)
    best = np.sort(np.argsort(-np.abs(related), kind="stable")[:_MOST])
    best = best[related[best] != 0]
    if not len(best):
        return weights
    products = bends[best] @ bends[best].T / len(rows)
    # Gaps with the same predictors present share one solution.
    _, first, which = np.unique(2 ** np.arange(len(best)) @ present[best], True, True)
    used = present[best][:, first].T
    # The less that the predictors leave unexplained, the less the prior counts.
    prior, unit = _RIDGE / stretches, np.eye(len(best))
    loose = np.linalg.solve(products + (prior / 10 + _LEAST_RIDGE) * unit, related[best])
    unexplained = np.square(bends[-1] - loose @ bends[best]).mean()
    ridge = max(prior * min(unexplained / _WELL_EXPLAINED, 1), _LEAST_RIDGE) * unit
    systems = products * (used[:, :, None] & used[:, None]) + ridge
    solved = np.linalg.solve(systems, (related[best] * used)[..., None])[..., 0]
    weights[best] = (solved * scales[-1] / scales[best])[which].T
    return weights
