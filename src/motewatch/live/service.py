"""The loop of `watch`: receive, judge, commit, and only then acknowledge and tell."""

import logging
import sqlite3
import time
from collections.abc import Sequence

from motewatch.live.alerts.delivery import Delivery
from motewatch.live.alerts.outbox import Courier
from motewatch.live.sources.pulse import Pulse
from motewatch.live.sources.stdin import Piped
from motewatch.live.sources.subscriber import Subscriber
from motewatch.live.storage.database import is_full
from motewatch.live.storage.ledger import Ledger

log = logging.getLogger("motewatch")

_TURN = 0.2  # seconds for which a turn waits for a message
_IDLE = 1.0  # seconds, at the least, between looks at a network that says nothing
_STALLED = 120.0  # seconds without a turn that fail the health check


class Service:
    """Runs until its source ends or `stopping` is set."""

    def __init__(
        self, ledger: Ledger, source: Piped | Subscriber, couriers: Sequence[Courier]
    ) -> None:
        self._ledger, self._source = ledger, source
        self._database = ledger.database
        self.stopping = self._full = False
        self._delivery = Delivery(self._database, couriers, ledger.counts, lambda: self.stopping)
        self._pulse = Pulse(ledger.counts, ledger.stream.model)
        self._heard = self._looked = self._turned = time.monotonic()

    def run(self) -> None:
        self._ledger.settle(flush=False)
        self._commit()
        while not (self.stopping or self._source.ended):
            self._turn()
        self._ledger.settle(flush=True)
        self._commit()
        self._source.close()
        self._delivery.finish(self._commit)

    def trouble(self) -> str | None:
        """Why readings are not being taken or alerts sent, if they are not."""
        if self._full:
            return "the state cannot be written"
        if not self._source.connected:
            return "no connection to the broker"
        if time.monotonic() - self._turned > _STALLED:
            return "stalled"
        return self._delivery.trouble() or self._pulse.trouble()

    def _turn(self) -> None:
        source = self._source
        messages = source.receive(_TURN)
        now = self._turned = time.monotonic()
        if messages or not source.connected:  # silence counts only while it could be broken
            self._heard = self._looked = now
        if messages:
            self._ledger.take(messages, source.real_time)
            self._pulse.note(self._ledger.counts, self._ledger.stream.model)
        elif (source.real_time and self._is_time_to_look(now)) or self._ledger.has_new_notes():
            self._looked, idle = now, int((now - self._heard) * 1e6)
            self._ledger.take([], source.real_time, idle * source.real_time)
        self._commit(lazily=True)
        source.acknowledge()
        self._delivery.turn(patient=not source.real_time)

    def _is_time_to_look(self, now: float) -> bool:
        """With no message for half an interval, verdicts may be due and nodes silent."""
        stream = self._ledger.stream
        paced = stream.model.clock and stream.interval > 0
        return paced and now - self._looked >= max(_IDLE, stream.interval / 2e6)

    def _commit(self, lazily: bool = False) -> None:
        """A broker holds what is not acknowledged, so a full disk is waited out."""
        while True:
            try:
                self._database.commit(lazily)
                break
            except sqlite3.OperationalError as error:
                if self.stopping or not (self._source.real_time and is_full(error)):
                    raise OSError(f"cannot write {self._database.path}: {error}") from None
                if not self._full:
                    log.error("cannot write the state (%s): waiting for room", error)
                self._full = True
                time.sleep(0.5)
        if self._full:
            log.info("the state can be written again")
            self._full, self._heard = False, time.monotonic()
