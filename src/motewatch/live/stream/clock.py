"""The network's clock, which no one node's clock can move.

For readings in time order it holds nothing back for good, and never runs ahead of the next
reading, so their verdicts are those of a scan.
"""

from collections import deque
from typing import Any

import numpy as np

from motewatch.detect.engine import NEVER
from motewatch.detect.packing import pack, pack_series, unpack, unpack_series
from motewatch.detect.padding import joined, padded
from motewatch.detect.series import Series
from motewatch.tables.timing.times import EPOCH_YEARS

HOUR = 3_600_000_000
_WITNESSES = 8  # readings in a row, at the least, that make a leap true
UNSET = int(EPOCH_YEARS[0]) * 10**6  # a clock that says less has started from 1970
_YEAR = 24 * 366  # in leaps of an hour
_RESET = 100  # readings in a row, far behind their node's last, that show its clock was set back
_ARRAYS = ("heard", "said", "lag", "behind")


class NetworkClock:
    """The median of the times that the nodes heard lately have last stated.

    Attributes
    ----------
    heard, said
        The ticket and the time of each node's last reading.
    lag
        How far that reading was behind `front`, the latest time believed.
    behind
        How many of its readings in a row were far older than one before them.
    held
        Readings that leapt ahead of `front`, until the next ones show whether the network did.
    """

    def __init__(self) -> None:
        self.heard, self.said, self.lag, self.behind = (np.empty(0, np.int64) for _ in _ARRAYS)
        self.front = self.now = NEVER
        self.held = Series.empty(0)

    def grow(self, nodes: int) -> None:
        self.heard, self.said = (
            padded(array, (nodes,), NEVER) for array in (self.heard, self.said)
        )
        self.lag, self.behind = (padded(array, (nodes,)) for array in (self.lag, self.behind))

    @property
    def active(self) -> np.ndarray:
        """Whether each node is among those heard lately."""
        return self.heard > self.heard.max(initial=0) - self._window

    @property
    def _window(self) -> int:
        return 24 + 4 * int(np.count_nonzero(self.heard >= 0))

    def admit(self, series: Series, leap: int, arrival: int | None) -> tuple[Series, Series | None]:
        """The readings to judge now, and those found to be from the far future."""
        if not len(series.time):
            return series, None
        if self.front == NEVER:
            self.front = int(series.time[0])
        future = None
        fronts = self._fronts(series)
        if len(self.held.time) or (fronts[1:] - fronts[:-1]).max() > leap:
            series = joined([self.held, series], series.values.shape[1])
            believed, refuted, held = self._sift(series, leap, arrival)
            series, future, self.held = map(series.take, (believed, refuted, held))
            fronts = self._fronts(series)
        self._hear(series, fronts, leap)
        return series, future

    def release(self, leap: int, channels: int) -> tuple[Series, Series]:
        """As `admit`, when no more will come. Only a leap of over a year is then disbelieved."""
        held, self.held = joined([self.held], channels), Series.empty(0)
        far = held.time > self.front + _YEAR * leap
        believed = held.take(np.flatnonzero(~far))
        self._hear(believed, self._fronts(believed), leap)
        return believed, held.take(np.flatnonzero(far))

    def set_back(self, series: Series, before: np.ndarray, leap: int) -> int | None:
        """The first row that shows its node's clock to have been set back for good, if one does.

        `before` is the latest time that each row's node had stated. Later rows are not counted.
        """
        far = series.time + leap < before
        if not far.any():
            self.behind[series.node] = 0
            return None
        for row, (node, is_far) in enumerate(zip(series.node.tolist(), far.tolist(), strict=True)):
            self.behind[node] = (self.behind[node] + 1) * is_far
            if self.behind[node] == _RESET:
                self.behind[node] = 0
                return row
        return None

    def _fronts(self, series: Series) -> np.ndarray:
        return np.maximum.accumulate(np.concatenate([[self.front], series.time]))

    def _hear(self, series: Series, fronts: np.ndarray, leap: int) -> None:
        if not len(series.time):
            return
        self.heard[series.node], self.said[series.node] = series.ticket, series.time
        self.lag[series.node] = fronts[1:] - series.time
        times = np.sort(self.said[self.active])
        self.now, self.front = int(times[len(times) // 2]), int(fronts[-1])
        if self.front - leap > max(self.now, series.time[-1]):  # a wrong clock was believed
            self.front = self.now

    def _sift(self, series: Series, leap: int, arrival: int | None) -> list[np.ndarray]:
        """The rows believed, refuted and still held.

        A leap is refuted by a reading from where the clock was. It is true if it lands on the
        time of arrival or leaves an unset clock behind, if most nodes make it, or if nothing else
        is heard for long.
        """
        nodes, times, front = series.node.tolist(), series.time.tolist(), self.front
        active, window = int(np.count_nonzero(self.active)), self._window
        believed: list[int] = []
        refuted: list[int] = []
        held: list[int] = []
        witnesses: set[int] = set()
        rows = deque(range(len(times)))
        while rows:
            row = rows.popleft()
            time = times[row]
            if time <= front + leap:
                believed.append(row)
                if held and time >= front - leap:
                    refuted += held
                    held, witnesses = [], set()
                front = max(front, time)
                continue
            if not held:  # this batch's own readings may be the first of many nodes
                active = max(active, len({nodes[row] for row in believed[-4 * len(self.heard) :]}))
                window = max(window, 24 + 4 * active)
            held.append(row)
            witnesses.add(nodes[row])
            punctual = arrival is not None and abs(time - arrival) <= HOUR
            plain = punctual or front < UNSET <= time or len(witnesses) > max(active, 1)
            if plain or len(held) >= (_WITNESSES if 2 * len(witnesses) > active else window):
                front = min(times[row] for row in held)
                rows.extendleft(reversed(held))
                held, witnesses = [], set()
        return [np.array(chosen, np.int64) for chosen in (believed, refuted, held)]

    def to_data(self) -> dict[str, Any]:
        arrays = {name: pack(getattr(self, name)) for name in _ARRAYS}
        return arrays | {"front": self.front, "now": self.now, "held": pack_series(self.held)}

    def restore(self, data: dict[str, Any]) -> None:
        self.heard, self.said, self.lag, self.behind = (unpack(data[n], np.int64) for n in _ARRAYS)
        self.front, self.now, self.held = data["front"], data["now"], unpack_series(data["held"])
