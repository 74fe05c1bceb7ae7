"""Streaks: like flags of a sensor that follow each other. They are far fewer to merge into runs."""

import math
from typing import Any

import numpy as np

from motewatch.detect.codes import ABSENT, FAIL, STUCK
from motewatch.detect.engine import Verdicts
from motewatch.numerics.jit import compiled, embedded

BATTERY = -1  # in place of the code of a kind: a battery is not judged, but may be low

# The fields mean what they do in a RUN.
_STREAK = np.dtype(
    [(name, "i8") for name in ("start", "end", "first", "resumed", "readings", "failed")]
    + [(name, "f8") for name in ("level", "score", "value", "expected")]
    + [(name, "f8") for name in ("low", "high", "under", "over")]
    + [("node", "i4"), ("channel", "i4"), ("code", "i1")],
    align=True,
)


def streaks_of(
    verdicts: Verdicts, places: np.ndarray, profiles: np.ndarray, reach: np.ndarray
) -> dict[str, np.ndarray]:
    """Of the cells at some flat places. `reach` is the time, by node, that ends a streak."""
    (node, time, values, _), streaks = verdicts.series, np.empty(len(places), _STREAK)
    given = node, time, np.ascontiguousarray(values), np.ascontiguousarray(verdicts.cells)
    count = _gather(places, *given, profiles, reach, np.zeros(values.shape[1], np.int64), streaks)
    return {name: streaks[name][:count].copy() for name in _STREAK.names or ()}


@compiled
def _gather(
    places: np.ndarray,
    nodes: np.ndarray,
    times: np.ndarray,
    values: np.ndarray,
    cells: Any,
    profiles: Any,
    reach: np.ndarray,
    latest: np.ndarray,
    streaks: Any,
) -> int:
    """`latest` is room for the place of each channel's last streak."""
    count = 0
    for place in places:
        row, channel = divmod(place, values.shape[1])
        new, last, node = streaks[count], streaks[latest[channel]], nodes[row]
        new.node, new.channel = node, channel
        _begin(new, cells[row, channel], profiles[node, channel], times[row], values[row, channel])
        alike = (last.node == node) & (last.channel == channel) & (last.code == new.code)
        if count and alike and last.level == new.level and 0 <= new.end - last.end <= reach[node]:
            _extend(last, new)
        else:
            latest[channel] = count
            count += 1
    return count


@embedded
def _begin(streak: Any, cell: Any, profile: Any, time: int, value: float) -> None:
    value, absent = 0.0 if math.isnan(value) else value, cell.kind == ABSENT
    streak.code, streak.level = cell.kind or BATTERY, value if cell.kind == STUCK else 0.0
    if not (absent or profile.least <= value <= profile.most):
        streak.level = -math.inf if value < profile.least else math.inf
    streak.start = streak.resumed = cell.since if cell.kind else time
    streak.first = streak.end = time
    streak.readings, streak.failed = 1, cell.flag == FAIL
    streak.score = 0.0 if math.isnan(cell.score) else cell.score
    streak.value = streak.low = streak.high = value
    streak.expected = value if absent or math.isnan(cell.expected) else cell.expected
    streak.under = streak.over = value - streak.expected


@embedded
def _extend(streak: Any, by: Any) -> None:
    """As `runs.combined`, by one later flag."""
    if abs(by.over) > abs(streak.value - streak.expected):
        streak.value, streak.expected = by.value, by.expected
    streak.start, streak.resumed = min(streak.start, by.start), max(streak.resumed, by.resumed)
    streak.low, streak.high = min(streak.low, by.low), max(streak.high, by.high)
    streak.under, streak.over = min(streak.under, by.under), max(streak.over, by.over)
    streak.end, streak.score = by.end, max(streak.score, by.score)
    streak.readings, streak.failed = streak.readings + 1, streak.failed + by.failed
