"""Telling a wrong clock from a backlog: it keeps its distance from the network's as both run on."""

from typing import Any

import numpy as np

from motewatch.detect.packing import pack, unpack
from motewatch.detect.padding import padded
from motewatch.live.stream.timing.pace import Pace

_STREAK = 6  # readings in a row, far from the front, from which a clock may be called wrong
_ARRAYS = ("by", "streak", "first_time", "first_lag")


class Skews:
    """`by` is how far each node's clock is ahead, if it has been found wrong, and else 0.

    `streak` counts its readings in a row that were far from the front, since `first_time`.
    """

    def __init__(self) -> None:
        arrays = (np.empty(0, np.int64) for _ in _ARRAYS)
        self.by, self.streak, self.first_time, self.first_lag = arrays

    def grow(self, nodes: int) -> None:
        for name in _ARRAYS:
            setattr(self, name, padded(getattr(self, name), (nodes,)))

    def is_steady(self, node: int, time: int, lag: int, pace: Pace) -> bool:
        """Take in a reading that is `lag` behind the front."""
        if abs(lag) <= pace.skew:
            self.streak[node] = 0
            return False
        change = abs(lag - int(self.first_lag[node]))
        if not self.streak[node] or change > min(pace.leap, abs(lag)):
            self.streak[node], self.first_time[node], self.first_lag[node] = 1, time, lag
            return False
        self.streak[node] = streak = int(self.streak[node]) + 1
        passed = time - int(self.first_time[node])
        # A logger may date a mean by the start of its interval, or send it an interval late.
        return streak >= _STREAK and 4 * change < passed < abs(lag) * (streak - 1) / 2

    def to_data(self) -> dict[str, Any]:
        return {name: pack(getattr(self, name)) for name in _ARRAYS}

    def restore(self, data: dict[str, Any]) -> None:
        for name in _ARRAYS:
            setattr(self, name, unpack(data[name], np.int64))
