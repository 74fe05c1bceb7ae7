"""All that one turn of `watch` stores: readings, verdicts, incidents, and what is to be sent."""

import time
from collections.abc import Sequence

from msgspec import msgpack

from motewatch.detect.days import DAY
from motewatch.live.alerts.dispatch import Dispatcher, Sinks
from motewatch.live.alerts.tracker import Alert
from motewatch.live.fleet.recorder import Recorder
from motewatch.live.fleet.stored_notes import store_notes
from motewatch.live.notes_file import NotesFile
from motewatch.live.payloads.decoding import Message
from motewatch.live.payloads.parser import Arrivals, MessageParser
from motewatch.live.storage import duplicates
from motewatch.live.storage.counts import Totals
from motewatch.live.storage.database import Database
from motewatch.live.storage.intake import Intake
from motewatch.live.storage.journal import Entry, Journal, packed
from motewatch.live.stream.judged import Judged, is_flagged
from motewatch.live.stream.stream import Stream

_EXPIRED, _EXPIRED_READINGS = 200, 100_000  # deleted in one turn, at the most
_ALONE = "such readings are judged apart from their node's others, and without neighbours"
_OUT_OF_STEP = {
    "late": f"a reading is older than its node's last: {_ALONE}",
    "future": f"a reading is dated far ahead of the network's others: {_ALONE}",
}


class Ledger:
    """Turns messages into changes to the database, which the caller commits.

    Alerts and judged readings are put in the outbox for `sinks`.
    The `retention` is in microseconds.
    """

    def __init__(
        self,
        database: Database,
        stream: Stream,
        parser: MessageParser,
        sinks: Sinks,
        retention: int,
        notes: NotesFile | None = None,
    ) -> None:
        self.database, self.stream, self._parser = database, stream, parser
        self._retention, self._notes = retention, notes or NotesFile()
        self._dispatcher = Dispatcher(database, stream, sinks)
        self._recorder = Recorder(database, stream)
        self._journal = Journal(database, stream)
        self._totals, self._expiring = Totals(database), False
        self.counts = self._totals.counts
        self._intake = Intake(database, parser, self.counts)

    def take(self, messages: Sequence[Message], real_time: bool, idle: int = 0) -> None:
        """A turn that changes nothing writes nothing."""
        stream, parser, arrival = self.stream, self._parser, time.time_ns() // 1000
        self._expire()
        batch, receipts = self._intake.read(messages, arrival)
        alerts, journaled, (height, width) = [], False, stream.model.profiles.shape
        noted = bool(parser.nodes) and self._heed_notes()
        if parser.nodes:
            added, times = (parser.nodes[height:], parser.channels[width:]), parser.time_parser
            moment = (*added, bool(times.clock), times.aware, arrival if real_time else None, idle)
            arrays, carried = packed(batch)
            entry = Entry(*moment, arrays, carried, batch.notices, receipts)
            judged, alerts = entry.give(stream, batch), stream.changes(idle)
            news = *added, batch.notices, receipts, alerts, len(batch.time), len(judged.cells)
            if journaled := any(news):
                self._journal.add(entry)
                self.keep(judged, journaled=True)
        self._announce(alerts, idle, journaled)
        unfiled = self.database.unfiled.judged
        expired = unfiled and unfiled[0][0] < self._stamp() - self._retention
        if noted or expired or self._journal.is_long():  # a replay has one set of notes
            self.settle(flush=False)

    def settle(self, flush: bool) -> None:
        """Make a checkpoint, to commit before the next turn; if `flush`, of all that waits too."""
        if flush:
            self._expire()
            self._notes.name_unmatched(self.stream.noted.notes, self.stream.model)
            self.keep(self.stream.flush())
            self._announce(self.stream.changes(), 0, False)
        self._recorder.save()
        self._totals.file()
        self._journal.checkpoint()

    def has_new_notes(self) -> bool:
        """If so, a turn is due though no message has come."""
        return bool(self._parser.nodes) and self._notes.has_changed()

    def keep(self, judged: Judged, journaled: bool = False) -> None:
        """Unless it is `journaled`, a checkpoint must come before the next commit."""
        self._recorder.add(judged, self._stamp(), journaled)
        if not len(judged.cells):
            return
        self.database.unfiled.judged.append((self._stamp(), judged))
        self.counts["judged"] += len(judged.cells)
        self.counts["flagged"] += int(is_flagged(judged.cells).sum())
        self._dispatcher.pass_on(judged)

    def _heed_notes(self) -> bool:
        """Returns whether they have changed."""
        stream, held = self.stream, self.stream.noted.notes
        if (notes := self._notes.current(held, self._parser)) is held:
            return False
        stream.heed(notes)
        store_notes(self.database, notes)
        if stream.tickets:
            self._notes.name_unmatched(notes, stream.model)
        return True

    def _announce(self, alerts: list[Alert], idle: int, journaled: bool) -> None:
        stream, counts = self.stream, self.counts
        self._dispatcher.announce(alerts, idle, self._stamp())
        counts["incidents"] += sum(alert["status"] == "open" for alert in alerts)
        counts["readings"], counts["refits"] = stream.tickets, stream.learner.refits
        counts["late"], counts["future"] = stream.clock.late, stream.clock.future
        for name in _OUT_OF_STEP.keys() & self._totals.store(journaled):
            self._intake.say(_OUT_OF_STEP[name])

    def _stamp(self) -> int:
        """What the retention goes by: the network's time or else the real one, less their jumps."""
        age = self.stream.clock.age
        return age.time if self.stream.model.clock else age.advance(time.time_ns() // 1000, DAY)

    def _expire(self) -> None:
        """Deleting costs pages of the disk too, so it waits until there is a day's worth."""
        oldest, query = self._stamp() - self._retention, "SELECT id, stamp FROM judged ORDER BY id"
        first = self.database.rows(f"{query} LIMIT 1").fetchone()
        slack = 0 if self._expiring else min(self._retention // 20, DAY)
        self._expiring = bool(first and first[1] < oldest - slack)
        if not self._expiring:
            return
        rows = self.database.rows(f"{query} LIMIT ?", _EXPIRED).fetchall()
        readings, expired = 0, [number for number, stamp in rows if stamp < oldest]
        for number in expired:
            (body,) = self.database.rows("SELECT body FROM judged WHERE id = ?", number).fetchone()
            series, _, carried = Judged.from_data(msgpack.decode(body))
            keys = duplicates.keys(Arrivals(series.node, series.time, series.values, carried))
            self.database.change_each("DELETE FROM seen WHERE time = ? AND digest = ?", keys)
            self.database.change("DELETE FROM judged WHERE id = ?", number)
            if (readings := readings + len(keys)) > _EXPIRED_READINGS:
                break
        if expired:
            self._recorder.expire(dict(rows)[number])
        self._expiring = len(expired) == _EXPIRED or readings > _EXPIRED_READINGS
        self.database.change("DELETE FROM incidents WHERE status = 'closed' AND stamp < ?", oldest)
