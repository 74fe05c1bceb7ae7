"""Reading a turn's messages, and accounting for each that gives no reading."""

import logging
from collections import Counter
from collections.abc import Sequence

from motewatch.errors import InputError
from motewatch.live import limits
from motewatch.live.payloads.decoding import Message
from motewatch.live.payloads.parser import Arrivals, MessageParser
from motewatch.live.storage import duplicates
from motewatch.live.storage.database import Database
from motewatch.live.storage.facts import store_facts
from motewatch.tables.messages.systems import PassedOver

log = logging.getLogger("motewatch")

_REASONS = 100  # that are logged
_QUEUE = 500  # readings with no time in one turn, which cannot all have just been taken


class Intake:
    """Adds to `counts`. Each cause is logged when it first comes up."""

    def __init__(self, database: Database, parser: MessageParser, counts: Counter[str]) -> None:
        self._database, self._parser, self._counts = database, parser, counts
        self._said: set[str] = set()

    def read(
        self, messages: Sequence[Message], arrival: int
    ) -> tuple[Arrivals, list[tuple[int, bytes]]]:
        """The readings that are no repeats, and receipts for the messages that state no time."""
        parser, first = self._parser, self._counts["messages"] + 1
        self._counts["messages"] += len(messages)
        if messages:
            parser.preview(messages)
        receipts = [] if parser.add_alike(messages) else self._one_by_one(messages, first, arrival)
        gathered = parser.batch()
        batch = duplicates.without_repeats(gathered, self._database)
        self._counts["repeats"] += len(gathered.time) - len(batch.time)
        store_facts(self._database, parser.register.fresh)
        parser.register.fresh = {}
        return batch, receipts

    def say(self, text: str, where: str = "") -> None:
        if text not in self._said and len(self._said) < _REASONS:
            self._said.add(text)
            log.warning("%s%s", where, text)

    def _one_by_one(
        self, messages: Sequence[Message], first: int, arrival: int
    ) -> list[tuple[int, bytes]]:
        known, receipts, undated = set(), [], 0
        if any(message.redelivered for message in messages):
            stored = self._database.rows("SELECT number, digest FROM receipts")
            known = {digest for _, digest in (*stored, *self._database.unfiled.receipts)}
        for number, message in enumerate(messages, first):
            if message.redelivered and duplicates.receipt(message) in known:
                self._counts["repeats"] += 1
                continue
            try:
                if self._parser.add_message(message, arrival):
                    continue
                undated += 1
            except PassedOver as why:
                self._counts["passed_over"] += 1
                self.say(
                    f"is passed over, as others like it will be: {why}", _named(number, message)
                )
                continue
            except InputError as error:
                self._set_aside(number, message, str(error))
            if message.packet:  # it has no time of its own to be known again by
                receipts.append((number, duplicates.receipt(message)))
        if min(undated, len(self._parser.readings)) >= _QUEUE:
            self.say(
                "many messages that state no time have come at once, as from a queue: they get the "
                "time of their arrival, and how fast their values change cannot be judged"
            )
        return receipts

    def _set_aside(self, number: int, message: Message, reason: str) -> None:
        self._counts["set_aside"] += 1
        self.say(f"is set aside, as others like it will be: {reason}", _named(number, message))
        count, cut = self._counts["set_aside"], slice(limits.SET_ASIDE_BYTES)
        row = count, message.topic[cut], reason, message.payload[cut]
        self._database.change("INSERT INTO set_aside VALUES (?, ?, ?, ?)", *row)
        self._database.change("DELETE FROM set_aside WHERE number <= ?", count - limits.SET_ASIDE)


def _named(number: int, message: Message) -> str:
    return f"message {number} " + f"on {message.topic[:100]!r} " * bool(message.topic)
