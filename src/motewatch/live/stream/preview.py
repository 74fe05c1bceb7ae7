"""A reading's verdict at once, ahead of the stream, where no node has neighbours.

A stream's turn costs as much for one reading as for hundreds. So ordinary readings are judged here,
on a copy of its memory, and it takes them later, together, with the same verdicts.
"""

from collections.abc import Sequence
from typing import Any

from motewatch.detect.engine import END, NEVER
from motewatch.detect.single import Single
from motewatch.live.payloads.values import LEAST_UNMARKED
from motewatch.live.stream.judged import RowMaker
from motewatch.live.stream.stream import Stream
from motewatch.tables.marks import Marks

_AHEAD = 1_000  # readings, at the most


class Preview:
    """`given` counts the readings that have been judged here, and not yet by the stream."""

    def __init__(self, stream: Stream) -> None:
        self.model, self._stream = stream.model, stream
        self._single, self._row = Single(self.model), RowMaker(self.model, bool(stream.aware))
        self._marks, self._mark = Marks.following(self._single.cells)
        self._columns = list(range(len(self.model.channels)))
        self.given, self._room = 0, -1
        self._front = self._leap = self._skew = 0
        self._after, self._bursts = list[int](), list[int]()  # by node

    @staticmethod
    def suits(stream: Stream) -> bool:
        model = stream.model
        return bool(stream.tickets) and not (model.neighbours.size or model.settings.as_published)

    def reset(self) -> None:
        """After the stream has taken a batch."""
        self.given, self._room = 0, -1

    def judge(
        self, node: int, time: int, columns: list[int], values: Sequence[float], carried: bytes
    ) -> dict[str, Any] | None:
        """None if the reading is at all out of the ordinary, or the stream must catch up."""
        if self._room < 0:
            self._follow()
        if self.given >= self._room or node >= len(self._after) or columns != self._columns:
            return None
        front, single = self._front, self._single
        in_step = time > self._after[node] and front - self._skew <= time <= front + self._leap
        if not (in_step and min(values, default=0) > LEAST_UNMARKED and sum(values) * 0 == 0):
            return None
        self.given, self._front = self.given + 1, max(front, time)
        self._after[node] = time + self._bursts[node]
        single.time[0], single.values[0] = time, values
        single.judge(node)
        self._mark()
        return self._row(
            node, time, values, self._marks.rows.item(0), self._marks.flags[0].tolist(), carried
        )

    def _follow(self) -> None:
        stream, clock = self._stream, self._stream.clock
        self._single.memories[...] = stream.engine.state.alone
        self._front, self._leap, self._skew = clock.front, clock.pace.leap, clock.pace.skew
        self._bursts = stream.echoes.bursts.astype(int).tolist()
        nodes = zip(clock.said.tolist(), self._bursts, clock.skews.by.tolist(), strict=True)
        self._after = [
            END if skew or said == NEVER else said + burst for said, burst, skew in nodes
        ]
        until = _AHEAD if stream.given else stream.learner.milestone - stream.tickets - 1
        self._room = 0 if len(clock.held.time) else max(min(until, _AHEAD), 0)
