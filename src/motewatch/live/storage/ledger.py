"""All that one turn of `watch` stores: readings, verdicts, incidents, and what is to be sent."""

import logging
import secrets
import time
from collections import Counter
from collections.abc import Sequence

from msgspec import msgpack

from motewatch.errors import InputError
from motewatch.live import limits
from motewatch.live.alerts.dispatch import Dispatcher, Sinks
from motewatch.live.fleet.recorder import Recorder
from motewatch.live.payloads.decoding import Message
from motewatch.live.payloads.parser import Arrivals, MessageParser
from motewatch.live.storage import duplicates
from motewatch.live.storage.database import Database
from motewatch.live.storage.journal import Journal
from motewatch.live.stream.judged import Judged, is_flagged
from motewatch.live.stream.stream import Stream

log = logging.getLogger("motewatch")

_RECEIPTS = 2 * limits.IN_FLIGHT
_EXPIRED = 20  # batches deleted in one turn, at the most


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
    ) -> None:
        self.database, self.stream, self._parser = database, stream, parser
        self._retention = retention
        self._dispatcher = Dispatcher(database, stream, sinks)
        self._recorder = Recorder(database, stream)
        self._journal = Journal(database, stream)
        self.counts = Counter(dict(database.rows("SELECT name, count FROM counts")))
        self._reasons: set[str] = set()

    def take(self, messages: Sequence[Message], real_time: bool, idle: int = 0) -> None:
        stream, parser, arrival = self.stream, self._parser, time.time_ns() // 1000
        self._read(messages, arrival)
        gathered = parser.batch()
        batch = duplicates.without_repeats(gathered, self.database)
        self.counts["repeats"] += len(gathered.time) - len(batch.time)
        if parser.channels:
            stream.aware = parser.time_parser.aware
            names = parser.nodes, parser.channels, bool(parser.time_parser.clock)
            judged = self._journal.take(batch, names, arrival if real_time else None, idle)
            self.keep(judged, journaled=True)
        self._announce(idle)
        if self._journal.is_long():
            self.settle(flush=False)
        self._expire()

    def settle(self, flush: bool) -> None:
        """Make a checkpoint; if `flush`, after judging the readings that wait."""
        if flush:
            self.keep(self.stream.flush())
            self._announce(0)
        self._recorder.save()
        self._journal.checkpoint()

    def keep(self, judged: Judged, journaled: bool = False) -> None:
        self._recorder.add(judged, self._stamp(), journaled)
        if not len(judged.cells):
            return
        body = msgpack.encode(judged.to_data())
        self.database.change("INSERT INTO judged (stamp, body) VALUES (?, ?)", self._stamp(), body)
        self.counts["judged"] += len(judged.cells)
        self.counts["flagged"] += int(is_flagged(judged.cells).sum())
        self._dispatcher.pass_on(judged)

    def _read(self, messages: Sequence[Message], arrival: int) -> None:
        first, add = self.counts["messages"], self._parser.add_message
        self.counts["messages"] += len(messages)
        if self._parser.add_alike(messages):  # each states its time, by which a repeat is known
            return
        known, receipts = set(), []
        if any(message.redelivered for message in messages):
            known = {digest for (digest,) in self.database.rows("SELECT digest FROM receipts")}
        for number, message in enumerate(messages, first + 1):
            if message.redelivered and duplicates.receipt(message) in known:
                self.counts["repeats"] += 1
                continue
            try:
                if add(message, arrival):
                    continue
            except InputError as error:
                self._set_aside(number, message, str(error))
            if message.packet:  # it has no time of its own to be known again by
                receipts.append((number, duplicates.receipt(message)))
        self.database.change_each("INSERT INTO receipts VALUES (?, ?)", receipts)
        if receipts:
            self.database.change("DELETE FROM receipts WHERE number < ?", first - _RECEIPTS)

    def _set_aside(self, number: int, message: Message, reason: str) -> None:
        self.counts["set_aside"] += 1
        if reason not in self._reasons and len(self._reasons) < 100:
            self._reasons.add(reason)
            log.warning("message %d is set aside, as others like it will be: %s", number, reason)
        count, cut = self.counts["set_aside"], slice(limits.SET_ASIDE_BYTES)
        row = count, message.topic[cut], reason, message.payload[cut]
        self.database.change("INSERT INTO set_aside VALUES (?, ?, ?, ?)", *row)
        self.database.change("DELETE FROM set_aside WHERE number <= ?", count - limits.SET_ASIDE)

    def _announce(self, idle: int) -> None:
        alerts = self.stream.changes(idle)
        self._dispatcher.announce(alerts, idle, self._stamp())
        self.counts["incidents"] += sum(alert["status"] == "open" for alert in alerts)
        self.counts["readings"], self.counts["refits"] = (
            self.stream.tickets,
            self.stream.learner.refits,
        )
        self.counts["late"], self.counts["future"] = self.stream.late, self.stream.future
        self.database.change_each(
            "INSERT OR REPLACE INTO counts VALUES (?, ?)", self.counts.items()
        )

    def _stamp(self) -> int:
        """The network's time, but never past the real one: a wrong clock must not expire data."""
        real = time.time_ns() // 1000
        return min(max(self.stream.clock.now, 0), real) if self.stream.model.clock else real

    def _expire(self) -> None:
        oldest = self._stamp() - self._retention
        first = self.database.rows("SELECT id, stamp FROM judged ORDER BY id LIMIT ?", _EXPIRED)
        for number in [number for number, stamp in first if stamp < oldest]:
            (body,) = self.database.rows("SELECT body FROM judged WHERE id = ?", number).fetchone()
            series, _, carried = Judged.from_data(msgpack.decode(body))
            keys = duplicates.keys(Arrivals(series.node, series.time, series.values, carried))
            self.database.change_each("DELETE FROM seen WHERE time = ? AND digest = ?", keys)
            self.database.change("DELETE FROM judged WHERE id = ?", number)
        self._recorder.expire(oldest)
        self.database.change("DELETE FROM incidents WHERE status = 'closed' AND stamp < ?", oldest)


def client_id(database: Database) -> str:
    """The name under which a broker keeps this state's session."""
    query = "SELECT body FROM parts WHERE name = 'client'"
    if not database.rows(query).fetchone():
        database.change(
            "INSERT INTO parts VALUES ('client', ?)", f"motewatch{secrets.token_hex(6)}"
        )
        database.commit()
    return database.rows(query).fetchone()[0]
