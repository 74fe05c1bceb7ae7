"""Readings that come twice: from exports that overlap, or a device that repeats each report.

A copy has the values of a reading of its node at the same time, or just before it in a burst. It is
no new evidence. Taken for one, it would make a noisy sensor look calm half the time.
"""

import numpy as np

from motewatch.detect.readings.series import Series
from motewatch.detect.statistics import differences, how_many, picked, quantile
from motewatch.numerics.jit import compiled

BURST = 2_000_000  # microseconds: the longest that one report's messages take,
_BURST_SHARE = 1 / 30  # and their most of the interval between reports
_BURST_MESSAGES = 12  # more, close together, are readings in their own right
_REACH = 256  # readings among which a copy is sought


@compiled
def usual_gap(gaps: np.ndarray) -> float:
    """The usual time between reports. The gaps within a burst do not count."""
    gaps = picked(gaps, gaps > 0)
    usual, apart = quantile(gaps, 0.5), gaps > BURST
    if 0 < len(gaps) <= _BURST_MESSAGES * how_many(apart) and how_many(apart) < len(gaps):
        between = quantile(picked(gaps, apart), 0.5)
        if quantile(picked(gaps, ~apart), 0.5) < _BURST_SHARE * between:
            return between
    return usual


def burst_of(intervals: np.ndarray) -> np.ndarray:
    """How long after a reading its copy may come."""
    return np.minimum(_BURST_SHARE * intervals, BURST)


def originals_of(
    series: Series, first: np.ndarray, end: np.ndarray, intervals: np.ndarray
) -> np.ndarray:
    """For each sorted row, how far back its original lies within its span; 0 if it is one."""
    back = np.zeros(len(series.time), np.int16)
    _find(series.time, np.ascontiguousarray(series.values), first, end, burst_of(intervals), back)
    return back


def without_copies(series: Series, nodes: int) -> Series:
    starts, intervals = series.starts(nodes), np.zeros(nodes)
    if (np.diff(series.time).view(np.uint64) <= BURST).any():
        _usual_gaps(series.time, starts, intervals)
    back = originals_of(series, starts[:-1], starts[1:], intervals)
    return series.take(np.flatnonzero(back == 0)) if back.any() else series


@compiled
def _usual_gaps(times: np.ndarray, starts: np.ndarray, intervals: np.ndarray) -> None:
    for node in range(len(intervals)):
        intervals[node] = usual_gap(differences(times[starts[node] : starts[node + 1]])[1:])


@compiled
def _find(
    times: np.ndarray,
    values: np.ndarray,
    first: np.ndarray,
    end: np.ndarray,
    bursts: np.ndarray,
    back: np.ndarray,
) -> None:
    for node in range(len(first)):
        for row in range(first[node] + 1, end[node]):
            for other in range(row - 1, max(first[node], row - _REACH) - 1, -1):
                if not 0 <= times[row] - times[other] <= bursts[node]:
                    break
                same = back[other] == 0
                for channel in range(values.shape[1] * same):
                    mine, theirs = values[row, channel], values[other, channel]
                    same &= mine == theirs or (mine != mine and theirs != theirs)
                if same:
                    back[row] = row - other
                    break
