"""The forms that messages take, each brought to flat records."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from motewatch.errors import InputError
from motewatch.live import limits
from motewatch.tables.limits import JSON_DEPTH

Record = dict[str, Any]

_decode = msgspec.json.Decoder().decode
_decode_spelt = msgspec.json.Decoder(float_hook=str).decode
_NOT_FINITE = re.compile(rb"(?i)(^|[:,\[])\s*-?(?:nan|infinity|inf)(?=\s*(?:[,}\]]|$))")
_RELATIVE = 2**28  # a SenML time below this counts from now (RFC 8428, 4.5.3)


class Message(NamedTuple):
    """What a source gives. The last three fields are MQTT's."""

    payload: bytes
    topic: str = ""
    packet: int = 0
    redelivered: bool = False
    retained: bool = False


def decoded(payload: bytes) -> Any:
    if len(payload) > limits.PAYLOAD_BYTES:
        raise InputError(f"it is past the limit of {limits.PAYLOAD_BYTES:,} bytes")
    try:
        return _decode(payload)
    except (ValueError, RecursionError):
        return decoded_as_spelt(payload)


def decoded_each(messages: Sequence[Message]) -> list[Any]:
    """Raises `ValueError` unless every payload is strict JSON within the limit."""
    texts = [message.payload for message in messages]
    if max(map(len, texts)) > limits.PAYLOAD_BYTES:
        raise ValueError("a payload is past the limit")
    return list(map(_decode, texts))


def decoded_as_spelt(payload: bytes) -> Any:
    """With decimals left as text, and null for the NaN that many devices write."""
    try:
        return _decode_spelt(_NOT_FINITE.sub(rb"\1null", payload.removeprefix(b"\xef\xbb\xbf")))
    except (ValueError, RecursionError):
        raise InputError("it is not JSON") from None


def records(document: Any, arrival: int) -> list[Record]:
    """The flat records of an object, an uplink, a SenML pack or a list of objects."""
    if isinstance(document, dict):
        return [dict(_flat(_uplink(document) or document))]
    if not (isinstance(document, list) and document and {*map(type, document)} == {dict}):
        raise InputError("it is neither a JSON object nor a list of them")
    if all("n" in one or "bn" in one or "v" in one for one in document):
        return _senml(document, arrival)
    return [record for one in document for record in records(one, arrival)]


def _flat(record: Record, prefix: str = "", depth: int = 1) -> Iterator[tuple[str, Any]]:
    """Nested objects give names such as `BME280.Pressure`, and lists stay as text, as in logs."""
    if depth > JSON_DEPTH:
        raise InputError(f"it is nested past the limit of {JSON_DEPTH} levels")
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.", depth + 1)
        elif isinstance(value, list):
            yield f"{prefix}{key}", msgspec.json.encode(value).decode()
        else:
            yield f"{prefix}{key}", value


def _uplink(document: Record) -> Record | None:
    """The decoded payload of a LoRaWAN uplink, with its device and time, less the radio's data."""
    match document:
        case {
            "end_device_ids": {"device_id": node},
            "uplink_message": {"decoded_payload": dict(values)} as uplink,
        }:  # The Things Stack
            time = uplink.get("received_at") or document.get("received_at")
        case {"deviceInfo": dict(device), "object": dict(values)}:  # ChirpStack 4
            node, time = device.get("deviceName") or device.get("devEui"), document.get("time")
        case {"devEUI": eui, "object": dict(values)}:  # ChirpStack 3
            node, time = document.get("deviceName") or eui, document.get("publishedAt")
        case {"end_device_ids": _} | {"deviceInfo": {"devEui": _}} | {"devEUI": _, "fCnt": _}:
            raise InputError("it is a LoRaWAN message with no decoded payload")
        case _:
            return None
    return {"node": node} | ({"time": time} if time else {}) | values


class _Measurement(msgspec.Struct):
    bn: str | None = None
    bt: float | None = None
    bv: float | None = None
    n: str = ""
    t: float = 0.0
    v: float | None = None


def _senml(pack: list[Record], arrival: int) -> list[Record]:
    """One record for each base name and time. The base name is the node, the name the channel."""
    try:
        measurements = msgspec.convert(pack, list[_Measurement], strict=False)
    except msgspec.ValidationError:
        raise InputError("it is not valid SenML") from None
    found: dict[tuple[str, float], Record] = {}
    name, time, value = "", 0.0, 0.0
    for one in measurements:
        name = name if one.bn is None else one.bn
        time = time if one.bt is None else one.bt
        value = value if one.bv is None else one.bv
        if one.v is None:
            continue
        node, channel = name, one.n
        if not (node and channel):
            node, channel = re.split(r"(?=[^:/]*$)", name + one.n, maxsplit=1)
        node, when = node.rstrip(":/.-_"), time + one.t
        record = found.setdefault((node, when), {"node": node} if node else {})
        if when:
            record["time"] = when if when >= _RELATIVE else arrival / 1e6 + when
        record[channel or "value"] = value + one.v
    return list(found.values())


def topic_node(topic: str, subscription: str) -> str:
    """The levels of a topic that the subscription's wildcards stand for, or else all of it."""
    levels, wanted = topic.split("/"), subscription.split("/")
    free = [level for level, sign in zip(levels, wanted, strict=False) if sign == "+"]
    return "/".join(free + (levels[len(wanted) - 1 :] if wanted[-1] == "#" else [])) or topic
