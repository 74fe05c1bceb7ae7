"""Standard output as a sink."""

import os
from collections.abc import Iterator

from motewatch.live.alerts.outbox import Courier, Row

STDOUT = "stdout"
# Linux puts so many bytes into a pipe whole or not at all, so a stop leaves no half line.
_ATOMIC = 4096


def in_pieces(lines: bytes) -> Iterator[bytes]:
    """Whole lines, as many to a piece as one write takes."""
    start = 0
    while start < len(lines):
        end = lines.rfind(b"\n", start, start + _ATOMIC) + 1 or lines.index(b"\n", start) + 1
        yield lines[start:end]
        start = end


class Printer(Courier):
    """A reader that has gone does not come back, so the first `error` is the last."""

    def __init__(self) -> None:
        self.error: OSError | None = None
        super().__init__(STDOUT, self._write)

    def _write(self, bodies: list[bytes]) -> None:
        left = memoryview(b"".join(bodies))
        while left:  # a signal cuts a write short
            left = left[os.write(1, left) :]

    def _try(self, rows: list[Row], pause: float) -> float | None:
        try:
            self._write([body for _, body in rows])
        except OSError as error:
            self.error = error
            return pause
        return None
