"""The bounded history that refits learn from, and what of it they must not learn."""

from typing import Any, NamedTuple

import numpy as np

from motewatch.detect.packing import pack, pack_series, unpack, unpack_series
from motewatch.detect.padding import joined, padded
from motewatch.detect.readings.series import Series
from motewatch.detect.statistics import median
from motewatch.incidents.runs import PATIENCE
from motewatch.numerics.spreading import phase_of

DAYS = 365  # so that it has every season
_VALUES = 1_200_000  # in the whole history, unless the nodes are too many for `_LEAST` each
_LEAST, _MOST = 80, 4_096  # readings of a node
_LATEST = 0.25  # times the budget again, for the last readings with no gap
_BLOCK = 4  # consecutive readings, at the least


class Past(NamedTuple):
    """Readings, and which of their values a model that knew enough called faulty."""

    series: Series
    doubted: np.ndarray

    def take(self, rows: np.ndarray) -> "Past":
        return Past(self.series.take(rows), self.doubted[rows])

    def to_data(self) -> list[Any]:
        return [pack_series(self.series), pack(self.doubted)]

    @classmethod
    def from_data(cls, data: list[Any]) -> "Past":
        return cls(unpack_series(data[0]), unpack(data[1], bool))


def budget(nodes: int, channels: int) -> int:
    """The readings kept of each node."""
    return min(max(_VALUES // max(nodes * channels, 1), _LEAST), _MOST)


def gathered(pieces: list[Past], channels: int) -> Past:
    series = joined([piece.series for piece in pieces], channels)
    doubted = [padded(piece.doubted, (len(piece.doubted), channels)) for piece in pieces]
    return Past(series, np.concatenate([np.empty((0, channels), bool), *doubted]))


def compacted(past: Past, ages: np.ndarray, intervals: np.ndarray, day: float) -> Past:
    """In order of node and time, and thinned to the budget.

    `ages` is the time for which each node has reported. What is kept is blocks of time that are
    spread evenly over its last `DAYS`, and that all nodes share so that they can be compared.
    """
    past = past.take(past.series.order())
    node, time, values, _ = past.series
    most = budget(len(ages), values.shape[1])
    ends = past.series.starts(len(ages))[1:][node]
    shares = np.where(intervals > 0, most * intervals / np.clip(ages, 1, DAYS * day), 1)
    usual = max(_BLOCK, most // 64) * median(intervals[intervals > 0])
    block = 1 << int(usual).bit_length()  # a power of two, so that it seldom changes
    phase = phase_of(time // block)
    after = ends - np.arange(len(node))
    recent = (_ages(past.series, ends, day) < DAYS * day) | (after <= 4 * _LEAST)
    past = past.take(np.flatnonzero(recent & (phase < shares[node]) | (after <= _LATEST * most)))
    ends = past.series.starts(len(ages))[1:][past.series.node]
    return past.take(np.flatnonzero(ends - np.arange(len(ends)) <= (1 + _LATEST) * most))


def _ages(series: Series, ends: np.ndarray, day: float) -> np.ndarray:
    """How long before its node's last each sorted reading came. A jump counts for a day at most."""
    came = np.lexsort((series.ticket, series.node)) if _is_shuffled(series) else slice(None)
    passed = np.minimum(np.abs(np.diff(series.time[came], prepend=0)), int(day)).cumsum()
    ages = np.empty(len(passed), np.int64)
    ages[came] = passed[ends - 1] - passed
    return ages


def _is_shuffled(series: Series) -> bool:
    return bool(((np.diff(series.ticket) < 0) & (np.diff(series.node) == 0)).any())


def lessons(past: Past, day: float) -> Series:
    """A compacted history, less the faults that are still going on or that lasted over a day.

    Short faults that have ended stay, as they do in a log: learning sees past them, and whatever
    happens most days is thereby found to be no fault.
    """
    values = past.series.values.copy()
    for channel, rows, lengths, going_on in _stretches(past):
        values[rows[going_on | (lengths > day)], channel] = np.nan
    return past.series._replace(values=values)


def _stretches(past: Past) -> list[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
    """Each channel's doubted rows, how long their stretch has lasted, and whether it goes on."""
    node, time = past.series.node, past.series.time
    found = []
    for channel in np.flatnonzero(past.doubted.any(axis=0)).tolist():
        rows = np.flatnonzero(past.doubted[:, channel])
        begins = np.append(True, (np.diff(rows) > PATIENCE) | (np.diff(node[rows]) != 0))
        first, last = rows[begins], rows[np.roll(begins, -1)]
        going_on = node.searchsorted(node[last], side="right") - last <= PATIENCE
        stretch = begins.cumsum() - 1
        found.append((channel, rows, (time[last] - time[first])[stretch], going_on[stretch]))
    return found
