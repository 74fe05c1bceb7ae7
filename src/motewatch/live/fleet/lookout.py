"""The fleet, for threads that ask often."""

import threading
import time
from pathlib import Path

from motewatch.live.fleet.status import Fleet

_KEPT = 30  # times the processor time that reading it took, so that intake keeps the rest
_LONGEST = 4.0  # seconds


class Lookout:
    """Reads the state by a connection of its own, which never makes the writer wait."""

    def __init__(self, state: Path) -> None:
        self.state, self._lock, self._expires = state, threading.Lock(), float("-inf")

    def fleet(self) -> Fleet:
        with self._lock:
            if time.monotonic() >= self._expires:
                start = time.thread_time()
                self._fleet = Fleet.read(self.state)
                kept = min(_KEPT * (time.thread_time() - start), _LONGEST)
                self._expires = time.monotonic() + kept
            return self._fleet
