"""The times at which a node that keeps a schedule should have reported, and did not."""

import numpy as np

from motewatch.numerics.spans import ranges

_PUNCTUAL = 0.2  # of an interval, within which a reading is on time
_AROUND = 16  # gaps on each side of a silence that show whether there is a schedule
_ON_TIME = 0.8  # the share of them that must be whole intervals; by chance 0.4 are
_SINGLE = 0.25  # and the share that must be one interval, or else the schedule has changed


def with_missed(time: np.ndarray, interval: float, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """Sorted times with the missed ones put in, and for each the last real reading up to it."""
    gaps = np.diff(time)
    slots = np.rint(gaps / interval)
    on_time = np.abs(gaps / interval - slots) <= _PUNCTUAL
    scheduled = (_share(on_time) >= _ON_TIME) & (_share(slots == 1) >= _SINGLE)
    missed = scheduled & (slots > 1) & ((slots - 1) * interval <= longest)
    counts = np.append(np.where(missed, slots, 1), 1).astype(np.int64)
    last = np.arange(len(time)).repeat(counts)
    offsets = np.append(gaps, 0)[last] * ranges(np.zeros_like(counts), counts) / counts[last]
    # The new times get no finer digits than the log's own.
    tick = next(t for t in (60_000_000, 1_000_000, 1_000, 1) if not (time % t).any())
    return time[last] + np.rint(offsets / tick).astype(np.int64) * tick, last


def _share(holds: np.ndarray) -> np.ndarray:
    totals, places = np.append(0, holds.cumsum()), np.arange(len(holds))
    start, stop = np.maximum(places - _AROUND, 0), np.minimum(places + _AROUND + 1, len(holds))
    return (totals[stop] - totals[start]) / (stop - start)
