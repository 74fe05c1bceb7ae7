"""The network's clock, which no one node's clock can move, and which readings keep step with it.

Readings in time order all do. None is then held back for good, and the clock never runs ahead of
the next, so their verdicts are those of a scan.
"""

from collections import deque
from typing import Any, NamedTuple

import numpy as np

from motewatch.detect.engine import NEVER
from motewatch.detect.packing import pack, pack_series, unpack, unpack_series
from motewatch.detect.padding import joined, padded
from motewatch.detect.readings.series import Series
from motewatch.live.stream.timing.pace import HOUR, Age, Pace
from motewatch.live.stream.timing.skews import Skews
from motewatch.numerics.jit import compiled
from motewatch.tables.timing.autumn import after_first_pass, is_autumn_night
from motewatch.tables.timing.times import EPOCH_YEARS

UNSET = int(EPOCH_YEARS[0]) * 10**6  # a clock that says less has started from 1970
_WITNESSES = 8  # readings in a row, at the least, that make a leap true
_YEAR = 24 * 366  # in leaps of an hour
_RESET = 100  # readings in a row, far behind their node's last, that show its clock was set back
_TURN = HOUR // 3  # the least step back, within one hour of an autumn night, that repeats the hour
_ARRAYS = {"heard": NEVER, "said": NEVER, "alive": NEVER, "folded": NEVER, "lag": 0, "behind": 0}


class Restart(NamedTuple):
    """A node whose past no longer leads up to its readings, after so many of those in step.

    From then on its clock is `skew` ahead of the network's, which says `time`.
    """

    after: int
    node: int
    skew: int
    time: int


class Placed(NamedTuple):
    """Readings in step with the network, and the others: late, ahead, or from a wrong clock."""

    in_step: Series
    apart: Series | None = None
    restarts: tuple[Restart, ...] = ()


