"""Alerts and judged readings, published on the broker that the readings came from."""

from urllib.parse import quote

import msgspec

from motewatch.live.alerts.outbox import Courier
from motewatch.live.sources.broker import Broker, Publisher

_ROWS_AT_ONCE = 50  # sent before the broker's acknowledgements are waited for


class _Reading(msgspec.Struct):
    node: str


def level(name: str) -> str:
    """A name as one level of a topic. No /, +, # or control character is left in it."""
    return quote(name, safe=" :@=,()")


def alert_courier(broker: Broker, topic: str) -> Courier:
    publisher = Publisher(broker)

    def send(bodies: list[bytes]) -> None:
        publisher.publish([(topic, body.rstrip(b"\n")) for body in bodies])

    return Courier("topic", send, _ROWS_AT_ONCE)


def verdict_courier(broker: Broker, topic: str) -> Courier:
    """Each line of its rows goes to `topic/NODE`."""
    publisher, decode = Publisher(broker), msgspec.json.Decoder(_Reading).decode

    def send(bodies: list[bytes]) -> None:
        lines = b"".join(bodies).splitlines()
        publisher.publish([(f"{topic}/{level(decode(line).node)}", line) for line in lines])

    return Courier("verdict topic", send, _ROWS_AT_ONCE)
