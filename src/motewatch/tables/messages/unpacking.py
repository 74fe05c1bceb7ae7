"""The forms that messages take, each brought to flat records."""

from typing import Any

from motewatch.errors import InputError
from motewatch.tables.messages.flat import Record, enveloped, flattened
from motewatch.tables.messages.lorawan import lorawan_records
from motewatch.tables.messages.senml import is_senml, senml_records
from motewatch.tables.messages.systems import RTL_433, SHELLY, TASMOTA, PassedOver
from motewatch.tables.messages.topics import Origin

_MARKS = frozenset(
    {
        "end_device_ids",
        "deviceInfo",
        "devEUI",
        "rxPacketsReceived",
        "ZbReceived",
        "method",
        "StatusSNS",
    }
    | {"bn", "battery_ok", "mic"}
)
_PHASES = 8  # numbers in a list of Tasmota's that are each a channel


def is_packed(document: Record) -> bool:
    """Whether it has a field that one of the envelopes has."""
    return not _MARKS.isdisjoint(document)


def records_of(document: Any, origin: Origin, now: float | None = None) -> list[Record]:
    """The records of an object or a list of them. One has a `node` if its envelope names it.

    `now` is the time of arrival, in seconds since 1970.
    """
    if isinstance(document, dict):
        return _of_object(document, origin, now)
    if not (isinstance(document, list) and document and {*map(type, document)} == {dict}):
        raise InputError("it is neither a JSON object nor a list of them")
    if is_senml(document):
        return senml_records(document, now)
    return [record for one in document for record in _of_object(one, origin, now)]


def _of_object(document: Record, origin: Origin, now: float | None) -> list[Record]:
    if (records := lorawan_records(document)) is not None:
        return records
    match document:
        case {"bn": str()} if is_senml([document]):
            return senml_records([document], now)
        case {"src": str(device), "method": str(method), "params": dict(parts)}:  # Shelly
            if method not in ("NotifyStatus", "NotifyFullStatus"):
                raise PassedOver("it is a Shelly's event or command")
            envelope = {"node": None if origin.system else device, "time": parts.get("ts")}
            return [enveloped(envelope, flattened({k: v for k, v in parts.items() if k != "ts"}))]
        case {"ZbReceived": dict(devices)}:  # Tasmota as a Zigbee bridge
            time = {"time": document.get("Time")}
            return [
                enveloped({"node": one.get("Name") or address} | time, flattened(one))
                for address, one in devices.items()
                if isinstance(one, dict)
            ]
        case {"model": str()} if origin.system == RTL_433 or {"mic", "battery_ok"} & {*document}:
            name = [str(document[key]) for key in ("model", "channel", "id") if key in document]
            values = {key: value for key, value in document.items() if key != "channel"}
            return [enveloped({"node": "/".join(name)}, flattened(values))]
        case {"StatusSNS": dict(sensors)}:
            return [flattened(_by_phase(sensors))]
    if origin.system == TASMOTA:
        return [flattened(_by_phase(document))]
    if origin.system == SHELLY and origin.part:  # named as the same values are in a notification
        return [{"time": document.get("unixtime")} | flattened(document, f"{origin.part}.")]
    return [_of_channel(flattened(document), origin.part) if origin.part else flattened(document)]


def _by_phase(document: Record) -> Record:
    """Tasmota lists the values of a meter's phases or outlets."""

    def numbered(value: Any) -> Any:
        short = type(value) is list and len(value) <= _PHASES
        return {str(number): one for number, one in enumerate(value, 1)} if short else value

    return {
        key: {name: numbered(v) for name, v in part.items()} if type(part) is dict else part
        for key, part in document.items()
    }


def _of_channel(record: Record, channel: str) -> Record:
    """An object on a topic that names the channel: its `value` is that channel's."""
    value = next((key for key in record if key.casefold() in ("value", "val", "v", "state")), None)
    if value or channel in record:
        return {channel if key == value else key: one for key, one in record.items()}
    return {
        f"{channel}.{key}" if type(one) in (int, float) else key: one for key, one in record.items()
    }
