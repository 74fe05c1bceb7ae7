"""A "problem" sensor for each node, by Home Assistant's MQTT discovery.

These are retained states and not news, so they need no outbox: each connection publishes all of
them, and then whatever changes.
"""

import logging
import threading
import time
from collections.abc import Iterator
from functools import cache
from hashlib import blake2b

from msgspec import json
from paho.mqtt.client import Client

from motewatch.live.fleet.lookout import Lookout
from motewatch.live.fleet.status import NEEDING_ATTENTION, Fleet
from motewatch.live.sources.broker import KEEPALIVE, Broker

log = logging.getLogger("motewatch")

_DISCOVERY = "homeassistant/binary_sensor"
_STATES = "motewatch/home-assistant"
TOPICS = f"{_DISCOVERY}/+/+/config", f"{_STATES}/#"  # all that it publishes on

_LOOK = 2.0  # seconds between looks at the fleet
_LONGEST_PAUSE = 30.0  # seconds between tries to connect


class HomeAssistant:
    """`identity` lasts as long as the state does, and tells its sensors from another's."""

    def __init__(self, broker: Broker, lookout: Lookout, identity: str) -> None:
        self._broker, self._lookout, self._site = broker, lookout, _slug(identity)
        self._availability, self._pause = f"{_STATES}/{self._site}/availability", 0.5
        self._discovery = cache(self._discovery_of)
        threading.Thread(target=self._run, name="motewatch-home-assistant", daemon=True).start()

    def _run(self) -> None:
        while True:
            try:
                self._keep_current(self._broker.client())
            except Exception as error:  # whatever it is, the thread must live to try again
                log.warning("Home Assistant's sensors are not kept current: %s", error)
            time.sleep(self._pause)
            self._pause = min(2 * self._pause, _LONGEST_PAUSE)

    def _keep_current(self, client: Client) -> None:
        client.will_set(self._availability, b"offline", qos=1, retain=True)
        client.connect(self._broker.host, self._broker.port, KEEPALIVE)
        while not client.is_connected():
            self._turn(client)
        published: dict[str, bytes] = {}
        self._pause = 0.5
        while True:
            for topic, payload in self._messages(self._lookout.fleet()):
                if published.get(topic) != payload:
                    client.publish(topic, payload, qos=1, retain=True)
                    published[topic] = payload
            until = time.monotonic() + _LOOK
            while time.monotonic() < until:
                self._turn(client)

    def _turn(self, client: Client) -> None:
        if client.loop(_LOOK / 2):
            raise ConnectionError(f"{self._broker} refused or ended the connection")

    def _messages(self, fleet: Fleet) -> Iterator[tuple[str, bytes]]:
        for node, condition in zip(fleet.nodes, fleet.conditions, strict=True):
            topic, config, state_topic = self._discovery(node)
            if condition == "retired":  # an empty message removes the sensor
                yield from ((topic, b""), (state_topic, b""))
                continue
            problem = condition in NEEDING_ATTENTION
            faults = fleet.needing_attention(node)
            state = {"problem": "ON" if problem else "OFF", "condition": condition}
            state["reason"] = faults[0].alert["explanation"] if faults else ""
            yield from ((topic, config), (state_topic, json.encode(state)))
        yield self._availability, b"online"

    def _discovery_of(self, node: str) -> tuple[str, bytes, str]:
        """The topic and payload that announce a node's sensor, and the topic of its state."""
        name, state_topic = _slug(node), f"{_STATES}/{self._site}/{_slug(node)}"
        unique = f"motewatch_{self._site}_{name}"
        config = {
            "name": "Problem",
            "unique_id": unique,
            "device_class": "problem",
            "state_topic": state_topic,
            "value_template": "{{ value_json.problem }}",
            "json_attributes_topic": state_topic,
            "availability_topic": self._availability,
            "device": {"identifiers": [unique], "name": node, "model": "Watched by motewatch"},
            "origin": {"name": "motewatch"},
        }
        return (
            f"{_DISCOVERY}/motewatch_{self._site}/{name}/config",
            json.encode(config),
            state_topic,
        )


def _slug(name: str) -> str:
    """Home Assistant's topics take only letters, digits, _ and -."""
    return blake2b(name.encode(), digest_size=6).hexdigest()
