"""A stream that outlives its process: a checkpoint now and then, and the batches taken since."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from msgspec import msgpack

from motewatch.detect.model_file import model_from_bytes, model_to_bytes
from motewatch.detect.packing import unpack
from motewatch.live import limits
from motewatch.live.fleet.stored_notes import load_notes
from motewatch.live.payloads.notices import Notice
from motewatch.live.payloads.parser import Arrivals
from motewatch.live.storage import duplicates
from motewatch.live.storage.database import Database
from motewatch.live.storage.unfiled import Unfiled
from motewatch.live.stream.history import Past
from motewatch.live.stream.judged import Judged, as_one
from motewatch.live.stream.stream import Stream
from motewatch.live.stream.timing.pace import HOUR

# Between checkpoints: the least and the most batches, and the bytes of one that each may cost.
_LEAST, _MOST, _SHARE = 200, 2_000, 200
_SMALL, _SPAN = 50, 3 * HOUR  # readings of a batch that is merged, with those of so long a time
_TYPES = "<i4", "<i8", "<f8"  # of a batch's nodes, times and values
_RECEIPTS = 2 * limits.IN_FLIGHT
_DEFLATED = b"\x78"  # how zlib's output begins, and that of MessagePack for a part never does


class Entry(NamedTuple):
    """One batch, with the nodes and channels that it added. Format 1 has the first eight fields."""

    nodes: Sequence[str]
    channels: Sequence[str]
    clock: bool
    aware: bool | None
    arrival: int | None
    idle: int
    arrays: list[Any]
    carried: list[bytes]
    notices: Sequence[Notice] = ()
    receipts: list[tuple[int, bytes]] | None = None

    def batch(self) -> Arrivals:
        if self.receipts is None:  # format 1
            node, time, values = map(unpack, self.arrays, _TYPES)
        else:
            node, time, values = (
                np.frombuffer(*pair).copy() for pair in zip(self.arrays, _TYPES, strict=True)
            )
            values = values.reshape(len(time), len(values) // max(len(time), 1))
        return Arrivals(node, time, values, self.carried or [b""] * len(time), self.notices)

    def give(self, stream: Stream, batch: Arrivals) -> Judged:
        model, stream.aware = stream.model, self.aware
        if self.nodes or self.channels:
            stream.grow((*model.nodes, *self.nodes), (*model.channels, *self.channels), self.clock)
        if not len(batch.time):
            batch = batch._replace(values=np.empty((0, len(stream.model.channels))))
        return stream.take(batch, self.arrival, self.idle)


class Journal:
    """Notes among the database's changes what has been given to a stream."""

    def __init__(self, database: Database, stream: Stream) -> None:
        self._database, self.stream = database, stream
        self._stored: dict[str, Any] = {}
        self._batches, self._tickets, self._refits = 0, stream.tickets, stream.learner.refits
        self._due = _LEAST

    def add(self, entry: Entry) -> None:
        self._database.change("INSERT INTO journal (body) VALUES (?)", msgpack.encode(entry))
        self._database.unfiled.receipts += entry.receipts or []
        self._batches += 1

    def is_long(self) -> bool:
        """Whether a checkpoint is due. One always follows a refit, which a replay does not take."""
        stream = self.stream
        readings = max(100_000, 40 * len(stream.model.nodes))
        long = self._batches >= self._due or stream.tickets - self._tickets >= readings
        return long or stream.learner.refits != self._refits

    def checkpoint(self) -> None:
        """A slow feed has time to compress what it writes, and few messages to share the cost."""
        stream, store = self.stream, "INSERT OR REPLACE INTO parts VALUES (?, ?)"
        slow = stream.tickets - self._tickets < 10 * self._batches

        def encoded(data: Any) -> bytes:
            return zlib.compress(msgpack.encode(data)) if slow else msgpack.encode(data)

        self._database.change(store, "stream", body := encoded(stream.to_data()))
        self._due = min(max(len(body) // _SHARE, _LEAST), _MOST)
        parts: list[tuple[str, Any, Any]] = [
            ("model", stream.model, model_to_bytes),
            ("given", stream.given, model_to_bytes),
            ("past", stream.learner.past, lambda past: encoded(past.to_data())),
        ]
        for name, part, encode in parts:
            if part is not self._stored.get(name):
                self._database.change(store, name, encode(part))
                self._stored[name] = part
        self._file()
        self._database.change("DELETE FROM journal")
        self._batches, self._tickets, self._refits = 0, stream.tickets, stream.learner.refits

    def _file(self) -> None:
        database, unfiled, self._database.unfiled = (
            self._database,
            self._database.unfiled,
            Unfiled(),
        )
        rows = (
            (stamp, msgpack.encode(judged.to_data())) for stamp, judged in self._merged(unfiled)
        )
        database.change_each("INSERT INTO judged (stamp, body) VALUES (?, ?)", rows)
        database.insert_pairs("seen", unfiled.seen)
        database.change_each("INSERT OR REPLACE INTO receipts VALUES (?, ?)", unfiled.receipts)
        if unfiled.receipts:
            oldest = unfiled.receipts[-1][0] - _RECEIPTS
            database.change("DELETE FROM receipts WHERE number < ?", oldest)

    def _merged(self, unfiled: Unfiled) -> Iterator[tuple[int, Judged]]:
        """Small batches of nearly one time as one row, whose framing is larger than a reading."""
        width = len(self.stream.model.channels)
        for (_, small), batches in groupby(
            unfiled.judged, lambda one: (one[0] // _SPAN, len(one[1].cells) < _SMALL)
        ):
            stamps, pieces = zip(*batches, strict=True)
            yield from (
                [(stamps[-1], as_one(pieces, width))] if small else zip(stamps, pieces, strict=True)
            )


def recovered(database: Database) -> Stream | None:
    """The stream as it was at the last commit, if there was one. So is `database.unfiled`, then."""
    query = "SELECT name, body FROM parts WHERE name IN ('stream', 'model', 'given', 'past')"
    parts, name = dict(database.rows(query)), str(database.path)
    if "stream" not in parts:
        return None
    model = model_from_bytes(parts["model"], name)
    given = model_from_bytes(parts["given"], name) if "given" in parts else None
    stream, unfiled = Stream(model.settings, given), Unfiled()
    stream.noted.notes = load_notes(database)
    stream.restore(_decoded(parts["stream"]), model, Past.from_data(_decoded(parts["past"])))
    stream.wait = False
    for (body,) in database.rows("SELECT body FROM journal ORDER BY id"):
        entry = msgpack.decode(body, type=Entry)
        judged = entry.give(stream, batch := entry.batch())
        stream.changes(entry.idle)  # its alerts were committed with it
        if entry.receipts is not None:  # format 1 filed each batch at once
            unfiled.judged += [(stream.clock.age.time, judged)] * bool(len(judged.cells))
            unfiled.seen |= dict.fromkeys(duplicates.keys(batch))
            unfiled.receipts += entry.receipts
    stream.wait, database.unfiled = True, unfiled
    return stream


def packed(batch: Arrivals) -> tuple[list[bytes], list[bytes]]:
    """An entry's `arrays` and `carried`."""
    arrays = [np.asarray(*pair).tobytes() for pair in zip(batch[:3], _TYPES, strict=True)]
    return arrays, batch.carried * any(batch.carried)


def _decoded(part: bytes) -> Any:
    return msgpack.decode(zlib.decompress(part) if part.startswith(_DEFLATED) else part)
