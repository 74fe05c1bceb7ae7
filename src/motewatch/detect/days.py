"""Habits: what a channel does day after day is no fault, however large."""

from typing import NamedTuple

import numpy as np

from motewatch.detect.statistics import extremes, quantile, ranked
from motewatch.numerics.jit import compiled

DAY = 86_400_000_000  # microseconds
READINGS_A_DAY = 2000  # taken for a day where a log has no clock
_TWELFTHS = 12
_SLOTS = 6  # parts of a day


class Days(NamedTuple):
    """Sorted times, cut into days and parts of days.

    Attributes
    ----------
    starts, parts
        The index at which each day, or each part of one, starts; and where the last one ends.
    slots
        Which part of its day each is. There are none where the days are not those of a clock.
    """

    starts: np.ndarray
    parts: np.ndarray
    slots: np.ndarray


@compiled
def days_of(times: np.ndarray, clock: bool) -> Days:
    """A history of few days, or of few readings a day, is cut evenly instead."""
    count, length = len(times), DAY // _SLOTS if clock else READINGS_A_DAY // _SLOTS
    starts, parts = np.empty(count + 2, np.int64), np.empty(count + 1, np.int64)
    slots, days, found, today, edge = np.empty(count, np.int64), 0, 0, -1, 0
    for i in range(count):
        since = times[i] - times[0] if clock else i
        if since >= edge:
            day, slots[found] = divmod(since // length, _SLOTS)
            starts[days] = parts[found] = i
            days, found = days + (day != today), found + 1
            today, edge = day, (since // length + 1) * length
    starts[days] = parts[found] = count
    cuts = max(min(max(days, 3), count // 8), 1)
    for day in range(cuts + 1 if cuts != days else 0):
        starts[day] = day * count // cuts
    return Days(starts[: cuts + 1], parts[: found + 1], slots[: found * (clock and cuts == days)])


@compiled
def _maxima(sizes: np.ndarray, starts: np.ndarray) -> np.ndarray:
    maxima = np.empty(len(starts) - 1)
    for i in range(len(maxima)):
        maxima[i] = extremes(sizes[starts[i] : starts[i + 1]])[1]
    return maxima


@compiled
def often(days: Days, sizes: np.ndarray) -> float:
    """The size reached on seven days in ten."""
    return quantile(_maxima(sizes, days.starts), 1 - 0.7)


@compiled
def recurring(sizes: np.ndarray) -> float:
    """The size reached in five twelfths of a history. A drift or two do not spread so far."""
    starts = np.empty(_TWELFTHS + 1, np.int64)
    for part in range(len(starts)):
        starts[part] = part * len(sizes) // _TWELFTHS
    return ranked(_maxima(sizes, starts), _TWELFTHS - 5)


@compiled
def habitual(days: Days, sizes: np.ndarray) -> float:
    """The size reached nearly every day, or at the same hours on two days in three.

    Faults may well come on most days, but they keep no hours.
    """
    if not len(days.slots):
        return often(days, sizes)
    size, by_part = quantile(_maxima(sizes, days.starts), 1 - 0.97), _maxima(sizes, days.parts)
    alike = np.empty(len(by_part))
    for slot in range(_SLOTS):
        seen = 0
        for part in range(len(by_part)):
            alike[seen] = by_part[part]
            seen += days.slots[part] == slot
        if seen >= 3:
            size = max(size, ranked(alike[:seen], (seen - 1) // 3))
    return size
