"""Where an MQTT broker is, and how to be let in."""

import os
import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion

from motewatch.errors import InputError

PASSWORD = "MOTEWATCH_MQTT_PASSWORD"
KEEPALIVE = 60  # seconds
VERSIONS = {"5": MQTTProtocolVersion.MQTTv5, "3.1.1": MQTTProtocolVersion.MQTTv311}


@dataclass
class Broker:
    """`version` is tried first. Unless it is `settled`, a broker that hangs up gets the other."""

    host: str
    port: int
    topic: str
    version: MQTTProtocolVersion
    settled: bool
    tls: ssl.SSLContext | None
    user: str | None
    password: str | None = field(repr=False)

    @classmethod
    def at(
        cls,
        url: str,
        version: str | None = None,
        password_file: Path | None = None,
        ca_file: Path | None = None,
        cert_file: Path | None = None,
        key_file: Path | None = None,
    ) -> "Broker":
        """From `mqtt[s]://[user@]host[:port]/topic`. No error repeats it: it may hold a secret."""
        try:
            parts = urlsplit(url.replace("#", "%23").replace("?", "%3F"))
            port, topic = parts.port, unquote(parts.path[1:])
        except ValueError:
            raise InputError("the broker's address is not mqtt[s]://host:port/topic") from None
        if parts.scheme not in ("mqtt", "mqtts") or not parts.hostname:
            raise InputError("give mqtt://host:port/topic, mqtts://host:port/topic, or -")
        if parts.password is not None:
            raise InputError(f"others can see a command's words: use {PASSWORD} or --password-file")
        secure, user = parts.scheme == "mqtts", parts.username and unquote(parts.username)
        if (ca_file or cert_file or key_file) and not secure:
            raise InputError("--ca-file, --cert-file and --key-file need mqtts://")
        try:
            tls = ssl.create_default_context(cafile=ca_file) if secure else None
            password = password_file.read_text().rstrip("\r\n") if password_file else None
        except (OSError, UnicodeError) as error:
            raise InputError(
                f"cannot read --ca-file or --password-file: {type(error).__name__}"
            ) from None
        if tls and (cert_file or key_file):
            _identify(tls, cert_file, key_file)
        if password_file and not user:
            raise InputError("a password needs a user: mqtts://user@host/topic")
        protocol, port = VERSIONS[version or "5"], port or (8883 if secure else 1883)
        password = password or os.getenv(PASSWORD)
        return cls(parts.hostname, port, topic, protocol, bool(version), tls, user, password)

    def try_other_version(self, tried: Client) -> bool:
        """After a broker has hung up unanswered, as The Things Stack does on version 5."""
        if not self.settled:
            (self.version,) = set(VERSIONS.values()) - {tried.protocol}
        return not self.settled

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    def client(self, lasting_id: str = "") -> Client:
        """One that is not yet connected. With an id it asks the broker to keep its session."""
        clean = None if self.version == MQTTProtocolVersion.MQTTv5 else not lasting_id
        client = Client(
            CallbackAPIVersion.VERSION2, lasting_id, clean, protocol=self.version, manual_ack=True
        )
        if self.tls:
            client.tls_set_context(self.tls)
        if self.user:
            client.username_pw_set(self.user, self.password)
        return client


def _identify(tls: ssl.SSLContext, certificate: Path | None, key: Path | None) -> None:
    if certificate is None:
        raise InputError("--key-file goes with --cert-file")
    try:
        tls.load_cert_chain(certificate, key, password="")  # or OpenSSL would ask the terminal
    except OSError as error:
        raise InputError(
            "cannot use --cert-file and --key-file: they must be a certificate and its key, "
            f"in PEM and with no passphrase ({error.strerror or type(error).__name__})"
        ) from None


def check_publishable(topic: str) -> None:
    if not topic or re.search(r"[+#\0]", topic):
        raise InputError("a topic to publish on cannot be empty, or hold + or #")


class Publisher:
    """Publishes at QoS 1, and returns only when the broker has acknowledged."""

    def __init__(self, broker: Broker) -> None:
        self._broker, self._client = broker, broker.client()
        self._unconfirmed = 0
        self._refusal: object = None

    def publish(self, messages: list[tuple[str, bytes]]) -> None:
        """Raises `OSError` if any of them may not have arrived."""
        if not self._client.is_connected() or self._client.loop(0):
            self._connect()
        self._unconfirmed, self._refusal = len(messages), None
        for topic, payload in messages:
            self._client.publish(topic, payload, qos=1)
        while self._unconfirmed and not self._refusal:
            self._turn()
        if self._refusal:
            self._client.disconnect()
            raise ConnectionError(f"{self._broker} refused a message: {self._refusal}")

    def close(self) -> None:
        self._client.disconnect()

    def _connect(self) -> None:
        try:
            self._greet()
        except ConnectionAbortedError:
            if not self._broker.try_other_version(self._client):
                raise
            self._greet()
        self._broker.settled = True

    def _greet(self) -> None:
        self._client = self._broker.client()
        self._client.on_publish = lambda client, data, packet, reason, more: self._confirm(reason)
        self._client.connect(self._broker.host, self._broker.port, KEEPALIVE)
        while not self._client.is_connected():
            self._turn()

    def _confirm(self, reason: object) -> None:
        self._unconfirmed -= 1
        if getattr(reason, "is_failure", False):
            self._refusal = reason

    def _turn(self) -> None:
        if self._client.loop(1.0):
            raise ConnectionAbortedError(f"{self._broker} refused or ended the connection")
