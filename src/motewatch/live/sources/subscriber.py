"""Messages from an MQTT broker, acknowledged only when they are stored.

paho is driven from the caller's own loop. So it has no thread that could die unnoticed, and an
acknowledgement can never go out on another connection than its message came by.
"""

import logging
import select
import ssl
import struct
import time
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from paho.mqtt.client import Client, MQTTMessage, topic_matches_sub
from paho.mqtt.enums import MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from motewatch.errors import InputError
from motewatch.live import limits
from motewatch.live.payloads.decoding import Message
from motewatch.live.sources.broker import KEEPALIVE, Broker

log = logging.getLogger("motewatch")

_SESSION = 30 * 86_400  # seconds for which the broker is asked to queue messages
_BATCH_SECONDS = 0.25
_LULL = 0.002  # seconds without a message that end a batch
_PUBACK = partial(struct.pack, "!BBH", 0x40, 2)  # of a packet id; the same in MQTT 3.1.1 and 5
_NOT_YET_VALID = 9  # OpenSSL's code
_REFUSALS = ("Bad user name or password", "Not authorized", "Unsupported protocol version")


class Session(NamedTuple):
    """`known` says that the broker should have it already, perhaps with `dropped` subscriptions."""

    client_id: str
    known: bool
    topics: Sequence[str]
    dropped: Sequence[str] = ()


class Subscriber:
    """`own` filters are passed over."""

    real_time = True
    ended = False

    def __init__(self, broker: Broker, session: Session, own: Sequence[str]) -> None:
        self._broker, self._session, self._known, self._own = broker, session, session.known, own
        self._client: Client | None = None
        self._messages: list[Message] = []
        self._packets: list[int] = []
        self._retry, self._pause = 0.0, 0.1
        self._refusal: str | None = None
        self._answered = self._welcomed = self.connected = False

    def receive(self, timeout: float) -> list[Message]:
        if self._client is None and not self._connect(timeout):
            return []
        client = self._client
        assert client
        self._messages, self._packets = [], []
        deadline = time.monotonic() + timeout + _BATCH_SECONDS
        while len(self._packets) < limits.IN_FLIGHT // 2 and time.monotonic() < deadline:
            count = len(self._packets)
            if client.loop_read():
                break
            if len(self._packets) == count and not self._wait(client, _LULL if count else timeout):
                break
        client.loop_misc()
        if self._refusal and not self._welcomed:
            raise InputError(self._refusal)
        if client.socket() is None or self._refusal:
            self._drop(self._refusal or self._why_lost(client))
        return self._messages

    def acknowledge(self) -> None:
        """Of all that `receive` last gave."""
        client, packets, self._packets = self._client, list(filter(None, self._packets)), []
        socket: Any = client and client.socket()
        if not (client and socket and packets):
            return
        try:
            socket.settimeout(KEEPALIVE)
            client.loop_write()  # whatever paho has begun to send goes first, and whole
            # In one write: paho's `ack` takes a system call each, a third of the time of a message.
            socket.sendall(b"".join(map(_PUBACK, packets)))
            socket.setblocking(False)
        except OSError as error:
            socket.close()
            self._drop(f"lost the connection to {self._broker}: {error}")

    def close(self) -> None:
        if self._client:
            self._client.disconnect()
            self._client.loop_write()

    def _wait(self, client: Client, timeout: float) -> bool:
        if client.want_write():
            client.loop_write()
        socket: Any = client.socket()
        if socket is None:
            return False
        buffered = isinstance(socket, ssl.SSLSocket) and socket.pending()
        return bool(buffered or select.select([socket], [], [], timeout)[0])

    def _connect(self, timeout: float) -> bool:
        if time.monotonic() < self._retry:
            time.sleep(min(timeout, self._pause))
            return False
        broker, client = self._broker, self._broker.client(self._session.client_id)
        client.on_connect, client.on_subscribe = self._on_connect, self._on_subscribe
        client.on_message = self._on_message
        client.on_socket_register_write = lambda *_: None  # write when told, not packet by packet
        session: dict[str, Any] = {}
        if broker.version == MQTTProtocolVersion.MQTTv5:
            properties = Properties(PacketTypes.CONNECT)
            properties.SessionExpiryInterval, properties.ReceiveMaximum = _SESSION, limits.IN_FLIGHT
            session = {"clean_start": False, "properties": properties}
        try:
            client.connect(broker.host, broker.port, KEEPALIVE, **session)
        except OSError as error:
            unverified = isinstance(error, ssl.SSLCertVerificationError) and error
            if unverified and unverified.verify_code == _NOT_YET_VALID:
                self._drop(f"the certificate of {broker} is not yet valid: is this clock set?")
                return False
            if unverified and not self._welcomed:
                raise InputError(
                    f"the certificate of {broker} is not trusted ({unverified.verify_message}): "
                    "name its authority with --ca-file"
                ) from None
            self._drop(f"cannot reach {broker}: {error}")
            return False
        self._client, self._answered = client, False
        return True

    def _why_lost(self, client: Client) -> str:
        broker = self._broker
        if self._answered:
            return f"lost the connection to {broker}"
        causes = ["speak another version of MQTT"] * broker.try_other_version(client)
        causes += ["want a client certificate (--cert-file)" if broker.tls else "want mqtts://"]
        return f"{broker} hung up without an answer: it may {' or '.join(causes)}"

    def _drop(self, why: str) -> None:
        log.warning("%s; trying again in %.1f s", why, self._pause)
        self._client, self.connected, self._refusal = None, False, None
        self._retry, self._pause = time.monotonic() + self._pause, min(2 * self._pause, 10.0)

    def _on_connect(self, client: Client, data: Any, flags: Any, reason: Any, more: Any) -> None:
        if "version" in str(reason) and not self._broker.settled:
            return
        self._answered = self._broker.settled = True
        if reason.is_failure:
            if str(reason) in _REFUSALS:
                hint = ": leave out --mqtt" if "version" in str(reason) else ""
                self._refusal = f"{self._broker} refused the connection ({reason}){hint}"
            return
        if self._known and not flags.session_present:
            log.warning("the broker has lost the session: what was sent meanwhile is gone")
        client.subscribe([(topic, 1) for topic in self._session.topics])
        if self._session.dropped and flags.session_present:
            client.unsubscribe([*self._session.dropped])

    def _on_subscribe(
        self, client: Client, data: Any, packet: int, reasons: Any, more: Any
    ) -> None:
        for topic, reason in zip(self._session.topics, reasons, strict=False):
            if reason.is_failure:
                self._refusal = f"{self._broker} refused the subscription to {topic} ({reason})"
                return
        if any(reason.value == 0 for reason in reasons):
            log.warning("the broker grants only QoS 0, so messages can be lost")
        self._known = self._welcomed = self.connected = True
        self._pause = 0.1
        log.info("subscribed to %s at %s", ", ".join(self._session.topics), self._broker)

    def _on_message(self, client: Client, data: Any, message: MQTTMessage) -> None:
        packet, topic = message.mid if message.qos else 0, message.topic
        self._packets.append(packet)
        if not any(topic_matches_sub(own, topic) for own in self._own):
            payload = bytes(message.payload[: limits.PAYLOAD_BYTES + 1])
            self._messages.append(Message(payload, topic, packet, message.dup, message.retain))
