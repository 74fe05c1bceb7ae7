"""Thinning that keeps real readings: the lowest, highest and worst of each stretch of time."""

from typing import Any

import numpy as np

from motewatch.detect import codes
from motewatch.detect.engine import Verdicts
from motewatch.detect.evidence.shared.common import clip
from motewatch.numerics.jit import compiled, embedded
from motewatch.report.packing import LARGEST_SINGLE

# What is shown of a value, from the least to the most telling.
STATES = ("missing", "not evaluated", "pass", "event", "suspect", "fail")
MISSING, NOT_EVALUATED, PASS, EVENT, SUSPECT, FAIL = range(len(STATES))
_BY_VERDICT = np.full((codes.MISSING + 1, len(codes.KINDS)), MISSING, np.int8)  # by flag and kind
_BY_VERDICT[codes.NOT_EVALUATED], _BY_VERDICT[codes.PASS] = NOT_EVALUATED, PASS
_BY_VERDICT[codes.SUSPECT], _BY_VERDICT[codes.FAIL] = SUSPECT, FAIL
_BY_VERDICT[codes.SUSPECT, codes.EVENT] = EVENT

# A kept reading of one channel. `series` is node × channels + channel.
POINT = np.dtype(
    [
        ("time", "i8"),
        ("value", "f8"),
        ("series", "i4"),
        ("expected", "f4"),
        ("score", "f4"),
        ("flag", "i1"),
        ("kind", "i1"),
    ],
    align=True,
)
# Rows `first` to `end` of a channel, cut into stretches of `width` that begin at `origin`.
WINDOW = np.dtype(
    [(name, "i8") for name in ("series", "channel", "first", "end", "origin", "width")]
)


def windows_of(**columns: Any) -> np.ndarray:
    """WINDOW records, from their fields."""
    windows = np.empty(len(columns["series"]), WINDOW)
    for name, column in columns.items():
        windows[name] = column
    return windows


def most_points(windows: np.ndarray, times: np.ndarray) -> np.ndarray:
    """How many points each window can give. No window may be empty."""
    first, last = (
        (times[row] - windows["origin"]) // windows["width"]
        for row in (windows["first"], windows["end"] - 1)
    )
    return np.minimum(windows["end"] - windows["first"], 3 * (last - first + 1))


def thin(verdicts: Verdicts, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The POINT records of some windows, and how many each window gave."""
    series = verdicts.series
    points = np.empty(most_points(windows, series.time).sum(), POINT)
    counts = np.zeros(len(windows), np.int64)
    _thin(windows, series.time, series.values, verdicts.cells, points, counts)
    return points[: counts.sum()], counts


def states_of(points: np.ndarray) -> np.ndarray:
    """The place in `STATES` of each POINT or VERDICT record."""
    return _BY_VERDICT[points["flag"], points["kind"]]


def planes_of(values: np.ndarray, cells: np.ndarray) -> tuple[np.ndarray, ...]:
    """By channel and row: the values, what was expected, and a mark of 8 × kind + state.

    `cells` are POINT or VERDICT records.
    """
    planes = tuple(np.empty(values.shape[::-1], t) for t in (np.float64, np.float32, np.uint8))
    _transpose(np.ascontiguousarray(values), cells, *planes)
    return planes


@embedded
def _state(verdict: Any) -> int:
    return _BY_VERDICT[verdict.flag, verdict.kind]


@compiled
def _transpose(
    values: np.ndarray, cells: Any, value: np.ndarray, expected: np.ndarray, marks: np.ndarray
) -> None:
    for row in range(len(values)):
        for channel in range(values.shape[1]):
            cell, value[channel, row] = cells[row, channel], values[row, channel]
            expected[channel, row] = clip(cell.expected, -LARGEST_SINGLE, LARGEST_SINGLE)
            marks[channel, row] = 8 * cell.kind + _state(cell)


@compiled
def _thin(
    windows: Any, times: np.ndarray, values: np.ndarray, cells: Any, out: Any, counts: np.ndarray
) -> None:
    """The earlier reading wins a tie, so thinning thinned parts is thinning the whole."""
    written = 0
    for number in range(len(windows)):
        window = windows[number]
        channel, row = window.channel, window.first
        while row < window.end:
            edge = times[row] + window.width - (times[row] - window.origin) % window.width
            low, high, worst, lowest, highest = -1, -1, -1, np.inf, -np.inf
            gravest, strangest = PASS, np.inf
            while row < window.end and times[row] < edge:
                value, verdict = values[row, channel], cells[row, channel]
                if value < lowest:
                    low, lowest = row, value
                if value > highest:
                    high, highest = row, value
                state = _state(verdict)
                if state > gravest or (state == gravest and verdict.score > strangest):
                    worst, gravest, strangest = row, state, verdict.score
                row += 1
            early, late, before = min(low, high, worst), max(low, high, worst), -1
            for kept in (early, low + high + worst - early - late, late):
                if kept > before:
                    point, verdict, before = out[written], cells[kept, channel], kept
                    point.series, point.time = window.series, times[kept]
                    point.value, point.expected = values[kept, channel], verdict.expected
                    point.score, point.flag, point.kind = verdict.score, verdict.flag, verdict.kind
                    written += 1
                    counts[number] += 1


@compiled
def tally(
    nodes: np.ndarray, columns: np.ndarray, cells: Any, by_time: np.ndarray, by_channel: np.ndarray
) -> None:
    """Count each row in its most telling state, and each value in its own."""
    for row in range(len(nodes)):
        node, telling = nodes[row], MISSING
        for channel in range(cells.shape[1]):
            state = _state(cells[row, channel])
            by_channel[node, channel, state] += 1
            telling = max(telling, state)
        by_time[node, columns[row], telling] += 1
