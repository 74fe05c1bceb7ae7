"""Sending what the outbox holds, in order and at least once. A row goes when it has been sent."""

import http.client
import logging
import sys
import threading
import time
from collections.abc import Callable
from queue import SimpleQueue
from urllib.parse import urlsplit

from motewatch.errors import InputError
from motewatch.live.storage.database import Database

log = logging.getLogger("motewatch")

STDOUT = "stdout"
_ROWS = 200  # taken from the outbox at once
_UNSENT = "SELECT id, body FROM outbox WHERE sink = ? AND id > ? ORDER BY id LIMIT ?"
_SENT = "DELETE FROM outbox WHERE sink = ? AND id <= ?"


def print_outbox(database: Database) -> None:
    """Write to standard output what is due there, once it has been committed."""
    rows = database.rows(_UNSENT, STDOUT, 0, -1).fetchall()
    if rows:
        sys.stdout.buffer.write(b"".join(body for _, body in rows))
        sys.stdout.buffer.flush()
        database.change(_SENT, STDOUT, rows[-1][0])


class Courier:
    """Sends one sink's rows from a thread, so that a slow or absent receiver delays no reading."""

    def __init__(self, sink: str, send: Callable[[bytes], None]) -> None:
        self.sink, self._send = sink, send
        self._rows: SimpleQueue[tuple[int, bytes]] = SimpleQueue()
        self._handed = self._sent = self._deleted = 0
        self.progressed = time.monotonic()
        threading.Thread(target=self._run, name=f"motewatch-{sink}", daemon=True).start()

    def exchange(self, database: Database) -> bool:
        """Note what has been sent, and take more. Returns whether any is still to be sent."""
        sent = self._sent
        if sent > self._deleted:
            database.change(_SENT, self.sink, sent)
            self._deleted = sent
        if self._rows.qsize() < _ROWS:
            for row in database.rows(_UNSENT, self.sink, self._handed, _ROWS).fetchall():
                self._rows.put(row)
                self._handed = row[0]
        return sent < self._handed

    def _run(self) -> None:
        while True:
            (number, body), pause = self._rows.get(), 0.2
            while not self._try(body.rstrip(b"\n"), pause):
                time.sleep(pause)
                pause = min(2 * pause, 60.0)
            self._sent, self.progressed = number, time.monotonic()

    def _try(self, body: bytes, pause: float) -> bool:
        try:
            self._send(body)
        except Exception as error:  # whatever it is, the thread must live to try again
            # Only our own words and the system's are logged: others may repeat a secret address.
            why = str(error) if isinstance(error, OSError) else type(error).__name__
            log.warning("the %s took no alert (%s); trying again in %.1f s", self.sink, why, pause)
            return False
        return True


def webhook(url: str) -> Callable[[bytes], None]:
    """A function that POSTs JSON there. It follows no redirect, which would lose the body."""
    kinds = {"http": http.client.HTTPConnection, "https": http.client.HTTPSConnection}
    try:
        parts = urlsplit(url)
        kind, host, port = kinds[parts.scheme], parts.hostname or "", parts.port
    except (KeyError, ValueError):
        host = ""
    if not host or parts.username or not (url.isascii() and url.isprintable()) or " " in url:
        raise InputError("a webhook is an http:// or https:// address, with no user or space in it")
    path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")

    def post(body: bytes) -> None:
        connection = kind(host, port or (443 if parts.scheme == "https" else 80), timeout=10)
        try:
            connection.request("POST", path, body, {"Content-Type": "application/json"})
            status = connection.getresponse().status
        finally:
            connection.close()
        if not 200 <= status < 300:
            raise ConnectionError(f"HTTP status {status}")

    return post
