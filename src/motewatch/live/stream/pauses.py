"""Each node's longest pause on each of its last days, which a thinned history no longer shows."""

from typing import Any

import numpy as np

from motewatch.detect.engine import NEVER
from motewatch.detect.packing import pack, unpack
from motewatch.detect.padding import padded
from motewatch.detect.readings.series import Series
from motewatch.incidents.runs import PATIENCE

_DAYS, _ENOUGH = 14, 3  # that are remembered, and from which they tell anything
_OFTEN = 0.7  # the share of days on which a pause must come to be usual
_MARGIN = 6  # such pauses that make a silence
_ARRAYS = ("last", "days", "longest")


class Pauses:
    """`last` is each node's last time. `days` says which day each of its `longest` is of."""

    def __init__(self) -> None:
        self.last = np.empty(0, np.int64)
        self.days, self.longest = np.empty((2, 0, _DAYS), np.int64)

    def grow(self, nodes: int) -> None:
        self.last, self.days = (
            padded(self.last, (nodes,), NEVER),
            padded(self.days, (nodes, _DAYS), NEVER),
        )
        self.longest = padded(self.longest, (nodes, _DAYS))

    def note(self, series: Series, day: float) -> None:
        node, time = series.sorted()[:2]
        before = np.where(np.diff(node, prepend=-1) != 0, self.last[node], np.roll(time, 1))
        self.last[node] = time
        node, time, before = (column[before != NEVER] for column in (node, time, before))
        days, old = time // int(day), self.days.copy()
        self.days[node, days % _DAYS] = days
        self.longest[self.days != old] = 0
        kept = self.days[node, days % _DAYS] == days
        np.maximum.at(self.longest, (node[kept], days[kept] % _DAYS), (time - before)[kept])

    def silences(self, learnt: np.ndarray, intervals: np.ndarray) -> np.ndarray:
        """In place of those `learnt`, for the nodes that have been heard for long enough."""
        known = (self.days != NEVER).sum(axis=1)
        ranked = np.sort(np.where(self.days != NEVER, self.longest, -1), axis=1)
        usual = ranked[np.arange(len(known)), -np.ceil(_OFTEN * known).astype(int)]
        return np.where(
            (known > _ENOUGH) & np.isfinite(learnt),
            np.maximum(PATIENCE * intervals, _MARGIN * usual),
            learnt,
        )

    def to_data(self) -> list[Any]:
        return [pack(getattr(self, name)) for name in _ARRAYS]

    def restore(self, data: list[Any]) -> None:
        self.last, self.days, self.longest = (unpack(one, np.int64) for one in data)
