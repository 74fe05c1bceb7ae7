"""Habits: what a channel does day after day is no fault, however large."""

import numpy as np

from motewatch.network.tails import differences, quantiles

DAY = 86_400_000_000  # microseconds
READINGS_A_DAY = 2000  # taken for a day where a log has no clock
_SLOTS = 6  # parts of a day


class Days:
    """Sorted times, cut into days and parts of days.

    A history of few days, or of few readings a day, is cut evenly instead.

    Attributes
    ----------
    starts
        The index at which each day starts.
    """

    def __init__(self, times: np.ndarray, clock: bool) -> None:
        since = times - times[0] if clock else np.arange(len(times))
        slots = since // (DAY // _SLOTS if clock else READINGS_A_DAY // _SLOTS)
        self._cells = np.append(0, np.flatnonzero(differences(slots)))
        day, self._slot = np.divmod(slots[self._cells], _SLOTS)
        new_day = differences(day) > 0
        self._day, self.starts = new_day.cumsum(), np.append(0, self._cells[new_day])
        parts = max(min(max(len(self.starts), 3), len(times) // 8), 1)
        self._real = clock and parts == len(self.starts)
        if parts != len(self.starts):
            self.starts = np.arange(parts) * len(times) // parts

    def often(self, sizes: np.ndarray, share: float = 0.7) -> float:
        """The size reached on this share of the days."""
        return quantiles(np.maximum.reduceat(sizes, self.starts), 1 - share)[0]

    def habitual(self, sizes: np.ndarray) -> float:
        """The size reached nearly every day, or at the same hours on two days in three.

        Faults may well come on most days, but they keep no hours.
        """
        if not self._real:
            return self.often(sizes)
        table = np.full((_SLOTS, len(self.starts)), np.nan)
        table[self._slot, self._day] = np.maximum.reduceat(sizes, self._cells)
        seen = np.bincount(self._slot, minlength=_SLOTS)
        table.sort()
        by_slot = table[np.arange(_SLOTS), np.maximum(seen - 1, 0) // 3]
        return float(by_slot.max(where=seen >= 3, initial=self.often(sizes, 0.97)))
