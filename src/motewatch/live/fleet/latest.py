"""When each node was last heard, and each sensor's last value and flag."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
from msgspec import json, msgpack

from motewatch.live.storage.database import Database

UNHEARD = np.iinfo(np.int64).min
LAST = np.dtype([("time", "<i8"), ("value", "<f8"), ("flag", "i1")])

_SAVE = """
INSERT OR REPLACE INTO latest SELECT 1, ifnull(max(id), 0),
    iif(?, 0, (SELECT ifnull(max(id), 0) FROM journal)), ? FROM verdicts
"""
_HEARD = "SELECT heard FROM journal WHERE id > ? AND heard NOT NULL ORDER BY id"
_SINCE = """
SELECT hour, channel, body FROM verdicts WHERE id > ?
UNION ALL SELECT hour, channel, body FROM pieces WHERE id IS NULL
"""


@dataclass
class Latest:
    """Times are microseconds if there is a `clock`, in UTC if `aware`, or else reading numbers.

    Attributes
    ----------
    heard
        Each node's last time, of a reading that may still wait for its verdict.
    last
        A LAST record for each node and channel. Its flag is 0 if there has been no value.
    """

    clock: bool = True
    aware: bool = False
    heard: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    last: np.ndarray = field(default_factory=lambda: np.empty((0, 0), LAST))

    @property
    def second(self) -> int:
        """The unit of times in SQL."""
        return 1_000_000 if self.clock else 1

    def grow(self, nodes: int, channels: int) -> None:
        height, width = self.last.shape
        if (height, width) != (nodes, channels):
            self.heard = np.append(self.heard, np.full(nodes - height, UNHEARD))
            self.last, known = np.zeros((nodes, channels), LAST), self.last
            self.last[:height, :width] = known

    def update(self, node: np.ndarray, channel: np.ndarray | int, new: np.ndarray) -> None:
        """Take LAST records, in order of arrival. The newest holds, of those not from the future.

        A time after `heard` is one that was not believed, or one from before a clock was set back.
        """
        heard, old = self.heard[node], self.last[node, channel]
        replaceable = (old["flag"] == 0) | (old["time"] <= new["time"]) | (old["time"] > heard)
        rows = np.flatnonzero(replaceable & (new["time"] <= heard))
        rows = rows[new["time"][rows].argsort(kind="stable")]
        self.last[node[rows], np.broadcast_to(channel, len(node))[rows]] = new[rows]

    def save(self, database: Database, checkpoint: bool) -> None:
        """After a `checkpoint` the journal's ids begin again."""
        arrays = self.heard.astype("<i8").tobytes(), self.last.tobytes()
        body = msgpack.encode([self.clock, self.aware, self.last.shape, *arrays])
        database.change(_SAVE, checkpoint, body)

    @classmethod
    def load(cls, database: Database, nodes: int, channels: int) -> "Latest | None":
        """What was last saved, brought up to date by the journal and the verdicts since."""
        if not (saved := database.rows("SELECT verdict, turn, body FROM latest").fetchone()):
            return None
        verdict, turn, body = saved
        clock, aware, shape, heard, last = msgpack.decode(body)
        arrays = np.frombuffer(heard, "<i8"), np.frombuffer(last, LAST).reshape(shape)
        latest = cls(clock, aware, *(array.copy() for array in arrays))
        latest.grow(nodes, channels)
        for (text,) in database.rows(_HEARD, turn):
            rows, times = json.decode(text)
            latest.heard[rows] = times
        pieces = defaultdict(list)
        for hour, channel, body in database.rows(_SINCE, verdict):
            pieces[hour, channel].append(json.decode(body))
        for (hour, channel), bodies in pieces.items():
            node, seconds, values, flags, *_ = zip(*chain.from_iterable(bodies), strict=False)
            new = np.empty(len(node), LAST)
            past_hour = np.rint(np.multiply(seconds, latest.second)).astype(np.int64)
            new["time"], new["value"], new["flag"] = hour * latest.second + past_hour, values, flags
            latest.update(np.array(node), channel, new)
        return latest


def names(database: Database, table: str) -> list[str]:
    """Of the `nodes` or the `channels`."""
    return [name for (name,) in database.rows(f"SELECT name FROM {table} ORDER BY id")]
