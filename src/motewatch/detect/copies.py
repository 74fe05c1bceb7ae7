"""Readings that come twice, as when exports overlap: the same node, time and values.

A copy is no new evidence. Taken for one, it would make a noisy sensor look calm half the time.
"""

import numpy as np

from motewatch.detect.series import Series
from motewatch.numerics.jit import compiled

_REACH = 256  # readings at one time among which a copy is sought


def originals_of(series: Series, first: np.ndarray, end: np.ndarray) -> np.ndarray:
    """For each sorted row, how far back its original lies within its span; 0 if it is one."""
    back = np.zeros(len(series.time), np.int16)
    _find(series.time, np.ascontiguousarray(series.values), first, end, back)
    return back


def without_copies(series: Series, nodes: int) -> Series:
    starts = series.starts(nodes)
    back = originals_of(series, starts[:-1], starts[1:])
    return series.take(np.flatnonzero(back == 0)) if back.any() else series


@compiled
def _find(
    times: np.ndarray, values: np.ndarray, first: np.ndarray, end: np.ndarray, back: np.ndarray
) -> None:
    for span in range(len(first)):
        for row in range(first[span] + 1, end[span]):
            other = row - 1
            while other >= max(first[span], row - _REACH) and times[other] == times[row]:
                same = back[other] == 0
                for channel in range(values.shape[1] * same):
                    mine, theirs = values[row, channel], values[other, channel]
                    same &= mine == theirs or (mine != mine and theirs != theirs)
                if same:
                    back[row] = row - other
                    break
                other -= 1