class NetworkClock:
    """The median of the times that the nodes heard lately have last stated.

    Attributes
    ----------
    front
        The latest time believed.
    heard, alive, lag
        Of each node's last reading: its ticket, the front at the time, and how far it was behind.
    said
        The latest time that each node has stated and that is believed of it.
    behind
        How many of its readings in a row were far older than that.
    held
        Readings that leapt ahead of the front, until the next ones show whether the network did.
    folded, written
        The hour that each node has repeated in autumn; and by ticket, the stated time of each
        reading that was moved to follow the first pass.
    """

    def __init__(self) -> None:
        arrays = (np.empty(0, np.int64) for _ in _ARRAYS)
        self.heard, self.said, self.alive, self.folded, self.lag, self.behind = arrays
        self.front = self.now = NEVER
        self.held, self.written = Series.empty(0), dict[int, int]()
        self.skews, self.age, self.pace = Skews(), Age(), Pace.of(0, True, True)
        self.late = self.future = self._unanswered = 0
        self._in_step: list[int] = []
        self._apart: list[int] = []
        self._restarts: list[Restart] = []

    def grow(self, nodes: int) -> None:
        for name, blank in _ARRAYS.items():
            setattr(self, name, padded(getattr(self, name), (nodes,), blank))
        self.skews.grow(nodes)

    @property
    def active(self) -> np.ndarray:
        """Whether each node is among those heard lately."""
        return self.heard > self.heard.max(initial=0) - self._window

    @property
    def _window(self) -> int:
        return 24 + 4 * int(np.count_nonzero(self.heard >= 0))

    def own_times(self, idle: int) -> np.ndarray:
        """The time now by each node's clock."""
        return np.where(self.said == NEVER, 0, self.said - self.alive) + (self.now + idle)

    def admit(self, series: Series, arrival: int | None) -> Placed:
        """Place these readings, and any held ones that they settle."""
        if not len(series.time):
            return Placed(series)
        if self.front == NEVER:
            self.front = int(series.time[0])
        if len(self.held.time) or not self._hear_all(series):
            return self._place(joined([self.held, series], series.values.shape[1]), arrival, False)
        return Placed(series)

    def release(self, channels: int) -> Placed:
        """As `admit`, when no more will come. Only a leap of over a year is then disbelieved."""
        return self._place(joined([self.held], channels), None, True)

    def _hear_all(self, series: Series) -> bool:
        """The usual case, at once: or else say that some reading is out of step, and do nothing."""
        node, time, front, said = series.node, series.time, self.front, self.said.copy()
        limits = self.pace.leap, self.pace.skew
        if not _keep_step(node, time, front, said, self.skews.by, *limits):
            return False
        fronts = np.maximum.accumulate(np.maximum(time, front))
        self.heard[node], self.alive[node], self.lag[node] = series.ticket, fronts, fronts - time
        self.behind[node] = self.skews.streak[node] = self._unanswered = 0
        self.said, self.front = said, int(fronts[-1])
        self._settle(front, time)
        return True

    def _place(self, series: Series, arrival: int | None, last: bool) -> Placed:
        """One by one. A leap is refuted by a reading from where the clock was.

        It is true if it lands on the time of arrival or leaves an unset clock behind, if most nodes
        make it, or if nothing else is heard for long.
        """
        series, before, leap = series._replace(time=series.time.copy()), self.front, self.pace.leap
        readings = list(
            zip(*(c.tolist() for c in (series.node, series.time, series.ticket)), strict=True)
        )
        self._in_step, self._apart, self._restarts = [], [], []
        rows, held, witnesses, active = deque(range(len(readings))), list[int](), set[int](), 0
        while rows:
            node, time, ticket = readings[row := rows.popleft()]
            if self.skews.by[node] and not self._rejoins(node, time):
                self._apart.append(row)
                self.heard[node], self.alive[node], self.said[node] = ticket, self.front, time
            elif time <= self.front + leap * (_YEAR if last else 1):
                if held and time >= self.front - leap:
                    self._refute(readings, held)
                    held, witnesses = [], set()
                series.time[row] = self._hear(row, node, time, ticket)
            else:
                active = active if held else int(np.count_nonzero(self._in_time()))
                held.append(row)
                witnesses.add(node)
                punctual = arrival is not None and abs(time - arrival) <= HOUR
                plain = punctual or self.front < UNSET <= time or len(witnesses) > max(active, 1)
                enough = _WITNESSES if 2 * len(witnesses) > active else 24 + 4 * active
                if not last and (plain or len(held) >= enough):
                    self.front = min(readings[row][1] for row in held)
                    rows.extendleft(reversed(held))
                    held, witnesses = [], set()
        self._refute(readings, held * last)
        chosen = self._in_step, self._apart, held * (not last)
        in_step, apart, self.held = (series.take(np.array(rows, np.int64)) for rows in chosen)
        self._settle(before, in_step.time)
        return Placed(in_step, apart if len(apart.time) else None, tuple(self._restarts))

    def _hear(self, row: int, node: int, time: int, ticket: int) -> int:
        """A reading that is not ahead. Returns the time by which the engine is to take it."""
        said = int(self.said[node])
        if time < said and self._repeats_hour(node, time, said):
            self.written[ticket], time = time, max(int(after_first_pass(np.array(time))), said)
        self.behind[node] = (self.behind[node] + 1) * (time + self.pace.leap < said)
        if self.behind[node] == _RESET:
            self._restart(node)
        if time < self.said[node]:
            self._apart.append(row)
            self.late += 1
        else:
            self._in_step.append(row)
            self.said[node], self.front, self._unanswered = time, max(self.front, time), 0
        self._audit(node, time, ticket)
        return time

    def _refute(self, readings: list[tuple[int, int, int]], rows: list[int]) -> None:
        self._apart += rows
        self.future += len(rows)
        for node, time, ticket in (readings[row] for row in rows):
            if not self.skews.by[node]:
                self._audit(node, time, ticket)

    def _repeats_hour(self, node: int, time: int, said: int) -> bool:
        hour = time // HOUR
        if (
            self.pace.local
            and said // HOUR == hour
            and said - time >= _TURN
            and is_autumn_night(time)
        ):
            self.folded[node] = hour
        return bool(self.folded[node] == hour == said // HOUR)

    def _audit(self, node: int, time: int, ticket: int) -> None:
        """If a node keeps a steady distance from the front, the side with fewer nodes is wrong."""
        lag, skew = self.front - time, self.pace.skew
        self.heard[node], self.alive[node], self.lag[node] = ticket, self.front, lag
        if not self.skews.is_steady(node, time, lag, self.pace):
            return
        voters = self._in_time()
        alike = voters & (np.abs(self.lag - lag) <= skew)
        if np.count_nonzero(alike) <= np.count_nonzero(voters & (np.abs(self.lag) <= skew)):
            self._condemn(node, time)
            return
        self.front, self.alive = time, np.minimum(self.alive, time)
        self.lag[voters] -= lag
        self.skews.streak[:] = 0
        for other in np.flatnonzero(voters & (self.said > time + skew)).tolist():
            if alike[other]:
                self._restart(other)
            else:
                self._condemn(other, int(self.said[other]))

    def _in_time(self) -> np.ndarray:
        return self.active & (self.skews.by == 0)

    def _condemn(self, node: int, time: int) -> None:
        self._restart(node, time - self.front)
        self.said[node] = time

    def _rejoins(self, node: int, time: int) -> bool:
        """Whether a wrong clock has been set, or has long been the only one heard."""
        self._unanswered += 1
        alone = time - self.skews.by[node] > self.front + self.pace.leap
        if alone and self._unanswered > self._window:
            self.front, self.alive = time, np.minimum(self.alive, time)
        if abs(time - self.front) > self.pace.skew:
            return False
        self._restart(node)
        return True

    def _restart(self, node: int, skew: int = 0) -> None:
        self._restarts.append(Restart(len(self._in_step), node, skew, self.front))
        self.skews.by[node] = skew
        self.said[node], self.behind[node], self.skews.streak[node] = NEVER, 0, 0

    def _settle(self, before: int, times: np.ndarray) -> None:
        """Move `now` on, after readings in step at these times. `before` was the front."""
        said = np.sort(self.said[self._in_time() & (self.said != NEVER)])
        if not (len(times) and len(said)):
            return
        self.now = int(said[len(said) // 2])
        if self.front - self.pace.leap > max(self.now, times[-1]):  # a wrong clock was believed
            self.front, self.alive = self.now, np.minimum(self.alive, self.now)
        if self.pace.dated:
            steps = np.diff(np.maximum.accumulate(np.append(before, times)))
            self.age.advance(
                self.now, int(np.minimum(steps, self.pace.step).sum()) + self.pace.step
            )

    def to_data(self) -> dict[str, Any]:
        return {name: pack(getattr(self, name)) for name in _ARRAYS} | {
            "front": self.front,
            "now": self.now,
            "held": pack_series(self.held),
            "written": self.written,
            "unanswered": self._unanswered,
            "skews": self.skews.to_data(),
            "age": self.age.to_data(),
        }

    def restore(self, data: dict[str, Any], latest: np.ndarray) -> None:
        """`latest` are the engine's, for a state in format 1."""
        for name in _ARRAYS.keys() & data.keys():
            setattr(self, name, unpack(data[name], np.int64))
        self.front, self.now, self.held = data["front"], data["now"], unpack_series(data["held"])
        if "alive" in data:
            self.written, self._unanswered = data["written"], data["unanswered"]
            self.skews.restore(data["skews"])
            self.age = Age(*data["age"])
        else:
            self.alive, self.said = self.said + self.lag, latest.copy()


@compiled
def _keep_step(
    node: np.ndarray,
    time: np.ndarray,
    front: int,
    said: np.ndarray,
    skews: np.ndarray,
    leap: int,
    skew: int,
) -> bool:
    """Whether all the readings are near the front and in order. It moves `said` on as it looks."""
    for row in range(len(node)):
        near = front - skew <= time[row] <= front + leap
        if not near or time[row] < said[node[row]] or skews[node[row]]:
            return False
        said[node[row]], front = time[row], max(front, time[row])
    return True
