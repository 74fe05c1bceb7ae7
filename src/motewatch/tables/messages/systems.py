"""What the topics of well-known systems mean: which levels name the device, and which the value."""

import re
from typing import NamedTuple

from motewatch.errors import InputError

TASMOTA, SHELLY, ZIGBEE, RTL_433 = "Tasmota", "Shelly", "Zigbee2MQTT", "rtl_433"
ENTITY = "ESPHome or Home Assistant"

_BRIDGE = (
    "state|info|health|devices|groups|logging|log|config|event|extensions|definitions|converters"
    "|request|response|networkmap"
)
# The kinds of entity, in ESPHome and Home Assistant, that are set or switched and not measured.
_CONTROLS = (
    "binary_sensor|switch|light|fan|cover|climate|number|select|button|lock|valve|text|update"
    r"|text_sensor|input_\w+|automation|script|scene|media_player|device_tracker|person|zone"
)
_STATESTREAM = r"(?:[^/]*/)*?(?:home_?assistant|hass|hassio|ha|statestream)"
_NO_READINGS = {
    "a command": (
        r".*/(set|get|cmd|commands?)(/.*)?|(.*/)?cmnd/.*|(?!.*/events/rpc$).*/rpc"
        r"|v3/[^/]+/devices/[^/]+/down/.*"
    ),
    "a word on availability": r".*/(availability|LWT)",
    "the answer to a command": r"(.*/)?stat/(.*/)?(?!STATUS(8|10)$)[A-Z]+\d*",
    "a device's description": (
        r".*/config|(tasmota/discovery|esphome/(discover|ping))(/.*)?|.*/(announce|debug)"
        r"|shellies/[^/]+/info|(.*/)?tele/(.*/)?(INFO\d|RESULT|HASS_STATE)|(.*/)?\$(?!state$).*"
    ),
    "a bridge's or gateway's own": (
        rf".*/bridge/({_BRIDGE})(/.*)?|(.*/)?gateway/[0-9a-fA-F]+/(event|state)/.*"
    ),
    "a LoRaWAN event other than an uplink": (
        r"v3/[^/]+/devices/[^/]+/(join|up/normalized|location/solved|service/data)"
        r"|application/[^/]+/device/[^/]+/event/(join|ack|txack|log|error|location|integration)"
    ),
    "the state of a control": (
        rf"{_STATESTREAM}/({_CONTROLS})/[^/]+/[^/]+|.+/({_CONTROLS})/[^/]+/(\w+/)?state"
    ),
    "an entity's attribute": rf"{_STATESTREAM}/sensor/[^/]+/(?!state$)[^/]+",
}
_MEASURED = (
    "temp|temperature|humidity|pressure|illuminance|moisture|co2|voc|pm25|pm10|power|energy|current"
    "|voltage|battery|battery_level|battery_voltage|linkquality|rssi|wifi_signal|signal_strength"
    "|uptime|setpoint"
)


class PassedOver(InputError):
    """A message that by its nature holds no reading, and so is no fault."""


class Place(NamedTuple):
    """The levels of a topic that name the device, and the name of the part that has the value."""

    levels: tuple[int, ...]
    part: str = ""
    system: str = ""


def check_readings(topic: str) -> None:
    """Raise `PassedOver` for a topic of commands, discovery or the like."""
    for what, pattern in _NO_READINGS.items():
        if re.fullmatch(pattern, topic):
            raise PassedOver(f"it is {what}")


def place_of(topic: str, bare: bool) -> Place:
    """`bare` says that the payload is one value, which the topic must name."""
    levels = topic.split("/")
    every = tuple(range(len(levels)))
    match levels:
        case [*path, leaf] if {"tele", "stat"} & {*path} and re.fullmatch(r"[A-Z]+\d*", leaf):
            if device := tuple(i for i in every[:-1] if levels[i] not in ("tele", "stat")):
                return Place(device, leaf * bare, TASMOTA)
        case ["shellies", _, *path] if path and bare:
            return Place((1,), ".".join(path).removeprefix("sensor."), SHELLY)
        case [_, *_, "events", "rpc"]:
            return Place(every[:-2], "", SHELLY)
        case [*path, "status", part] if path and not bare and _is_component(part):
            return Place(every[:-2], part, SHELLY)
        case [*path, "sensor", entity, "state"] if path and bare:
            if not re.fullmatch(_STATESTREAM, "/".join(path)):  # ESPHome: the device comes first
                return Place(every[:-3], entity, ENTITY)
            measured = re.search(rf"(?:^|_)({_MEASURED})(?:_\d+)?$", entity)
            return Place((every[-2],), measured[1] if measured else "value", ENTITY)
    system = ZIGBEE if re.match(r"zigbee2mqtt|z2m\b", topic) else RTL_433 * (RTL_433 in levels)
    return Place(every[:-1] or every, levels[-1], system) if bare else Place(every, "", system)


def _is_component(name: str) -> bool:
    return bool(re.fullmatch(r"[a-z]\w*:\d+|sys|wifi|cloud|mqtt|ble|eth|ws|\w+_ui", name))
