"""A stream that outlives its process: a checkpoint now and then, and the batches taken since."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import msgpack

from motewatch.detect.model_file import model_from_bytes, model_to_bytes
from motewatch.detect.packing import pack, unpack
from motewatch.live.payloads.parser import Arrivals
from motewatch.live.storage.database import Database
from motewatch.live.stream.history import Past
from motewatch.live.stream.judged import Judged
from motewatch.live.stream.stream import Stream

_BATCHES = 200  # between checkpoints, at the most


class Journal:
    """Notes among the database's changes whatever it gives to a stream."""

    def __init__(self, database: Database, stream: Stream) -> None:
        self._database, self.stream = database, stream
        self._stored: dict[str, Any] = {}
        self._batches, self._tickets, self._refits = 0, stream.tickets, stream.learner.refits

    def take(
        self,
        batch: Arrivals,
        names: tuple[Sequence[str], Sequence[str], bool],
        arrival: int | None,
        idle: int,
    ) -> Judged:
        """As `Stream.grow` with `names`, then `Stream.take`."""
        stream, (nodes, channels, clock) = self.stream, names
        height, width = stream.model.profiles.shape
        arrays = [pack(array) for array in batch[:3]]
        entry = nodes[height:], channels[width:], clock, stream.aware, arrival, idle
        body = msgpack.encode([*entry, arrays, batch.carried if any(batch.carried) else []])
        self._database.change("INSERT INTO journal (body) VALUES (?)", body)
        self._batches += 1
        stream.grow(*names)
        return stream.take(batch, arrival, idle)

    def is_long(self) -> bool:
        """Whether a checkpoint is due. One always follows a refit, which a replay does not take."""
        stream = self.stream
        readings = max(100_000, 40 * len(stream.model.nodes))
        long = self._batches >= _BATCHES or stream.tickets - self._tickets >= readings
        return long or stream.learner.refits != self._refits

    def checkpoint(self) -> None:
        stream, store = self.stream, "INSERT OR REPLACE INTO parts VALUES (?, ?)"
        self._database.change(store, "stream", msgpack.encode(stream.to_data()))
        parts: list[tuple[str, Any, Any]] = [
            ("model", stream.model, model_to_bytes),
            ("given", stream.given, model_to_bytes),
            ("past", stream.learner.past, lambda past: msgpack.encode(past.to_data())),
        ]
        for name, part, encode in parts:
            if part is not self._stored.get(name):
                self._database.change(store, name, encode(part))
                self._stored[name] = part
        self._database.change("DELETE FROM journal")
        self._batches, self._tickets, self._refits = 0, stream.tickets, stream.learner.refits


def recovered(database: Database) -> Stream | None:
    """The stream as it was at the last commit, if there was one."""
    parts, name = dict(database.rows("SELECT name, body FROM parts")), str(database.path)
    if "stream" not in parts:
        return None
    model = model_from_bytes(parts["model"], name)
    given = model_from_bytes(parts["given"], name) if "given" in parts else None
    stream = Stream(model.settings, given)
    stream.restore(
        msgpack.decode(parts["stream"]), model, Past.from_data(msgpack.decode(parts["past"]))
    )
    stream.wait = None
    for (body,) in database.rows("SELECT body FROM journal ORDER BY id"):
        nodes, channels, clock, stream.aware, arrival, idle, arrays, carried = msgpack.decode(body)
        stream.grow((*stream.model.nodes, *nodes), (*stream.model.channels, *channels), clock)
        node, time, values = map(unpack, arrays, (np.int32, np.int64, np.float64))
        stream.take(Arrivals(node, time, values, carried or [b""] * len(time)), arrival, idle)
        stream.changes(idle)  # its verdicts and alerts were committed with it
    return stream
