"""JSON lines on standard input."""

import os
import re
import threading
from queue import Empty, Queue

from motewatch.live import limits
from motewatch.live.payloads.decoding import Message

_READ = 1 << 20
# As `mosquitto_sub -v` prints it: all before JSON, or before the last word.
_TOPIC = re.compile(rb'([^\s{\["][^{\["]*?) (?= *[{\["]|\S+\s*$)')


class Piped:
    """Gives the lines that have come, so batches are large in a replay and small when live."""

    real_time = False
    connected = True

    def __init__(self) -> None:
        self.ended = False
        self._chunks: Queue[bytes] = Queue(32)
        self._rest = b""
        threading.Thread(target=self._read, name="motewatch-stdin", daemon=True).start()

    def receive(self, timeout: float) -> list[Message]:
        chunks, size = [self._rest], 0
        try:
            while size < _READ and not self.ended:
                chunks.append(self._chunks.get(timeout=0.002 if size else timeout))
                size, self.ended = size + len(chunks[-1]), not chunks[-1]
        except Empty:
            pass
        *lines, rest = (b"".join(chunks) + b"\n" * self.ended).split(b"\n")
        self._rest = rest[: limits.PAYLOAD_BYTES + 1]  # enough to refuse a line that never ends
        return [
            Message(line) if line[0] == 123 else _with_topic(line) for line in lines if line.strip()
        ]

    def acknowledge(self) -> None:
        """A pipe takes no acknowledgement."""

    def close(self) -> None:
        """The reading thread ends with the process."""

    def _read(self) -> None:
        try:
            while chunk := os.read(0, _READ // 4):
                self._chunks.put(chunk)
        finally:
            self._chunks.put(b"")


def _with_topic(line: bytes) -> Message:
    topic = _TOPIC.match(line) if len(line) <= limits.PAYLOAD_BYTES else None
    return (
        Message(line[topic.end() :], topic[1].decode(errors="replace")) if topic else Message(line)
    )
