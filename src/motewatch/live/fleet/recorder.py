"""Writing what `status` and the SQL views read. See schema.py."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from msgspec import Raw, json, msgpack

from motewatch.live.fleet.latest import LAST, Latest, names
from motewatch.live.fleet.schema import HOUR
from motewatch.live.storage.database import Database
from motewatch.live.stream.judged import Judged
from motewatch.live.stream.stream import Stream

Piece = tuple[int, int, bytes]  # the hour, channel and body of a row of `verdicts`

_SMALL = 50  # readings of a turn, up to which they travel in the journal
_AT_ONCE = 500_000  # values of an old state's history in one commit
_UNSAVED = 5_000  # readings in `verdicts` from which `latest` is saved again: `status` reads them
_IN_JOURNAL = (
    "UPDATE journal SET stamp = ?, heard = ?, verdicts = ? WHERE id = (SELECT max(id) FROM journal)"
)


class Recorder:
    """Notes among the database's changes what a stream has heard and judged."""

    def __init__(self, database: Database, stream: Stream) -> None:
        self._database, self._stream, self._unsaved = database, stream, 0
        shape = (len(names(database, table)) for table in ("nodes", "channels"))
        # Until there are readings, the model may be exchanged for one with other names.
        saved = Latest.load(database, *shape) if stream.tickets else None
        self.latest = saved or Latest()
        if not saved:
            self._record_history()

    def add(self, judged: Judged, stamp: int, journaled: bool) -> None:
        """`journaled` says that this turn has written a row of the journal."""
        latest, meaning = self.latest, (self.latest.clock, self.latest.aware)
        self._store_names()
        nodes = _hear(latest, self._stream)
        pieces = _take(latest, judged)
        small = journaled and len(judged.cells) <= _SMALL
        if not small:
            self._store(pieces, stamp)
            self._unsaved += len(judged.cells)
        if journaled and (len(nodes) or pieces):
            carried = [(hour, channel, Raw(body)) for hour, channel, body in pieces * small]
            heard = nodes.tolist(), latest.heard[nodes].tolist()
            self._database.change(
                _IN_JOURNAL, stamp, *(json.encode(v).decode() for v in (heard, carried))
            )
        much = self._unsaved >= max(_UNSAVED, len(latest.heard))
        if much or meaning != (latest.clock, latest.aware):
            self.save(checkpoint=False)

    def save(self, checkpoint: bool = True) -> None:
        """At the latest, with each checkpoint."""
        self.latest.save(self._database, checkpoint)
        self._unsaved = 0

    def expire(self, stamp: int) -> None:
        """Delete the verdicts up to that stamp. The last row stays, so that ids never repeat."""
        self._database.change(
            "DELETE FROM verdicts WHERE id < ifnull("
            "(SELECT id FROM verdicts WHERE stamp > ? ORDER BY id LIMIT 1), "
            "(SELECT max(id) FROM verdicts))",
            stamp,
        )

    def _store(self, pieces: list[Piece], stamp: int) -> None:
        rows = ((stamp, hour, channel, body.decode()) for hour, channel, body in pieces)
        self._database.change_each("INSERT INTO verdicts VALUES (NULL, ?, ?, ?, ?)", rows)

    def _store_names(self) -> None:
        model, (nodes, channels) = self._stream.model, self.latest.last.shape
        store = "INSERT INTO {} VALUES (?, ?)".format
        self._database.change_each(store("nodes"), enumerate(model.nodes[nodes:], nodes))
        self._database.change_each(
            store("channels"), enumerate(model.channels[channels:], channels)
        )

    def _record_history(self) -> None:
        """Of a new state, or one that was in format 1. Until `latest` is saved, it begins again."""
        database, size = self._database, 0
        for table in "verdicts", "nodes", "channels":
            database.change(f"DELETE FROM {table}")
        self._store_names()
        _hear(self.latest, self._stream)
        for stamp, judged in _history(database):
            self._store(_take(self.latest, judged), stamp)
            if (size := size + max(judged.cells.size, _SMALL)) > _AT_ONCE:
                database.commit()
                size = 0
        self.save()


def latest_of_history(database: Database, stream: Stream) -> Latest:
    """For a state in format 1, which has stored none."""
    _hear(latest := Latest(), stream)
    for _, judged in _history(database):
        _take(latest, judged)
    return latest


def _history(database: Database) -> Iterator[tuple[int, Judged]]:
    query, last = "SELECT id, stamp, body FROM judged WHERE id > ? ORDER BY id LIMIT 1", 0
    while row := database.rows(query, last).fetchone():
        last, stamp, body = row
        yield stamp, Judged.from_data(msgpack.decode(body))


def _hear(latest: Latest, stream: Stream) -> np.ndarray:
    """Take the nodes' last times from the stream, and return the rows of those that changed."""
    latest.grow(*stream.model.profiles.shape)
    latest.clock, latest.aware = stream.model.clock, bool(stream.aware)
    heard = stream.clock.said
    nodes = np.flatnonzero(heard != latest.heard)
    latest.heard[nodes] = heard[nodes]
    return nodes


def _take(latest: Latest, judged: Judged) -> list[Piece]:
    """Bring `latest` up to date, and give the rows for `verdicts`."""
    series, cells, _ = judged
    # A channel that a message merely lacks has no row; one that is found missing has.
    channel, row = np.nonzero((~np.isnan(series.values) | (cells["kind"] != 0)).T)
    if not len(row):
        return []
    new = np.empty(len(row), LAST)
    new["time"], new["value"] = series.time[row], series.values[row, channel]
    new["flag"] = cells["flag"][row, channel]
    latest.update(series.node[row], channel, new)
    return list(_pieces(judged, row, channel, new, latest.second))


def _pieces(
    judged: Judged, row: np.ndarray, channel: np.ndarray, new: np.ndarray, second: int
) -> Iterator[Piece]:
    hours, past_hour = np.divmod(new["time"], HOUR * second)
    kind, expected = (judged.cells[name][row, channel] for name in ("kind", "expected"))
    columns = {
        "node": judged.series.node[row],
        "seconds": past_hour / second if (past_hour % second).any() else past_hour // second,
        "value": np.where(np.isfinite(new["value"]), new["value"], np.nan),
        "flag": new["flag"],
        "kind": kind,
        "expected": np.where((kind != 0) & np.isfinite(expected), expected, np.nan),
    }
    order = np.lexsort((hours, channel))
    hours, channel = hours[order], channel[order]
    table = pl.DataFrame(
        {name: column[order] for name, column in columns.items()}, nan_to_null=True
    )
    # A line of numbers in CSV is the inside of a JSON list, and Polars writes those fastest.
    text = table.write_csv(include_header=False, null_value="null").encode()
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
    last = np.flatnonzero(np.append((np.diff(hours) != 0) | (np.diff(channel) != 0), True))
    start = 0
    for hour, number, end in zip(*(a[last].tolist() for a in (hours, channel, ends)), strict=True):
        lines = text[start:end].replace(b",0,null\n", b"\n").removesuffix(b",0,null")
        yield hour * HOUR, number, b"[[%s]]" % lines.replace(b"\n", b"],[")
        start = end + 1
