"""Sending what the outbox holds, in order and at least once. A row goes when it has been sent."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from queue import SimpleQueue

from motewatch.live.storage.database import Database

log = logging.getLogger("motewatch")

Row = tuple[int, bytes]

REFUSED_KEPT = 1_000
_ROWS = 1_000  # taken from the outbox at once
_FIRST_PAUSE, _LONGEST_PAUSE = 0.2, 60.0  # seconds between tries, which double
_STUCK = 20.0  # seconds of trying that fail the health check,
_SHUT_OUT = 3  # as do so many refusals in a row: the address or the token is wrong
_FEW = 3
_SENT = "DELETE FROM outbox WHERE sink = ? AND id <= ?"
_UNSENT = "SELECT id, body FROM outbox WHERE sink = ? AND id > ? ORDER BY id LIMIT ?"


class Refused(Exception):
    """The receiver will never take this alert."""


class Busy(ConnectionError):
    """The receiver asks to be left alone for some `seconds`."""

    def __init__(self, why: str, seconds: float) -> None:
        super().__init__(why)
        self.seconds = seconds


def reason(error: Exception) -> str:
    """Only our own words and the system's are shown: others may repeat a secret address."""
    return str(error) if isinstance(error, OSError | Refused) else type(error).__name__


def post(database: Database, sink: str, bodies: Iterable[bytes]) -> None:
    """Put rows in the outbox. They are sent once they have been committed."""
    rows = ((sink, body) for body in bodies)
    database.change_each("INSERT INTO outbox (sink, body) VALUES (?, ?)", rows)


class Courier:
    """Sends one sink's rows from a thread, so that a slow or absent receiver delays no reading.

    `send` takes up to `most` bodies, and raises if they may not have arrived.

    Attributes
    ----------
    progressed
        When the receiver last answered for a row, by `time.monotonic`.
    failure
        Why the last try failed, if it did.
    """

    def __init__(self, sink: str, send: Callable[[list[bytes]], None], most: int = 1) -> None:
        self.sink, self._send, self._most = sink, send, most
        self._rows: SimpleQueue[Row] = SimpleQueue()
        self._refusals: SimpleQueue[tuple[bytes, str]] = SimpleQueue()
        self._handed = self._sent = self._deleted = self._refused_in_a_row = 0
        self._trying_since: float | None = None
        self.progressed = time.monotonic()
        self.failure: str | None = None
        self._answered = threading.Condition()
        threading.Thread(target=self._run, name=f"motewatch-{sink}", daemon=True).start()

    @property
    def busy(self) -> bool:
        """Whether the outbox still held rows for it at the last `exchange`."""
        return self._deleted < self._handed

    def exchange(self, database: Database) -> int:
        """Note what has been sent, and take more. Returns how many alerts it has set aside."""
        sent, refused = self._sent, self._refusals.qsize()
        for _ in range(refused):
            body, why = self._refusals.get()
            database.change(
                "INSERT INTO refused (sink, reason, alert) VALUES (?, ?, ?)",
                *(self.sink, why, body.decode().rstrip()),
            )
            database.change(
                "DELETE FROM refused WHERE number <= last_insert_rowid() - ?", REFUSED_KEPT
            )
        if sent > self._deleted:
            # One line printed again after a kill is better than a second commit for each message.
            urgent = self.sink != "stdout" or sent > self._deleted + _FEW
            database.change(_SENT, self.sink, sent, urgent=urgent)
            self._deleted = sent
        if self._rows.qsize() < _ROWS:
            for row in database.rows(_UNSENT, self.sink, self._handed, _ROWS).fetchall():
                self._rows.put(row)
                self._handed = row[0]
        return refused

    def wait(self, seconds: float) -> None:
        """Until all that it was handed is sent, or for that long."""
        with self._answered:
            self._answered.wait_for(lambda: self._sent >= self._handed, seconds)

    def hurry(self) -> None:
        """Hold nothing back any more: `watch` is about to end."""

    def trouble(self) -> str | None:
        since = self._trying_since
        if since is not None and time.monotonic() - since > _STUCK:
            return f"{self.sink} takes no alerts ({self.failure or 'no answer'})"
        if self._refused_in_a_row >= _SHUT_OUT:
            return f"{self.sink} has refused the last {self._refused_in_a_row:,} alerts"
        return None

    def _gather(self, rows: list[Row]) -> bool:
        """Add to `rows` what else has been handed over, and say whether there was any."""
        more = min(self._rows.qsize(), self._most - len(rows))
        rows += (self._rows.get() for _ in range(more))
        return more > 0

    def _next(self) -> list[Row]:
        return [self._rows.get()]

    def _run(self) -> None:
        while True:
            rows, pause = self._next(), _FIRST_PAUSE
            self._trying_since = time.monotonic()
            while (wait := self._try(rows, pause)) is not None:
                time.sleep(wait)
                pause = min(2 * pause, _LONGEST_PAUSE)
            with self._answered:
                self._sent, self.progressed = rows[-1][0], time.monotonic()
                self._trying_since = self.failure = None
                if self._rows.empty():
                    self._answered.notify_all()

    def _try(self, rows: list[Row], pause: float) -> float | None:
        """Returns the seconds after which to try again, if there is need."""
        self._gather(rows)
        try:
            self._send([body for _, body in rows])
            self._refused_in_a_row = 0
        except Refused as refusal:
            log.warning("%s refused an alert (%s), which is set aside", self.sink, refusal)
            for _, body in rows:
                self._refusals.put((body, str(refusal)))
            self._refused_in_a_row += len(rows)
        except Exception as error:  # whatever it is, the thread must live to try again
            self.failure = reason(error)
            wait = max(pause, error.seconds) if isinstance(error, Busy) else pause
            log.warning(
                "%s took nothing (%s); trying again in %.1f s", self.sink, self.failure, wait
            )
            return wait
        return None
